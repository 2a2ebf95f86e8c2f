"""Reading and profiling simulated CSV files of 1,000,000 x 30, each in a fresh process.

Memory is the peak above the process after its imports. It needs Linux or macOS.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from inputs import mixed
from layerbook import Data, inspect

KINDS = ("float", "mixed", "small-integer")


def simulated(kind: str, rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    if kind == "float":
        return (
            pd.DataFrame(random.normal(size=(rows, 30))).add_prefix("x").rename(columns={"x0": "y"})
        )
    if kind == "small-integer":
        return (
            pd.DataFrame(random.integers(10, size=(rows, 30)))
            .add_prefix("x")
            .rename(columns={"x0": "y"})
        )
    return mixed(rows)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def measure(path: Path) -> None:
    idle, started = peak_bytes(), perf_counter()
    profile = inspect(Data(source=str(path), targets=["y"]))
    facts = [profile.facts(name) for name in profile.columns]
    print(
        f"| {path.stem} | {len(profile.table):,} x {len(facts)} | "
        f"{path.stat().st_size / 1e6:.0f} MB "
        f"| {perf_counter() - started:.1f} s | {(peak_bytes() - idle) / 1e9:.2f} GB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        simulated(options.write.stem, options.rows).to_csv(options.write, index=False)
    elif options.measure:
        measure(options.measure)
    else:
        print("| File | Rows x columns | Size | Time | Memory |\n|---|---|---|---|---|", flush=True)
        # A child inherits its parent's peak, so the parent never holds a table.
        for kind in KINDS:
            with tempfile.TemporaryDirectory() as folder:
                for step in ("--write", "--measure"):
                    command = [__file__, "--rows", str(options.rows), step, f"{folder}/{kind}.csv"]
                    subprocess.run([sys.executable, *command], check=True)


if __name__ == "__main__":
    main()
