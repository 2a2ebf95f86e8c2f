"""The notebook: a page is a column of numbered cells, each of which runs and prints its Python."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any, Literal

import pandas as pd
import streamlit as st

from layerbook.data.kinds.dates import TIME_OF_DAY_DATE
from layerbook.errors import LayerbookError, Question
from layerbook.files import disk_errors_explained, safe_name
from layerbook.report.python import python, python_call
from layerbook.workspace.memory import remembered
from layerbook_dashboard import screen, session
from layerbook_dashboard.text import literal

SHARE_COLUMN = st.column_config.NumberColumn(format="%.1f%%")
"""Takes percentages. Streamlit's own format for fractions cuts digits off without rounding."""


class Asked(Exception):
    """A question stands on the page, and what follows must wait for its answer."""


@contextmanager
def errors_shown() -> Iterator[None]:
    """A user's mistake ends the page, or the block, with its message."""
    try:
        with disk_errors_explained():
            yield
    except Asked:
        pass
    except LayerbookError as error:
        message = error.message if isinstance(error, Question) else error
        st.error(literal(message), icon=":material/error:")


class Notebook:
    """One page of the open project. Making it draws the page's heading."""

    def __init__(self, title: str, question: str) -> None:
        self.record = session.shown_record()
        self.title, self._notes, self._numbers = title, session.project().notes(), count(1)
        self._variables: dict[str, object] = {}
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title(title, anchor=False, width="content")
            st.markdown(f":gray[**{literal(self.record.name)}** · {question}]", width="stretch")
            can_undo = session.project().history().undo and not st.session_state.get("presenting")
            st.button(
                "Undo",
                icon=":material/undo:",
                type="tertiary",
                disabled=not can_undo,
                on_click=session.undo,
            )
            presenting = st.toggle(
                "Present", key="presenting", persist_state="session", help="Hide settings and code"
            )
        self.editing = not presenting

    def know(self, **variables: object) -> None:
        """Values that cells on earlier pages have made."""
        self._variables |= variables

    def names(self) -> dict[int, str]:
        return {id(value): name for name, value in self._variables.items()}

    @contextmanager
    def cell(self, title: str, *, needed: bool = True) -> Iterator[Cell]:
        """The cell shows a user's mistake. If later cells need its result, the page ends there."""
        cell, finished = Cell(self, title), False
        with st.container(border=True, gap="xsmall"):
            st.subheader(f":gray[\\[{next(self._numbers)}\\]]&ensp;{title}", anchor=False)
            with errors_shown():
                yield cell
                finished = True
            self._footer(cell)
        if needed and not finished:
            screen.stop()

    def _footer(self, cell: Cell) -> None:
        place = f"{self.title}: {cell.title}"
        if note := self._notes.get(place, ""):
            lines = "  \n".join(map(literal, note.splitlines()))
            st.info(lines, icon=":material/sticky_note_2:")
        if not self.editing:
            return
        with st.container(horizontal=True, horizontal_alignment="right"):
            if cell.code:
                # Folded code would still be highlighted, which takes the browser half a second.
                fold = st.expander("Python", key=f"code {place}", type="compact", on_change="rerun")
                if fold.open:
                    fold.code("\n".join(cell.code))
            label = "Edit the note" if note else "Add a note"
            if st.button(label, f"note {place}", type="tertiary", icon=":material/edit_note:"):
                _edit_note(place, note)


@st.dialog("Your note")
def _edit_note(place: str, note: str) -> None:
    with st.form("note", border=False):
        text = st.text_area("It goes into the report and the notebook too.", note, height=160)
        if st.form_submit_button("Save the note", type="primary"):
            with errors_shown():
                session.project().write_note(place, text)
                st.rerun()


