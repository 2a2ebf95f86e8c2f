"""What each command does."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import layerbook as lb
from layerbook.errors import LayerbookError
from layerbook.files import write_atomically
from layerbook.model.scored import csv_bytes, xlsx_bytes
from layerbook.report.progress import progress_bar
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
        "unranked": [x.model_dump() for x in board.unranked],
        "notes": dataset.notes(),
    }
    print(json.dumps(facts) if options.json else printing.comparison(board, dataset))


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
        _check_writable(Path(options.out), _inputs(experiment, options))
    budget = {} if options.budget is None else {"budget": options.budget}
    return experiment, lb.prepare(experiment.data, table), budget | {"cluster": options.cluster}


def _train(experiment: lb.Experiment, dataset: lb.Dataset, options: Namespace) -> None:
    result = _trained(experiment, dataset, options)
    print(result.summary.model_dump_json() if options.json else printing.result(result))


def _trained(experiment: lb.Experiment, dataset: lb.Dataset, options: Namespace) -> lb.Result:
    if options.out:
        _check_writable(Path(options.out), _inputs(experiment, options))
    with progress_bar(shown=sys.stderr.isatty()) as report:
        result = lb.train(experiment, dataset, report=report)
    if options.out:
        result.model.save(options.out)
    return result


def _inputs(experiment: lb.Experiment, options: Namespace) -> list[str]:
    return [source.file for source in experiment.data.sources()] + [getattr(options, "file", "")]


def _check_writable(out: Path, inputs: list[str]) -> None:
    """Before the work, so that no result is lost and no input is overwritten."""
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
    if options.out:
        _check_writable(Path(options.out), [options.model, options.file])
    asked = {name: getattr(options, name) for name in ("by_position", "intervals")}
    sorting = {"output": options.sort, "sort": options.sort is not None}
    scored = lb.score(model, table, reasons=max(options.reasons, 0), **asked, **sorting)
    print(printing.scoring(scored, table), end="", file=sys.stderr)
    if options.out is None:
        sys.stdout.buffer.write(csv_bytes(scored.table))
    elif options.out.lower().endswith(".xlsx"):
        write_atomically(Path(options.out), xlsx_bytes(scored.table))
    else:
        write_atomically(Path(options.out), csv_bytes(scored.table))


def export(options: Namespace) -> None:
    model, name = lb.Model.load(options.model), Path(options.model).stem
    if options.format == "report":
        subject = _with_its_data(model, options)
        files = {f"{name}.html": lb.to_report(subject, title=name, rows=options.rows).encode()}
    elif options.format == "notebook":
        writers = {"ipynb": lb.to_notebook, "py": lb.to_script}
        files = {
            f"{name}_analysis.{x}": write(model, title=name).encode()
            for x, write in writers.items()
        }
    else:
        files = lb.exported(model, options.format, name)
    _make_folder(folder := Path(options.out))
    for file, content in files.items():
        write_atomically(folder / file, content)
        print(folder / file)


def _with_its_data(model: lb.Model, options: Namespace) -> lb.Evaluation | lb.Model:
    """The files are looked for where they were, and beside the model."""
    if model.origin is None:
        return model

    def found(source: lb.Source) -> lb.Source:
        beside = Path(options.data or options.model).with_name(Path(source.file).name)
        return source.but(file=str(beside)) if beside.is_file() else source

    data = model.origin.experiment.data.with_sources(found)
    try:
        data = data.but(source={"file": options.data}) if options.data else data
        return lb.evaluate(model, lb.prepare(data))
    except LayerbookError as error:
        if options.data:
            raise
        print(
            f"{error} So the report is a short one. Pass --data FILE for all of it.",
            file=sys.stderr,
        )
        return model
