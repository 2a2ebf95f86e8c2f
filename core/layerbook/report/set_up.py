"""The settings that decide what a score means, in words."""

from collections.abc import Iterator

from layerbook.data.encoding import Encoding
from layerbook.data.series.clock import spacing
from layerbook.design.data import Split
from layerbook.errors import counted, quoted


def set_up_in_words(encoding: Encoding, split: Split) -> Iterator[str]:
    series, clock = encoding.series, encoding.clock
    if not (series and clock):
        methods = {
            "stratified": "The rows are split at random, with the target's balance kept.",
            "time": f"The rows are split in the order of '{split.column}', the latest held out.",
            "group": f"Rows with the same '{split.column}' stay on one side of the split.",
        }
        yield methods.get(split.method, "") * bool(split.validation + split.test)
        return
    order = f"'{clock.time.name}'" if clock.time else "the file"
    pace = f", {spacing(series.sample_time, clock)}" if series.sample_time else ""
    yield f"The rows are steps in the order of {order}{pace}."
    if clock.recording:
        yield f"'{clock.recording.name}' tells the recordings apart."
    if series.task == "forecast":
        seen, ahead = counted(series.lookback or 0, "step"), counted(series.horizon, "step")
        yield f"A forecast reads the last {seen}, and looks {ahead} ahead."
        if series.known_ahead:
            yield f"It is given the future of {quoted(series.known_ahead)}."
    elif series.task == "feedback":
        yield f"It runs on its own answers, after {counted(series.warmup or 0, 'true response')}."
    elif series.warmup:
        yield f"A run's first {counted(series.warmup, 'step')} are not scored."
