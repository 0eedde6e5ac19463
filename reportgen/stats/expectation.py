"""What the model's own output leads one to expect of each row."""

from __future__ import annotations

import numpy as np

from reportgen.stats.binning import quantile_codes
from reportgen.stats.sweep import ratio

MOST_BINS, ROWS_PER_BIN = 20, 60


def expected_given(signal: np.ndarray, values: np.ndarray, weight: np.ndarray, most: int = MOST_BINS) -> np.ndarray:
    """The mean of `values` among rows of similar `signal`, so that the model need not be calibrated."""
    bins = quantile_codes(signal, int(np.clip(len(signal) // ROWS_PER_BIN, 3, most)))
    totals = np.bincount(bins, weight)
    used = totals > 0
    centres, means = (ratio(np.bincount(bins, weight * array), totals)[used] for array in (signal, values))
    return np.interp(signal, centres, means)
