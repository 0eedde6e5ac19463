"""What the model's own output leads one to expect of each row."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from reportgen.stats.association import midranks
from reportgen.stats.binning import quantile_codes
from reportgen.stats.sweep import ratio

MOST_BINS, ROWS_PER_BIN = 20, 60
POWERS = np.geomspace(0.03, 1.2, 24)  # one over a temperature


def expected_given(signal: np.ndarray, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The mean of `values` among rows of similar `signal`, so that the model need not be calibrated."""
    bins = quantile_codes(signal, int(np.clip(len(signal) // ROWS_PER_BIN, 3, MOST_BINS)))
    totals = np.bincount(bins, weight)
    used = totals > 0
    centres, means = (ratio(np.bincount(bins, weight * array), totals)[used] for array in (signal, values))
    return np.interp(signal, centres, means)


def typical_error(prediction: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Per row, the size of error that is usual at its prediction: prices and counts err more where they are larger."""
    floor = float(np.median(error)) / 10 or float(error.mean()) or 1.0
    place = ndtri(midranks(prediction) / len(prediction))
    powers = np.vander(place, 3 if len(place) >= ROWS_PER_BIN else 1)
    return np.exp(powers @ np.linalg.lstsq(powers, np.log(error + floor), rcond=None)[0])


def recalibrated(stated: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Rows × classes of probabilities, under the temperature and the class weights that suit these labels best."""
    stated = np.maximum(stated, max(stated[stated > 0].min(initial=1) / 2, 1e-12))
    counts, each = np.bincount(label, minlength=stated.shape[1]) + 0.01, np.arange(len(label))

    def tempered(power: float) -> np.ndarray:
        odds, factor = stated.astype(float) ** power, np.ones(len(counts))
        for _ in range(20):
            factor = counts / (odds.T @ (1 / (odds @ factor)))
        return odds * factor / (odds @ factor)[:, None]

    return max(map(tempered, POWERS), key=lambda probabilities: np.log(probabilities[each, label]).sum())
