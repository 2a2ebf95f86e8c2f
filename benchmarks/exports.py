"""The engine network in C: beside onnxruntime called once a step, and built for a Cortex-M4.

Needs gcc and arm-none-eabi-gcc with newlib's headers.
"""

import ctypes
import io
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import onnxruntime
import pandas as pd

import layerbook as lb

STEPS, REPEATS = 5_000, 7
CORTEX_M4 = "-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard -Os -fstack-usage"
DRIVER = """
#include "flat.h"
void run(const double *in, int steps, double *out)
{
    flat_state state;
    flat_reset(&state);
    for (int i = 0; i < steps; ++i) flat_step(&state, in + i * INPUTS, out + i * OUTPUTS);
}
"""


def shell(command: str, folder: Path, given: str | None = None) -> str:
    options = {"cwd": folder, "input": given, "check": True, "text": True}
    return subprocess.run(command.split(), stdout=subprocess.PIPE, **options).stdout


def write(model: lb.Model, folder: Path) -> None:
    for name, content in lb.exported(model, "c", "engine").items():
        (folder / name).write_bytes(content)


def speeds(model: lb.Model, rows: np.ndarray, folder: Path) -> None:
    (folder / "driver.c").write_text(DRIVER)
    shell("gcc -std=c99 -O3 -shared -fPIC driver.c engine_net.c -o engine.so -lm", folder)
    library, in_c = ctypes.CDLL(str(folder / "engine.so")), np.zeros(len(rows))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # its fastest setting for so small a call
    session = onnxruntime.InferenceSession(lb.to_onnx(model), options)
    # onnxruntime carries no state, so each call gets the steps that the network reads.
    reach, names = model.program.reach(), [port.name for port in session.get_inputs()]
    feeds = [
        {x: rows[None, max(step - reach, 0) : step + 1, [n]].copy() for n, x in enumerate(names)}
        for step in range(len(rows))
    ]
    ours, theirs = [], []
    for _ in range(REPEATS):
        started = perf_counter()
        library.run(rows.ctypes, len(rows), in_c.ctypes)
        ours.append(perf_counter() - started)
        started = perf_counter()
        answers = [session.run(None, feed)[0] for feed in feeds]
        theirs.append(perf_counter() - started)
    gap = np.abs(in_c - [x[0, -1, 0] for x in answers]).max() / model.encoding.restore.factor[0]
    c, runtime = (1e6 * median(times) / len(rows) for times in (ours, theirs))
    print(f"A step: C {c:.2f} µs, onnxruntime {runtime:.1f} µs, {runtime / c:.0f}x.")
    print(f"They differ by at most {gap:.1g} standard deviations.")


def size(model: lb.Model, folder: Path) -> None:
    shell(f"arm-none-eabi-gcc -std=c99 -Wall -Wextra -Werror {CORTEX_M4} -c engine_net.c", folder)
    flash, data, bss = shell("arm-none-eabi-size engine_net.o", folder).split("\n")[1].split()[:3]
    frames = (folder / "engine_net.su").read_text().splitlines()
    stack = sum(int(line.split("\t")[1]) for line in frames)
    print(
        f"Cortex-M4: {flash} bytes of flash, {int(data) + int(bss)} "
        f"of globals, at most {stack} of stack."
    )
    print(lb.footprint(model))


def drift(experiment: lb.Experiment, frame: pd.DataFrame, folder: Path) -> None:
    feedback = experiment.but(data={"series": {"task": "feedback"}})
    model = lb.train(feedback, network="arx-net", training={"epochs": 30}).model
    write(model, folder)
    shell("make -s predict", folder)
    found = pd.read_csv(io.StringIO(shell("./predict", folder, frame.to_csv(index=False))))
    gap = (found.prediction - model.predict(frame).prediction).abs().max()
    print(
        f"With feedback, {len(frame):,} free steps drift by "
        f"{gap / model.encoding.restore.factor[0]:.1g}."
    )


if __name__ == "__main__":
    example = lb.example("engine-torque")
    engine, table = lb.train(example).model, pd.read_csv(example.data.source.file)
    inputs = np.ascontiguousarray(table[list(engine.encoding.places())][:STEPS], np.float64)
    with tempfile.TemporaryDirectory() as temporary:
        write(engine, Path(temporary))
        speeds(engine, inputs, Path(temporary))
        size(engine, Path(temporary))
        drift(example, table, Path(temporary))
