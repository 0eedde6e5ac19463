"""Agreement between annotators, from an entry per label given: its item, and the label's code or number."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Z95, Clusters, Spread, bounded_interval, symmetric_interval, wilson

_ONE_LABEL = Estimate(None, reason="only one label was ever given")


@dataclass(frozen=True)
class Agreement:
    """A coefficient of the form (observed − expected) / (1 − expected)."""

    observed: float
    expected: float
    error: float
    items: int
    comparisons: int  # independent ones: an item's labels, less one

    @property
    def estimate(self) -> Estimate:
        if self.expected >= 1 - 1e-12:
            return _ONE_LABEL
        value = self._corrected(self.observed)
        if self.error < 1e-12:  # as when all agree, which does not show that all always would
            share = wilson(self.observed, self.comparisons)
            return Estimate(value, max(self._corrected(share.ends[0]), -1.0), self._corrected(share.ends[1]))
        # Near 0 or 1 the estimate rests on a few items and is skewed, so the usual interval is stretched to Wilson's.
        spread = Spread(self.error, self.items - 1, self.items - 1)
        usual, skewed = symmetric_interval(value, spread), bounded_interval(value, spread, self.items)
        low, high = usual.ends[0], max(usual.ends[1], skewed.ends[1])
        return Estimate(value, max(min(low, skewed.ends[0]), -1.0), min(high if value > 0 else self.at_most(Z95), 1.0))

    def at_most(self, z: float) -> float:
        """An upper bound that also holds where a rare label leaves the standard error too small."""
        counted = wilson(self.observed, self.comparisons, z).ends[1]
        return max(self._corrected(self.observed) + z * self.error, self._corrected(counted))

    def _corrected(self, observed: float) -> float:
        return (observed - self.expected) / (1 - self.expected)


def _agreement(observed: float, expected: float, shifts: tuple[np.ndarray, np.ndarray], comparisons: int) -> Agreement:
    """`shifts` are each item's influence on the observed and on the expected agreement."""
    room, items = max(1 - expected, 1e-12), len(shifts[0])
    influence = (shifts[0] - (1 - observed) / room * shifts[1]) / room
    error = math.sqrt(float(influence @ influence) * items / max(items - 1, 1))
    return Agreement(observed, expected, error, max(items, 2), comparisons)


def cohen(first: np.ndarray, second: np.ndarray) -> Agreement:
    """Two annotators' codes for the same items."""
    items, labels = len(first), int(max(first.max(), second.max())) + 1
    first_shares, second_shares = (np.bincount(codes, minlength=labels) / items for codes in (first, second))
    observed, expected = float((first == second).mean()), float(first_shares @ second_shares)
    chance = second_shares[first] + first_shares[second] - 2 * expected
    return _agreement(observed, expected, (((first == second) - observed) / items, chance / items), items)


def matches(item: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Per entry, how many other annotators gave its item the same label."""
    _, cell, counts = np.unique(
        item.astype(np.int64) * (int(label.max()) + 1) + label, return_inverse=True, return_counts=True
    )
    return counts[cell] - 1


def fleiss(item: np.ndarray, label: np.ndarray) -> Agreement:
    """Items count equally however many labels they have, as in Gwet's extension to missing cells."""
    item = np.unique(item, return_inverse=True)[1]
    given = np.bincount(item)
    paired = given > 1
    agreeing = np.bincount(item, matches(item, label)) / np.maximum(given * (given - 1), 1)
    shares = np.bincount(label, 1 / given[item]) / len(given)
    observed, expected = float(agreeing[paired].mean()), float(shares @ shares)
    chance = 2 * (np.bincount(item, shares[label]) / given - expected) / len(given)
    shifts = (agreeing - observed) * paired / paired.sum(), chance
    return _agreement(observed, expected, shifts, int((given - 1).sum()))


def krippendorff(item: np.ndarray, label: np.ndarray) -> Agreement:
    """For unordered labels."""
    item, label, given = _pairable(item, label)
    total = len(label)
    shares = np.bincount(label) / total
    agreeing = np.bincount(item, matches(item, label)) / (given - 1)
    observed, alike = float(agreeing.sum()) / total, float(shares @ shares)
    shifts = (agreeing - observed * given) / total, 2 * (np.bincount(item, shares[label]) - alike * given) / total
    return _agreement(observed, (total * alike - 1) / (total - 1), shifts, total - len(given))


def krippendorff_interval(item: np.ndarray, value: np.ndarray) -> Estimate:
    """For numbers, where a disagreement counts by its square."""
    item, value, given = _pairable(item, value)
    value = value - value.mean()
    overall = np.bincount(item, value**2) * len(value) / (len(value) - 1)
    if not overall.sum() > 0:
        return _ONE_LABEL
    within = spread_within(item, value) * given
    ratio = float(within.sum() / overall.sum())
    spread = Clusters(None, np.ones(len(given))).spread((within - ratio * overall) / overall.sum())
    wide = symmetric_interval(1 - ratio, spread)
    return Estimate(1 - ratio, wide.low, min(wide.ends[1], 1.0))


def krippendorff_ordinal(item: np.ndarray, value: np.ndarray) -> Estimate:
    """The ordinal distance is the interval distance between mid-ranks."""
    item, value, _ = _pairable(item, value)
    _, level, counts = np.unique(value, return_inverse=True, return_counts=True)
    return krippendorff_interval(item, (np.cumsum(counts) - counts / 2)[level])


def spread_within(item: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Per item, the sample variance of its values, which is half their mean squared difference."""
    given = np.bincount(item)
    means = np.bincount(item, value) / np.maximum(given, 1)
    return np.bincount(item, (value - means[item]) ** 2) / np.maximum(given - 1, 1)


def _pairable(item: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kept = np.bincount(item)[item] > 1
    _, item, given = np.unique(item[kept], return_inverse=True, return_counts=True)
    return item, label[kept], given
