"""Whether the held-out rows come after the training rows, and how the score moves over time."""

from __future__ import annotations

from typing import Literal

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.overlap import Damage, Overlap, damage_of, worst
from reportgen.core.blocks import Block, Estimate, Series, XYChart
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.binning import quantile_codes
from reportgen.stats.intervals import critical_z, difference
from reportgen.study import Study
from reportgen.study.sample import sample_rows
from reportgen.tasks.metrics import better_sign
from reportgen.wording import alike, capital, metric_name, percent, quote, split_name

MATERIAL_SHARE = 0.01
TIMELINE_STEPS, MOST_PERIODS, ROWS_PER_PERIOD, MOST_ROWS = 48, 6, 100, 30_000


def analyze(study: Study) -> Result:
    run = study.run
    times = {name: s.time for name, s in run.splits.items() if s.time is not None and np.isfinite(s.time).any()}
    if not times:
        raise Skipped("Name the column that says when each row happened with --time.")
    column, earlier = run.columns.get("time", "time"), _earlier_rows(study, times)
    damages = [damage_of(study, overlap) for overlap in earlier if overlap.share >= MATERIAL_SHARE and overlap.rows > 1]
    finding = _finding(study, worst(damages), column) if damages else None
    if finding:
        title, next_step = "The splits overlap in time", finding.advice
    elif earlier:
        title, next_step = "Held-out rows do not precede the training rows", "Keep splitting by time."
    else:
        title, next_step = "Rows over time", "Supply the training split with its times, to check their order."
    periods = {name: _periods(study, name, times[name]) for name in study.held_out if name in times}
    trend = _trend(study, [period for by_split in periods.values() for period in by_split])
    blocks: list[Block] = [*_timeline(study, title, times, column)]
    if trend:
        blocks.append(_score_chart(study, trend, periods, column))
    sampled = trend and any(len(study.scored[name]) > MOST_ROWS for name in periods)
    sentences = [
        finding.title if finding else f"{title}." if earlier else "The order of the splits cannot be checked.",
        f"{trend}." if trend else "",
        f"Periods are scored on a seeded sample of {MOST_ROWS:,} rows a split." if sampled else "",
    ]
    values = {overlap.split: {"earlier_rows": overlap.rows, "earlier_share": overlap.share} for overlap in earlier}
    return Result(" ".join(filter(None, sentences)), next_step, blocks, [finding] if finding else [], values)


def _end_of(time: np.ndarray) -> float:
    """A few mistyped dates must not move the end of the training period."""
    return float(np.quantile(time[~np.isnan(time)], 0.995, method="lower"))


def _earlier_rows(study: Study, times: dict[str, np.ndarray]) -> list[Overlap]:
    if "train" in times:
        end = _end_of(times["train"])
        return [Overlap(name, "train", time < end) for name, time in times.items() if name != "train"]
    # Folds that follow each other may each have been predicted from the past alone; interleaved ones cannot.
    name, time = next(iter(times.items()))
    fold = study.run.splits[name].fold
    if fold is None:
        return []
    members = [
        rows for code in range(len(study.run.folds)) if len(rows := np.flatnonzero((fold == code) & ~np.isnan(time)))
    ]
    earlier, end = np.zeros(len(time), bool), -np.inf
    for rows in sorted(members, key=lambda rows: float(time[rows].mean())):
        earlier[rows] = time[rows] < end
        end = max(end, _end_of(time[rows]))
    return [Overlap(name, "fold", earlier)]


def _finding(study: Study, damage: Damage, column: str) -> Finding:
    overlap, named = damage.overlap, study.settings.time is not None
    return Finding(
        "time-overlap",
        "critical" if named else "warning",
        f"{percent(overlap.share)} of {split_name(overlap.split)} rows are earlier by {quote(column)} than rows in "
        f"{overlap.where}, so the model learned from their future{damage.contrast('those', 'later rows')}.",
        "Train on the earliest rows and hold out the latest (TimeSeriesSplit)"
        + ("." if named else f"; if time does not matter here, pass --drop for {quote(column)}."),
        columns=[column],
        evidence=damage.evidence,
    )


def _scale(study: Study) -> Literal["date", "linear"]:
    return "date" if study.run.time_is_date else "linear"


def _timeline(study: Study, title: str, times: dict[str, np.ndarray], column: str) -> list[XYChart]:
    pooled = np.concatenate([time[sample_rows(len(time), MOST_ROWS)] for time in times.values()])
    pooled = np.sort(pooled[~np.isnan(pooled)])
    if len(pooled) < 4 * MIN_NAMED_ROWS:
        return []
    # Averages of several rows: no single row's date shows, and a mistyped one does not stretch the axis.
    ends = max(MIN_NAMED_ROWS, len(pooled) // 500)
    first, last = float(pooled[ends : 2 * ends].mean()), float(pooled[-2 * ends : -ends].mean())
    if last - first <= 1e-9 * abs(last):
        return []
    moments, series = np.linspace(first, last, TIMELINE_STEPS + 1), []
    for name, time in times.items():
        counts = np.histogram(np.clip(time[~np.isnan(time)], first, last), TIMELINE_STEPS, (first, last))[0]
        start, end = np.flatnonzero(counts)[[0, -1]]
        so_far = np.r_[0, np.cumsum(counts)]
        series.append(Series(name, moments[start : end + 2].tolist(), so_far[start : end + 2].tolist()))
    return [XYChart(title, column, "Rows so far", series, x_scale=_scale(study))]


Period = tuple[float, Estimate]


def _periods(study: Study, name: str, time: np.ndarray) -> list[Period]:
    scored = study.scored[name]
    scored = scored.take(sample_rows(len(scored), MOST_ROWS))
    scored = scored.take(~np.isnan(time[scored.rows]))
    if len(scored) < ROWS_PER_PERIOD:
        return []
    when = time[scored.rows]
    period = quantile_codes(when, min(MOST_PERIODS, len(scored) // ROWS_PER_PERIOD))
    members = [period == code for code in np.flatnonzero(np.bincount(period) >= ROWS_PER_PERIOD // 2)]
    scores = [(float(when[rows].mean()), study.measure(scored.take(rows), study.fair_metric)) for rows in members]
    return [(moment, score) for moment, score in scores if score.low is not None]


def _trend(study: Study, periods: list[Period]) -> str:
    if len(periods) < 2:
        return ""
    first, last = min(periods, key=lambda period: period[0])[1], max(periods, key=lambda period: period[0])[1]
    z, metric = difference(last, first).z, capital(metric_name(study.fair_metric))
    if abs(z) <= critical_z():
        return f"{metric} shows no clear trend over time"
    change = "improves" if z * better_sign(study.fair_metric) > 0 else "worsens"
    return f"{metric} {change} over time, from {' to '.join(alike(first, last))}"


def _score_chart(study: Study, title: str, periods: dict[str, list[Period]], column: str) -> XYChart:
    series = [
        Series(
            name,
            [moment for moment, _ in scores],
            [score.value or 0.0 for _, score in scores],
            "points",
            [score.low or 0.0 for _, score in scores],
            [score.high or 0.0 for _, score in scores],
        )
        for name, scores in periods.items()
        if scores
    ]
    return XYChart(title, column, capital(metric_name(study.fair_metric)), series, x_scale=_scale(study))


ANALYZER = Analyzer(
    "time",
    "Time",
    "A model is used on rows that come after its training rows, so held-out rows should lie to the right of them. "
    "A score that falls over time suggests how often to retrain.",
    analyze,
    raises=["time-overlap"],
)
