"""A column's power: the balanced accuracy or the R² of the best rule that uses it alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.stats import association
from reportgen.stats.binning import is_numeric
from reportgen.stats.intervals import wilson
from reportgen.stats.sweep import ratio

# Honest features are seldom perfect, or nearly so while no other is strong. Gaps should say nothing at all.
PERFECT, NEARLY, BY_MISSING = 0.995, 0.97, 0.9
STRONG_PEER, STRONG_PEER_R2 = 0.85, 0.7
FEWEST_ROWS = 30


@dataclass(frozen=True)
class Power:
    column: str
    value: float
    low: float  # what it is at least, given how many rows show it
    continuous: bool = False
    by_missing: bool = False
    only_class: int | None = None  # where the power is that of telling one class from the rest


def power_of(name: str, column: pd.Series, label: np.ndarray, classes: int) -> Power:
    missing = column.isna().to_numpy()
    levels = pd.factorize(column)[0] + 1
    numeric = is_numeric(column) and not missing.all()
    continuous = numeric and levels.max() > max(10, classes)
    values = column.to_numpy()[~missing] if numeric else levels
    if not classes:
        value = association.explained_by_level(levels, label)
        if numeric:
            value = max(value, association.explained_by_trend(values, label[~missing]) * (1 - missing.mean()))
        return Power(name, value, value - 2 * (1 - value) * np.sqrt(8 / len(label)), continuous)
    votes = [association.vote_by_level(missing, label, classes), association.vote_by_level(levels, label, classes)]
    if numeric:
        votes.append(votes[0].copy())
        votes[-1][~missing] = association.vote_by_cuts(values, label[~missing])
    counts = np.bincount(label)
    scores = [float((np.bincount(label, right)[counts > 0] / counts[counts > 0]).mean()) for right in votes]
    if scores[0] < BY_MISSING and (marked := _class_marked(name, missing, label)):
        return marked
    rows = np.count_nonzero(counts) ** 2 / float((1 / counts[counts > 0]).sum())
    return Power(name, max(scores), wilson(max(scores), rows).ends[0], continuous, scores[0] >= BY_MISSING)


def _class_marked(name: str, missing: np.ndarray, label: np.ndarray) -> Power | None:
    """A column that is filled in for one class of several, as a cancellation date is, or for all but one."""
    rows, gaps = np.bincount(label), np.bincount(label, missing)
    apart = np.abs(ratio(gaps, rows) - ratio(gaps.sum() - gaps, len(label) - rows)) * (rows >= FEWEST_ROWS)
    code = int(apart.argmax())
    if (value := (1 + float(apart[code])) / 2) < PERFECT:
        return None
    return Power(name, value, wilson(value, rows[code]).ends[0], by_missing=True, only_class=code)


def too_powerful(powers: list[Power], classes: int, features: int) -> list[Power]:
    """A feature that is merely strong has peers that are nearly as strong; a leak is perfect or stands alone."""
    suspects = [power for power in powers if power.value >= NEARLY and power.low >= 0.9]
    perfect = [power for power in suspects if power.value >= PERFECT and power.low >= 0.95]
    strong_peer = STRONG_PEER if classes else STRONG_PEER_R2
    has_peer = any(power.value >= strong_peer for power in powers if power not in suspects)
    measurements = sum(power.continuous for power in suspects)
    # Several measurements that each separate the classes make an easy problem, as setosa is among irises.
    easy = (measurements > 1 and has_peer) or (measurements == features) or measurements > max(2, features / 2)
    chosen = perfect if has_peer else suspects
    return [
        power
        for power in powers
        if (power.by_missing and power.low >= 0.8) or (power in chosen and not (easy and power.continuous))
    ]
