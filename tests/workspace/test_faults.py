"""Kills, damage, a full disk, two writers and too little memory."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import layerbook as lb
from layerbook import files, machine
from layerbook.jobs import auto
from layerbook.workspace import workspace as workspaces
from layerbook.workspace.requests import Request
from layerbook_dashboard.cli import main
from samples import churners, csv, plant, prepared, trained


class Killed(BaseException):
    """No handler of the product catches it, as none would a kill."""


@pytest.fixture(scope="module")
def finished():
    return lb.train(lb.example("gearbox"), training={"epochs": 2}).finished()


@pytest.fixture
def project(workspace, finished):
    project = workspace.create_from_experiment(lb.example("gearbox"))
    project.start_run(finished.experiment).finish(finished)
    return project


def killed_at(write, monkeypatch):
    replace, writes = Path.replace, iter(range(100))

    def dying(path, target):
        if next(writes) == write:
            raise Killed
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", dying)


@pytest.mark.parametrize("write", range(3))
def test_a_kill_during_a_save_leaves_nothing_half_written(
    workspace, project, finished, write, monkeypatch
):
    writer = project.start_run(finished.experiment)
    with monkeypatch.context() as patch:
        killed_at(write, patch)
        with pytest.raises(Killed):
            writer.finish(finished)
    writer._lock.release()
    assert [run.status() for run in project.runs()] == ["done", "interrupted"]
    assert project.run(1).model().to_bytes() == finished.model
    assert project.run(2).can_go_on() == (write > 0)

    workspace.sweep()
    assert len(list(project.folder.rglob("*.part"))) == 1  # another server might be writing it
    monkeypatch.setattr(workspaces, "ABANDONED_SECONDS", -1)
    workspace.sweep()
    assert not list(project.folder.rglob("*.part")) and len(project.runs()) == 2


def test_a_kill_during_a_deletion_leaves_no_data_for_long(workspace, project, monkeypatch):
    def dying(_):
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr("shutil.rmtree", dying)
        with pytest.raises(Killed):
            workspace.delete(project)
    assert workspace.projects() == []
    monkeypatch.setattr(workspaces, "ABANDONED_SECONDS", -1)
    workspace.sweep()
    assert list(workspace.folder.iterdir()) == []


def test_on_a_full_disk_nothing_is_lost_or_left_behind(
    workspace, project, tmp_path, monkeypatch, capsys
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (model := tmp_path / "kept.layerbook").write_bytes(b"the earlier model")
    monkeypatch.setattr(os, "fsync", full)
    for action in (
        lambda: project.edit(0, project.record().draft.but(seed=1)),
        lambda: workspace.create_from_file("churn.csv", csv(churners())),
    ):
        with pytest.raises(lb.LayerbookError, match="No space left"):
            action()
    assert project.record().revision == 0 and list(workspace.folder.iterdir()) == [project.folder]
    assert main(["example", "gearbox", "--epochs", "1", "--out", str(model)]) == 2
    assert "No space left" in capsys.readouterr().err and model.read_bytes() == b"the earlier model"


@pytest.mark.parametrize("name", ["run.json", "model.layerbook", "checkpoint.safetensors"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file_of_a_run_is_named(workspace, project, finished, name, kept):
    project.start_run(finished.experiment).finish(finished)
    run = project.run(2)
    content = (run.folder / name).read_bytes()
    (run.folder / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(lb.LayerbookError, match=name):
        run.record(), run.model(), run.checkpoint()
    assert list(project.damaged_runs()) == [run] * (name == "run.json")
    assert project.runs()[0].model() and project.entries()
    workspace.delete(project)
    assert list(workspace.folder.iterdir()) == []


def test_damaged_notes_are_put_aside_and_block_nothing(project):
    (project.folder / "notes.json").write_text('{"texts": {"Data: File": "my thou')
    project.write_note("Data: Split", "new")
    assert project.notes() == {"Data: Split": "new"}
    assert "my thou" in (project.folder / "notes.damaged").read_text()


def test_writers_at_once_get_their_own_runs_and_lose_no_note(project, finished):
    def work(number):
        project.write_note(f"cell {number}", "x")
        project.start_run(finished.experiment, title=str(number)).finish(finished)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(8)))
    assert sorted(run.name() for run in project.runs()[1:]) == [*map(str, range(8))]
    assert len(project.notes()) == 8


def test_the_command_line_reads_a_model_while_the_dashboard_rewrites_it(project, capsys):
    run, rows = project.run(1), lb.example("gearbox").data.source.file
    model = run.model()

    def rewrite():
        for step in range(100):
            model.with_threshold(model.encoding.classes[0], step / 100).save(run.model_file)

    with ThreadPoolExecutor(1) as threads:
        rewriting = threads.submit(rewrite)
        statuses = [main(["predict", str(run.model_file), rows]) for _ in range(5)]
        rewriting.result()
    assert statuses == [0] * 5 and capsys.readouterr().out.count("\n") == 5 * 209


def test_a_file_that_windows_holds_open_is_waited_for(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(errno.EACCES, "Access is denied")] * 2

    def busy(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(files, "TRIES", 3)
    monkeypatch.setattr(Path, "replace", busy)
    files.write_atomically(tmp_path / "file", b"whole")
    assert (tmp_path / "file").read_bytes() == b"whole"


def test_what_is_too_large_for_memory_is_refused_with_the_figure(monkeypatch):
    dataset = prepared(churners(), "churn")
    monkeypatch.setattr(machine, "free_memory", lambda: 2_000_000_000)
    wide = [lb.Dense(units=8_000), lb.Dense(units=8_000), lb.Dense()]
    with pytest.raises(lb.LayerbookError, match=r"64,072,002 parameters .* 4\.2 GB .* 2\.0 GB are"):
        trained(dataset, wide)
    monkeypatch.setattr(machine, "free_memory", lambda: 1_000)
    monkeypatch.setattr(machine, "ALWAYS_FITS", 0)
    with pytest.raises(lb.LayerbookError, match="Reading 'the file' would need about"):
        lb.read(csv(churners()))
    with pytest.raises(lb.LayerbookError, match="140 rows of 5 encoded inputs would need about"):
        dataset.encoding.features(dataset.parts["train"].columns, dataset.parts["train"].rows)


def test_an_interrupted_choice_among_networks_goes_on_to_the_same_model(workspace, monkeypatch):
    offered = auto.candidates
    monkeypatch.setattr(auto, "candidates", lambda train: offered(train)[1::-1])
    project = workspace.create_from_file("plant.csv", csv(plant(4_500)))
    data = {"targets": ["y"], "series": {"time": "time"}}
    draft = project.record().draft.but(data=data, training={"epochs": 20, "budget": 3_600})
    writer, stages = project.start_run(draft), []

    def until_the_second_trial(progress):
        writer.report(progress)
        if "ARX" in progress.stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Request(project, draft).carried_out(until_the_second_trial)
    request = Request(project, draft, checkpoint=project.run(1).checkpoint())
    continued = request.carried_out(lambda progress: stages.append(progress.stage))
    assert not any("GRU" in stage for stage in stages)
    assert [(x.network, x.chosen) for x in continued.summary.trials] == [
        ("GRU", True),
        ("Linear ARX", False),
    ]
    assert continued.model == Request(project, draft).carried_out(lambda _: False).model
