"""The four tasks: what a model may see, how it is scored, and what it predicts."""

import numpy as np
import pandas as pd
import pytest

import layerbook as lb
from layerbook.data.series.stretches import held_stretches
from layerbook.design.gallery import gallery
from layerbook.design.remedies import with_dropout
from layerbook.evaluation.evaluation import ONE_STEP
from layerbook.report.figures.series import extremes
from samples import in_time, plant, prepared, random_model, runs, sales, same_weights, trained

PER_STEP = {name: x.network.layers for name, x in gallery(lb.Series()).items() if name != "blank"}


def rmse(a, b):
    return np.sqrt(np.mean((np.asarray(a) - np.asarray(b)) ** 2))


def test_the_engine_example_has_its_published_shape_and_beats_a_linear_model():
    experiment = lb.example("engine-torque")
    result = lb.train(experiment)
    summary, analysis = result.summary, lb.analyze(experiment.network, result.evaluation.dataset)
    assert (summary.parameters, summary.epochs) == (1_025, 900)
    assert summary.rows == {"train": 23_592, "validation": 5_899, "test": 0}
    assert (analysis.receptive_field, result.model.encoding.series.sample_time) == (7, 0.1)
    assert (
        summary.metrics["validation"]["rmse"] < 0.5 * summary.rivals["validation"]["linear"]["rmse"]
    )


def test_the_forecast_example_beats_both_naive_forecasts():
    summary = lb.train(lb.example("demand-forecast")).summary
    naive = [summary.rivals["test"][name]["rmse"] for name in ("last value", "last season")]
    assert summary.metrics["test"]["rmse"] < min(naive)


@pytest.mark.parametrize("name", PER_STEP)
@pytest.mark.parametrize("task", ["sensor", "feedback"])
def test_a_change_in_the_future_leaves_earlier_outputs_alone(task, name):
    frame = plant(1_300)  # longer than one of the pieces that a run is made in
    model = random_model(
        in_time(frame, task=task, warmup=1_200, split={"validation": 0, "test": 0}), PER_STEP[name]
    )
    before = model.predict(frame).prediction
    for column, first_changed in (("u", 1_024), ("y", 1_025 if task == "feedback" else None)):
        changed = frame.copy()
        changed.loc[1_024:, column] += 1
        differing = np.flatnonzero(model.predict(changed).prediction != before)
        assert next(iter(differing), None) == first_changed


@pytest.mark.parametrize("name", PER_STEP)
def test_a_long_run_in_pieces_is_one_pass(name):
    dataset = in_time(plant(2_500))
    model, signals = random_model(dataset, PER_STEP[name]), dataset.parts["train"].track.signals
    whole = model.answers(model.outputs(signals[None])[0])[:, 0]
    np.testing.assert_allclose(model.predict(plant(2_500)).prediction, whole, atol=1e-4)


@pytest.mark.parametrize(
    "layer",
    [
        lb.Conv1D(padding="same"),
        lb.Conv1D(),
        lb.MaxPool(),
        lb.GlobalPool(),
        lb.Flatten(),
        lb.GRU(gives="last_step"),
    ],
    ids=lambda layer: layer.type,
)
def test_a_layer_that_would_see_the_future_is_an_error(layer):
    analysis = lb.analyze(lb.Network.of(layer.but(name="peek"), lb.Dense()), in_time(plant(100)))
    assert [(x.layer, "see the future" in x.message) for x in analysis.errors] == [("peek", True)]


def test_the_receptive_field_and_the_work_of_a_step():
    dataset = in_time(plant(100))
    layers = [lb.Conv1D(filters=4, padding="causal", dilation=d) for d in (1, 4)]
    analysis = lb.analyze(lb.Network.of(*layers, lb.Dense()), dataset)
    assert (analysis.receptive_field, analysis.operations) == (1 + 2 + 8, 3 * 2 * 4 + 3 * 4 * 4 + 4)
    assert analysis.layers[1].shape_in_words == "steps × 4"
    assert lb.analyze(lb.Network.of(lb.GRU(), lb.Dense()), dataset).receptive_field is None
    misplaced = lb.analyze(lb.Network.of(lb.InverseNorm(), lb.Dense()), dataset)
    assert "Move it last" in str(misplaced.errors[0])


