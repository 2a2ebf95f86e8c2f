"""From options to an experiment."""

import csv
import re
from argparse import Namespace
from pathlib import Path

import layerbook as lb
from layerbook.data.columns import column_names
from layerbook.design.gallery import ready_network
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
    source = experiment.data.source.but(reading=reading(options, experiment.data.source.reading))
    table = lb.read(source.file, source.reading)
    alike = source.reading.for_another_file()
    others = {
        f"{part}_source": lb.Source(file=file, reading=alike, by_position=options.by_position)
        for part in ("validation", "test")
        if (file := getattr(options, part))
    }
    data = data_settings(experiment.data.but(source=source, **others), table, options)
    if not data.targets:
        raise LayerbookError("No target is chosen. Name the column to predict with --target.")
    network = _network(options.network) if options.network else experiment.network
    return with_run_options(experiment.but(data=data, network=network), options), table


def _is_experiment(path: Path) -> bool:
    """A table can be JSON too, but none begins with a data source."""
    if path.suffix.lower() != ".json" or not path.is_file() or path.stat().st_size > 10**7:
        return False
    return bool(re.search(rb'(?s)^\W*\{.*"data"\s*:\s*\{.*"source"', read_file(path)))


def _network(name: str) -> lb.Network:
    if name.lower().endswith(".json") or Path(name).is_file():
        return lb.Network.from_json(read_file(Path(name)), f"The network '{name}'")
    return ready_network(name)


def data_settings(data: lb.Data, table: lb.Table, options: Namespace) -> lb.Data:
    names = column_names(table, data)

    def column(given: str) -> str:
        """Names lose their padding when they are read."""
        return " ".join(given.split())

    if options.target:
        data = data.with_targets([column(name) for name in options.target])
    if options.inputs is not None:
        listed = (
            [options.inputs] if options.inputs in names else next(csv.reader([options.inputs]), [])
        )
        data = data.but(inputs=[column(name) for name in listed])
    if options.group and options.time:
        raise LayerbookError(
            "A table is split by group or by time, not both. Drop one of the options."
        )
    if by := options.group or options.time:
        data = data.but(
            split={"method": "group" if options.group else "time", "column": column(by)}
        )
    for name, kind in options.kind:
        data = data.with_columns([column(name)], kind=kind)
    if options.label:
        data = data.with_columns(list(data.targets), labels=dict(options.label))
    if options.keep_sentinels:
        data = data.with_columns(names, sentinels=())
    return data.but(task=options.task or data.task)


def with_run_options(experiment: lb.Experiment, options: Namespace) -> lb.Experiment:
    if options.budget is not None and not options.budget > 0:
        raise LayerbookError("--budget must be more than 0 seconds.")
    given = {"epochs": options.epochs, "device": options.device}
    experiment = experiment.but(training={name: x for name, x in given.items() if x is not None})
    return experiment if options.seed is None else experiment.reseeded(options.seed)
