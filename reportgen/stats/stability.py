"""The population stability index of two sets of rows over the same bins."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtri

from reportgen.stats.intervals import ALPHA


def psi(first: np.ndarray, first_rows: int, second: np.ndarray, second_rows: int) -> float:
    """From each bin's weight. A bin that only one side fills gets half a row on the other, or it would be infinite."""
    used = (first > 0) | (second > 0)
    a, b = (
        np.where(side[used] > 0, side[used] / side.sum(), 0.5 / rows)
        for side, rows in ((first, first_rows), (second, second_rows))
    )
    return float((a - b) @ np.log(a / b))


def psi_by_chance(bins: int, first_rows: int, second_rows: int, tests: int) -> float:
    """The most that sampling alone plausibly gives: the index is then chi-squared, scaled by the sizes."""
    return float(chdtri(max(bins - 1, 1), ALPHA / tests)) * (1 / first_rows + 1 / second_rows)