@pytest.fixture(scope="module")
def fed_back():
    return trained(
        in_time(plant(1_200), task="feedback", warmup=20), "arx-net", epochs=60, learning_rate=0.01
    )


def test_the_headline_is_a_free_run_and_one_step_is_labelled(fed_back):
    test = plant(1_200)[1_020:]
    blanked = test.assign(y=test.y.mask(np.arange(len(test)) >= 20))
    free = fed_back.model.predict(blanked)
    assert free.equals(fed_back.model.predict(test))  # later responses are never read
    assert fed_back.summary.metrics["test"]["rmse"] == pytest.approx(
        rmse(free.prediction[20:], test.y[20:]), rel=1e-4
    )
    rivals = fed_back.summary.rivals["test"]
    assert (
        rivals[ONE_STEP.format("network")]["rmse"]
        < fed_back.summary.metrics["test"]["rmse"]
        < 0.9 * rivals["linear"]["rmse"]  # seeds and processors give 0.55 to 0.75
    )
    assert "running free over 160 test steps" in lb.verdict(fed_back.evaluation)


def test_a_run_without_any_true_response_is_flagged(fed_back):
    warnings = fed_back.model.predict(plant(50).drop(columns="y")).warning
    assert list(warnings != "") == [True] * 20 + [False] * 30


def test_the_linear_baseline_is_least_squares_arx_run_free(fed_back):
    frame = plant(1_200)
    u, y = frame[["u", "v"]].to_numpy(), frame.y.to_numpy().copy()

    def terms(step):
        return np.r_[u[step - 9 : step + 1].ravel(), y[step - 10 : step], 1]

    weights = np.linalg.lstsq([terms(step) for step in range(10, 840)], y[10:840])[0]
    for step in range(1_040, 1_200):
        y[step] = terms(step) @ weights
    expected = rmse(y[1_040:], frame.y[1_040:])
    assert fed_back.summary.rivals["test"]["linear"]["rmse"] == pytest.approx(expected, rel=0.05)


def test_state_is_carried_from_the_training_part_into_the_next():
    result = trained(in_time(plant()), "lstm", epochs=3)
    whole = result.model.predict(plant()).prediction
    np.testing.assert_allclose(result.evaluation.answers["test"][:, 0], whole[510:], atol=1e-4)


def test_each_response_is_scored_in_its_own_units():
    frame = plant().assign(z=lambda x: 1_000 * x.u.shift(fill_value=0) ** 2)
    result = trained(in_time(frame, "y", "z"), "two-branch", epochs=5)
    scores = result.evaluation.by_target("test").query("model == 'network'")
    predicted = result.model.predict(frame)[510:]
    for name in "yz":
        error = rmse(predicted[f"prediction_{name}"], frame[name][510:])
        assert scores.rmse[name] == pytest.approx(error, rel=1e-4)
        assert scores.fit[name] == pytest.approx(
            1 - error / frame[name][510:].std(ddof=0), abs=1e-4
        )


@pytest.fixture(scope="module")
def forecast():
    return trained(
        in_time(sales(), "sold", task="forecast", time="month", horizon=6), "arx", epochs=5
    )


def test_a_forecast_finds_the_season_and_the_trend(forecast):
    found, rivals = forecast.model.encoding.series, forecast.summary.rivals["test"]
    assert (found.season, found.scale, found.reference) == (12, "logarithmic", "last_season")
    assert forecast.summary.metrics["test"]["rmse"] < 0.5 * rivals["last season"]["rmse"]


@pytest.mark.parametrize(("period", "noise"), [(7, 0.3), (50, 0.5), (24, 0.05)])
def test_a_season_is_found_without_a_calendar_and_none_in_a_random_walk(period, noise):
    random = np.random.default_rng(period)
    wave = np.sin(2 * np.pi * np.arange(1_500) / period) + random.normal(0, noise, 1_500)
    for values, season in ((wave, period), (random.normal(size=1_500).cumsum(), 1)):
        found = in_time(pd.DataFrame({"y": values}), task="forecast", horizon=5).encoding.series
        assert (found.season, found.scale) == (season, "linear")


