"""A forecast's errors by period."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.blocks import Rule, Series, Table, XYChart
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import date_of, plain
from reportgen.study import Study
from reportgen.study.timeline import Timeline
from reportgen.wording import listing, split_name

MOST_POINTS = 200  # a split; more run together in a chart


@dataclass(frozen=True)
class Period(Record):
    period: str
    rows: int
    actual: float  # these three are means over its rows
    forecast: float
    error: float


def _by_window(study: Study, line: Timeline, split: str, most: int = 0, series: int | None = None) -> pd.DataFrame:
    """Means over each period, or over runs of periods: to have at most so many, or enough rows to redact."""
    dated, place = line.dated(split, study.scored[split])
    if series is not None:
        dated, place = dated[line.series[place] == series], place[line.series[place] == series]
    rows, period = study.scored[split].take(dated), pd.factorize(line.period[place], sort=True)[0]
    sizes = np.bincount(period)
    window = np.arange(len(sizes))
    if study.settings.redact:  # the same windows serve every use, since two cuts could part a few rows between them
        window = _filled_windows(sizes, max(MIN_NAMED_ROWS, len(rows) // MOST_POINTS))
    elif 0 < most < len(sizes):
        window //= -(-len(sizes) // most)
    codes = window[period]
    weight, count = np.bincount(codes, rows.weight), np.bincount(codes)
    means = {"actual": rows.label, "forecast": rows.prediction, "error": rows.loss}
    if rows.bounds is not None and not np.isnan(rows.bounds).any():
        means |= {"lower": rows.bounds[:, 0], "upper": rows.bounds[:, 1]}
    table = pd.DataFrame({name: np.bincount(codes, rows.weight * each) / weight for name, each in means.items()})
    time = np.bincount(codes, line.moments[line.moment[place]]) / count
    table = table.assign(rows=count, periods=np.bincount(window), time=time)
    return table[table.rows >= (MIN_NAMED_ROWS if study.settings.redact else 1)]


def _filled_windows(sizes: np.ndarray, least: int) -> np.ndarray:
    """Per period, its window. Each takes periods until it has `least` rows; a short last one joins the one before."""
    window, current, held = np.empty(len(sizes), np.intp), 0, 0
    for index, size in enumerate(sizes.tolist()):
        window[index], held = current, held + size
        if held >= least:
            current, held = current + 1, 0
    return np.minimum(window, max(current - 1, 0))


def course_chart(study: Study, line: Timeline, title: str, series: int | None = None) -> list[XYChart]:
    """Of one series, or of the mean of all."""
    splits = [split for split in study.held_out if split in line.places]
    parts = {split: _by_window(study, line, split, MOST_POINTS, series) for split in splits}
    table = pd.concat(parts.values()).sort_values("time", kind="stable")
    if len(table) < 2:
        return []
    time, is_single = table.time.tolist(), bool((table.rows == 1).all())
    # The mean of several rows' bounds is no bound on their mean.
    has_band = is_single and "lower" in table and bool(table.lower.notna().all())
    band = [table[end].tolist() for end in ("lower", "upper")] if has_band else [None, None]
    forecast = Series("forecast and bounds" if has_band else "forecast", time, table.forecast.tolist(), "line", *band)
    follows = len(parts) == 2 and parts["test"].time.min() > parts["val"].time.max()
    pooled = ["the series"] if line.keys and series is None and not is_single else []
    pooled += ["runs of periods"] if (table.periods > 1).any() else []
    chart = XYChart(
        f"{title}, averaged over {listing(pooled)}" if pooled else title,
        study.run.columns.get("time", "time"),
        study.run.columns.get("label", "Value"),
        [forecast, Series("actual", time, table.actual.tolist(), "cloud")],
        [Rule("x", float(parts["test"].time.min()), "test")] if follows else [],
        x_scale="date" if study.run.time_is_date else "linear",
        private=series is not None or bool((table.rows < MIN_NAMED_ROWS).any()),
    )
    return [chart]


def worst_periods(study: Study, line: Timeline, most: int) -> list[Period]:
    """Of the searched split, worst first."""
    table = _by_window(study, line, study.search_split)
    if len(table) < 2:
        return []
    worst = table.sort_values("error", ascending=False, kind="stable").head(most).to_dict("records")
    return [
        Period(
            _period_name(line, row["time"], row["periods"]), row["rows"], row["actual"], row["forecast"], row["error"]
        )
        for row in worst
    ]


def _period_name(line: Timeline, time: float, periods: int) -> str:
    assert line.calendar
    moment = date_of(time) if line.calendar.is_date else plain(time)
    return moment if periods == 1 else f"{periods:,} {line.calendar.unit}s around {moment.partition(' ')[0]}"


def period_table(study: Study, periods: list[Period]) -> list[Table]:
    if not periods:
        return []
    is_pooled = any(each.rows > 1 for each in periods)
    table = Table(
        f"The worst periods in {split_name(study.search_split)}",
        ["Period", "Actual", "Forecast", "Mean absolute error" if is_pooled else "Error"],
        [[each.period, each.actual, each.forecast, each.error] for each in periods],
        note="Each figure is a mean over the period's rows." if is_pooled else "",
        private=any(each.rows < MIN_NAMED_ROWS for each in periods),
    )
    return [table]
