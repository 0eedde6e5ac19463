"""Feature drift: which changes in the features are an alarm, and what they do to the score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.expected_moves import beyond_time
from reportgen.analyzers.trust.feature_changes import Drift, drifts_between
from reportgen.analyzers.trust.overlap import FEWEST_TO_PASS
from reportgen.core.blocks import Bar, BarChart, Block, Share, Table
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding
from reportgen.stats.binning import ABSENT, OTHER, WIDTH
from reportgen.stats.intervals import critical_z, p_of
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.study.giveaways import unused_outcomes
from reportgen.study.leftovers import are_metadata
from reportgen.wording import capital, listing, number, percent, plural, quote, split_name

MOST_LISTED = 12
MOST_REWEIGHTED = 10  # beyond this, a few rows would stand for the old mix


@dataclass(frozen=True)
class DriftedColumn(Record):
    column: str
    split: str
    kind: str
    share: float


@dataclass(frozen=True)
class DriftValues(Record):
    drifted: Sequence[DriftedColumn]
    moving_with_time: Sequence[str] | None = optional()


@dataclass(frozen=True)
class DriftEvidence(Record):
    split: str
    kind: str
    share: float
    p_value: float | None  # None for a break that only the range shows
    outside_range: float | None = optional()
    metric: str | None = optional()
    score: float | None = optional()
    score_at_training_mix: float | None = optional()


def analyze(study: Study) -> Result:
    sample = study.sample
    splits = [name for name in sample.splits if sample.shared(sample.features, name)]
    if len(splits) < 2:
        raise Skipped("Supply the features of two splits.")
    source, bar = splits[0], critical_z(3 * len(sample.features) * len(splits[1:]))
    judged = [beyond_time(study, source, name, drifts_between(study, source, name, bar)) for name in splits[1:]]
    drifts = [drift for kept, _ in judged for drift in kept]
    unused = unused_outcomes(study) if drifts else []
    drifts = [drift for drift in drifts if drift.column not in unused]
    drifts.sort(key=lambda drift: (study.accepts("feature-drift", drift.column), not drift.outside, -drift.size))
    by_column: dict[str, Drift] = {}
    for drift in drifts:
        by_column.setdefault(drift.column, drift)
    drifted, note = list(by_column.values()), sample.note(*splits)
    moving = [name for name in sample.features if name not in by_column and any(name in each for _, each in judged)]
    if moving:
        moves = "moves" if len(moving) == 1 else "move"
        note = f" {listing([quote(name) for name in moving])} {moves} with time, as expected.{note}"
    values = DriftValues([DriftedColumn(d.column, d.split, d.kind, d.size) for d in drifted], moving or None)
    if not drifted:
        if min(study.run.splits[name].rows for name in splits) < FEWEST_TO_PASS:
            return Result(
                "There are too few rows to say whether a feature has changed.", values=values, outcome="unclear"
            )
        change = "has changed by more than time explains" if moving else "differs much between the splits"
        verdict = f"None of {plural(len(sample.features) - len(unused), 'feature')} {change}.{note}"
        return Result(verdict, values=values, outcome="passed")
    finding = _finding(study, source, drifted)
    table = Table(
        "Features that changed",
        ["Feature", "Split", "Change", "Rows affected"],
        [
            [d.column, capital(split_name(d.split)), _change(study, source, d), Share(d.size)]
            for d in drifted[:MOST_LISTED]
        ],
    )
    blocks: list[Block] = [_chart(study, source, drifted[0]), table]
    return Result(finding.title + note, finding.advice, blocks, [finding], values)


def _change(study: Study, source: str, drift: Drift) -> str:
    if drift.outside:
        return f"is outside the {split_name(source)} range in {percent(drift.outside)} of rows"
    if drift.kind == "new":
        return f"has categories never seen in training in {percent(drift.size)} of rows"
    if drift.kind == "missing":
        return f"is missing in {percent(drift.after[ABSENT])} of rows, against {percent(drift.before[ABSENT])} before"
    bins, change = study.sample.bins[drift.column], drift.after - drift.before
    if bins.edges is not None and len(bins.edges) > 1:
        cut = int(np.abs(np.cumsum(change[: len(bins.edges)])).argmax())
        if abs(change[: cut + 1].sum()) >= 0.7 * drift.size:
            above = (percent(shares[cut + 1 : OTHER].sum()) for shares in (drift.after, drift.before))
            bound = f"{bins.edge(cut)} or later" if bins.is_date else f"at least {bins.edge(cut)}"
            return f"is {bound} in {' of rows, against '.join(above)} before"
    level = int(change.argmax())
    shares = f"{percent(drift.after[level])} of rows, against {percent(drift.before[level])} before"
    return f"is {bins.name(level) if bins.ordered else quote(bins.name(level))} in {shares}"


def _finding(study: Study, source: str, drifted: list[Drift]) -> Finding:
    top = drifted[0]
    others = f"; {plural(len(drifted) - 1, 'other feature')} changed too" if len(drifted) > 1 else ""
    evidence = DriftEvidence(top.split, top.kind, top.size, p_of(top.z) if top.z else None, top.outside or None)
    damage = ""
    if scores := _scores_by_mix(study, top):
        evidence = replace(evidence, metric=study.fair.name, score=scores[0], score_at_training_mix=scores[1])
        damage = f" ({study.fair.label} is {number(scores[0])}, and {number(scores[1])} at the old mix)"
    title = f"In the {split_name(top.split)} split, {quote(top.column)} {_change(study, source, top)}{damage}{others}."
    columns = [drift.column for drift in drifted]
    if are_metadata(study):
        advice = (
            "The columns do not explain the model's scores, so are presumably not its inputs: pass --context for them."
        )
        return Finding("feature-drift", "note", title, advice, columns, evidence)
    advice = (
        f"Look for a change in {'the units of' if top.outside else 'how'} {quote(top.column)}"
        f"{' or in how it' if top.outside else ''} is collected; if the change is real, add such rows to "
        f"{'the training data' if source == 'train' else 'both splits'}."
    )
    return Finding("feature-drift", "warning", title, advice, columns, evidence)


def _scores_by_mix(study: Study, drift: Drift) -> tuple[float, float] | None:
    """The score as it is, and with the rows reweighted to the column's old distribution."""
    if drift.split not in study.scored or np.minimum(drift.before, MOST_REWEIGHTED * drift.after).sum() < 0.9:
        return None
    scored, positions = study.sampled(drift.split)
    codes = study.sample.codes(drift.split, [drift.column])[0]
    factor = np.minimum(ratio(drift.before, drift.after), MOST_REWEIGHTED)[codes]
    scores = [study.fair.point(rows) for rows in (scored, scored.reweighted(scored.weight * factor[positions]))]
    return None if np.isnan(scores).any() else (scores[0], scores[1])


def _chart(study: Study, source: str, drift: Drift) -> BarChart:
    bins = study.sample.bins[drift.column]
    changed = np.argsort(-np.abs(drift.after - drift.before), kind="stable")[:MOST_LISTED]
    levels = [level for level in range(WIDTH) if level in changed and drift.before[level] + drift.after[level] > 0]
    sides = ((source, drift.before), (drift.split, drift.after))
    bars = [Bar(bins.name(level), float(shares[level]), series=split) for level in levels for split, shares in sides]
    title = f"{quote(drift.column)} is distributed differently in the {split_name(drift.split)} split"
    return BarChart(title, "Share of rows", bars, percent=True)


ANALYZER = Analyzer(
    "drift",
    "Feature drift",
    "Each feature is compared with the training rows, as it is and again with the labels matched, so that label "
    "shift is not counted twice. Rows affected is the share that would have to change for the splits to agree.",
    analyze,
    raises=["feature-drift"],
)
