"""Prophet and Nixtla's libraries: `ds` is the time, and `unique_id` the series."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs.evidence import Evidence, claim, leave_out


def recognise(evidence: Evidence) -> Schema:
    free, found = evidence.free, Schema()
    if "ds" not in evidence.stack.fields:
        return found
    if "yhat" in evidence.stack.fields and "trend" in free:
        parts = [name for name in free if f"{name}_lower" in free and name not in ("y", "yhat")]
        columns = [free[own] for name in parts for own in (name, f"{name}_lower", f"{name}_upper") if own in free]
        found += leave_out(columns, "a part of Prophet's forecast")
    series = free.get("unique_id")
    if series and len(series.levels[1]) == 1:
        found += leave_out([series], "names the only series")
    elif series and len(series.levels[1]) <= evidence.stack.rows / 2 and not evidence.has("group"):
        found += claim(series, "group", "it names the series")
    if found.uses and "cutoff" in free:
        found += claim(free["cutoff"], "context", "the date on which the forecast was made")
    time = free.get("ds")
    if series and time and time.is_numeric and not evidence.has("time"):
        found += claim(time, "time", "it counts the series' periods")
    return found
