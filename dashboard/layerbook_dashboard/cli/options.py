"""The command line's grammar."""

import shlex
from argparse import SUPPRESS, ArgumentParser
from importlib.metadata import version

from layerbook.errors import Question

SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "bar": "|",
}


def parser() -> ArgumentParser:
    root = ArgumentParser("layerbook", description="With no command, open the dashboard.")
    root.add_argument("--version", action="version", version=f"layerbook {version('layerbook')}")
    root.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    root.add_argument(
        "--host", default="127.0.0.1", metavar="H", help="0.0.0.0 shares it, with a token"
    )
    root.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="another name that it is reached under",
    )
    root.add_argument("--no-browser", action="store_true", help="do not open a browser")
    commands = root.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, purpose: str) -> ArgumentParser:
        return commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )

    inspect = command("inspect", "show how a file is read, and the data check")
    inspect.add_argument("file")
    inspect.add_argument("more", nargs="*", metavar="FILE", help="more recordings")
    _add_data_options(inspect)
    _add_reading_options(inspect)

    example = command("example", "run a reference job")
    example.add_argument(
        "name", help="such as gearbox, iris-mlp, spirals, engine-torque or demand-forecast"
    )
    _add_run_options(example, "for the automatic network")

    train = command("train", "train a network on a data file, or repeat an experiment file")
    compare = command("compare", "train the baselines and the ready networks, and rank them")
    search = command("search", "try other widths, depths and rates, and train the best")
    for sub in (train, compare, search):
        sub.add_argument("file", help="a table with --target, or an experiment's JSON")
        sub.add_argument("more", nargs="*", metavar="FILE", help="more recordings")
        sub.add_argument("--test", metavar="FILE", help="the test rows, in a file of their own")
        sub.add_argument("--validation", metavar="FILE", help="likewise the validation rows")
        sub.add_argument(
            "--network", metavar="NAME|FILE", help="auto, a ready network, or a network's JSON"
        )
        _add_run_options(sub, "for the automatic network" if sub is train else "for all of it (60)")
        _add_data_options(sub)
        _add_reading_options(sub)
    compare.add_argument(
        "--folds", type=int, metavar="N", help="cross-validate; 1 for a single split"
    )
    compare.add_argument("--model", action="append", metavar="NAME", help="only these; repeatable")
    compare.add_argument("--rank-by", choices=["log_loss", "accuracy", "rmse", "mae"])
    search.add_argument("--trials", type=int, metavar="N", help="at most this many")
    search.add_argument(
        "--journal", metavar="FILE", help="keep the trials here, and go on from them"
    )
    for sub in (root, compare, search):
        sub.add_argument(
            "--cluster",
            metavar="ADDRESS",
            default=None if sub is root else SUPPRESS,
            help="a Dask scheduler, for comparisons and searches",
        )

    predict = command("predict", "write a file's rows with their predictions, as CSV")
    predict.add_argument("model")
    predict.add_argument("file")
    predict.add_argument("--intervals", action="store_true", help="add a number's 90%% interval")
    predict.add_argument("--reasons", type=int, default=0, metavar="N", help="for each row")
    predict.add_argument(
        "--sort", metavar="CLASS|TARGET", help="the highest first, with reasons for it"
    )
    predict.add_argument("--out", metavar="FILE", help="a CSV or xlsx file, in place of the output")
    _add_reading_options(predict)

    export = command("export", "write a model in another format")
    export.add_argument("model")
    export.add_argument(
        "--format", choices=["c", "onnx", "simulink", "fmu", "report", "notebook"], required=True
    )
    export.add_argument(
        "--data", metavar="FILE", help="for a report: the training file, if it moved"
    )
    export.add_argument("--rows", action="store_true", help="let a report show single rows")
    export.add_argument("--out", metavar="DIR", required=True)

    for sub in (train, compare, search, predict):
        sub.add_argument(
            "--by-position", action="store_true", help="match columns by order, not name"
        )
    for sub in (inspect, example, train, compare, search):
        sub.add_argument(
            "--json", action="store_true", help="print one JSON object and nothing else"
        )
    return root


def _add_run_options(sub: ArgumentParser, budget: str) -> None:
    add = sub.add_argument_group("training").add_argument
    add("--seed", type=int, metavar="N", help="decides the split and the starting weights")
    add("--epochs", type=int, metavar="N")
    add("--budget", type=float, metavar="SECONDS", help=f"the time {budget}")
    add("--device", choices=["auto", "cpu", "gpu"])
    add("--out", metavar="MODEL", help="save the model here")


def _add_data_options(sub: ArgumentParser) -> None:
    add = sub.add_argument_group("columns").add_argument
    add("--target", action="append", metavar="COL", help="the column to predict; repeatable")
    add("--task", choices=["classification", "regression"])
    add("--inputs", metavar="A,B", help="use exactly these, whatever the data check finds")
    add(
        "--group",
        metavar="COL",
        help="keeps equal values on one side of the split; a series' recording",
    )
    add("--time", metavar="COL", help="split in this column's order; a series' time")
    pair = {"action": "append", "nargs": 2, "default": []}
    add("--kind", metavar=("COL", "KIND"), help="number, category, date or text", **pair)  # type: ignore[arg-type]
    add("--label", metavar=("OLD", "NEW"), help="rename a class of the target", **pair)  # type: ignore[arg-type]
    add(
        "--keep-sentinels", action="store_true", help="never take a number such as -999 for missing"
    )
    add("--responses", metavar="FILE", help="more columns of the same rows")

    add = sub.add_argument_group("series (each of these implies --series)").add_argument
    add("--series", action="store_true", help="the rows are steps in time, or each is a sequence")
    add("--feedback", action="store_true", help="use past responses as inputs")
    add("--warmup", type=int, metavar="N", help="true responses that start a run, not scored")
    add("--horizon", type=int, metavar="N", help="forecast this many steps ahead")
    add("--known-ahead", action="append", metavar="COL", help="a forecast may see its future")
    add("--sequence", action="store_true", help="one answer for each row, or each recording")
    add("--sample-time", type=float, metavar="T", help="seconds, or the time column's unit")
    add("--resample", action="store_true", help="put the rows on a regular grid")


def _add_reading_options(sub: ArgumentParser) -> None:
    add = sub.add_argument_group("reading (found automatically unless given)").add_argument
    add(
        "--separator",
        type=lambda name: SEPARATOR_NAMES.get(name, name),
        help="a character, tab or space",
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    add("--header-row", type=int, metavar="N", help="the line of the names, from 1; 0 for none")
    add("--first-row", type=int, metavar="N", help="the first line of data")
    add("--last-row", type=int, metavar="N", help="the last line of data")
    add("--sheet", metavar="NAME", help="a workbook's sheet, a zip's file or a MATLAB table")
    add("--encoding", metavar="NAME", help="the character set")
    add("--date-order", choices=["day_first", "month_first"])
    add("--missing", action="append", metavar="TEXT", help="a missing marker; repeatable")


def settling_options(question: Question) -> str:
    """The options that answer a question, as they are typed."""
    flag = "--label" if question.setting == "labels" else f"--{question.setting.replace('_', '-')}"

    def words(answer: object) -> list[str]:
        if isinstance(answer, dict):
            return [str(word) for pair in answer.items() for word in pair]
        return [] if answer is True else [str(answer)]

    return " or ".join(shlex.join([flag, *words(answer)]) for answer in question.answers.values())