def test_the_backtest_is_what_predict_gives_from_each_origin(forecast):
    frame, origins = sales(), range(111, 127)
    sold = frame.sold.to_numpy()
    truth = np.array([sold[x : x + 6] for x in origins])
    models = {
        "network": [forecast.model.predict(frame[:x]).prediction for x in origins],
        "last value": [[sold[x - 1]] * 6 for x in origins],
        "last season": [sold[x - 12 : x - 6] for x in origins],
    }
    errors = forecast.evaluation.by_steps_ahead("test")
    for name, answers in models.items():
        np.testing.assert_allclose(
            errors[name], np.sqrt(((answers - truth) ** 2).mean(axis=0)), rtol=1e-4
        )


def test_a_forecast_has_a_band_that_survives_the_model_file(forecast):
    ahead = lb.Model.from_bytes(forecast.model.to_bytes()).predict(sales())
    assert list(ahead.columns) == ["month", "prediction", "low", "high"]
    assert ahead.equals(forecast.model.predict(sales()))
    assert ((ahead.low < ahead.prediction) & (ahead.prediction < ahead.high)).all()
    with pytest.raises(lb.LayerbookError, match="needs the last 24 steps"):
        forecast.model.predict(sales()[-10:])


def test_the_band_holds_about_nine_values_in_ten():
    walk = pd.DataFrame({"y": np.random.default_rng(0).normal(size=8_000).cumsum()})
    result = trained(in_time(walk, task="forecast", horizon=4), "arx", epochs=1)
    assert result.evaluation.coverage("test") == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("known", [(), ("u",)])
def test_other_columns_are_past_only_unless_known_ahead(known):
    frame = plant(800)
    model = trained(
        in_time(frame, task="forecast", horizon=4, known_ahead=known), "arx", epochs=1
    ).model
    future = frame.assign(y=frame.y.mask(frame.index >= 796))
    before = model.predict(future)
    assert list(before.time) == list(frame.time[796:])
    for column in "uv":
        changed = future.copy()
        changed.loc[796:, column] += 1
        assert model.predict(changed).equals(before) == (column not in known)
    if known:
        with pytest.raises(lb.LayerbookError, match="needs 'u' for the 4 steps ahead"):
            model.predict(frame)


def test_each_recording_gets_its_own_forecast():
    frame = runs(3, 200)
    dataset = in_time(frame, task="forecast", recording="run", horizon=2, inputs=["u"])
    model = trained(dataset, "gru", epochs=1).model
    alone = pd.concat([model.predict(rows) for _, rows in frame.groupby("run")], ignore_index=True)
    pd.testing.assert_frame_equal(model.predict(frame), alone, atol=1e-4)


def test_a_part_too_short_for_the_horizon_is_named():
    with pytest.raises(lb.LayerbookError, match=r"validation part has 19 steps.*horizon of 24"):
        in_time(sales(), "sold", task="forecast", time="month", horizon=24)


def bumps(rows=120):
    """One sequence a row: a bump or a dip, anywhere along it."""
    random = np.random.default_rng(0)
    signs, places = random.choice([-1, 1], rows), random.integers(3, 27, (rows, 1))
    steps = signs[:, None] * np.exp(-((np.arange(30) - places) ** 2) / 4) + random.normal(
        0, 0.1, (rows, 30)
    )
    steps[:, 0] = 0
    return pd.DataFrame(steps).add_prefix("s").assign(label=signs)


def test_one_sequence_a_row_keeps_every_step_on_one_scale():
    dataset = prepared(bumps(), "label", series={"task": "sequence"})
    assert len(dataset.encoding.inputs) == 30
    assert len({encoder.steps for encoder in dataset.encoding.inputs}) == 1
    result = trained(dataset, "conv", epochs=40)
    assert result.summary.metrics["test"]["accuracy"] > 0.9
    assert (result.model.predict(bumps()).prediction == bumps().label).mean() > 0.9


def test_whole_recordings_get_one_label_each():
    frame = runs(30, 40)
    dataset = in_time(frame, "kind", task="sequence", recording="run")
    assert dataset.sizes() == {"train": 21, "validation": 4, "test": 5}
    result = trained(dataset, "gru", epochs=60)
    predicted = result.model.predict(frame.drop(columns="kind"))
    assert (predicted.prediction == frame.kind).mean() > 0.9
    assert predicted.groupby(frame.run).probability_a.nunique().max() == 1
    with pytest.raises(lb.LayerbookError, match="'y' changes within a recording"):
        in_time(frame, "y", task="sequence", recording="run")


