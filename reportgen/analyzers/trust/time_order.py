"""Whether the held-out rows come after the training rows, and whether the score holds over time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.decay import MOST_ROWS, PROOF_Z, Dated, Decay, dated_rows, find_decay, scores_by_period
from reportgen.analyzers.trust.overlap import MATERIAL_SHARE, Damage, Overlap, damage_of, unchecked, worst
from reportgen.analyzers.trust.shuffled_series import shuffle_finding
from reportgen.core.blocks import Block, Estimate, Series, XYChart
from reportgen.core.record import Record, inline
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.binning import date_of
from reportgen.stats.hashing import smallest
from reportgen.stats.intervals import p_of
from reportgen.study import Study
from reportgen.study.clock import clocks
from reportgen.study.closure import Closure
from reportgen.wording import alike, capital, number, percent, quote, split_name, whole_percent

TIMELINE_STEPS = 48
SHUFFLED = 0.9  # where more held-out rows than this are earlier, the few others are among training rows too
END_OF_TRAINING = 0.995  # a quantile, so that a few mistyped dates do not move it


@dataclass(frozen=True)
class EarlierRows(Record):
    earlier_rows: int
    earlier_share: float


@dataclass(frozen=True)
class TimeValues(Record):
    by_split: Mapping[str, EarlierRows] = inline()


@dataclass(frozen=True)
class DecayEvidence(Record):
    metric: str
    earlier: Estimate
    later: Estimate
    later_share: float
    within_splits: bool
    p_value: float


def analyze(study: Study) -> Result:
    run = study.run
    times = {name: s.time for name, s in run.splits.items() if s.time is not None and np.isfinite(s.time).any()}
    if not times:
        return _without_a_time_column(study)
    column, earlier = run.columns.get("time", "time"), _earlier_rows(study, times)
    damages = [damage_of(study, overlap) for overlap in earlier if overlap.share >= MATERIAL_SHARE and overlap.rows > 1]
    dated = dated_rows(study)
    decay = find_decay(study, dated) if dated else None

    findings, doubt = [], _why_order_is_unknown(study, times, earlier)
    if damages:
        findings.append(_overlap_finding(study, worst(damages), column, _closure(times, earlier)))
        title, order = "The splits overlap in time", findings[0].title
    else:
        title = "Rows over time" if doubt else "Held-out rows do not precede the training rows"
        order = doubt or f"{title}."
    sentences, blocks = [order], list[Block](_timeline(study, title, times, column))
    if dated and decay:
        if decay.proven:
            findings.append(_decay_finding(study, decay, column, any(damage.inflated for damage in damages)))
        sentences.append(findings[-1].title if decay.proven else f"{_trend(decay)}.")
        blocks += _score_chart(study, dated, decay, column)
        if any(len(study.scored[name]) > MOST_ROWS for name in study.held_out):
            sentences.append(f"Periods are scored on a seeded sample of {MOST_ROWS:,} rows a split.")
    supply = "" if earlier else "Supply the training split with its times, to check their order."
    return Result(
        " ".join(sentences),
        " ".join(finding.advice for finding in findings) or supply,
        blocks,
        findings,
        _values(earlier),
        outcome="unclear" if doubt or (decay and decay.is_sign) else "passed",
    )


def _without_a_time_column(study: Study) -> Result:
    for clock in clocks(study):
        times = {name: time for name, time in clock.times.items() if np.isfinite(time).any()}
        if times and (finding := shuffle_finding(study, clock, earlier := _earlier_rows(study, times))):
            return Result(finding.title, finding.advice, findings=[finding], values=_values(earlier))
    raise Skipped("Name the column that says when each row happened with --time.")


def _values(earlier: list[Overlap]) -> TimeValues:
    return TimeValues({overlap.split: EarlierRows(overlap.rows, overlap.share) for overlap in earlier})


def _why_order_is_unknown(study: Study, times: dict[str, np.ndarray], earlier: list[Overlap]) -> str:
    if not earlier:
        return "The order of the splits cannot be checked."
    if np.ptp([end(time) for time in times.values() for end in (np.nanmin, np.nanmax)]) == 0:
        return "Every row has the same time, so the order of the splits cannot be checked."
    return unchecked(study, earlier, {name: ~np.isnan(time) for name, time in times.items()})


def _end_of(time: np.ndarray) -> float:
    return float(np.quantile(time[~np.isnan(time)], END_OF_TRAINING, method="lower"))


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


def _closure(times: dict[str, np.ndarray], earlier: list[Overlap]) -> Closure:
    later = {each.split: ~each.seen & ~np.isnan(times[each.split]) for each in earlier if each.share < SHUFFLED}
    return Closure(untouched=later, times=times)


def _overlap_finding(study: Study, damage: Damage, column: str, closure: Closure) -> Finding:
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
        effect="inflates",
        closure=closure,
    )


def _decay_finding(study: Study, decay: Decay, column: str, starts_inflated: bool) -> Finding:
    drop, (before, after) = decay.drop, alike(decay.drop.before, decay.drop.after)
    causes = {"time-overlap": starts_inflated and not study.accepts("time-overlap", column)}
    causes["worse-on-test"] = not decay.within_splits
    return Finding(
        "worsens-over-time",
        "warning",
        f"{capital(drop.metric.label)} worsens along {quote(column)}: it is {before} on the earliest "
        f"{whole_percent(decay.earlier_share)} of held-out rows, and {after} on the latest "
        f"{whole_percent(decay.later_share)}, from about {_moment(study, decay.since)}.",
        "Expect the later score, or worse. Look for what changed in the data, retrain on recent rows, and keep "
        "retraining if the decline is gradual.",
        [column],
        DecayEvidence(drop.metric.name, drop.before, drop.after, decay.later_share, decay.within_splits, p_of(drop.z)),
        explained_by=[id for id, explains in causes.items() if explains and id not in study.settings.ignore],
        effect="breaks",
        heading="The score worsens over time",
    )


def _moment(study: Study, time: float) -> str:
    if study.run.time_is_date:
        return date_of(time).partition(" ")[0]
    return number(time, 0 if abs(time) > 100 else None)


def _trend(decay: Decay) -> str:
    drop = decay.drop
    metric, change = capital(drop.metric.label), "from " + " to ".join(alike(drop.before, drop.after))
    if decay.proven:
        return f"{metric} worsens over time, {change}"
    if drop.exceeds(PROOF_Z):
        return f"{metric} worsens for a while, {change}, but recovers in the latest rows"
    if decay.is_sign:
        return f"{metric} may worsen over time, {change}, though chance could give that"
    if drop.z < -PROOF_Z:
        return f"{metric} improves over time, {change}"
    return f"{metric} shows no clear decline over time"


def _scale(study: Study) -> Literal["date", "linear"]:
    return "date" if study.run.time_is_date else "linear"


def _timeline(study: Study, title: str, times: dict[str, np.ndarray], column: str) -> list[XYChart]:
    pooled = np.concatenate([time[smallest(study.tickets[name], MOST_ROWS)] for name, time in times.items()])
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


def _score_chart(study: Study, dated: Dated, decay: Decay, column: str) -> list[XYChart]:
    series = []
    for name, periods in scores_by_period(dated, decay.drop.metric).items():
        if periods:
            moments, values, lows, highs = zip(*((at, s.value, s.low, s.high) for at, s in periods), strict=True)
            series.append(Series(name, moments, values, "points", lows, highs))
    if sum(len(each.x) for each in series) < 2:
        return []
    return [XYChart(_trend(decay), column, capital(decay.drop.metric.label), series, x_scale=_scale(study))]


ANALYZER = Analyzer(
    "time",
    "Time",
    "A model is used on rows that come after its training rows, so held-out rows should lie to the right of them. "
    "A score that falls over time suggests how often to retrain.",
    analyze,
    raises=["time-overlap", "worsens-over-time"],
    leak="time order",
)
