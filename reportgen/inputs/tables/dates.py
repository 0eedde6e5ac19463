"""Dates as people and spreadsheets write them, as seconds since 1970."""

from __future__ import annotations

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SERIAL_OF_1970 = 25_569
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(st|nd|rd|th)?"
_NUMERIC = r"^(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4}|\d\d)(?P<rest>$|[ T,].*)"
_DATE = (
    rf"(?i)^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)|\d{{4}}-(0[1-9]|1[0-2])|\d{{8}}T\d+Z?"
    r"|\d{4}[- ]?q[1-4]"
    rf"|([a-z]+,? )?({_DAY}[-/. ]+{MONTH}[-/, ]+|{MONTH}[- ]{_DAY}[-, ]+)(\d{{4}}|\d\d)|{MONTH}[- ]\d{{4}})"
    r"($|(T|,? +(at )?)\d\d?(:\d\d| ?[ap]m).{0,24}$)"
)
_FAR_YEAR = r"^(?:\d{0,2}[^\d:])*(?:[03-9]\d|1[0-7]|2[2-9])\d\d"  # the first four digits in a row, before any time
_SECONDS_IN_400_YEARS = 146_097 * 86_400


def look_like_dates(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, _DATE)


def without_quarters(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """2024Q2 as its first day."""
    if pc.any(pc.match_substring(pc.drop_null(cells).slice(0, 1), "q", ignore_case=True)).as_py():
        for quarter, month in enumerate(("01", "04", "07", "10"), start=1):
            cells = pc.replace_substring_regex(cells, rf"(?i)^(\d{{4}})[- ]?q{quarter}$", rf"\1-{month}-01")
    return cells


def from_digits(numbers: np.ndarray) -> np.ndarray | None:
    """Where every number is a day such as 20240131, or every one a month such as 202401."""
    known = numbers[~np.isnan(numbers)]
    if not len(known) or (known != np.floor(known)).any():
        return None
    for layout, first, last in (("%Y%m%d", 1900_01_01, 2100_12_31), ("%Y%m", 1900_01, 2100_12)):
        if first <= known.min() and known.max() <= last:
            codes, distinct = pd.factorize(numbers)
            moments = _seconds(pd.Index([f"{number:.0f}" for number in distinct]), layout)
            return None if np.isnan(moments).any() else np.append(moments, np.nan)[codes]
    return None


def from_serials(numbers: np.ndarray) -> np.ndarray | None:
    """Where every number could be a spreadsheet's count of days, from 1954 to 2064."""
    return None if ((numbers < 20_000) | (numbers > 60_000)).any() else (numbers - _SERIAL_OF_1970) * 86_400


def possible_orders(cells: pa.ChunkedArray) -> list[str]:
    """The orders of day and month that the cells allow; both only where the choice changes a date."""
    parts = pc.drop_null(pc.extract_regex(cells, _NUMERIC))
    first, second = (pc.struct_field(parts, part).cast(pa.int8()).to_numpy() for part in ("first", "second"))
    if (first > 12).any() or (first == second).all():
        return ["day-first"]
    if (second > 12).any():
        return ["month-first"]
    dotted = pc.any(pc.match_substring_regex(cells, r"^\d\d?\.\d\d?\.")).as_py()  # no locale dots month-first dates
    return ["day-first"] if dotted else ["day-first", "month-first"]


def from_iso(cells: pa.ChunkedArray) -> np.ndarray:
    """NaN for a cell that does not start with its year. A time without a zone is taken as UTC."""
    with suppress(pa.ArrowInvalid):  # Arrow is far quicker, but takes only a column of nothing else, without zones
        cells.slice(0, 100).cast(pa.timestamp("us"))  # fails sooner than the whole column would
        return seconds(cells.cast(pa.timestamp("us")))
    return _seconds(cells.to_pandas(), "ISO8601")


def from_local(cells: pa.ChunkedArray, order: str) -> np.ndarray:
    """The spellings that differ from place to place; NaN for a cell that is missing or no date."""
    century = pc.replace_substring_regex(cells, r"^(\d\d?[-/.]\d\d?[-/.])([0-6]\d)($|[ T,])", r"\120\2\3")
    century = pc.replace_substring_regex(century, r"^(\d\d?[-/.]\d\d?[-/.])([7-9]\d)($|[ T,])", r"\119\2\3")
    iso = pc.replace_substring_regex(century, _NUMERIC, r"\3-\2-\1\4" if order == "day-first" else r"\3-\1-\2\4")
    codes, spellings = pd.factorize(pc.replace_substring_regex(iso, " ?(UTC|GMT)$", "Z").to_pandas())
    spellings, moved = _in_near_years(spellings)
    moments = np.append(_seconds(spellings, "ISO8601"), np.nan)
    unread = np.flatnonzero(np.isnan(moments[:-1]))
    spelled_out = unread[look_like_dates(pa.array(spellings[unread], pa.string())).to_numpy(zero_copy_only=False)]
    # The general parser would swap an impossible month with the day, so it gets only what the order cannot affect.
    impossible = spellings[spelled_out].str.match(r"\d{4}-(1[3-9]|[2-9]\d)-")
    moments[spelled_out[~impossible]] = _seconds(spellings[spelled_out[~impossible]], "mixed")
    moments[:-1] += moved
    return moments[codes]


def _in_near_years(spellings: pd.Index) -> tuple[pd.Index, np.ndarray]:
    """pandas 2 reads only the years 1678 to 2261, and tables mark an open end with 9999-12-31.

    So a date goes to the same place in the calendar's cycle from 1800; also gives the seconds that take it back.
    """
    near, moved = spellings.to_numpy(object, copy=True), np.zeros(len(spellings))
    for place in np.flatnonzero(spellings.str.contains(_FAR_YEAR)):
        before, year, after = re.split(r"(\d{4})", near[place], maxsplit=1)
        cycles, within = divmod(int(year) - 1800, 400)
        near[place], moved[place] = f"{before}{1800 + within}{after}", cycles * _SECONDS_IN_400_YEARS
    return pd.Index(near), moved


def seconds(cells: pa.ChunkedArray) -> np.ndarray:
    """From Arrow's own dates, times and durations."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    ticks = cells.cast(pa.int32() if pa.types.is_time32(cells.type) else pa.int64())
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
    return ticks.cast(pa.float64(), safe=False).to_numpy() / per_second


def _seconds(spellings: pd.Index | pd.Series, layout: str) -> np.ndarray:
    moments = pd.to_datetime(spellings, format=layout, utc=True, errors="coerce", cache=False)
    return seconds(pa.chunked_array([pa.array(moments)]))
