"""Writes xor.csv, circles.csv and spirals.csv: two classes that no straight line can part."""

from pathlib import Path

import numpy as np
import pandas as pd

POINTS = 400


def simulate() -> dict[str, pd.DataFrame]:
    random, side = np.random.default_rng(0), np.arange(POINTS) % 2
    corners = random.choice([-1, 1], POINTS) * np.array([np.ones(POINTS), 1 - 2 * side])
    ring = np.where(side, random.uniform(1.3, 2, POINTS), np.sqrt(random.uniform(0, 0.8, POINTS)))
    arm = np.sqrt(random.uniform(0.02, 1, POINTS))
    shapes = {
        "xor": corners[0] + 1j * corners[1] + 0.38 * _noise(random),
        "circles": ring * np.exp(2j * np.pi * random.random(POINTS)) + 0.08 * _noise(random),
        "spirals": 2 * arm * np.exp(1j * np.pi * (3.2 * arm + side)) + 0.06 * _noise(random),
    }
    colours, order = np.array(["blue", "orange"])[side], random.permutation(POINTS)
    return {
        name: pd.DataFrame({"x": z.real, "y": z.imag, "colour": colours}).round(3).iloc[order]
        for name, z in shapes.items()
    }


def _noise(random: np.random.Generator) -> np.ndarray:
    return random.normal(size=POINTS) + 1j * random.normal(size=POINTS)


if __name__ == "__main__":
    for name, frame in simulate().items():
        frame.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False)
