"""Whether a noisy curve, on which lower is better, has turned up or is still falling."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from reportgen.stats.intervals import ALPHA, Spread

ONE_SIDED_Z = float(-ndtri(ALPHA))
# Neighbouring points of a long log share their noise, so they are judged in blocks.
BLOCKS = 60


@dataclass(frozen=True)
class Trend:
    size: float
    z: float


def headroom(value: float, higher_is_better: bool) -> float:
    """What a change in a score is measured against: the distance to a perfect share, or else the score's own size."""
    return 1 - value if higher_is_better and 0 <= value <= 1 else abs(value)


def block_medians(values: np.ndarray, blocks: int = BLOCKS) -> np.ndarray:
    if len(values) <= blocks:
        return values
    return np.array([np.median(block) for block in np.array_split(values, blocks)])


def rise_after_minimum(values: np.ndarray) -> Trend:
    """From the lowest level to the last, each a running median, so that no single point makes a rise."""
    values = block_medians(values)
    width = max(3, len(values) // 8)
    if len(values) <= width:
        return Trend(0.0, 0.0)
    levels = np.median(sliding_window_view(values, width), axis=1)
    rise = float(levels[-1] - levels.min())
    start = int(np.argmin(levels))
    lowest = start + int(np.argmin(values[start : start + width]))
    # A late rise alone is too short to show how far the curve wanders, so the stretch before it has a say.
    before = values[len(values) // 5 : lowest + 1]
    noise = _noise(values[lowest:])
    if noise.error and len(before) >= 6:
        noise = replace(noise, error=max(noise.error, _noise(before).error))
    # A median is about a quarter noisier than a mean.
    return Trend(rise, noise.z(rise / (1.25 * math.sqrt(2 / width))))


def final_fall(values: np.ndarray) -> Trend:
    """The fall along a straight line through the last third."""
    values = block_medians(values)
    if len(values) < 4:
        return Trend(0.0, 0.0)
    last = values[-max(3, len(values) // 3) :]
    position = np.linspace(-0.5, 0.5, len(last))
    fall = -float(position @ last / (position @ position))
    return Trend(fall, _noise(values[-max(5, 2 * len(values) // 3) :]).z(fall * math.sqrt(position @ position)))


def _noise(values: np.ndarray) -> Spread:
    """A point's scatter about a smooth curve, widened where neighbours stray together."""
    count = len(values)
    if count < 4:
        return Spread(0.0, 1, 1)
    degree = 1 if count < 5 else 2 if count < 12 else 3
    position = np.linspace(-1, 1, count)
    residuals = values - np.polyval(np.polyfit(position, values, degree), position)
    squares = float(residuals @ residuals) + 1e-24 * float(values @ values) + 1e-300
    # Fitting the curve hides about this much of the correlation.
    seen = float(residuals[1:] @ residuals[:-1]) / squares
    together = min(max(seen + (degree + 1) * (1 + 2 * max(seen, 0)) / count, 0.0), 0.8)
    df = count - degree - 1
    independent = max(df * (1 - together) / (1 + together), min(df, 5))
    return Spread(math.sqrt(squares / df * (1 + together) / (1 - together)), independent, independent)
