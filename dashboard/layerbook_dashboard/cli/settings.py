"""From options to an experiment."""

import csv
import re
from argparse import Namespace
from pathlib import Path

import layerbook as lb
from layerbook.api import main_table
from layerbook.data.columns import column_names
from layerbook.data.series.settings import as_series
from layerbook.design.series import SeriesTask
from layerbook.errors import LayerbookError
from layerbook.files import read_file


def reading(options: Namespace, base: lb.Reading | None = None) -> lb.Reading:
    given = {name: getattr(options, name) for name in lb.Reading.model_fields}
    return (base or lb.Reading()).but(**{name: x for name, x in given.items() if x is not None})


def chosen_experiment(options: Namespace) -> tuple[lb.Experiment, lb.Table]:
    """With its main table, which is read once."""
    if _is_experiment(Path(options.file)):
        experiment = lb.Experiment.load(options.file)
    else:
        experiment = lb.Experiment(data=lb.Data(source=lb.Source(file=options.file)))
    data, table = data_settings(experiment.data, options)
    alike = data.source.reading.for_another_file()
    others = {
        f"{part}_source": lb.Source(file=file, reading=alike, by_position=options.by_position)
        for part in ("validation", "test")
        if (file := getattr(options, part))
    }
    if not data.targets:
        raise LayerbookError("No target is chosen. Name the column to predict with --target.")
    experiment = experiment.but(data=data.but(**others))
    if options.network:
        experiment = experiment.but(network=_network(options.network))
    return with_run_options(experiment, options), table


def _is_experiment(path: Path) -> bool:
    """A table can be JSON too, but none begins with a data source."""
    if path.suffix.lower() != ".json" or not path.is_file() or path.stat().st_size > 10**7:
        return False
    return bool(re.search(rb'(?s)^\W*\{.*"data"\s*:\s*\{.*"source"', read_file(path)))


def _network(name: str) -> lb.Network | str:
    if name.lower().endswith(".json") or Path(name).is_file():
        return lb.Network.from_json(read_file(Path(name)), f"The network '{name}'")
    return name


def data_settings(data: lb.Data, options: Namespace) -> tuple[lb.Data, lb.Table]:
    """With the main table, which is read once."""
    data = data.but(source={"reading": reading(options, data.source.reading)})
    alike = data.source.reading.for_another_file()
    if options.more:
        data = data.but(more_sources=[lb.Source(file=x, reading=alike) for x in options.more])
    if options.responses:
        data = data.but(responses_source=lb.Source(file=options.responses, reading=alike))
    table = main_table(data)
    data = _with_columns(data, column_names(table, data), options)
    settings = {
        "time": options.time and _column(options.time),
        "recording": options.group and _column(options.group),
        "known_ahead": options.known_ahead and [_column(x) for x in options.known_ahead],
        "resample": options.resample or None,
    } | {name: getattr(options, name) for name in ("warmup", "horizon", "sample_time")}
    given = {name: x for name, x in settings.items() if x is not None}
    task = _series_task(options)
    if data.series or options.series or task or given.keys() - {"time", "recording"}:
        task = task or (data.series.task if data.series else None)
        return as_series(lb.inspect(data, table), task, **given), table
    if options.group and options.time:
        raise LayerbookError(
            "A table is split by group or by time, not both. Drop one of the options, "
            "or add --series."
        )
    if by := options.group or options.time:
        data = data.but(
            split={"method": "group" if options.group else "time", "column": _column(by)}
        )
    return data, table


def _series_task(options: Namespace) -> SeriesTask | None:
    if options.known_ahead and options.horizon is None:
        raise LayerbookError("--known-ahead is for a forecast. Add --horizon.")
    if options.sequence and (options.feedback or options.horizon is not None):
        raise LayerbookError("--sequence goes with neither --feedback nor --horizon. Drop one.")
    if options.horizon is not None:
        return "forecast"  # which always reads the past responses
    return "feedback" if options.feedback else "sequence" if options.sequence else None


def _column(given: str) -> str:
    """Names lose their padding when they are read."""
    return " ".join(given.split())


def _with_columns(data: lb.Data, names: list[str], options: Namespace) -> lb.Data:
    if options.target:
        data = data.with_targets([_column(name) for name in options.target])
    if options.inputs is not None:
        listed = (
            [options.inputs] if options.inputs in names else next(csv.reader([options.inputs]), [])
        )
        data = data.but(inputs=[_column(name) for name in listed])
    for name, kind in options.kind:
        data = data.with_columns([_column(name)], kind=kind)
    if options.label:
        data = data.with_columns(list(data.targets), labels=dict(options.label))
    if options.keep_sentinels:
        data = data.with_columns(names, sentinels=())
    return data.but(task=options.task or data.task)


def with_run_options(experiment: lb.Experiment, options: Namespace) -> lb.Experiment:
    if options.budget is not None and not options.budget > 0:
        raise LayerbookError("--budget must be more than 0 seconds.")
    given = {"epochs": options.epochs, "device": options.device, "budget": options.budget}
    experiment = experiment.but(training={name: x for name, x in given.items() if x is not None})
    return experiment if options.seed is None else experiment.reseeded(options.seed)
