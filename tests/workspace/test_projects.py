import json
import os
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import layerbook as lb
from layerbook.workspace.workspace import Workspace
from samples import churners, csv


def test_a_project_is_created_edited_reopened_and_deleted(workspace):
    project = workspace.create_from_file("churn.csv", csv(churners()))
    project.edit(0, draft=project.record().draft.but(data={"targets": ["churn"]}))

    (reopened,) = Workspace().projects()
    assert reopened.record().name == "churn"
    assert reopened.dataset(reopened.record().draft.data).sizes()["train"] == 140

    workspace.delete(project)
    assert list(workspace.folder.iterdir()) == []
    with pytest.raises(lb.LayerbookError, match="does not exist"):
        workspace.project(project.id)


def test_an_edit_to_a_stale_draft_is_refused(workspace):
    project = workspace.create_from_experiment(lb.example("gearbox"))
    project.edit(0, project.record().draft.but(title="first tab"))
    with pytest.raises(lb.LayerbookError, match="another tab"):
        project.edit(0, project.record().draft.but(title="second tab"))
    with pytest.raises(lb.LayerbookError, match="another tab"):
        project.undo(0)
    assert project.record().draft.title == "first tab"


@given(st.lists(st.sampled_from(["edit", "undo", "redo"]), max_size=12))
@settings(max_examples=15)
def test_undo_and_redo_walk_the_drafts_as_a_list_would(workspace, actions):
    project = workspace.create_from_experiment(lb.example("xor"))
    seeds, place, revision = [project.record().draft.seed], 0, 0
    for seed, action in enumerate(actions, 100):
        reopened = workspace.project(project.id)
        if action == "edit":
            revision = reopened.edit(revision, reopened.record().draft.but(seed=seed))
            seeds[place + 1 :] = [seed]
        else:
            revision = getattr(reopened, action)(revision)
        place = min(max(place + (-1 if action == "undo" else 1), 0), len(seeds) - 1)
        assert project.record().draft == lb.example("xor").but(
            seed=seeds[place], data=project.record().draft.data
        )


@pytest.mark.parametrize(
    "name", ["../../x.csv", "..\\x.csv", "..", "NUL.csv", "sklearn:iris", "é" * 300]
)
def test_no_file_name_leads_out_of_the_project(workspace, name):
    project = workspace.create_from_file(name, csv(churners()))
    source = project.record().draft.data.source
    assert project.locate(source).resolve().parent.parent == project.folder.resolve() / "data"
    assert len(project.table(source)) == 200


def test_a_project_id_cannot_name_another_folder(workspace):
    project = workspace.create_from_file("churn.csv", csv(churners()))
    with pytest.raises(lb.LayerbookError):
        workspace.project(f"../projects/{project.id}")


def test_a_project_from_a_newer_version_says_so(workspace):
    project = workspace.create_from_file("churn.csv", csv(churners()))
    project.record_file.write_text(json.dumps({"format": 99, "something": "new"}))
    with pytest.raises(lb.LayerbookError, match="newer Layerbook"):
        project.record()


def test_a_run_whose_writer_has_gone_is_interrupted(workspace):
    project = workspace.create_from_experiment(lb.example("gearbox"))
    writer = project.start_run(project.record().draft)
    assert writer.activity.status() == "active"
    with pytest.raises(lb.LayerbookError, match="still training"):
        workspace.delete(project)
    del writer
    assert project.run(1).status() == "interrupted"


def test_the_listing_shows_each_change_to_a_run_that_had_settled(workspace):
    project = workspace.create_from_experiment(lb.example("gearbox"))
    writer = project.start_run(project.record().draft)
    run, long_ago = writer.activity, count()

    def after(change):
        for path in (run.folder, run.record_file):
            os.utime(path, (0, next(long_ago)))
        assert project.listing()[0] is project.listing()[0]
        change()
        return project.listing()

    assert after(lambda: writer.fail("why"))[0].record.error == "why"
    assert after(lambda: run.relabel(name="mine"))[0].name == "mine"
    assert after(lambda: run.record_file.write_text("{")) == []
    assert list(project.damaged_runs()) == [run]
    run.delete()
    assert project.start_run(project.record().draft).activity.number == 2
