"""What each command does."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import layerbook as lb
from layerbook.errors import LayerbookError
from layerbook.files import write_atomically
from layerbook.model.scored import csv_text, with_predictions
from layerbook_dashboard.cli import printing
from layerbook_dashboard.cli.settings import (
    chosen_experiment,
    data_settings,
    reading,
    with_run_options,
)


def inspect(options: Namespace) -> None:
    data, table = data_settings(lb.Data(source=lb.Source(file=options.file)), options)
    profile = lb.inspect(data, table)
    is_ready = data.series and data.targets
    notes = lb.prepare(profile).notes() if is_ready else profile.notes()
    facts = {
        "rows": len(table),
        "columns": [profile.facts(name) for name in profile.columns],
        "task": profile.task,
        "reading": profile.reading().model_dump(exclude_none=True),
        "notes": notes,
    } | ({"series": data.series.model_dump(exclude_none=True)} if data.series else {})
    print(json.dumps(facts) if options.json else printing.inspection(profile, notes))


def example(options: Namespace) -> None:
    experiment = with_run_options(lb.example(options.name), options)
    _train(experiment, lb.prepare(experiment.data), options)


def train(options: Namespace) -> None:
    experiment, table = chosen_experiment(options)
    _train(experiment, lb.prepare(experiment.data, table), options)


def compare(options: Namespace) -> None:
    experiment, dataset, budget = _shared_budget(options)
    with printing.seconds_bar() as report:
        comparison = lb.compare(
            experiment, dataset, folds=options.folds, models=options.model, report=report, **budget
        )
    board = comparison.board(options.rank_by)
    if options.out:
        comparison.model(board.best.name).save(options.out)
    facts = {
        "leaderboard": board.records(),
        "metric": board.metric,
        "folds": board.folds,
        "verdict": lb.ranking(board),
        "unranked": [x.model_dump() for x in comparison.progress.attempts if x.state != "done"],
        "notes": dataset.notes(),
    }
    print(json.dumps(facts) if options.json else printing.comparison(board, comparison, dataset))


def search(options: Namespace) -> None:
    experiment, dataset, budget = _shared_budget(options)
    with printing.seconds_bar() as report:
        found = lb.search(
            experiment,
            dataset,
            trials=options.trials,
            journal=options.journal,
            report=report,
            **budget,
        )
    result = _trained(found.best, dataset, options)
    facts = result.summary.model_dump(mode="json") | {
        "search": found.model_dump(mode="json")["trials"],
        "experiment": result.experiment.model_dump(mode="json"),
    }
    print(json.dumps(facts) if options.json else printing.search(found, result))


def _shared_budget(options: Namespace) -> tuple[lb.Experiment, lb.Dataset, dict[str, Any]]:
    """`--budget` is for the whole of the work here, and not for each training."""
    experiment, table = chosen_experiment(Namespace(**vars(options) | {"budget": None}))
    if options.out:
        _check_writable(Path(options.out), experiment, options)
    budget = {} if options.budget is None else {"budget": options.budget}
    return experiment, lb.prepare(experiment.data, table), budget | {"cluster": options.cluster}


def _train(experiment: lb.Experiment, dataset: lb.Dataset, options: Namespace) -> None:
    result = _trained(experiment, dataset, options)
    print(result.summary.model_dump_json() if options.json else printing.result(result))


def _trained(experiment: lb.Experiment, dataset: lb.Dataset, options: Namespace) -> lb.Result:
    if options.out:
        _check_writable(Path(options.out), experiment, options)
    with printing.progress_bar() as report:
        result = lb.train(experiment, dataset, report=report)
    if options.out:
        result.model.save(options.out)
    return result


def _check_writable(out: Path, experiment: lb.Experiment, options: Namespace) -> None:
    """Before training, so that no trained model is lost and no input is overwritten."""
    inputs = [source.file for source in experiment.data.sources()] + [getattr(options, "file", "")]
    if out.is_dir() or any(out.resolve() == Path(file).resolve() for file in inputs):
        raise LayerbookError(
            f"'{out}' is a folder or one of the input files. Give --out another name."
        )
    _make_folder(out.parent)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LayerbookError(f"Cannot make the folder '{folder}': {error.strerror}.") from error


def predict(options: Namespace) -> None:
    model = lb.Model.load(options.model)
    table = lb.read(options.file, reading(options))
    predictions = model.predict(table, by_position=options.by_position)
    for note in table.account():
        print(note, file=sys.stderr)
    if "warning" in predictions:
        flagged = (predictions["warning"] != "").sum()
        print(
            f"Rows unlike the training data: {flagged:,}. See the column 'warning'.",
            file=sys.stderr,
        )
    is_forecast = model.encoding.signature().forecast
    sys.stdout.write(csv_text(predictions if is_forecast else with_predictions(table, predictions)))


def export(options: Namespace) -> None:
    content = lb.to_onnx(lb.Model.load(options.model))
    path = Path(options.out) / f"{Path(options.model).stem}.onnx"
    _make_folder(path.parent)
    write_atomically(path, content)
    print(path)
