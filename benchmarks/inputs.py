"""Simulated inputs that are large in one way each. The target is `y`, and can be learned."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def mixed(rows: int) -> pd.DataFrame:
    """Thirty columns: floats with gaps, an id, a time, counts and categories."""
    random = np.random.default_rng(0)
    floats = pd.DataFrame(random.normal(50, 20, (rows, 14)).round(4)).add_prefix("float")
    words = [f"level {n}" for n in range(50)]
    drive = np.sin(floats.float0 / 15) + (floats.float1 - 50) * (floats.float2 - 50) / 400
    return floats.mask(random.random(floats.shape) < 0.02).assign(
        id=[f"C-{n:08}" for n in random.permutation(rows)],
        time=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(10**8, size=rows), "s"),
        city=random.choice(["Paris, France", "Köln", "São Paulo"], rows),
        **{f"count{n}": random.integers(10 ** (n + 1), size=rows) for n in range(6)},
        **{f"word{n}": random.choice(words[: 3 + 9 * n], rows) for n in range(6)},
        y=np.where(drive + random.logistic(0, 0.3, rows) > 0, "yes", "no"),
    )


def numbers(rows: int, columns: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns)).round(4)).add_prefix("x")
    return frame.assign(y=(frame.x0 + np.abs(frame.x1) + random.normal(0, 0.3, rows)).round(4))


def many_classes() -> pd.DataFrame:
    frame = numbers(50_000, 30)
    scores = frame.iloc[:, :30].to_numpy() @ np.random.default_rng(1).normal(size=(30, 200))
    return frame.assign(y=[f"class {n}" for n in scores.argmax(axis=1)])


def many_levels() -> pd.DataFrame:
    frame, random = numbers(300_000, 10), np.random.default_rng(1)
    codes, effects = random.integers(50_000, size=len(frame)), random.normal(size=50_000)
    return frame.assign(shelf=[f"shelf {n}" for n in codes], y=(frame.y + effects[codes]).round(4))


def steps(count: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    u, v = lfilter([0.3], [1, -0.9], random.normal(size=(2, count)))
    y = lfilter([0, 0.2], [1, -0.8], np.tanh(2 * u) + v**2) + random.normal(0, 0.02, count)
    return pd.DataFrame({"time": np.arange(count) / 100, "u": u, "v": v, "y": y}).round(4)


INPUTS: dict[str, Callable[[], pd.DataFrame]] = {
    "1,000 rows": lambda: mixed(1_000),
    "100,000 rows": lambda: mixed(100_000),
    "1,000,000 rows": lambda: mixed(1_000_000),
    "2,000 columns": lambda: numbers(5_000, 2_000),
    "200 classes": many_classes,
    "50,000 levels": many_levels,
    "100,000 steps": lambda: steps(100_000),
    "1,000,000 steps": lambda: steps(1_000_000),
}
