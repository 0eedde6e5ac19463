"""A forecast is sampled so that its periods still follow one another."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from reportgen.inputs.sampling.roles import Roles
from reportgen.inputs.tables.dates import from_digits
from reportgen.inputs.tables.table import Table

MOST_GAPS = 10  # series times periods, over rows; a sparser table is a log of events
LEAST_FILLED = 0.25  # of the periods between the first and the last; trading hours fill about a quarter
FEWEST_SERIES = 10  # in the sample; where they are too long for that, stretches of time are sampled instead
STRETCHES, FEWEST_PERIODS = 8, 1000  # stretches in a split, and the periods that a run needs to be cut into them


def forecast_unit(
    roles: Roles,
    rows: int,
    series: float,
    longest: float,
    periods: float,
    spans: Mapping[str, tuple[float, float]],
    budget: int,
) -> str | None:
    """Whole "series", or stretches of "time"; None for any other run. `spans` has each split's first and last time."""
    cells = max(series, 1) * min(periods, rows)
    if not spans or cells > MOST_GAPS * rows:
        return None
    if series and longest <= budget / FEWEST_SERIES:
        return "series"
    first = roles.fields("time")[0].given[0]
    gaps = np.diff(np.unique(times_of(first.table, first.name)))
    ends = [time for span in spans.values() for time in span]
    is_regular = periods * np.nanmin(gaps, initial=np.inf) >= LEAST_FILLED * (max(ends) - min(ends))
    # Several rows at one time are events if each has an id, and otherwise series that no column's name gives away.
    are_events = cells < 0.9 * rows and bool(roles.fields("id"))
    return "time" if periods >= FEWEST_PERIODS and is_regular and not are_events else None


def times_of(table: Table, name: str) -> np.ndarray:
    if not table.is_numeric(name):
        return table.dates(name)
    numbers = table.numbers(name).astype(float)
    moments = from_digits(numbers)
    return numbers if moments is None else moments
