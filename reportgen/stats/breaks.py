"""Whether a series that wanders or trends has jumped, beyond anything that it did before."""

from __future__ import annotations

import numpy as np
import pandas as pd

SHORTEST_WINDOW = 5  # periods; its median ignores a spike of two
WINDOWS_IN_HISTORY = (20, 10)  # longer windows see a smaller step under noise
# Times the largest earlier move. That one is about two standard deviations, so this is six.
JUMP = 3.0


def has_break(period: np.ndarray, level: np.ndarray, known: int) -> bool:
    """`level` has a value for each period, rising; the first `known` of them are the history."""
    windows = {SHORTEST_WINDOW, *(max(known // count, SHORTEST_WINDOW) for count in WINDOWS_IN_HISTORY)}
    return any(_jumps(period, level, known, window) for window in windows if 2 * window <= known)


def _jumps(period: np.ndarray, level: np.ndarray, known: int, window: int) -> bool:
    rolling = pd.Series(level).rolling(window)
    means, medians, middles = (
        each.to_numpy()[window - 1 :]
        for each in (rolling.mean(), rolling.median(), pd.Series(period).rolling(window).mean())
    )
    # Moves are per period, so that a gap in the dates allows a larger one.
    apart = middles[window:] - middles[:-window]
    moves = [np.abs(each[window:] - each[:-window]) / apart for each in (means, medians)]
    history = known - 2 * window + 1
    # An amount that has grown moves by more.
    growth = np.maximum(np.abs(means[:-window]) / (np.abs(level[:known]).max() or 1.0), 1.0)
    allowed = JUMP * np.maximum(*moves)[:history].max() * growth + 1e-9 * np.abs(level).max()
    return bool((np.minimum(*moves) > allowed)[history:].any())
