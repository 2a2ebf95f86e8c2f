"""The search, and the variations of a network that it tries."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from layerbook.comparison.tuning import Knobs
from layerbook.design.analysis import analyze
from layerbook.design.gallery import gallery
from layerbook.design.signature import Signature
from layerbook.design.variations import dropout_of, hidden_layers
from samples import spenders

SLOW_START = {"network": "linear", "training": {"epochs": 30, "learning_rate": 0.001}}
SERIES = [None, lb.Series(), lb.Series(task="sequence", lookback=20)]


@given(
    st.sampled_from([(series, name) for series in SERIES for name in gallery(series)]),
    st.sampled_from([0.5, 1, 2, 4]),
    st.integers(0, 2),
)
def test_a_ready_network_stays_valid_when_it_is_varied(ready, width, depth):
    series, name = ready
    experiment = lb.Experiment(data=lb.Data(source="x", series=series), network=name)
    before = list(hidden_layers(experiment.network).values())
    if not before:
        return
    knobs = Knobs(width=width, depth=depth, dropout=0.35, learning_rate=0.1, weight_decay=1)
    network = knobs.applied_to(experiment).network
    assert not analyze(network, Signature("regression", 6, 1, series=series)).errors
    assert list(hidden_layers(network).values()) == [
        x * width for x in before + before[-1:] * depth
    ]
    assert dropout_of(network) == 0.35


def test_it_improves_on_the_start_prunes_and_its_best_can_be_repeated():
    found = lb.search(spenders(), target="spend", trials=25, budget=600, **SLOW_START)
    assert (len(found.trials), found.trials[0].knobs.learning_rate) == (25, 0.001)
    assert found.best_trial().loss < found.trials[0].loss / 2
    again = lb.train(found.best, lb.prepare(found.best.data, spenders()))
    assert again.summary.metrics["validation"]["loss"] == pytest.approx(found.best_trial().loss)


def test_hopeless_trials_are_given_up():
    rows = {"training": {"epochs": 600, "learning_rate": 1e-5, "batch_size": 8}}
    found = lb.search(spenders(), target="spend", trials=16, budget=600, **SLOW_START | rows)
    assert "pruned" in [trial.state for trial in found.trials]


def test_it_goes_on_after_its_process_is_killed(tmp_path):
    spenders().to_csv(tmp_path / "t.csv", index=False)
    options = {"target": "spend", "journal": str(tmp_path / "journal"), **SLOW_START}
    script = (
        "import os, layerbook as lb\n"
        f"lb.search({str(tmp_path / 't.csv')!r}, **{options}, report=lambda found: "
        "len(found.trials) > 4 and 'running' in [x.state for x in found.trials] and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    found = lb.search(tmp_path / "t.csv", trials=2, budget=600, **options)
    states = [trial.state for trial in found.trials]
    assert len(states) >= 7 and "stopped" in states and not {"running", "failed"} & set(states)
    assert found.trials[-1].knobs not in [x.knobs for x in found.trials[:-1]]
    assert found.starting_loss()


def test_starting_settings_that_were_cut_short_are_tried_again(tmp_path):
    options = {"target": "spend", "journal": tmp_path / "journal", "budget": 600, **SLOW_START}
    # The first report comes before the last of a trial's three stretches.
    lb.search(spenders(), trials=1, report=lambda _: True, **options)
    first, second = lb.search(spenders(), trials=1, **options).trials
    assert (first.state, second.state, first.knobs) == ("stopped", "done", second.knobs)


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (path := tmp_path / "t.csv").write_text(content := spenders().to_csv(index=False))
    with pytest.raises(lb.LayerbookError, match="no search journal"):
        lb.search(path, target="spend", journal=path, trials=1, **SLOW_START)
    assert path.read_text() == content
