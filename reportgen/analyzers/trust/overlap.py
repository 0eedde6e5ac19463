"""What the overlap checks share: which held-out rows were trained on, and what that did to the score."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Bar, BarChart, Estimate, Share, Table
from reportgen.stats.intervals import difference
from reportgen.study import Study
from reportgen.tasks.metrics import better_sign, estimate
from reportgen.tasks.scored import Scored
from reportgen.wording import alike, capital, metric_name, split_name

FEWEST_ROWS, FEWEST_OF_A_CLASS = 5, 3
# The overlap is a fact by now, so its damage needs less proof than an alarm does.
INFLATION_Z, INFLATION, RELATIVE_INFLATION = 2.6, 0.02, 0.05


@dataclass(frozen=True, eq=False)
class Overlap:
    split: str
    source: str  # the split that the rows also occur in, or "fold" for another fold
    seen: np.ndarray  # per row of the split

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(self.seen))

    @property
    def share(self) -> float:
        return self.rows / max(len(self.seen), 1)

    @property
    def where(self) -> str:
        return "another fold" if self.source == "fold" else f"the {split_name(self.source)} split"


def overlaps(study: Study, codes: Mapping[str, np.ndarray], count: int) -> list[Overlap]:
    """For each held-out split, the rows whose code (below `count`; negative for none) the model was fitted on."""
    found, source = [], next(iter(codes), "")
    for name, own in codes.items():
        fold = study.run.splits[name].fold
        if name != source:
            known = np.bincount(codes[source] + np.intp(1), minlength=count + 1) > 0
            known[0] = False
            found.append(Overlap(name, source, known[own + np.intp(1)]))
        elif name != "train" and fold is not None:
            found.append(Overlap(name, "fold", _in_other_fold(own, fold, count)))
    return found


def _in_other_fold(codes: np.ndarray, fold: np.ndarray, count: int) -> np.ndarray:
    known = (codes >= 0) & (fold >= 0)
    some_fold = np.zeros(count + 1, fold.dtype)
    some_fold[codes[known]] = fold[known]
    spread = np.zeros(count + 1, bool)
    spread[codes[known & (fold != some_fold[codes])]] = True
    return known & spread[codes]


@dataclass(frozen=True)
class Damage:
    overlap: Overlap
    metric: str
    seen: Estimate | None = None  # None where either side has too few scored rows
    unseen: Estimate | None = None
    inflated: bool = False

    def contrast(self, seen: str, unseen: str) -> str:
        """A clause to append, or nothing."""
        if self.seen is None or self.unseen is None:
            return ""
        on_seen, on_unseen = alike(self.seen, self.unseen)
        return f"; {metric_name(self.metric)} is {on_seen} on {seen} and {on_unseen} on {unseen}"

    @property
    def evidence(self) -> dict[str, object]:
        counts = {"split": self.overlap.split, "rows": self.overlap.rows, "share": self.overlap.share}
        return counts | {"metric": self.metric, "seen": self.seen, "unseen": self.unseen}


def damage_of(study: Study, overlap: Overlap) -> Damage:
    scored, metric = study.scored.get(overlap.split), study.fair_metric
    if scored is None:
        return Damage(overlap, metric)
    seen = overlap.seen[scored.rows]
    if not FEWEST_ROWS <= np.count_nonzero(seen) <= len(seen) - FEWEST_ROWS:
        return Damage(overlap, metric)
    sides = [scored.take(seen), scored.take(~seen)]
    # Where a side is all or nearly all of one class, as oversampled copies are, only accuracy can be compared.
    one_sided = scored.task == "binary" and min(side.class_rows.min() for side in sides) < FEWEST_OF_A_CLASS
    for name in ("accuracy",) if one_sided else (metric, "accuracy"):
        on_seen, on_unseen = (study.measure(side, name) for side in sides)
        if on_seen.value is not None and on_unseen.value is not None:
            inflated = overlap.source != "val" and _is_inflated(name, on_seen, on_unseen, sides)
            return Damage(overlap, name, on_seen, on_unseen, inflated)
    return Damage(overlap, metric)


def _is_inflated(metric: str, seen: Estimate, unseen: Estimate, sides: list[Scored]) -> bool:
    gap, sign = difference(seen, unseen), better_sign(metric)
    if sign * gap.value < (INFLATION if sign > 0 else RELATIVE_INFLATION * (unseen.value or 0)):
        return False
    # A perfect AUC on few rows has a cautious interval, where the count of errors may already be proof.
    by_errors = difference(*(estimate("accuracy", side) for side in sides)).z if sign * gap.z > 1 else 0.0
    return max(sign * gap.z, by_errors) > INFLATION_Z


def worst(damages: list[Damage]) -> Damage:
    return max(damages, key=lambda damage: (damage.inflated, damage.seen is not None, damage.overlap.share))


def overlap_blocks(damages: list[Damage], title: str, seen: str, unseen: str) -> list[BarChart | Table]:
    """Nothing where no row overlaps: the verdict says it all."""
    if not any(damage.overlap.rows for damage in damages):
        return []
    table = Table(
        "By split",
        ["Split", "Against", "Rows", "Share", "Metric", capital(seen), capital(unseen)],
        [
            [
                capital(split_name(d.overlap.split)),
                d.overlap.where,
                d.overlap.rows,
                Share(d.overlap.share),
                metric_name(d.metric),
                d.seen,
                d.unseen,
            ]
            for d in damages
        ],
    )
    metric = worst(damages).metric
    bars = [
        Bar(f"{capital(split_name(d.overlap.split))}: {side}", e.value, e.low, e.high, d.overlap.split)
        for d in damages
        for side, e in ((seen, d.seen), (unseen, d.unseen))
        if e is not None and e.value is not None and d.metric == metric
    ]
    if not bars:
        shares = [Bar(capital(split_name(d.overlap.split)), d.overlap.share, series=d.overlap.split) for d in damages]
        return [BarChart(f"Held-out rows include {seen}", "Share of rows", shares, percent=True), table]
    conclusion = title if worst(damages).inflated else f"No clear difference between {seen} and {unseen}"
    return [BarChart(conclusion, capital(metric_name(metric)), bars, "dots"), table]
