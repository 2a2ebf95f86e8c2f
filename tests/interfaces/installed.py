"""A clean installation, whose Python is named by INSTALLED_PYTHON. `.ci/run` makes one."""

import os
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from browser import click, free_port, go, serving, visiting
from canvas import Canvas

PYTHON = Path(os.environ["INSTALLED_PYTHON"])


def test_the_command_runs_from_another_folder(tmp_path):
    def printed(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout

    assert b"site-packages" in printed(PYTHON, "-c", "import layerbook; print(layerbook)")
    command = PYTHON.with_name("layerbook")
    assert b"Right on" in printed(command, "example", "gearbox", "--out", "gear.layerbook")
    for kind in ("c", "onnx", "simulink", "fmu", "report", "notebook"):
        assert printed(command, "export", "gear.layerbook", "--format", kind, "--out", kind)


def test_the_dashboard_has_its_theme_examples_and_canvas_and_trains(tmp_path, browser):
    with serving(tmp_path, port := free_port(), PYTHON), visiting(browser, port) as page:
        page.locator(".st-key-run-gearbox button").click()
        onward = page.locator("button:visible", has_text="Next: evaluate it")
        expect(onward).to_have_css("background-color", "rgb(0, 114, 178)")
        click(page, "Next: evaluate it")
        expect(page.get_by_text("Right on")).to_be_visible()
        go(page, "Network")
        expect(Canvas(page).verdict).to_contain_text("parameters")
