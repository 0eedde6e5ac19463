"""The short threshold at which a sweep meets a goal."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from reportgen.core.goal import Goal
from reportgen.stats.sweep import Sweep

AS_GOOD = 0.001  # a threshold whose counts or cost are within this share of another's does as well
SHORT_DIGITS, MOST_DIGITS = 3, 5  # significant; more than the first are used only where fewer do not do as well
_ROUNDING = 1e-12


def reached(sweep: Sweep, goal: Goal) -> np.ndarray:
    """What the goal is about, when each distinct score in turn is the threshold."""
    if goal.is_count:
        return sweep.ranking.rows_above[1:]
    if goal.name == "alerts":
        return (sweep.tp + sweep.fp) / (sweep.positives + sweep.negatives)
    if goal.name == "recall":
        return sweep.tp / sweep.positives
    return 1 - sweep.fp / sweep.negatives if goal.name == "specificity" else sweep.precision


def threshold_for(sweep: Sweep, goal: Goal) -> float | None:
    """The highest that gives a recall, or the lowest that keeps to any other goal; None if none does."""
    figures, ranking = reached(sweep, goal), sweep.ranking
    meets = figures <= goal.value + _ROUNDING if goal.name == "alerts" else figures >= goal.value - _ROUNDING
    if not meets.any():
        return None
    level = np.flatnonzero(meets)[0 if goal.name == "recall" else -1]
    exact = ranking.round_between(*ranking.gap(ranking.thresholds[level]))
    for short in shorter(exact):
        near = int(ranking.reached(short)) - 1
        is_alike = all(abs(counts[near] - counts[level]) <= AS_GOOD * counts[level] for counts in (sweep.tp, sweep.fp))
        if near >= 0 and meets[near] and is_alike and ranking.gap(short)[1] != short:
            return short
    return exact


def shorter(threshold: float) -> Iterator[float]:
    """Its round neighbours, the shortest and nearest first; none if it is short already."""
    if float(f"{threshold:.{SHORT_DIGITS}g}") == threshold:
        return
    leading = math.floor(math.log10(abs(threshold)))
    for decimals in range(SHORT_DIGITS - 1 - leading, MOST_DIGITS - leading):
        nearest = round(threshold, decimals)
        yield nearest
        yield round(nearest + math.copysign(10.0**-decimals, threshold - nearest), decimals)
