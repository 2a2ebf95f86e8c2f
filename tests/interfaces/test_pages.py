"""The pages' wiring, without a browser."""

import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import layerbook as lb
import layerbook_dashboard
from layerbook.comparison.tuning import Knobs
from layerbook.design.layers import LAYERS
from layerbook.workspace import requests
from layerbook.workspace.scheduler import Scheduler
from layerbook_dashboard import services
from samples import churners, csv, customers, plant, runs, sales, spenders, wait_for

PAGES = ["data", "network", "train", "evaluate", "compare", "use"]


@pytest.fixture(scope="module", autouse=True)
def workers():
    """They compile only what is trained."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Scheduler, "compile_ahead", lambda *_: None)
        patch.setattr(services, "work_ahead", lambda _: None)
        yield
    services.close()


class Visit:
    def __init__(self, project=None):
        self.project = project
        self.app = AppTest.from_file(
            Path(layerbook_dashboard.__file__).with_name("app.py"), default_timeout=120
        )
        if project:
            self.app.query_params["project"] = project.id
        self.run()

    def run(self, _widget=None):
        self.app.run()
        assert not self.app.exception
        return self

    def go(self, page):
        return self.run(self.app.switch_page(f"views/{page}.py"))

    def widget(self, kind, label):
        return next(x for x in getattr(self.app, kind) if x.label == label)

    def set(self, kind, label, value):
        return self.run(self.widget(kind, label).set_value(value))

    def click(self, label):
        return self.run(self.widget("button", label).click())

    def open(self, key, value=True):
        self.app.session_state[key] = value
        return self.run()

    def train(self):
        self.go("train").click("Train")
        wait_for(lambda: self.project.runs()[-1].status() == "done")
        return self.run()

    def code(self):
        for fold in self.app.expander:
            if fold.label == "Python":
                self.app.session_state[fold.key] = True
        return "\n".join(code.value for code in self.run().app.code)

    @property
    def draft(self):
        return self.project.record().draft

    @property
    def text(self):
        shown = [
            *self.app.markdown,
            *self.app.info,
            *self.app.error,
            *self.app.warning,
            *self.app.toast,
        ]
        return " ".join(x.value for x in shown).replace("\\", "").replace("\u2060", "")


def visit(workspace, frame, target=None):
    page = Visit(workspace.create_from_file("table.csv", csv(frame))).go("data")
    return page.set("selectbox", "Column to predict", target) if target else page


@pytest.mark.parametrize("page", PAGES)
def test_a_page_opened_too_early_says_what_it_needs(workspace, page):
    assert "No project is open" in Visit().go(page).text
    if page != "data":
        assert "first" in visit(workspace, churners()).go(page).text


@pytest.mark.parametrize(("frame", "target"), [(churners(), "churn"), (spenders(), "spend")])
def test_the_cells_together_are_a_script_that_gives_the_same_scores(
    workspace, tmp_path, monkeypatch, frame, target
):
    page = visit(workspace, frame, target).set("number_input", "Test share", 0.25)
    page.go("network").click("Residual").go("train").set("number_input", "Epochs", 3).train()
    script = "\n".join(page.go(name).code() for name in PAGES)
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_bytes(csv(frame))
    variables = {"lb": lb}
    exec(script, variables)
    assert variables["result"].summary.metrics == page.project.run(1).record().summary.metrics


@pytest.mark.parametrize("target", [None, "churn", "spend"])
def test_every_view_of_every_kind_of_column_draws(workspace, target):
    frame = customers().assign(
        day=pd.date_range("2024-01-01", periods=200), code=[f"c{n}" for n in range(200)], same=1
    )
    frame.loc[:9, ["age", "plan", "day"]] = None
    page = visit(workspace, frame, target)
    for name in frame:
        assert not page.set("selectbox", "Column to show", name).app.error
    for tab in ["Two columns", "Correlations", "Missing values", "Projection"]:
        assert not page.open("exploring", tab).app.error


def test_a_question_about_the_file_is_asked_and_answered(workspace):
    days = np.resize(["01/02/2024", "03/04/2024"], 200)
    page = visit(workspace, churners().assign(day=days))
    assert "day or its month first" in page.text
    page.run(next(x for x in page.app.button if x.label.startswith("Month first")).click())
    assert page.draft.data.source.reading.date_order == "month_first"
    assert "has 200 rows and 5 columns" in page.text


def test_a_findings_remedy_and_undo(workspace):
    page = visit(workspace, churners().assign(row=range(200)), "churn")
    assert page.click("Use anyway").draft.data.column("row").role == "input"
    reloaded = Visit(page.project).go("data")
    assert reloaded.click("Undo").draft.data.columns == {}


def test_an_impossible_edit_is_refused_and_nothing_is_lost(workspace):
    page = visit(workspace, churners(), "churn")
    before = page.draft
    assert "leave no training rows" in page.set("number_input", "Test share", 0.9).text
    assert (page.draft, page.widget("number_input", "Test share").value) == (before, 0.15)


def test_an_edit_from_a_stale_tab_is_refused(workspace):
    first = visit(workspace, churners(), "churn")
    Visit(first.project).go("data").set("number_input", "Test share", 0.3)
    assert "another tab" in first.set("number_input", "Split seed", 4).text
    assert first.draft.data.split == lb.Split(test=0.3)


def test_every_layer_can_be_added_edited_and_removed(workspace):
    page = visit(workspace, churners(), "churn").go("network").click("No hidden layer")
    for kind in [kind for kind in LAYERS if kind is not lb.InverseNorm]:  # which needs a number
        page.set("selectbox", "New layer", kind).click("Add layer")
        layer = page.draft.network.layers[0]
        assert isinstance(layer, kind)
        assert page.open(f"layer {layer.name}").widget("text_input", "Name").value == layer.name
        page.run(page.app.button(f"Remove {layer.name}").click())
    page.open("layer output")
    page.app.session_state["layer output"] = True
    assert "Layer 'output' gives 5 values" in page.set("number_input", "Units", 5).text
    assert "Layer 'output' gives 5 values" in page.go("train").text


def test_nothing_of_one_upload_is_shown_as_anothers(workspace):
    page = visit(workspace, churners(), "churn").train().go("projects")
    page.run(page.app.file_uploader[0].set_value(("other.csv", csv(churners(seed=1)), "text/csv")))
    assert page.go("data").widget("selectbox", "Column to predict").value is None
    assert "Choose the column to predict first" in page.go("evaluate").text


def test_a_saved_model_opens_again(workspace):
    model = lb.train(churners(), target="churn", network="linear").model
    page = Visit(workspace.create_from_model("saved.layerbook", model.to_bytes())).go("use")
    page.set("number_input", "age", 80).set("number_input", "income", 20_000)
    assert page.app.metric[0].value == "yes"
    page.set(
        "text_area", "Or type or paste rows, under their header", "plan,age,income\nbasic,20,80000"
    )
    assert list(page.app.dataframe[0].value["prediction"]) == ["no"]


def test_rows_at_regular_times_are_asked_about_until_answered(workspace):
    page = visit(workspace, plant(), "y")
    assert "What are they for?" in page.text
    assert "What are they for?" not in page.click("They are independent rows").text
    assert (page.draft.data.series, page.draft.data.split.method) == (None, "time")
    page.click("Undo").click("Estimate it from the other columns")
    assert page.draft.data.series == lb.Series(task="sensor", time="time")
    assert "420 training, 90 validation and 90 test steps from 1 recording" in page.text


@pytest.mark.parametrize(
    ("frame", "target", "use", "network", "said"),
    [
        (plant(), "y", "sensor", "Two-branch CNN", "on 90 test steps"),
        (plant(), "y", "feedback", "Linear ARX", "running free over"),
        (sales(), "sold", "forecast", "ARX plus network", "repeating the last season"),
        (runs(12, 30), "kind", "sequence", "GRU", "test sequences"),
    ],
    ids=["sensor", "feedback", "forecast", "sequence"],
)
def test_each_series_task_goes_through_every_page(workspace, frame, target, use, network, said):
    page = visit(workspace, frame, target).go("network").click("Residual").go("data")
    page.set("segmented_control", "Use the rows as", use.replace("feedback", "sensor"))
    assert page.draft.network is None  # the table's network has gone
    assert "training tries" in page.go("network").text
    if use == "feedback":
        page.set("toggle", "Use past responses as inputs", True)
    page.click(network).go("train").set("number_input", "Epochs", 3).train()
    assert said in page.go("evaluate").text
    page.go("use")
    if use != "forecast":
        page.run(page.app.file_uploader[0].set_value(("new.csv", csv(frame), "text/csv")))
    assert len(page.app.dataframe[0].value) == (11 if use == "forecast" else len(frame))
    assert not page.app.error


def test_one_click_adds_dropout_to_a_network_that_overfits(workspace):
    noise = plant(300).assign(y=np.random.default_rng(0).normal(size=300))
    page = visit(workspace, noise, "y").click("Estimate it from the other columns")
    page.go("network").click("Two-branch CNN").train().click("Add dropout and train again")
    wait_for(lambda: page.project.run(2).status() == "done")
    assert "dropout" in [x.type for x in page.project.run(2).record().experiment.network.layers]


def test_the_automatic_choice_is_listed_and_opens_on_the_canvas(workspace):
    page = visit(workspace, plant(), "y").click("Estimate it from the other columns")
    page.go("train").set("number_input", "Time budget (s)", 0.01).train()
    assert list(page.app.dataframe[0].value.network) == ["Linear ARX"]
    page.go("network").click("Open the choice of run 1 on the canvas")
    assert page.draft.network == page.project.run(1).record().experiment.network


def test_a_whole_number_class_is_shown_as_typed(workspace):
    frame = churners().assign(churn=lambda x: (x.churn == "yes") + 1)
    assert visit(workspace, frame, "churn").train().go("use").app.metric[0].value in ("1", "2")


def test_every_page_says_when_its_run_is_of_other_settings(workspace):
    page = visit(workspace, churners(), "churn").go("network").click("No hidden layer").train()
    shown = ("train", "evaluate", "use")
    assert not any("have changed since" in page.go(name).text for name in shown)
    page.go("data").set("number_input", "Split seed", 1)
    assert all("have changed since run 1" in page.go(name).text for name in shown)


def ended(page, kind):
    wait_for(lambda: page.project.errand(kind).status() != "active", 300)
    return page.run()


def test_a_comparison_keeps_its_runs_and_a_baseline_goes_on_to_use(workspace):
    page = visit(workspace, churners(), "churn").go("train").set("number_input", "Epochs", 2)
    page.go("compare").set("number_input", "Folds", 1).set("number_input", "Time budget (s)", 600)
    assert "comes first" in ended(page.click("Compare all"), "compare").text
    names = {run.name(): run.number for run in page.project.runs()}
    assert set(page.app.dataframe[0].value.model) == set(names) > {"auto", "random forest"}
    assert len(ended(page.click("Compare all"), "compare").project.runs()) == len(names)
    for view in ("Score and size", "Learning curves", "ROC", "Precision-recall"):
        assert not page.set("segmented_control", "View", view).app.error

    page.set("selectbox", "Run", names["random forest"]).set("text_input", "Name", "*woods*")
    assert "*woods*" in set(page.set("text_input", "Note", "slow").app.dataframe[0].value.model)
    assert "Fitted in one go" in page.go("train").text
    assert "Right on" in page.go("evaluate").text
    assert page.go("use").app.metric[0].value in ("yes", "no")
    assert "do not export" in page.text
    page.run(next(x for x in page.app.button if x.label.startswith("Use the best network")).click())
    assert "of flash" in page.text
    page.set("selectbox", "Run", names["linear model"])
    reopened = Visit(page.project).go("use")
    assert reopened.widget("selectbox", "Run").value == names["linear model"]
    assert page.project.run(names["trivial guess"]).record().summary.parameters == 2

    page.go("compare").set("selectbox", "Run", names["Residual"]).click("Copy as a new experiment")
    assert page.draft.model_title() == "Residual"
    last = max(names.values())
    page.go("compare").set("selectbox", "Run", last).click(f"Delete run {last}")
    assert len(page.project.runs()) == len(names) - 1

    page.go("data").set("number_input", "Split seed", 1).go("train").click("Train again")
    wait_for(lambda: page.project.runs()[-1].status() == "done")
    assert page.project.runs()[-1].number == last + 1
    assert list(page.go("compare").app.dataframe[0].value.model) == ["Residual"]


@pytest.mark.parametrize(("frame", "series"), [(spenders(), None), (plant(), {"time": "time"})])
def test_a_comparison_does_not_repeat_the_users_own_auto(workspace, monkeypatch, frame, series):
    project = workspace.create_from_file("table.csv", csv(frame))
    data = {"targets": frame.columns[-1:].tolist(), "series": series}
    project.edit(0, draft := project.record().draft.but(data=data, training={"epochs": 1}))
    cheap = lb.train(
        draft.but(baseline="trivial", training={"refit": True}), project.dataset(draft.data)
    )
    project.start_run(draft, asked=draft).finish(cheap.finished())
    wanted = []

    def contest(entrants, *_):
        wanted.append([x.name for x in entrants])
        return SimpleNamespace(progress=None)

    monkeypatch.setattr(requests, "contest", contest)
    for experiment, folds in [(draft, 1), (draft, 2), (draft.but(seed=1), 1)]:
        requests.Request(project, experiment, "compare", budget=60, folds=folds).carried_out(bool)
    assert ["auto" in names for names in wanted] == [False, True, True]


def test_a_network_that_was_not_cross_validated_is_still_offered(workspace):
    page = visit(workspace, churners(), "churn").go("network").click("No hidden layer").train()
    project, draft = page.project, page.draft
    dataset, trees = project.dataset(draft.data), draft.but(baseline="boosting")
    finished = lb.train(trees, dataset).finished()
    (held,) = finished.standings
    project.start_run(trees).finish(replace(finished, standings=(held, held.but(folds=5))))
    assert "not cross-validated" in " ".join(x.value for x in page.go("use").app.caption)
    page.set("selectbox", "Run", 2).click("Use the best network: No hidden layer")
    assert "of flash" in page.text


def test_a_search_is_stopped_continued_and_its_best_trained(workspace):
    page = visit(workspace, spenders(), "spend").go("network").click("No hidden layer")
    errand, counts = page.project.errand("search"), [0]
    page.go("compare")
    for label in ("Search", "Search more"):
        page.click(label)
        wait_for(lambda: (x := errand.record().progress) and len(x.trials) > counts[-1] + 3)
        counts.append(
            len(ended(page.click("Stop and keep"), "search") and errand.record().progress.trials)
        )
    # Which trials are made depends on their timing, so the outcomes are set here.
    record = errand.record()
    first, second, *_ = record.progress.trials
    for loss, said in [(3, "Nothing has beaten"), (1, "The best of")]:
        own = first.but(knobs=Knobs.of(record.progress.start), loss=2, state="done")
        other = second.but(knobs={"learning_rate": 0.123}, loss=loss, state="done")
        record.but(progress={"trials": [own, other]}).write(errand.folder / "state.json")
        assert said in page.run().text
    assert page.click("Take the best settings and train").draft.training.learning_rate == 0.123


def test_a_threshold_and_a_note_are_kept_and_every_view_of_evaluate_draws(workspace):
    page = visit(workspace, churners(600), "churn").go("network").click("No hidden layer").train()
    page.go("evaluate").set("number_input", "Cost of a miss", 20).click("Choose by costs")
    assert page.project.run(1).model().decision.threshold.probability != 0.5
    page.run(page.app.slider[0].set_value(0.0))
    assert page.project.run(1).model().decision.threshold.probability == 0
    assert "from 0.0% on" in page.text
    page.go("train").click("Train again")
    wait_for(lambda: page.project.run(2).status() == "done")
    labels = page.go("evaluate").set("selectbox", "Run", 1).widget("selectbox", "Run").options
    assert [label.endswith("without its threshold") for label in labels] == [False, True]
    assert page.click("Reset").project.run(1).model().decision.threshold is None
    tabs = {
        "class curves": ["ROC", "Precision-recall", "Calibration"],
        "failures": ["Score by column", "Every row", "Two inputs"],
        "why": ["How it acts", "Learned weights"],
    }
    for key, title in [(key, title) for key, titles in tabs.items() for title in titles]:
        assert not page.open(key, title).app.error
    page.project.write_note("Evaluate: Why", "**Age** matters")
    assert "**Age** matters" in page.run().text


def test_what_if_starts_from_a_chosen_row(workspace):
    frame = spenders()
    page = visit(workspace, frame, "spend").go("network").click("No hidden layer").train().go("use")
    page.set("number_input", "Start from the row on this line of the file", 7)
    assert page.widget("number_input", "age").value == frame.age[5]
    expected = page.project.run(1).model().predict(frame[5:6]).prediction[5]
    assert float(page.app.metric[0].value.replace("\\", "")) == pytest.approx(expected, rel=1e-4)
    assert "90% interval" in page.app.metric[0].delta
    assert (
        "holds no row"
        in page.set("number_input", "Start from the row on this line of the file", 999).text
    )


def test_next_month_a_project_is_retrained_on_newer_data_and_refitted(workspace):
    page = visit(workspace, spenders(), "spend").go("network").click("No hidden layer").train()
    page.go("projects").click("Retrain on newer data").go("use")
    assert "Keep it up to date" in page.app.subheader[0].value
    for name, frame in [("wrong.csv", churners()), ("newer.csv", spenders(300, seed=1))]:
        page.run(page.app.file_uploader(key="newer data").set_value((name, csv(frame), "text/csv")))
        page.click("Retrain")
        assert (page.draft.data.source.file == name) == (name == "newer.csv")
    wait_for(lambda: page.project.run(2).status() == "done")
    page.go("use").click("Refit on all rows")
    wait_for(lambda: page.project.run(3).status() == "done")
    assert page.project.run(3).record().summary.rows["train"] == 300
    assert "forerunner" in (said := page.go("evaluate").text) and "on 45 test rows" in said
    assert "have changed" not in said
    assert "have changed" in page.go("network").click("Residual").go("evaluate").text


def retrained(page, name, frame):
    page.go("use").run(page.app.file_uploader(key="newer data").set_value((name, csv(frame), "")))
    count = len(page.project.runs())
    if len(page.click("Retrain").project.runs()) > count:
        wait_for(lambda: page.project.runs()[-1].status() == "done")
    return page.project.runs()[-1]


def test_retraining_and_more_epochs_keep_the_users_settings_and_threshold(workspace):
    page = visit(workspace, churners(), "churn").go("train").set("number_input", "Epochs", 2)
    page.train().go("evaluate").run(page.app.slider[0].set_value(0.2))
    run = retrained(page, "newer.csv", churners(seed=1))
    assert (run.number, run.record().summary.epochs, run.model().threshold[1]) == (2, 2, 0.2)
    page.go("train").click("Train more epochs")
    wait_for(lambda: page.project.run(3).status() == "done")
    assert page.project.run(3).model().threshold == page.project.run(1).model().threshold
    assert list(page.go("compare").app.dataframe[-1].value.data)[1:] == [
        "'newer.csv'",
        "'table.csv'",
    ]


def test_a_forecast_that_is_given_newer_rows_goes_on_from_the_newest(workspace):
    page = visit(workspace, sales()[:110], "sold")
    page.set("segmented_control", "Use the rows as", "forecast").go("network").click("Linear ARX")
    page.train().go("use").set("toggle", "Keep the earlier rows too", True)
    assert retrained(page, "again.csv", sales()[:110]).number == 1 and "already" in page.text
    record = retrained(page, "table.csv", sales()[100:]).record()
    assert sum(record.summary.rows.values()) == 132
    files = {"table.csv": csv(sales()[:110]), "table (2).csv": csv(sales()[100:])}
    assert page.project.files(record.experiment.data) == files
    assert str(page.go("use").app.dataframe[0].value.month[0]) == "2021-01-01"


def test_an_opened_model_is_retrained_and_stays_at_hand(workspace):
    model = lb.train(churners(), target="churn", network="linear").model.with_threshold("no", 0.9)
    page = Visit(workspace.create_from_model("saved.layerbook", model.to_bytes()))
    assert retrained(page, "newer.csv", churners(seed=1)).model().threshold == ("no", 0.9)
    assert "Right on" in page.go("evaluate").text
    page.go("use").set("toggle", "Use the model file that this project began with", True)
    assert page.app.metric and "Run" not in [x.label for x in page.app.selectbox]


def test_a_project_is_renamed(workspace):
    page = visit(workspace, churners(), "churn").go("projects")
    assert page.set("text_input", "Name", " *June* ").project.record().name == "*June*"
    assert "1 to 80" in page.set("text_input", "Name", " ").text
    assert page.go("data").set("number_input", "Split seed", 1).draft.data.split.seed == 1


def test_a_split_by_time_waits_for_its_column_and_a_filter_is_added_once(workspace):
    page = visit(workspace, churners(), "churn").set("selectbox", "Method", "time")
    assert page.draft.data.split.method == "auto" and "Choose the time column" in page.text
    split = page.set("selectbox", "Time column", "income").draft.data.split
    assert (split.method, split.column) == ("time", "income") and "Choose the" not in page.text
    for _ in range(2):
        page.open("Filter the rows").widget("selectbox", "Test").set_value("has a value")
        page.open("Filter the rows").app.session_state["Filter the rows"] = True
        page.click("Add filter")
    assert len(page.draft.data.filters) == 1


def test_the_automatic_network_of_a_table_opens_on_the_canvas_with_its_settings(workspace):
    page = visit(workspace, churners(), "churn").go("network").click("Open it on the canvas")
    assert isinstance(page.draft.network.layers[0], lb.NumberEmbedding)
    assert page.draft.training.members > 1


def test_a_damaged_run_hides_no_other_and_can_be_deleted(workspace):
    project = workspace.create_from_experiment(lb.example("gearbox"))
    page = Visit(project).train()
    shutil.copytree(project.run(1).folder, project.run(2).folder)
    (project.run(2).folder / "run.json").write_text('{"format": 1, "exper')
    for name in PAGES:
        assert not page.go(name).app.error
    assert "Run 2 cannot be opened" in page.go("train").app.warning[0].value
    assert not page.click("Delete run 2").app.warning
    project.run(1).model_file.write_bytes(b"PK")
    assert "not a whole" in page.go("evaluate").app.error[0].value
    assert page.go("train").widget("button", "Train again")


def test_a_run_that_waits_shows_its_place_in_line(workspace, monkeypatch):
    project = workspace.create_from_experiment(lb.example("xor"))
    writer = project.start_run(project.record().draft)
    monkeypatch.setattr(Scheduler, "place_in_line", lambda *_: 3)
    app = Visit(project).go("train").app
    writer.fail("It never had its turn.")
    assert [x.proto.text for x in app.get("progress")] == [
        "Waiting for a free core: number 3 in line"
    ]
    assert not any("Watch it learn" in x.value for x in app.subheader)
