"""The sets of rows that one column picks out by itself: by being filled in, by a level, or by one end of its range."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

MOST_LEVELS = 20  # the commonest
USUAL = 0.3  # a value that this share of the rows have is a default, such as 0 or "none"

How = Literal["filled", "empty", "unusual", "level", "high", "low"]


@dataclass(frozen=True, eq=False)
class Mark:
    how: How
    rows: np.ndarray  # a mask
    value: float = np.nan  # the level, the default, or the last value before the range


def level_marks(values: np.ndarray, categorical: bool, fewest: int) -> Iterator[Mark]:
    """`values` are numbers or category codes, NaN where missing. A mark takes and leaves `fewest` rows or more."""
    empty = np.isnan(values)
    levels, counts = np.unique(values[~empty], return_counts=True)
    marks = [Mark("filled", ~empty), Mark("empty", empty)]
    if len(levels) > 1 and counts.max() >= USUAL * len(values):
        usual = levels[counts.argmax()]
        marks.append(Mark("unusual", ~empty & (values != usual), usual))
    if categorical or len(levels) <= MOST_LEVELS:
        commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        marks += [Mark("level", values == levels[code], levels[code]) for code in commonest if counts[code] >= fewest]
    return (mark for mark in marks if fewest <= np.count_nonzero(mark.rows) <= len(values) - fewest)


def range_marks(values: np.ndarray, member: np.ndarray, purity: float, fewest: int) -> Iterator[Mark]:
    """At each end, the range that best trades rows gained against rows that are not of the class at that end.

    `member` is rows × classes.
    """
    known = np.flatnonzero(~np.isnan(values))
    rising = known[np.argsort(values[known])]
    ends: tuple[tuple[How, np.ndarray], ...] = (("low", rising), ("high", rising[::-1]))
    for how, order in ends if len(known) > fewest else ():
        for code in np.flatnonzero(member[order[:fewest]].mean(axis=0) >= purity - 0.2):
            gain = np.cumsum(member[order, code] - purity)[:-1]
            size = 1 + int(np.where(np.diff(values[order]) != 0, gain, -np.inf).argmax())
            if size >= fewest and gain[size - 1] > 0 and values[order[size]] != values[order[size - 1]]:
                rows = np.zeros(len(values), bool)
                rows[order[:size]] = True
                yield Mark(how, rows, values[order[size]])
