"""Intervals and tests from each row's influence on a figure, with a group's rows counted as one draw."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri, stdtr, stdtrit

from reportgen.core.blocks import Estimate

Z95 = float(ndtri(0.975))
# A report makes some twenty tests. At this rate each, under 2% of clean runs see any alarm, before the size
# thresholds remove most of those too.
ALPHA = 0.001
# The most that a loss's interval reaches upwards, in normal half-widths. Poisson's bound for a single event is at 2.3;
# the rest allows for losses larger than any yet seen.
LONGEST_REACH = 4.0


def critical_z(tests: float = 1) -> float:
    """The two-sided z that holds a family of tests to ALPHA."""
    return float(-ndtri(ALPHA / 2 / max(tests, 1)))


def p_of(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


@dataclass(frozen=True)
class Spread:
    """A standard error, and how well it is itself known."""

    error: float
    design_df: float  # from the number and the sizes of the groups; infinite for independent rows
    tail_df: float  # lower where a few rows or groups hold most of the variance
    equal_draws: bool = True  # neither groups nor uneven weights
    largest: float | None = None  # the most that one row adds to the figure, where rows are independent

    @property
    def df(self) -> float:
        return min(self.design_df, self.tail_df)

    def z(self, value: float) -> float:
        """The normal deviate that is as unlikely as `value` is under Student's t."""
        if not self.error > 0:
            return 0.0
        tail = max(float(stdtr(self.df, -abs(value) / self.error)), 1e-300)
        return math.copysign(float(-ndtri(tail)), value)


@dataclass(frozen=True, eq=False)
class Clusters:
    group: np.ndarray | None
    weight: np.ndarray

    @cached_property
    def _codes(self) -> np.ndarray | None:
        """None where grouping changes nothing or, with a single group, cannot be measured."""
        if self.group is None or not len(self.group):
            return None
        codes = self.group.astype(np.intp)
        alone = np.flatnonzero(codes < 0)
        codes[alone] = codes.max() + 1 + np.arange(len(alone))
        present = np.bincount(codes) > 0
        return (np.cumsum(present) - 1)[codes] if 1 < np.count_nonzero(present) < len(codes) else None

    @cached_property
    def _shares(self) -> np.ndarray:
        assert self._codes is not None
        return np.bincount(self._codes, self.weight) / self.weight.sum()

    @cached_property
    def _equal_draws(self) -> bool:
        return self._codes is None and bool((self.weight == self.weight[:1]).all())

    @property
    def codes(self) -> np.ndarray:
        """Per row, the independent draw that it belongs to, numbered from 0."""
        return np.arange(len(self.weight)) if self._codes is None else self._codes

    @property
    def count(self) -> int:
        return len(self.weight) if self._codes is None else len(self._shares)

    def spread(self, influence: np.ndarray, extra_variance: float = 0.0, least_variance: float = 0.0) -> Spread:
        """`influence` is each row's weight times the figure's derivative by that weight."""
        squares = influence**2
        variance, design_df = max(float(squares.sum()), least_variance), math.inf
        largest: float | None = float(influence.max(initial=0.0))
        if self._codes is not None:
            # The jackknife's correction, without which a few or uneven groups understate the variance.
            sums = np.bincount(self._codes, influence) / np.maximum(1 - self._shares, 0.1)
            squares = sums**2 * (self.count - 1) / self.count
            variance, largest = max(variance, float(squares.sum())), None
            design_df = max(1 / float((self._shares**2).sum()) - 1, 1.0)
        scatter = float(squares.var()) * len(squares)
        tail_df = 2 * float(squares.sum()) ** 2 / scatter if scatter > 0 else math.inf
        tail_df = max(min(tail_df, self.count - 1), 1.0)
        if self._codes is not None:
            # Where a few groups hold the rare rows, they alone are the sample.
            design_df = min(design_df, max(2 * tail_df, 5.0))
        return Spread(math.sqrt(variance + extra_variance), design_df, tail_df, self._equal_draws, largest)

    def spread_of_mean(self, values: np.ndarray) -> tuple[float, Spread]:
        total = self.weight.sum()
        mean = float((self.weight * values).sum() / total)
        return mean, self.spread(self.weight * (values - mean) / total)


def _quantile(df: float) -> float:
    return Z95 if math.isinf(df) else float(stdtrit(df, 0.975))


def wilson(share: float, trials: float, z: float = Z95) -> Estimate:
    share = min(max(share, 0.0), 1.0)
    centre = share + z**2 / (2 * trials)
    half = z * math.sqrt(share * (1 - share) / trials + z**2 / (4 * trials**2))
    low, high = ((centre + sign * half) / (1 + z**2 / trials) for sign in (-1, 1))
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))


def bounded_interval(share: float, spread: Spread, trials: float) -> Estimate:
    """Wilson's interval at the sample size that the spread implies; near 0 or 1, at no fewer than `trials`."""
    implied = share * (1 - share) / spread.error**2 if spread.error > 1e-12 else 0.0
    trials = implied if implied and share * (1 - share) * trials >= 0.5 else max(implied, trials)
    usual = wilson(share, trials, _quantile(spread.design_df))
    assert usual.low is not None and usual.high is not None
    low = min(usual.low, _poisson_floor(share * trials) / trials)
    return Estimate(usual.value, low, max(usual.high, 1 - _poisson_floor((1 - share) * trials) / trials))


def _poisson_floor(events: float) -> float:
    """Wilson's bound lies too close to a count of up to three; Brown, Cai and DasGupta use Poisson's there."""
    return float(gammaincinv(events, 0.05)) if 0 < events < 3.5 else math.inf


def symmetric_interval(value: float, spread: Spread, df: float | None = None) -> Estimate:
    half = _quantile(spread.df if df is None else df) * spread.error
    return Estimate(value, value - half, value + half)


def positive_interval(value: float, spread: Spread) -> Estimate:
    """On the log scale and a little longer above, since a sample short of large losses understates their spread too."""
    if value <= 0:
        return Estimate(0.0, 0.0, 0.0)
    half = min(_quantile(spread.df) * spread.error / value, 20.0)
    low, high = value * math.exp(-half), value * math.exp(half + min(half, 0.7) ** 2 / 2)
    ceiling = value + LONGEST_REACH * _quantile(spread.design_df) * spread.error
    return Estimate(value, max(low, _floor_without_largest(value, spread)), min(high, ceiling))


def _floor_without_largest(value: float, spread: Spread) -> float:
    """However rare the largest loss really is, the other rows' losses are still there."""
    if spread.largest is None or spread.largest >= value:
        return 0.0
    rest, error = value - spread.largest, math.sqrt(max(spread.error**2 - spread.largest**2, 0.0))
    return rest * math.exp(-_quantile(spread.df) * error / rest)


@dataclass(frozen=True)
class Difference:
    estimate: Estimate
    z: float

    @property
    def value(self) -> float:
        return math.nan if self.estimate.value is None else self.estimate.value


def difference(first: Estimate, second: Estimate) -> Difference:
    """First minus second, for independent samples, from the facing sides of their intervals (Zou's MOVER)."""
    if first.value is None or second.value is None:
        return Difference(Estimate(None, reason=first.reason or second.reason), 0.0)
    gap = first.value - second.value
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Difference(Estimate(gap), 0.0)
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    facing = below if gap > 0 else above
    return Difference(Estimate(gap, gap - below, gap + above), Z95 * gap / facing if facing > 0 else 0.0)