class Cell:
    def __init__(self, notebook: Notebook, title: str) -> None:
        self.notebook, self.title = notebook, title
        self.code: list[str] = []

    def define[T](self, name: str, value: T) -> T:
        names = {key: known for key, known in self.notebook.names().items() if key != id(value)}
        self.code.append(f"{name} = {python(value, names)}")
        self.notebook.know(**{name: value})
        return value

    def run[**P, T](
        self, name: str | None, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Call the public API, and keep the result as the variable `name`."""
        self.print(name, function, *arguments, **keywords)
        with st.spinner("Working"):
            result = remembered(function, *arguments, **keywords)
        if name:
            self.notebook.know(**{name: result})
        return result

    def print(
        self, name: str | None, function: Callable[..., Any], *arguments: Any, **keywords: Any
    ) -> None:
        """For a call that runs elsewhere: in a worker, or when a download is asked for."""
        call = python_call(function, arguments, keywords, self.notebook.names())
        self.code.append(f"{name} = {call}" if name else call)

    def chart[**P](
        self, function: Callable[P, Any], *arguments: P.args, **keywords: P.kwargs
    ) -> None:
        show_chart(self.run(None, function, *arguments, **keywords), function.__name__)

    def zoomable(self, function: Callable[..., Any], *arguments: Any, key: str) -> None:
        """Dragging across the chart redraws that stretch in full detail. `key` names its axis."""
        spans = st.session_state.setdefault("zoomed", {})
        between = spans.get(key)
        chart_key = f"chart {key} {between}"

        def zoom() -> None:
            if boxes := st.session_state[chart_key]["selection"]["box"]:
                spans[key] = tuple(boxes[0]["x"])

        figure = self.run(None, function, *arguments, **({"between": between} if between else {}))
        st.plotly_chart(
            figure.update_layout(dragmode="select", selectdirection="h"),
            key=chart_key,
            config={"displayModeBar": False},
            on_select=zoom,
            selection_mode="box",
            alt=f"Chart: {function.__name__.replace('_', ' ')}",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Drag across the chart to zoom in.")
            st.button(
                "Show all",
                f"unzoom {key}",
                on_click=spans.pop,
                args=(key, None),
                disabled=not between,
            )


def show_table(rows: Any, column_config: Mapping[str, Any] | None = None, **options: Any) -> None:
    """A missing value is a blank cell, where Streamlit would write None."""
    frame, config = pd.DataFrame(rows), dict(column_config or {})
    for name in frame.select_dtypes("number").columns:  # a heading can only stand on the left
        config[name] = config.get(name, {}) | {"alignment": "left"}
    st.dataframe(frame, placeholder="", column_config=config, **options)


def height_for(rows: int, most: int) -> int | Literal["content"]:
    """Of a table that scrolls past `most` rows."""
    return "content" if rows <= most else 35 * (most + 1)


def first_cells(frame: pd.DataFrame, rows: int, columns: int = 200) -> pd.DataFrame:
    """For display. A categorical would bring all its levels along, however few rows are shown."""
    shown = frame.iloc[:rows, :columns]
    for name, times in frame.iloc[:10_000, :columns].select_dtypes("datetime").items():
        days = times.dropna().dt.normalize()
        if (days == times.dropna()).all():
            shown[name] = shown[name].dt.date  # with no 00:00:00 after each
        elif (days == TIME_OF_DAY_DATE).all():
            shown[name] = shown[name].dt.time
    for name, column in shown.select_dtypes("category").items():
        levels = column.cat.categories.array.take(column.cat.codes.to_numpy(), allow_fill=True)
        shown[name] = levels.astype("str")
    return shown


def separated(frame: pd.DataFrame) -> dict[str, Any]:
    """Column settings that show large numbers whole, with their thousands apart."""
    numbers = frame.select_dtypes("number")
    large = numbers.columns[numbers.abs().median().between(1_000, 1e15)]
    return {name: st.column_config.NumberColumn(format="%,.0f") for name in large}


def download(label: str, content: Any, name: str, key: str | None = None, **more: Any) -> None:
    """`content` is a function, which runs only when the button is pressed."""
    options: dict[str, Any] = {
        "key": key,
        "icon": ":material/download:",
        "on_click": "ignore",
    } | more
    st.download_button(label, content, safe_name(name), **options)


@contextmanager
def lazy_tabs(key: str, *titles: str) -> Iterator[str]:
    """Gives the open tab's title, inside it. The others cost nothing."""
    for title, tab in zip(titles, st.tabs(list(titles), key=key, on_change="rerun"), strict=True):
        if tab.open:
            with tab:
                yield title
            return


def show_chart(figure: Any, key: str, *, live: bool = False) -> None:
    """Streamlit draws a changed chart anew, so a `live` one could keep no zoom or hover anyway."""
    config = {"staticPlot": live}
    st.plotly_chart(
        figure, key=f"chart {key}", config=config, alt=f"Chart: {key.replace('_', ' ')}"
    )
