"""A forecast's periods and series, where no option or usual name gave the time and the group."""

from __future__ import annotations

import numpy as np
import pandas as pd

from reportgen.core.schema import Schema
from reportgen.inputs import names
from reportgen.inputs.evidence import Evidence, assume, claim
from reportgen.inputs.field import Field
from reportgen.wording import quote

SERIES = "each of its values has one row per date"
FEWEST_PERIODS = 3  # of a series, on average


def find_periods(evidence: Evidence) -> Schema:
    if evidence.has("time"):
        return Schema()
    return claim(
        evidence.find("time", (names.PERIOD,), lambda c: c.is_dates), "time", "by its name, and it holds dates"
    )


def find_series(evidence: Evidence) -> Schema:
    if evidence.has("group") or not evidence.has("time"):
        return Schema()
    time = evidence.stack.column(evidence.decided.having("time"))
    for column in evidence.candidates("group", (names.SERIES,))[0]:
        if _has_one_row_per_date(evidence.stack.fields[column.name], time):
            said = f"Each {quote(column.name)} has one row per date, so it is a series; --group changes it."
            return claim(column, "group", SERIES) + assume(said)
    return Schema()


def _has_one_row_per_date(column: Field, time: Field) -> bool:
    """And the dates recur, which they do not in a log of sales."""
    (series, levels), (dates, days) = column.levels, time.levels
    known = (series >= 0) & (dates >= 0)
    rows = np.count_nonzero(known)
    if len(levels) < 2 or rows < FEWEST_PERIODS * len(levels) or rows < 1.5 * len(days):
        return False
    return pd.Index(series[known].astype(np.int64) * len(days) + dates[known]).is_unique
