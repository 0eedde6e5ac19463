"""A forecast's errors by period and by series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.blocks import Cell, Rule, Series, Share, Table, XYChart
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import date_of, plain
from reportgen.study import Study
from reportgen.study.naive import best_naive
from reportgen.study.timeline import Timeline
from reportgen.wording import capital, listing, split_name

MOST_POINTS = 200  # a split; more run together in a chart


@dataclass(frozen=True)
class Period(Record):
    period: str
    rows: int
    actual: float  # these three are means over its rows
    forecast: float
    error: float


@dataclass(frozen=True)
class SeriesScore(Record):
    series: str
    rows: int
    wape: float | None
    mase: float | None
    bias: float
    relative_mae: float | None  # the model's over the naive rule's


def _dated(study: Study, line: Timeline, split: str) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the scored rows that have a time, and their places in the timeline."""
    place = line.places[split][study.scored[split].rows]
    return place >= 0, place[place >= 0]


def _by_window(study: Study, line: Timeline, split: str, most: int | None = None) -> pd.DataFrame:
    """Means over each period, or over runs of periods: to have at most so many, or enough rows to redact."""
    dated, place = _dated(study, line, split)
    rows, period = study.scored[split].take(dated), pd.factorize(line.period[place], sort=True)[0]
    sizes = np.bincount(period)
    window = np.arange(len(sizes))
    if study.settings.redact:  # the same windows serve every use, since two cuts could part a few rows between them
        window = _filled_windows(sizes, max(MIN_NAMED_ROWS, len(rows) // MOST_POINTS))
    elif most:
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


def course_chart(study: Study, line: Timeline) -> list[XYChart]:
    parts = {split: _by_window(study, line, split, MOST_POINTS) for split in study.held_out if split in line.places}
    table = pd.concat(parts.values()).sort_values("time", kind="stable")
    if len(table) < 2:
        return []
    time, is_single = table.time.tolist(), bool((table.rows == 1).all())
    # The mean of several rows' bounds is no bound on their mean.
    band = [table[end].tolist() for end in ("lower", "upper")] if is_single and "lower" in table else [None, None]
    lines = [
        Series("forecast", time, table.forecast.tolist(), "line", *band),
        Series("actual", time, table.actual.tolist()),
    ]
    follows = len(parts) == 2 and parts["test"].time.min() > parts["val"].time.max()
    pooled = ["the series"] * bool(line.keys) + ["runs of periods"] * bool((table.periods > 1).any())
    averaged = f", averaged over {listing(pooled)}" if pooled and not is_single else ""
    chart = XYChart(
        f"Actual against forecast{averaged}",
        study.run.columns.get("time", "time"),
        study.run.columns.get("label", "Value"),
        lines,
        [Rule("x", float(parts["test"].time.min()), "test")] if follows else [],
        x_scale="date" if study.run.time_is_date else "linear",
        private=bool((table.rows < MIN_NAMED_ROWS).any()),
    )
    return [chart]


def worst_periods(study: Study, line: Timeline) -> list[Period]:
    """Of the split that is searched, worst first."""
    table = _by_window(study, line, study.search_split)
    table = (
        table.sort_values("error", ascending=False, kind="stable").head(MOST_POINTS) if len(table) > 1 else table[:0]
    )
    return [
        Period(_period_name(line, row["time"], int(row["periods"])), int(row["rows"]), *(row[key] for key in _MEANS))
        for row in table.to_dict("records")
    ]


_MEANS = ("actual", "forecast", "error")


def _period_name(line: Timeline, time: float, periods: int) -> str:
    assert line.calendar
    moment = date_of(time) if line.calendar.is_date else plain(time)
    return moment if periods == 1 else f"{periods:,} {line.calendar.unit}s around {moment.partition(' ')[0]}"


def period_table(study: Study, line: Timeline, periods: list[Period]) -> list[Table]:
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


def series_scores(study: Study, line: Timeline) -> list[SeriesScore]:
    """Of the split that is searched, worst first: by MASE, on which large and small series compare."""
    split = study.search_split
    dated, place = _dated(study, line, split)
    scored, rule = study.scored[split], best_naive(study, split)
    answered, naive = np.zeros(len(scored)), np.zeros(len(scored))
    if rule:
        answered[rule.answered], naive[rule.answered] = 1, rule.rows.loss
    rows, (codes, present) = scored.take(dated), pd.factorize(line.series[place])

    def ratio(above: np.ndarray, below: np.ndarray) -> list[float | None]:
        sums = (np.bincount(codes, rows.weight * values).tolist() for values in (above, below))
        return [top / bottom if bottom > 0 else None for top, bottom in zip(*sums, strict=True)]

    ones, first = np.ones(len(rows)), np.empty(len(present), np.intp)
    first[codes] = rows.rows
    columns = (
        series_names(study, line, split, first),
        np.bincount(codes).tolist(),
        ratio(rows.loss, np.abs(rows.label)),
        ratio(rows.loss, 0 * ones if rows.scale is None else rows.scale),
        ratio(rows.prediction - rows.label, ones),
        ratio(rows.loss * answered[dated], naive[dated]),
    )
    scores = [SeriesScore(*each) for each in zip(*columns, strict=True)]
    return sorted(scores, key=lambda each: (each.mase is None, -(each.mase or 0.0), each.series))


def series_names(study: Study, line: Timeline, name: str, rows: np.ndarray) -> list[str]:
    split, parts = study.run.splits[name], []
    for key in line.keys:
        if key == study.run.columns.get("group") and split.group is not None:
            parts.append([study.run.group_names[code] if code >= 0 else "(missing)" for code in split.group[rows]])
        elif key in split.features or key in split.context:
            cells = (split.features if key in split.features else split.context)[key].iloc[rows]
            parts.append([cell if isinstance(cell, str) else plain(cell) for cell in cells])
    return [", ".join(cells) for cells in zip(*parts, strict=True)] if parts else [""] * len(rows)


def series_table(study: Study, worst: list[SeriesScore]) -> Table:
    assert study.timeline
    rows: list[list[Cell]] = [[s.series, s.mase, Share(s.wape), s.bias, s.relative_mae] for s in worst]
    return Table(
        f"The worst series in {split_name(study.search_split)}",
        [capital(", ".join(study.timeline.keys)), "MASE", "WAPE", "Bias", "Error ÷ naive error"],
        rows,
        private=True,  # a series may be a person or a household
    )
