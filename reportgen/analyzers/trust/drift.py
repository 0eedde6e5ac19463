"""Features whose distribution differs between splits by more than a change in the labels explains."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Block, Share, Table
from reportgen.core.report import Finding
from reportgen.core.run import weights_of
from reportgen.stats.binning import ABSENT, OTHER, WIDTH, is_numeric, level_sums, quantile_codes
from reportgen.stats.intervals import Clusters, critical_z, p_of
from reportgen.stats.shares import distribution_z, effective_rows, moved_share, share_z
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.tasks import metrics
from reportgen.wording import capital, metric_name, number, percent, plural, quote, split_name

# The share of rows that must be affected.
LARGE = {"values": 0.10, "missing": 0.05, "new": 0.02}
LABEL_STRATA, MOST_LISTED = 20, 12
MOST_REWEIGHTED = 10  # beyond this, a few rows would stand for the old mix


@dataclass(frozen=True, eq=False)
class Side:
    """Some sampled rows of one split."""

    codes: np.ndarray  # columns × rows
    clusters: Clusters

    @property
    def shares(self) -> np.ndarray:
        return level_sums(self.codes, self.clusters.weight) / self.clusters.weight.sum()


@dataclass(frozen=True, eq=False)
class Drift:
    column: str
    split: str
    kind: str  # a key of LARGE
    size: float
    z: float
    before: np.ndarray  # the share of each level
    after: np.ndarray


def analyze(study: Study) -> Result:
    sample = study.sample
    splits = [name for name in sample.splits if sample.shared(sample.features, name)]
    if len(splits) < 2:
        raise Skipped("Supply the features of two splits.")
    source, bar = splits[0], critical_z(3 * len(sample.features) * len(splits[1:]))
    drifts = sorted((d for name in splits[1:] for d in _drifts(study, source, name, bar)), key=lambda d: -d.size)
    by_column: dict[str, Drift] = {}
    for drift in drifts:
        by_column.setdefault(drift.column, drift)
    drifted, note = list(by_column.values()), sample.note(*splits)
    values = {"drifted": [{"column": d.column, "split": d.split, "kind": d.kind, "share": d.size} for d in drifted]}
    if not drifted:
        verdict = f"None of {plural(len(sample.features), 'feature')} differs much between the splits.{note}"
        return Result(verdict, "Score fresh rows as a test split to keep watch; they need no labels.", values=values)
    finding = _finding(study, source, drifted)
    table = Table(
        "Features that changed",
        ["Feature", "Split", "Change", "Rows affected"],
        [[d.column, capital(split_name(d.split)), _change(study, d), Share(d.size)] for d in drifted[:MOST_LISTED]],
    )
    blocks: list[Block] = [_chart(study, source, drifted[0]), table]
    return Result(finding.title + note, finding.advice, blocks, [finding], values)


def _drifts(study: Study, source: str, target: str, bar: float) -> list[Drift]:
    names = study.sample.shared(study.sample.features, source, target)
    sides = [_side(study, split, names) for split in (source, target)]
    if not all(side.clusters.weight.any() for side in sides):
        return []
    found = _compare(study, names, target, sides[0], sides[1], bar)
    # A real change shows both as the rows are and with their labels matched; matching alone can invent one.
    if found and (matched := _matched_on_labels(study, source, target, *sides)):
        beyond_labels = {drift.column for drift in _compare(study, names, target, *matched, bar - 1, slack=0.7)}
        found = [drift for drift in found if drift.column in beyond_labels]
    new = {name: drift for name in names if (drift := _new_categories(study, name, source, target, bar))}
    return [*new.values(), *(d for d in found if d.column not in new or d.size > 2 * new[d.column].size)]


def _side(study: Study, name: str, columns: list[str]) -> Side:
    split, rows = study.run.splits[name], study.sample.splits[name].rows
    group = None if split.group is None else split.group[rows]
    return Side(study.sample.codes(name, columns), Clusters(group, weights_of(split, rows)))


def _matched_on_labels(study: Study, source: str, target: str, before: Side, after: Side) -> tuple[Side, Side] | None:
    """The two sides reweighted to the label mix that they have in common."""
    first, second = (study.sample.labelled(name) for name in (source, target))
    if not len(first.label) or not len(second.label):
        return None
    strata = np.concatenate([first.label, second.label])
    strata = strata if study.run.classes else quantile_codes(strata, min(LABEL_STRATA, len(second.label) // 15))
    own = np.split(strata, [len(first.label)])
    totals = [np.bincount(s, rows.weight, strata.max() + 1) for s, rows in zip(own, (first, second), strict=True)]
    common = ratio(totals[0] * totals[1], totals[0] + totals[1])
    sides = []
    for side, rows, stratum, total in zip((before, after), (first, second), own, totals, strict=True):
        weight = np.zeros(len(side.clusters.weight))
        weight[rows.positions] = rows.weight * ratio(common, total)[stratum]
        # Splits with no label in common differ in nothing but their labels, as far as anyone can tell.
        sides.append(replace(side, clusters=Clusters(side.clusters.group, weight)) if common.any() else before)
    return sides[0], sides[1]


def _compare(
    study: Study, names: list[str], split: str, source: Side, target: Side, bar: float, slack: float = 1.0
) -> list[Drift]:
    before, after, found = source.shares, target.shares, []
    # Pearson's statistic on all rows is, give or take, a ceiling on the square of every z below.
    noise = sum(1 / side.codes.shape[1] for side in (source, target))
    pooled = (before / target.codes.shape[1] + after / source.codes.shape[1]) / noise
    could_pass = ratio((before - after) ** 2, pooled).sum(axis=1) / noise > 0.6 * bar**2
    for index in np.flatnonzero(could_pass & (np.abs(before - after).sum(axis=1) / 2 >= slack * min(LARGE.values()))):
        name, first, second = names[index], before[index], after[index]
        ordered = study.sample.bins[name].ordered
        marker = [s.codes[index] if ordered else s.codes[index] == first.argmax() for s in (source, target)]
        rows = [effective_rows(side.clusters, values) for side, values in zip((source, target), marker, strict=True)]
        both = (first, rows[0], second, rows[1])
        missing = abs(second[ABSENT] - first[ABSENT]), abs(float(share_z(*both)[ABSENT]))
        values = moved_share(*both), max(distribution_z(*both), _trend_z(*both) if ordered else 0.0)
        for kind, (size, z) in (("missing", missing), ("values", values)):
            if z > bar and size >= slack * LARGE[kind]:
                found.append(Drift(name, split, kind, size, z, first, second))
                break
    return found


def _trend_z(first: np.ndarray, first_rows: float, second: np.ndarray, second_rows: float) -> float:
    """A shift along ordered bins, which a test blind to their order needs far more rows to see."""
    if min(first[:OTHER].sum(), second[:OTHER].sum()) <= 0:
        return 0.0
    rows = first_rows * first[:OTHER].sum(), second_rows * second[:OTHER].sum()
    a, b = (shares[:OTHER] / shares[:OTHER].sum() for shares in (first, second))
    pooled = (a * rows[0] + b * rows[1]) / sum(rows)
    if pooled.max() > 0.5:
        return 0.0  # the normal approximation fails for a nearly constant column
    midrank = np.cumsum(pooled) - pooled / 2 - 0.5
    return abs(float((b - a) @ midrank)) / float(np.sqrt(pooled @ midrank**2 * (1 / rows[0] + 1 / rows[1])))


def _new_categories(study: Study, name: str, source: str, target: str, bar: float) -> Drift | None:
    columns = [study.run.splits[split].feature_columns.get(name) for split in (source, target)]
    if columns[0] is None or is_numeric(columns[0]):
        return None
    levels = len(columns[0].cat.categories)
    trained, held = (np.bincount(c.cat.codes + np.intp(1), minlength=levels + 1)[1:] for c in columns if c is not None)
    if not trained.any() or not held.any():
        return None
    # Good and Turing: new levels turn up about as often as the training rows hold a level just once.
    expected, share = np.count_nonzero(trained == 1) / trained.sum(), held[trained == 0].sum() / held.sum()
    if share - expected < LARGE["new"]:
        return None
    z = float(share_z(expected, trained.sum() / 2, share, held.sum()))
    before, after = (_side(study, split, [name]).shares[0] for split in (source, target))
    return Drift(name, target, "new", float(share), z, before, after) if z > bar else None


def _change(study: Study, drift: Drift) -> str:
    if drift.kind == "new":
        return f"has categories never seen in training in {percent(drift.size)} of rows"
    if drift.kind == "missing":
        return f"is missing in {percent(drift.after[ABSENT])} of rows, against {percent(drift.before[ABSENT])} before"
    bins, change = study.sample.bins[drift.column], drift.after - drift.before
    if bins.edges is not None and len(bins.edges) > 1:
        cut = int(np.abs(np.cumsum(change[: len(bins.edges)])).argmax())
        if abs(change[: cut + 1].sum()) >= 0.7 * drift.size:
            above = (percent(shares[cut + 1 : OTHER].sum()) for shares in (drift.after, drift.before))
            return f"is at least {bins.edges[cut]:.6g} in {' of rows, against '.join(above)} before"
    level = int(change.argmax())
    shares = f"{percent(drift.after[level])} of rows, against {percent(drift.before[level])} before"
    return f"is {bins.name(level) if bins.ordered else quote(bins.name(level))} in {shares}"


def _finding(study: Study, source: str, drifted: list[Drift]) -> Finding:
    top = drifted[0]
    others = f"; {plural(len(drifted) - 1, 'other feature')} changed too" if len(drifted) > 1 else ""
    evidence: dict[str, object] = {"split": top.split, "kind": top.kind, "share": top.size, "p_value": p_of(top.z)}
    damage = ""
    if scores := _scores_by_mix(study, top):
        metric = study.fair_metric
        evidence |= {"metric": metric, "score": scores[0], "score_at_training_mix": scores[1]}
        damage = f" ({metric_name(metric)} is {number(scores[0])}, and {number(scores[1])} at the old mix)"
    return Finding(
        "feature-drift",
        "warning",
        f"In the {split_name(top.split)} split, {quote(top.column)} {_change(study, top)}{damage}{others}.",
        f"Look for a change in how {quote(top.column)} is collected; if the change is real, add such rows to "
        f"{'the training data' if source == 'train' else 'both splits'}.",
        [drift.column for drift in drifted[:100]],
        evidence,
    )


def _scores_by_mix(study: Study, drift: Drift) -> tuple[float, float] | None:
    """The score as it is, and with the rows reweighted to the column's old distribution."""
    if drift.split not in study.scored or np.minimum(drift.before, MOST_REWEIGHTED * drift.after).sum() < 0.9:
        return None
    scored, positions = study.sampled(drift.split)
    codes = study.sample.codes(drift.split, [drift.column])[0]
    factor = np.minimum(ratio(drift.before, drift.after), MOST_REWEIGHTED)[codes]
    scores = [
        metrics.point(study.fair_metric, rows)
        for rows in (scored, scored.reweighted(scored.weight * factor[positions]))
    ]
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