def test_a_refit_learns_the_validation_rows_but_is_scored_from_before():
    dataset = in_time(plant())
    plain, refitted = (trained(dataset, "two-branch", epochs=20, refit=x) for x in (False, True))
    assert not same_weights(plain, refitted)
    stored = lb.evaluate(lb.Model.from_bytes(refitted.model.to_bytes()), dataset)
    assert stored.scores["validation"] == plain.evaluation.scores["validation"]
    assert (
        stored.scores["test"]
        == refitted.evaluation.scores["test"]
        != plain.evaluation.scores["test"]
    )


def test_a_scored_file_leaves_out_the_warm_up_of_every_recording():
    frame = runs().drop(columns="kind")
    model = trained(
        in_time(frame, task="feedback", recording="run", warmup=12), "arx", epochs=1
    ).model
    scored = lb.score(model, shuffled := frame.sample(frac=1, random_state=0))
    later = frame.groupby("run").cumcount() >= 12
    assert scored.scored_rows == later.sum() == len(shuffled) - 8 * 12
    expected = rmse(model.predict(frame).prediction[later], frame.y[later])
    assert scored.scores["rmse"] == pytest.approx(expected)


def test_auto_chooses_on_validation_alone_and_its_choice_can_be_repeated():
    frame = plant()
    spoiled = frame.assign(y=frame.y.mask(frame.index >= 510, -frame.y))
    result, blind = (trained(in_time(x), "auto", epochs=15, budget=3_600) for x in (frame, spoiled))
    trials = result.summary.trials
    (chosen,) = [trial for trial in trials if trial.chosen]
    assert (
        len(trials) == 6 and chosen.validation_loss <= min(x.validation_loss for x in trials) / 0.98
    )
    assert result.summary.refitted and same_weights(result, blind)
    assert trials == tuple(
        x.but(seconds=own.seconds) for x, own in zip(blind.summary.trials, trials, strict=True)
    )
    assert same_weights(result, lb.train(result.experiment, result.evaluation.dataset))


@pytest.mark.parametrize("task", ["sensor", "feedback"])
def test_a_short_series_is_also_judged_on_stretches_that_were_not_learned(task):
    dataset = in_time(plant(), task=task)
    train, validation, test = (part.member for part in dataset.parts.values())
    stretches = held_stretches(dataset)
    assert np.array_equal(sum(x.held.member for x in stretches), train)
    for learned, held in stretches:
        assert np.array_equal(learned.context, (train | validation) & ~held.member)
        assert not (held.context & test).any()
    assert not held_stretches(in_time(plant(5_000), task=task))


def test_auto_keeps_its_first_trial_whatever_the_budget_and_stops_when_asked():
    dataset = in_time(plant())
    assert len(trained(dataset, "auto", budget=0.001).summary.trials) == 1
    stopped = trained(dataset, "auto", budget=3_600, report=lambda x: "GRU" in x.stage).summary
    assert stopped.trials[0].network == "Linear ARX" and len(stopped.trials) <= 2
    assert not stopped.refitted


def test_overfitting_is_explained_and_dropout_is_the_remedy():
    noise = plant(300).assign(y=np.random.default_rng(0).normal(size=300))
    result = trained(in_time(noise), "two-branch", epochs=150, learning_rate=0.01)
    assert "It overfits" in result.summary.notes[-1]
    assert trained(in_time(plant()), "two-branch", epochs=30).summary.overfits_after is None
    once = with_dropout(result.experiment.network)
    assert once.sources()["output"] == ("dropout_1",)
    assert not lb.analyze(once, result.evaluation.dataset).errors
    rates = [
        [x.rate for x in network.layers if x.type == "dropout"]
        for network in (once, with_dropout(once))
    ]
    assert rates == [[0.2], [0.35]]


def test_thinning_a_million_steps_keeps_every_spike():
    values = np.random.default_rng(0).normal(size=1_000_000)
    spikes = [3, 123_457, 999_999]
    values[spikes] = [50, -60, 70]
    values[500_000:600_000] = np.nan
    kept = extremes(values)
    assert len(kept) <= 1_400 and set(spikes) <= set(kept) and np.isnan(values[kept]).any()


def test_zooming_in_shows_every_step():
    figure = lb.figures.signals(in_time(plant(5_000)), ["y"], between=(10, 60))
    assert np.array_equal(figure.data[0].y, plant(5_000).y[19:121])
