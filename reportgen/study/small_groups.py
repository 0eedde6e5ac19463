"""Keeps tables and charts from setting a few rows apart."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.report import MIN_NAMED_ROWS


def parts_few(counts: ArrayLike) -> bool:
    """Whether any of these groups has some rows, but too few to show under --redact."""
    counts = np.asarray(counts)
    return bool(((counts > 0) & (counts < MIN_NAMED_ROWS)).any())


def shown_groups(counts: np.ndarray, redact: bool) -> np.ndarray:
    """The groups with enough rows. Under --redact the rest must have enough too, or subtraction would give them."""
    shown = np.flatnonzero(counts >= MIN_NAMED_ROWS)
    if redact and len(shown) and parts_few(counts.sum() - counts[shown].sum()):
        return np.delete(shown, counts[shown].argmin())
    return shown
