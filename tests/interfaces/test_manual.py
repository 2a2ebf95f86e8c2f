"""The examples and the links in the README and the manual."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from layerbook_dashboard.cli import main
from samples import churners, csv, sales

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", page.read_text("utf-8"))
    return [(kind, x) for kind, x in blocks if kind == "python" or x.startswith("layerbook ")]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Simulated ones under the names that the examples use. The automatic networks are brief."""
    monkeypatch.setattr("layerbook.jobs.recipe.USUAL_SECONDS", 0.01)
    monkeypatch.setattr("layerbook.jobs.auto.USUAL_BUDGET", 0.01)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data", "data")
    people = churners(2_000)
    tables = {
        "churn.csv": people.rename(columns={"churn": "left"}),
        "customers.csv": people.assign(churn=(people.churn == "yes").astype(int)),
        "sales.csv": sales(),
    } | dict.fromkeys(["new.csv", "new customers.csv"], people[:5].drop(columns="churn"))
    for name, table in tables.items():
        Path(name).write_bytes(csv(table))
    people[:300].to_excel("report.xlsx", startrow=16, index=False)


@pytest.mark.parametrize("page", [x for x in PAGES if examples(x)], ids=lambda page: page.stem)
def test_the_examples_run(page, files):
    variables = {}
    for kind, block in examples(page):
        if kind == "python":
            exec(block, variables)
        for line in block.splitlines() if kind == "sh" else ():
            assert main(shlex.split(line.partition(" > ")[0])[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere_and_every_block_names_its_kind(page):
    text = page.read_text("utf-8")
    assert all(re.findall(r"(?m)^```(.*)", text)[::2])
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]
        assert not anchor or anchor in anchors, anchor
