"""What the Data page and the plots say about a series."""

import numpy as np
import pandas as pd
import pytest

import layerbook as lb
from interfaces.test_pages import visit, workers  # noqa: F401
from layerbook.data.series.settings import looks_like_series
from layerbook.design.layout import clear_of
from layerbook_dashboard.cells import first_cells
from samples import churners, in_time, plant, profiled, runs, sales


def unnamed_log():
    steps = np.arange(300)
    return pd.DataFrame({"a": 3 * steps, "b": np.cos(steps / 9), "c": np.sin(steps / 7)}).round(4)


def test_a_log_whose_time_has_no_such_name_is_asked_about(workspace):
    page = visit(workspace, unnamed_log(), "c")
    assert "as in a recording over time" in page.text
    assert "What are they for?" not in page.click("They are independent rows").text
    page.click("Undo").click("Estimate it from the other columns")
    assert page.draft.data.series.time == "a"


@pytest.mark.parametrize("order", [np.sort, np.random.default_rng(0).permutation])
def test_numbered_rows_alone_are_no_series(order):
    frame = unnamed_log()
    assert not looks_like_series(profiled(frame.assign(c=order(frame.c.to_numpy())), "c"))


def test_a_log_with_no_time_at_all_is_asked_about():
    assert looks_like_series(profiled(unnamed_log().drop(columns="a"), "c"))


def test_a_lone_monthly_column_is_offered_only_what_suits_it(workspace):
    page = visit(workspace, sales(), "sold")
    assert "Estimate it from the other columns" not in [x.label for x in page.app.button]
    page.click("Forecast what comes next")
    assert page.widget("number_input", "Sample time").placeholder == "found: 1 month"
    assert "Known ahead" not in [x.label for x in page.app.multiselect]
    assert page.widget("selectbox", "Column to show").value == "sold"
    (columns,) = (x for x in page.app.dataframe if "role" in x.value)
    assert '"time"' in columns.proto.columns and "reason" not in columns.proto.column_order


def test_a_series_keeps_its_settings_while_its_rows_are_tried_as_a_table(workspace):
    page = visit(workspace, sales(), "sold").click("Forecast what comes next")
    chosen = page.set("number_input", "Horizon", 5).draft.data.series
    assert page.set("segmented_control", "Use the rows as", "table").draft.data.series is None
    assert page.set("segmented_control", "Use the rows as", "forecast").draft.data.series == chosen


def test_days_are_shown_without_a_time_of_day():
    days, hours = (pd.date_range("2024-01-01", periods=3, freq=x) for x in "Dh")
    shown = first_cells(pd.DataFrame({"day": days, "hour": hours}), 1)
    assert list(map(str, shown.iloc[0])) == ["2024-01-01", "2024-01-01 00:00:00"]


def test_times_of_day_are_shown_without_a_day():
    frame = pd.DataFrame({"time": ["18:30", "00:00"], "day": ["1970-01-01", "1970-01-09"]})
    profile = lb.inspect(lb.Data(source="table"), lb.read(frame))
    assert list(map(str, first_cells(profile.frame(), 1).iloc[0])) == ["18:30:00", "1970-01-01"]
    ranges = ["00:00:00 to 18:30:00", "1970-01-01 to 1970-01-09"]
    assert list(lb.summarize(profile)["values"]) == ranges


@pytest.mark.parametrize("steps", [90, 900])
def test_no_line_joins_two_recordings(steps):
    dataset = in_time(runs(steps=steps), recording="run", inputs=["u", "v"])
    starts = dataset.parts["train"].track.timeline.recording_starts
    line = lb.figures.signals(dataset).data[0]
    recording = np.searchsorted(starts, np.asarray(line.x) - 1, "right")
    is_drawn = np.isfinite(np.diff(np.asarray(line.y, float)))
    assert is_drawn.any() and not np.diff(recording)[is_drawn].any()


def test_a_dropped_layer_that_grazes_a_node_stays_near():
    assert clear_of({"input": (0, 0)}, (-150, 35)) == (-150, 72)
    assert clear_of({"input": (0, 0)}, (-150, 43)) == (-150, 72)
    assert clear_of({"input": (0, 0)}, (-150, 60)) == (-150, 60)


def test_a_series_with_only_its_unnamed_time_is_offered_no_estimate(workspace):
    page = visit(workspace, unnamed_log().drop(columns="b").eval("a = a / 7"), "c")
    labels = [x.label for x in page.app.button]
    assert "Forecast what comes next" in labels
    assert "Estimate it from the other columns" not in labels


def test_rows_of_a_few_numbers_are_doubted_as_sequences():
    profile = profiled(churners(), "churn", series={"task": "sequence"})
    (finding,) = (x for x in profile.review.findings if x.topic == "few steps")
    assert "only 2 steps" in finding.message
    assert finding.remedy.applied_to(lb.Experiment(data=profile.data)).data.series is None


def test_a_drifting_pace_is_noted_and_a_sample_time_of_gaps_refused():
    frame = plant(300).assign(time=np.cumsum(np.linspace(8.2, 11.8, 300)))
    assert any("unevenly timed" in note for note in in_time(frame).notes())
    with pytest.raises(lb.LayerbookError, match="mostly gaps"):
        in_time(frame, resample=True, sample_time=1)


def test_a_forecasts_worst_rows_and_report_say_when_and_from_what():
    dataset = in_time(plant(), task="forecast", horizon=3, known_ahead=["u"])
    evaluation = lb.train(
        lb.Experiment(data=dataset.profile.data, baseline="linear"), dataset
    ).evaluation
    worst = lb.worst_rows(evaluation, "test")
    assert list(worst.time) == list((worst.index - 2) / 2)
    assert set(worst["steps ahead"]) == {1, 2, 3}
    assert "given the future of &#x27;u" in lb.to_report(evaluation)
