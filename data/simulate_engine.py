"""Writes engine-torque.csv: a mean-value simulation of a turbocharged 2-litre petrol engine."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import signal

STEPS, SAMPLE_TIME, SUBSTEPS = 29_491, 0.1, 50
AMBIENT, GAS_TIMES_KELVIN = 101_300, 287 * 310
MANIFOLD, DISPLACEMENT = 0.006, 0.002
TURBO_LAG = 0.7
HEAT_PER_AIR = 43e6 / 14.7


def command(
    random: np.random.Generator, low: float, high: float, hold: float
) -> NDArray[np.float64]:
    """Random levels, each held for about `hold` seconds and reached through an actuator's lag."""
    lengths = random.integers(1, 2 * hold / SAMPLE_TIME, STEPS)
    levels = np.repeat(random.uniform(low, high, STEPS), lengths)[:STEPS]
    follows = 1 / (1 + hold)
    return levels[0] + signal.lfilter([follows], [1, follows - 1], levels - levels[0])


def simulate() -> pd.DataFrame:
    random = np.random.default_rng(0)
    throttle, wastegate = command(random, 4, 70, 2), command(random, 0, 100, 4)
    speed, spark = command(random, 1_000, 5_000, 12), command(random, 0, 35, 3)
    torque = np.empty(STEPS)
    pressure, boost, tick = 0.5 * AMBIENT, AMBIENT, SAMPLE_TIME / SUBSTEPS
    for step in range(STEPS):
        area = 1e-5 + 1.1e-3 * (1 - np.cos(np.pi / 2 * throttle[step] / 100))
        filling = 0.92 - 0.15 * ((speed[step] - 3_500) / 3_000) ** 2
        for _ in range(SUBSTEPS):
            ratio = min(max(pressure / boost, 0.5), 1)  # the flow chokes below a half
            inflow = area * boost / GAS_TIMES_KELVIN**0.5 * 1.37 * (ratio * (1 - ratio)) ** 0.5
            charge = filling * DISPLACEMENT * pressure / GAS_TIMES_KELVIN
            outflow = charge * speed[step] / 120
            pressure += tick * GAS_TIMES_KELVIN / MANIFOLD * (inflow - outflow)
            drive = 0.9 * np.tanh(outflow / 0.09) ** 2 * (1 - 0.8 * wastegate[step] / 100)
            boost += tick / TURBO_LAG * (AMBIENT * (1 + drive) - boost)
        best_spark = 22 + speed[step] / 400 - 10 * pressure / AMBIENT
        efficiency = 0.38 * (1 - 5e-4 * (spark[step] - best_spark) ** 2)
        pumping = DISPLACEMENT * max(1.05 * boost - pressure, 0)
        work = efficiency * HEAT_PER_AIR * charge - pumping
        torque[step] = work / (4 * np.pi) - (12 + speed[step] / 400)
    columns = {
        "time (s)": (np.arange(STEPS) * SAMPLE_TIME).round(1),
        "throttle (%)": throttle.round(1),
        "wastegate (%)": wastegate.round(1),
        "speed (rpm)": speed.round().astype(int),
        "spark (deg)": spark.round(1),
        "torque (Nm)": (torque + random.normal(0, 1, STEPS)).round(1),
    }
    return pd.DataFrame(columns)


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("engine-torque.csv"), index=False)
