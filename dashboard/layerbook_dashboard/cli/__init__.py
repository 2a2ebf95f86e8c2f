"""The command line. A command imports what it needs only when it runs."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from layerbook.errors import LayerbookError, Question
from layerbook.files import disk_errors_explained
from layerbook.machine import collect_rarely
from layerbook_dashboard.cli.options import parser, settling_options


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with disk_errors_explained():
            _run(options)
    except LayerbookError as error:
        message = (
            f"{error.message} Pass {settling_options(error)}."
            if isinstance(error, Question)
            else error
        )
        print(f"layerbook: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _run(options: Namespace) -> None:
    if options.command is None:
        from layerbook_dashboard.server import serve

        shared = {"names": options.allow_host, "cluster": options.cluster}
        serve(options.host, options.port, open_browser=not options.no_browser, **shared)
    else:
        from layerbook_dashboard.cli import commands

        getattr(commands, options.command)(options)
    sys.stdout.flush()
