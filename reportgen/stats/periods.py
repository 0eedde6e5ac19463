"""Times as numbered periods, and looking back along series of them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.stats.binning import DAY

HOUR, WEEK, MONTH = 3600, 7 * DAY, 30.436875 * DAY
SAME_STEP = 0.1  # months and the days on which clocks change differ from the usual step by less than this share
REGULAR = 0.5  # of the steps must be the usual one; events that come at random times reach about a tenth
SEASONS_BACK = 4  # how far to look for a period whose value is missing
USUAL_SEASONS = (4, 7, 12, 24, 52)  # for periods that are only numbered
_NAMES = {
    60: "minute",
    HOUR: "hour",
    DAY: "day",
    WEEK: "week",
    MONTH: "month",
    3 * MONTH: "quarter",
    12 * MONTH: "year",
}


@dataclass(frozen=True)
class Calendar:
    origin: float
    step: float
    is_date: bool
    first_weekday: int | None = None  # of working days: the origin's place in its week, from 0

    def periods(self, time: np.ndarray) -> np.ndarray:
        period = np.floor((time - self.origin) / self.step + 0.25).astype(np.int64)
        if self.first_weekday is None:
            return period
        weeks, weekday = np.divmod(period + self.first_weekday, 7)
        return 5 * weeks + weekday

    @property
    def unit(self) -> str:
        if self.first_weekday is not None:
            return "working day"
        return _NAMES.get(self.step, "period") if self.is_date else "period"

    @property
    def seasons(self) -> tuple[int, ...]:
        if not self.is_date:
            return USUAL_SEASONS
        if self.first_weekday is not None:
            return 5, 5 * 52
        cycles = (DAY, WEEK) if self.step < DAY else (WEEK, 52 * WEEK, 12 * MONTH)
        lengths = [cycle / self.step for cycle in cycles]
        return tuple(round(length) for length in lengths if length > 1.5 and math.isclose(length, round(length)))


def _first_weekday(days: np.ndarray) -> int | None:
    """Where two days in a row never occur. Which two they are depends on the country and the time zone."""
    occurring = set((days % 7).tolist())
    starts = [start for start in range(7) if occurring == {(start + day) % 7 for day in range(5)}]
    return -starts[0] % 7 if starts and len(days) > 5 else None


def calendar_of(moments: np.ndarray, steps: np.ndarray, is_date: bool) -> Calendar | None:
    """From the distinct times, rising, and the steps between each series' neighbours; None if they are irregular."""
    step = float(np.quantile(steps, 0.5, method="lower"))
    usual = np.abs(steps - step) <= SAME_STEP * step
    if usual.mean() < REGULAR:
        return None
    if not is_date:
        return Calendar(float(moments[0]), float(steps[usual].mean()), is_date)
    months = round(step / MONTH)
    if months and step % WEEK and abs(step - months * MONTH) <= SAME_STEP * MONTH:
        step = months * MONTH
    calendar = Calendar(float(moments[0]), step, is_date)
    return replace(calendar, first_weekday=_first_weekday(calendar.periods(moments))) if step == DAY else calendar


@dataclass(frozen=True, eq=False)
class Past:
    """Known values, at most one a series and period, in that order."""

    series: np.ndarray
    period: np.ndarray
    value: np.ndarray
    span: int  # above every period

    @classmethod
    def of(cls, series: np.ndarray, period: np.ndarray, value: np.ndarray, span: int) -> Past:
        """Values that share a period are averaged, so that their order does not matter."""
        keys, cell = np.unique(series * span + period, return_inverse=True)
        return cls(keys // span, keys % span, np.bincount(cell, value) / np.bincount(cell), span)

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.series * self.span + self.period

    def latest(self, series: np.ndarray, period: np.ndarray, horizon: int, season: int = 1) -> np.ndarray:
        """The last value known `horizon` periods before, at the same point of the season; NaN where there is none."""
        found, left = np.full(len(period), np.nan), np.arange(len(period))
        first = math.ceil(horizon / season)
        for seasons in range(first, first + (SEASONS_BACK if season > 1 else 1)) if len(self.value) else ():
            wanted = period[left] - seasons * season
            place = np.searchsorted(self._keys, series[left] * self.span + wanted, side="right") - 1
            known = (place >= 0) & (wanted >= 0) & (self.series[place] == series[left])
            if season > 1:
                known &= self.period[place] == wanted
            found[left[known]] = self.value[place[known]]
            left = left[~known]
        return found

    def mean_steps(self, count: int, season: int) -> np.ndarray:
        """Per series, the mean absolute change over a season; NaN where it has no two such values."""
        change = np.abs(self.value - self.latest(self.series, self.period, 1, season))
        known = ~np.isnan(change)
        with np.errstate(invalid="ignore"):
            return np.bincount(self.series[known], change[known], count) / np.bincount(self.series[known], None, count)
