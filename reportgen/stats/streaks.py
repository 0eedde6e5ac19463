"""Draws for rows in time: errors that run in streaks, or that series share on one date, count once."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.stats.intervals import Clusters, Spread

FEWEST_MOMENTS = 4  # with fewer, nothing can be learned of how they differ
FEWEST_FOR_STREAKS = 12
FEWEST_BLOCKS = 5  # with fewer, Student's t leaves no test any power
BLOCK_IN_STREAKS = 4  # a block this many streaks long misses an eighth of the variance, which is then added back
# A short series hides streaks that matter, so a hint of them is enough in a forecast. Other rows need proof.
HINT_Z, PROOF_Z = 1.0, 3.3
LONGER_LAGS, LONGER_Z = (4, 16), 2.0  # a slow wander under much noise shows only in the sum over many lags
LONGEST = 0.4  # of the series; it cannot show a longer streak, and guessing at one makes an interval useless
BATCH, FAR_LONGER = 7, 1.5  # the length from batches is the noisier, so it counts only where it is this much longer
# Over fewer periods a streak cannot be told from a series' own level, so each series counts as a draw as well,
# if there are enough of them to leave a test any power.
PERIODS_TO_STAND_ALONE, FEWEST_SERIES = 30, 10


def streak_length(sums: np.ndarray, bar: float) -> float:
    """How many neighbouring values are worth one independent value: the integrated autocorrelation time."""
    count, centred = len(sums), sums - sums.mean()
    if count < FEWEST_FOR_STREAKS or not centred.any():
        return 1.0
    power = np.abs(np.fft.rfft(centred / np.abs(centred).max(), 2 * count)) ** 2
    covariance = np.fft.irfft(power)[: count // 4 * 2]
    correlation = covariance / covariance[0] + 1 / count  # centring alone pulls each one down by this much
    longer = [correlation[1 : lags + 1].sum() * math.sqrt(count / lags) for lags in LONGER_LAGS]
    if correlation[1] * math.sqrt(count) < bar and max(longer) < max(bar, LONGER_Z):
        return 1.0
    # Geyer's sum stops at the first pair of lags that is not positive. On a short series it stops too soon, so the
    # first lag sets a floor, raised for its own bias (4 / count) and its uncertainty.
    pairs = correlation[::2] + correlation[1::2]
    summed = 2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum() - 1
    first = min(correlation[1] * (1 + 9 / count), 0.99)
    length, batched = float(max(summed, (1 + first) / (1 - first), 1.0)), _in_batches(centred)
    return min(batched if batched > FAR_LONGER * length else length, LONGEST * count)


def _in_batches(centred: np.ndarray) -> float:
    """Noise or a weekly pattern can end the sum early; the means of neighbouring values are rid of both."""
    means = centred[: len(centred) // BATCH * BATCH].reshape(-1, BATCH).mean(axis=1)
    length = streak_length(means, LONGER_Z) if len(means) >= FEWEST_FOR_STREAKS else 1.0
    return length * BATCH * float(means.var() / centred.var()) if length > 1 else 1.0


@dataclass(frozen=True, eq=False)
class Streaks(Clusters):
    """Blocks of time are the draws, as long as the errors' streaks ask for. Without any, rows or groups are."""

    moment: np.ndarray  # small whole numbers that rise with time
    errors: np.ndarray  # with their sign
    is_series: bool  # the groups are a forecast's series: the same ones will be forecast again

    @cached_property
    def _place(self) -> np.ndarray:
        """Per row, its moment's rank among those that occur."""
        return (np.cumsum(np.bincount(self.moment) > 0) - 1)[self.moment]

    @cached_property
    def _moments(self) -> int:
        return int(self._place.max(initial=-1)) + 1

    @cached_property
    def _timeless(self) -> Clusters:
        grouped = Clusters(self.group, self.weight)
        if self.is_series and (self._moments >= PERIODS_TO_STAND_ALONE or grouped.count < FEWEST_SERIES):
            return Clusters(None, self.weight)
        return grouped

    @cached_property
    def _centred_errors(self) -> np.ndarray:
        return self.weight * (self.errors - self.weight @ self.errors / (self.weight.sum() or 1.0))

    @cached_property
    def _bar(self) -> float:
        return HINT_Z if self.is_series else PROOF_Z

    @cached_property
    def _error_streak(self) -> float:
        return self._streak(self._centred_errors, self._bar)

    @cached_property
    def _codes(self) -> np.ndarray | None:
        """Only proven streaks change what is counted and resampled as a draw."""
        streak = self._streak(self._centred_errors, PROOF_Z)
        if streak and (blocks := self._blocks(streak)).count < self._timeless.count:
            return blocks._codes
        return self._timeless._codes

    def _streak(self, values: np.ndarray, bar: float) -> float:
        """In moments: 1 where only the rows of one moment go together, and 0 where not even they do."""
        if self._moments < FEWEST_MOMENTS:
            return 0.0
        sums, alone = np.bincount(self._place, values), float(values @ values)
        if (length := streak_length(sums, bar)) > 1:
            return length
        return float(sums @ sums > alone * (1 + bar * math.sqrt(2 / self._moments)))

    def _blocks(self, streak: float) -> Clusters:
        length = 1 + BLOCK_IN_STREAKS * (streak - 1 / streak)
        count = min(max(round(self._moments / length), FEWEST_BLOCKS), self._moments)
        return Clusters(self._place * count // self._moments, self.weight)

    def spread(self, influence: np.ndarray, extra_variance: float = 0.0, least_variance: float = 0.0) -> Spread:
        timeless = self._timeless.spread(influence, extra_variance, least_variance)
        # A figure can run in streaks that the errors lack, as a rival's errors or a changing spread do.
        streak = max(self._error_streak, self._streak(influence, self._bar))
        if not streak:
            return timeless
        blocks = self._blocks(streak)
        blocked = blocks.spread(influence, extra_variance, least_variance)
        error = blocked.error / math.sqrt(_share_within_blocks(streak, self._moments / blocks.count))
        if self._timeless.count < len(influence) and timeless.error > error:
            return timeless
        return replace(blocked, error=error)


def _share_within_blocks(streak: float, length: float) -> float:
    """The share of a long sum's variance that blocks of this length show, were the streaks first-order."""
    correlation = (streak - 1) / (streak + 1)
    return 1 - 2 * correlation * (1 - correlation**length) / (length * (1 - correlation**2))
