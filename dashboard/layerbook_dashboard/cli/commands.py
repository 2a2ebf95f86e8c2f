"""What each command does."""

import json
import sys
from argparse import Namespace
from pathlib import Path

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


def _train(experiment: lb.Experiment, dataset: lb.Dataset, options: Namespace) -> None:
    if options.out:
        _check_writable(Path(options.out), experiment, options)
    with printing.progress_bar() as report:
        result = lb.train(experiment, dataset, report=report)
    if options.out:
        result.model.save(options.out)
    print(result.summary.model_dump_json() if options.json else printing.result(result))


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
