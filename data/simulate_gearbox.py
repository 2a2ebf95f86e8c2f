"""Writes gearbox.csv: 18 statistics of simulated gearbox vibration. Run it from any folder."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import signal, stats
from scipy.spatial.distance import cdist

Wave = NDArray[np.float64]

RECORDINGS = 208
SAMPLE_RATE = 20_000
TEETH = 35


def vibration(random: np.random.Generator, *, fault: bool, drift: bool, wear: bool) -> Wave:
    """One second of an accelerometer on the casing of a single gear stage."""
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    shaft_rate, load = random.uniform(22, 28), random.uniform(0.6, 1.4)
    turns = shaft_rate * time + random.uniform()
    mesh = sum(
        load * size * np.sin(2 * np.pi * (order * TEETH * turns + random.uniform()))
        for order, size in enumerate([1, 0.4, 0.15], 1)
    )
    unbalance = random.uniform(0.6, 1.2) if wear else random.uniform(0.05, 0.2)
    wave = mesh * (1 + 0.3 * unbalance * np.sin(2 * np.pi * turns)) + unbalance * np.sin(
        2 * np.pi * turns
    )

    # A broken tooth strikes once a turn, and a worn shaft rattles at random. Both ring the casing.
    strikes = np.zeros_like(time)
    if fault:
        strikes[np.flatnonzero(np.diff(np.floor(turns)))] = load * random.uniform(1.5, 3.5)
    if wear:
        strikes[random.integers(len(time), size=120)] += load * random.normal(0, 0.8, 120)
    ringing = np.exp(-time[:200] / 0.001) * np.sin(
        2 * np.pi * random.uniform(4_000, 5_000) * time[:200]
    )
    wave += np.convolve(strikes, ringing)[: len(time)]

    wave += random.normal(0, random.uniform(0.1, 0.3), len(time))
    return np.asarray(wave + (random.uniform(0.3, 1.2) * (1 + 0.2 * time) if drift else 0))


def _states(wave: Wave, dimension: int) -> Wave:
    return np.lib.stride_tricks.sliding_window_view(wave[:1_000], dimension)


def approximate_entropy(wave: Wave) -> float:
    def regularity(dimension: int) -> float:
        states = _states(wave, dimension)
        return float(
            np.log((cdist(states, states, "chebyshev") <= 0.2 * wave.std()).mean(1)).mean()
        )

    return regularity(2) - regularity(3)


def correlation_dimension(wave: Wave) -> float:
    states = _states(wave, 3)
    distances = cdist(states, states)[np.triu_indices(len(states), 1)]
    radii = wave.std() * np.geomspace(0.2, 0.8, 6)
    return float(np.polyfit(np.log(radii), np.log([(distances < r).mean() for r in radii]), 1)[0])


def lyapunov_exponent(wave: Wave, horizon: int = 5) -> float:
    """How fast nearest neighbours part, for each second."""
    states = _states(wave, 3)
    rows = np.arange(len(states) - horizon)
    distances = cdist(states[rows], states[rows])
    distances[np.abs(rows[:, None] - rows) < 25] = np.inf
    nearest = distances.argmin(axis=1)
    gaps = [
        np.log(np.linalg.norm(states[rows + k] - states[nearest + k], axis=1)).mean()
        for k in range(horizon)
    ]
    return float(np.polyfit(np.arange(horizon) / SAMPLE_RATE, gaps, 1)[0])


def statistics(wave: Wave) -> dict[str, float]:
    rms = np.sqrt(np.mean(wave**2))
    frequencies, power = signal.welch(wave, SAMPLE_RATE, nperseg=4_096)
    band = signal.sosfiltfilt(
        signal.butter(4, [3_500, 5_500], "band", fs=SAMPLE_RATE, output="sos"), wave
    )
    rates, envelope = signal.welch(np.abs(signal.hilbert(band)), SAMPLE_RATE, nperseg=8_192)
    bands, _, energy = signal.spectrogram(wave, SAMPLE_RATE, nperseg=64)
    spectral_kurtosis = (energy**2).mean(axis=1) / energy.mean(axis=1) ** 2 - 2
    return {
        "mean": wave.mean(),
        "median": float(np.median(wave)),
        "rms": rms,
        "variance": wave.var(),
        "peak": wave.max(),
        "peak_to_peak": np.ptp(wave),
        "skewness": stats.skew(wave),
        "kurtosis": stats.kurtosis(wave, fisher=False),
        "crest_factor": wave.max() / rms,
        "mean_absolute_deviation": np.abs(wave - wave.mean()).mean(),
        "cumulative_sum_range": np.ptp(np.cumsum(wave)),
        "correlation_dimension": correlation_dimension(wave),
        "approximate_entropy": approximate_entropy(wave),
        "lyapunov_exponent": lyapunov_exponent(wave),
        "peak_frequency": frequencies[power.argmax()],
        "high_frequency_power": power[frequencies > 3_500].mean(),
        "envelope_power": envelope[(rates > 20) & (rates < 120)].max(),
        "spectral_kurtosis_peak": bands[1:-1][spectral_kurtosis[1:-1].argmax()],
    }


def simulate() -> pd.DataFrame:
    random = np.random.default_rng(0)
    rows = []
    for _ in range(RECORDINGS):
        fault, drift, wear = random.random(3) < [0.35, 0.5, 0.5]
        conditions = {
            "sensor": "drift" if drift else "no drift",
            "shaft": "wear" if wear else "no wear",
            "gear": "tooth fault" if fault else "no tooth fault",
        }
        rows.append(statistics(vibration(random, fault=fault, drift=drift, wear=wear)) | conditions)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("gearbox.csv"), index=False, float_format="%.6g")
