"""What each format version wrote, which every later version must open whole."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

import layerbook as lb
from layerbook.comparison.entrants import work_key
from layerbook.jobs.choice import job_for
from layerbook.model import file
from layerbook.workspace import stored
from layerbook.workspace.workspace import Workspace
from samples import csv

VERSIONS = sorted(Path(__file__).parent.glob("format-*"))
MODELS = [path for version in VERSIONS for path in sorted(version.glob("*.layerbook"))]


def test_the_present_formats_have_their_fixtures():
    assert VERSIONS[-1].name == f"format-{max(file.FORMAT, stored.FORMAT)}" and len(MODELS) >= 6


def test_stored_comparisons_and_searches_keep_their_keys():
    experiment = lb.Experiment(data=lb.Data(source="a.csv", targets=["y"]))
    assert work_key(experiment) == "69aceb646adc376b"


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name} {path.stem}")
def test_a_stored_model_gives_its_stored_answers(path):
    model = lb.Model.load(path)
    answers = model.predict(path.with_name(f"{path.stem} rows.csv"), intervals=True)
    expected = pd.read_csv(path.with_name(f"{path.stem} answers.csv"))
    found = pd.read_csv(io.BytesIO(csv(answers)))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-5)
    assert "lb.train" in lb.to_script(model)


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_a_stored_workspace_opens_and_its_run_goes_on(version, tmp_path):
    shutil.unpack_archive(version / "workspace.zip", tmp_path)
    (project,) = Workspace(tmp_path).projects()
    assert (project.record().name, project.notes()) == ("churn", {"Data: File": "A note."})
    run, failed = project.runs()
    assert (run.name(), run.status(), failed.status()) == ("Stopped early", "done", "failed")
    record = run.record()
    dataset = project.dataset(record.experiment.data)
    for part, scores in lb.evaluate(run.model(), dataset).scores.items():
        assert scores == pytest.approx(
            {name: record.summary.metrics[part][name] for name in scores}, rel=1e-4
        )
    assert len(project.entries()) == 1 and run.checkpoint().snapshots
    going_on = job_for(record.experiment, dataset).run(None, run.checkpoint())
    assert going_on.summary.ending == "finished"


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_a_stored_experiment_trains(version):
    assert lb.train(lb.Experiment.load(version / "experiment.json")).summary.members == 2
