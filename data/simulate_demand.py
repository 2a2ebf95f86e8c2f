"""Writes demand-forecast.csv: four years of a simulated shop's daily orders."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

WEEK = np.array([0.9, 0.85, 0.9, 1.0, 1.25, 1.45, 0.65])


def simulate() -> pd.DataFrame:
    """Growth, a week, a year, a mood that lasts for days, and chance."""
    random = np.random.default_rng(0)
    days = pd.date_range("2022-01-01", "2025-12-31")
    years = np.arange(len(days)) / 365.25
    mood = signal.lfilter([0.02], [1, -0.85], random.normal(size=len(days)))
    level = 200 * np.exp(0.2 * years + 0.12 * np.cos(2 * np.pi * years) + mood)
    orders = level * WEEK[days.day_of_week] * random.lognormal(0, 0.05, len(days))
    return pd.DataFrame({"day": days, "orders": random.poisson(orders)})


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("demand-forecast.csv"), index=False)
