"""Features whose distribution differs between splits by more than a change in the labels explains."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.trust.label_mix import common_mix
from reportgen.core.run import weights_of
from reportgen.stats.binning import ABSENT, OTHER, is_numeric, level_sums
from reportgen.stats.intervals import Clusters
from reportgen.stats.shares import distribution_z, effective_rows, moved_share, share_z
from reportgen.stats.sweep import ratio
from reportgen.study import Study

# The share of rows that must be affected.
LARGE = {"values": 0.10, "missing": 0.05, "new": 0.02, "range": 0.05}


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
    outside: float = 0.0  # the share of values beyond the earlier range, where that is the news


def drifts_between(study: Study, source: str, target: str, bar: float) -> list[Drift]:
    names = study.sample.shared(study.sample.features, source, target)
    sides = [_side(study, split, names) for split in (source, target)]
    if not all(side.clusters.weight.any() for side in sides):
        return []
    found = _compare(study, names, target, sides[0], sides[1], bar)
    # A real change shows both as the rows are and with their labels matched; matching alone can invent one.
    # A series' later labels may have nothing in common with its earlier ones.
    if found and not study.continues_series and (matched := _matched_on_labels(study, source, target, *sides)):
        beyond_labels = {drift.column for drift in _compare(study, names, target, *matched, bar - 1, slack=0.7)}
        found = [drift for drift in found if drift.column in beyond_labels]
    new = {name: drift for name in names if (drift := _new_categories(study, name, source, target, bar))}
    return [*new.values(), *(d for d in found if d.column not in new or d.size > 2 * new[d.column].size)]


def _side(study: Study, name: str, columns: list[str]) -> Side:
    split, rows = study.run.splits[name], study.sample.splits[name].rows
    group = None if split.group is None else split.group[rows]
    if (line := study.timeline) and name in line.places:
        # The series stay the same, while the rows of one period share its weather and its holidays.
        group = line.moment[line.places[name][rows]]
    return Side(study.sample.codes(name, columns), Clusters(group, weights_of(split, rows)))


def _matched_on_labels(study: Study, source: str, target: str, before: Side, after: Side) -> tuple[Side, Side] | None:
    """The two sides reweighted to the label mix that they have in common."""
    first, second = (study.sample.labelled(name) for name in (source, target))
    if not len(first.label) or not len(second.label):
        return None
    sides = []
    for side, rows, matched in zip(
        (before, after), (first, second), common_mix(study.task, first, second), strict=True
    ):
        if not matched.any():
            # Splits with no label in common differ in nothing but their labels, as far as anyone can tell.
            return before, before
        weight = np.zeros(len(side.clusters.weight))
        weight[rows.positions] = matched
        sides.append(replace(side, clusters=Clusters(side.clusters.group, weight)))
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
    levels = len(columns[0].dtype.categories)
    trained, held = (
        np.bincount(c.array.codes + np.intp(1), minlength=levels + 1)[1:] for c in columns if c is not None
    )
    if not trained.any() or not held.any():
        return None
    # Good and Turing: new levels turn up about as often as the training rows hold a level just once.
    expected, share = np.count_nonzero(trained == 1) / trained.sum(), held[trained == 0].sum() / held.sum()
    if share - expected < LARGE["new"]:
        return None
    z = float(share_z(expected, trained.sum() / 2, share, held.sum()))
    return Drift(name, target, "new", float(share), z, *level_shares(study, name, source, target)) if z > bar else None


def level_shares(study: Study, name: str, source: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    return _side(study, source, [name]).shares[0], _side(study, target, [name]).shares[0]
