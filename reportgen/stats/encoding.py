"""A table of numbers and category codes, with NaN for gaps, in the forms that a linear model and a booster take."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

LEAST_LEVEL_ROWS = 5  # a rarer level, or gap, could only be memorised
MOST_LEVELS, MOST_TERMS, MOST_BINS = 100, 400, 127
FURTHEST = 8  # standard deviations, so that one wild value cannot make a wild prediction


@dataclass(frozen=True, eq=False)
class Encoding:
    """Learnt from the training rows alone."""

    categorical: np.ndarray  # per column
    marks: list[np.ndarray]  # per column: its common levels, commonest first, or the edges of its bins
    gaps: np.ndarray  # per column: whether it is often missing
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, categorical: np.ndarray) -> Encoding:
        known = [column[~np.isnan(column)] for column in table.T]
        marks = [(_levels if coded else _edges)(values) for values, coded in zip(known, categorical, strict=True)]
        gaps = np.isnan(table).sum(axis=0) >= LEAST_LEVEL_ROWS
        centre = np.array([values.mean() if len(values) else 0.0 for values in known])
        scale = np.array([values.std() if len(values) and np.ptp(values) else np.inf for values in known])
        return cls(categorical, marks, gaps, centre, scale)

    def terms(self, table: np.ndarray) -> np.ndarray:
        """Standardised numbers, and an indicator for each common level and gap."""
        numbers = ((table - self.centre) / self.scale)[:, ~self.categorical]
        return self._with_indicators(np.nan_to_num(numbers.clip(-FURTHEST, FURTHEST)), table)

    def unscaled_terms(self, table: np.ndarray) -> np.ndarray:
        """As `terms`, with the numbers left in their own units."""
        return self._with_indicators(np.nan_to_num((table - self.centre)[:, ~self.categorical]), table)

    def _with_indicators(self, numbers: np.ndarray, table: np.ndarray) -> np.ndarray:
        parts = [numbers, np.isnan(table[:, self.gaps])]
        each = max(MOST_TERMS // max(int(self.categorical.sum()), 1), 2)
        parts += [table[:, [column]] == self.marks[column][:each] for column in np.flatnonzero(self.categorical)]
        # The constant keeps the matrix whole where no level is common enough.
        return np.hstack([np.zeros((len(table), 1)), *parts])

    def bins(self, table: np.ndarray) -> np.ndarray:
        """Small whole numbers. scikit-learn would find them itself, but takes forty times as long with weights."""
        binned = np.empty(table.shape, order="F")
        for index, (column, marks) in enumerate(zip(table.T, self.marks, strict=True)):
            place, missing = np.searchsorted(np.sort(marks), column), np.isnan(column)
            if self.categorical[index]:
                binned[:, index] = np.where(np.isin(column, marks), place, len(marks) + missing)
            else:
                # A column with hardly a value stays whole, since the booster cannot bin one that is all gaps.
                binned[:, index] = np.where(missing, np.nan if len(marks) >= LEAST_LEVEL_ROWS else -1, place)
        return binned


def _levels(codes: np.ndarray) -> np.ndarray:
    levels, counts = np.unique(codes, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return levels[commonest[counts[commonest] >= LEAST_LEVEL_ROWS]]


def _edges(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(distinct) <= MOST_BINS:
        return distinct[:-1] / 2 + distinct[1:] / 2
    return np.unique(ordered[len(ordered) * np.arange(1, MOST_BINS) // MOST_BINS])
