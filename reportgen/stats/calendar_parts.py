"""Whether a column is worked out from the time alone, judged by its values."""

from __future__ import annotations

import numpy as np
import pandas as pd

AGREEMENT = 0.95  # of the rows; a column made in local time parts from UTC near midnight
EXACT_FIT = 0.99  # R² of a line or a wave through the values
FEWEST_FOR_A_FIT = 5  # distinct values; a step between two constants fits anything
HARMONICS = 4
MOST_CODES = 12  # whole numbers up to this may stand for months, quarters or seasons


def is_calendar(values: np.ndarray, time: np.ndarray, is_later: np.ndarray, *, is_date: bool, is_code: bool) -> bool:
    """A counter, or a part of the date such as the month: as it is, by name, or as a wave. No value may be missing."""
    can_fit = not is_code and len(np.unique(values)) >= FEWEST_FOR_A_FIT
    if can_fit and _fits(values, [time - time.mean()]):
        return True
    if not is_date:
        return False
    parts = _parts(pd.DatetimeIndex(time.astype("datetime64[s]")))
    if not is_code and any(_is_constant(values - part) for part in parts.values()):
        return True
    if any(_repeats(values, part, is_later) for part in parts.values()):
        return True
    names_months = is_code or bool(np.isin(values, np.arange(MOST_CODES + 1)).all())
    if names_months and np.ptp(values[~is_later]) > 0 and _is_function(values, parts["months"]):
        return True
    turns = (parts["month"] / 12, parts["day of year"] / 365.25, parts["week"] / 52)
    return can_fit and any(_is_wave(values, 2 * np.pi * turn) for turn in turns)


def _parts(dates: pd.DatetimeIndex) -> dict[str, np.ndarray]:
    parts = {
        "year": dates.year,
        "quarter": dates.quarter,
        "month": dates.month,
        "months": 12 * dates.year + dates.month,
        "year and month": 100 * dates.year + dates.month,
        "week": dates.isocalendar().week,
        "day of year": dates.day_of_year,
        "month and day": 100 * dates.month + dates.day,
        "day": dates.day,
        "weekday": dates.day_of_week,
        "hour": dates.hour,
    }
    return {name: np.asarray(part, dtype=np.int64) for name, part in parts.items()}


def _is_constant(values: np.ndarray) -> bool:
    return bool((values == np.median(values)).mean() >= AGREEMENT)


def _usual(values: np.ndarray, part: np.ndarray) -> pd.Series:
    return pd.Series(values).groupby(part).median()


def _is_function(values: np.ndarray, part: np.ndarray) -> bool:
    """Where most parts hold one row, any column would pass."""
    usual = _usual(values, part)
    return 2 * len(usual) <= len(values) and bool((usual[part].to_numpy() == values).mean() >= AGREEMENT)


def _repeats(values: np.ndarray, part: np.ndarray, is_later: np.ndarray) -> bool:
    """The later rows have just the values that the earlier ones had at the same point of the calendar."""
    expected = _usual(values[~is_later], part[~is_later]).reindex(part).to_numpy()
    return all((expected == values)[side].mean() >= AGREEMENT for side in (is_later, ~is_later))


def _is_wave(values: np.ndarray, angle: np.ndarray) -> bool:
    return any(_fits(values, [np.sin(k * angle), np.cos(k * angle)]) for k in range(1, HARMONICS + 1))


def _fits(values: np.ndarray, columns: list[np.ndarray]) -> bool:
    design = np.column_stack([np.ones(len(values)), *(column / (np.abs(column).max() or 1) for column in columns)])
    residual = values - design @ np.linalg.lstsq(design, values, rcond=None)[0]
    return bool(residual.var() <= (1 - EXACT_FIT) * values.var())
