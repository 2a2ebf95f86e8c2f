"""A user's hands on the canvas: the real mouse and keyboard, in a Playwright page."""

from itertools import pairwise
from urllib.parse import quote

from playwright.sync_api import expect

from browser import settle

OUTPUT = ""
"""The name of the Output node."""
_HALFWAY = """path => {
    const point = path.getPointAtLength(path.getTotalLength() / 2);
    const { x, y } = new DOMPoint(point.x, point.y).matrixTransform(path.getScreenCTM());
    return [x, y];
}"""


class Canvas:
    """Nodes go by their layers' names. Each action waits until the server has confirmed it."""

    def __init__(self, page):
        self.page = page
        self.frame = page.get_by_role("region", name="Network canvas")
        self.stage = self.frame.locator(".stage")
        self.properties = page.locator(".st-key-properties")
        self.verdict = self.frame.get_by_role("status")
        self.node(OUTPUT).wait_for()
        self.settle()

    def settle(self):
        settle(self.page)
        expect(self.frame).to_have_attribute("aria-busy", "false")

    def show(self):
        self.frame.evaluate("frame => frame.scrollIntoView({block: 'center'})")

    def node(self, name):
        return self.frame.locator(f'.react-flow__node[data-id="{_id(name)}"]')

    def edge(self, source, target):
        return self.frame.locator(f'.react-flow__edge[data-id="{_id(source)} {_id(target)}"]')

    def selected(self):
        """The names of the selected layers, in running order."""
        return self.frame.locator(".selected .heading span").all_text_contents()

    def place(self, name):
        return self.node(name).evaluate("node => node.style.transform")

    def viewport(self):
        return self.frame.locator(".react-flow__viewport").evaluate("x => x.style.transform")

    def drop(self, title, at=(0.5, 0.5), *, between=None):
        """Drag a layer from the library, and return its name.

        `at` is in shares of the drawing area. `between` names the two ends of a connection.
        """
        self.show()
        entry = self.frame.get_by_role("group").get_by_role("button", name=title, exact=True)
        entry.scroll_into_view_if_needed()
        self._drag(_point(entry), self._middle(*between) if between else _point(self.stage, *at))
        (name,) = self.selected()
        return name

    def connect(self, *names):
        """Each to the next."""
        self.show()
        for source, target in pairwise(names):
            self._drag(_point(self.node(source).locator(".source")), _point(self.node(target)))
            expect(self.edge(source, target)).to_be_attached()

    def disconnect(self, source, target):
        self.show()
        self.page.mouse.click(*self._middle(source, target))
        self.press("Delete")

    def move(self, name, right, down):
        self.show()
        x, y = _point(self.node(name))
        self._drag((x, y), (x + right, y + down))

    def select(self, first, *others):
        self.show()
        self.node(first).click()
        for name in others:
            self.node(name).click(modifiers=["Shift"])
        self.settle()

    def select_box(self, top_left, bottom_right):
        """Drag a box from outside one node's corner to the other's."""
        self.show()
        self.page.keyboard.down("Shift")
        self._drag(_point(self.node(top_left), -0.05, -0.1), _point(self.node(bottom_right), 1, 1))
        self.page.keyboard.up("Shift")

    def copy_and_paste(self):
        """Returns the names of the copies."""
        self.press("Control+c", "Control+v")
        return self.selected()

    def press(self, *keys):
        """As fast as they can be typed."""
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def tool(self, label):
        self.frame.get_by_role("toolbar").get_by_role("button", name=label).click()
        self.settle()

    def set(self, name, label, value):
        """In the properties panel. A choice is given as the panel words it."""
        self.select(name)
        field = self.properties.locator("input").and_(self.page.get_by_label(label, exact=True))
        if field.get_attribute("role") == "combobox":
            field.click()
            self.page.get_by_role("option", name=value, exact=True).click()
        else:
            field.fill(str(value))
            field.press("Enter")
        self.settle()

    def _middle(self, source, target):
        path = self.edge(source, target).locator(".react-flow__edge-path")
        return path.evaluate(_HALFWAY)

    def _drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=8)
        self.page.mouse.up()
        self.settle()


def _id(name):
    return "node:" + quote(name, safe="!*'()")


def _point(locator, across=0.5, down=0.5):
    box = locator.evaluate("x => x.getBoundingClientRect().toJSON()")
    return box["x"] + across * box["width"], box["y"] + down * box["height"]
