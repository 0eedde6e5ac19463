"""What the overlap checks share: which held-out rows were trained on, and what that did to the score."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.blocks import Bar, BarChart, Estimate, Share, Table
from reportgen.core.record import Record
from reportgen.stats.intervals import difference
from reportgen.study import Study
from reportgen.study.closure import Closure
from reportgen.study.leak_cost import hidden_share, refit_cost
from reportgen.tasks.classification import ACCURACY
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored
from reportgen.wording import alike, capital, listing, split_name

MATERIAL_SHARE = 0.01  # of a held-out split; less cannot move a score by much
FEW_UNTOUCHED = 0.8  # where this share overlaps, the rest may be too few to show the damage
FEWEST_TO_PASS = 30  # fewer rows can miss an overlap of a tenth by luck
FEWEST_ROWS, FEWEST_OF_A_CLASS = 5, 3  # on each side, to score it
# The overlap is a fact by now, so its damage needs less proof than an alarm does.
INFLATION_Z, INFLATION, RELATIVE_INFLATION = 2.6, 0.02, 0.05


@dataclass(frozen=True, eq=False)
class Overlap:
    split: str
    source: str  # the split that the rows also occur in, or "fold" for another fold
    seen: np.ndarray  # per row of the split
    examined: np.ndarray | None = None  # likewise, where not every row was
    stands_for: np.ndarray | None = None  # likewise, where the split is a sample

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(self.seen))

    @property
    def share(self) -> float:
        """Of the input's rows."""
        if self.stands_for is None:
            return self._counted_share
        seen, clear = (float(self.stands_for[rows].sum()) for rows in (self.seen, self.clear))
        return seen / max(seen + clear, 1)

    @property
    def is_material(self) -> bool:
        """A sample holds more of a rare class, whose overlap matters beyond its share."""
        return max(self.share, self._counted_share) >= MATERIAL_SHARE

    @property
    def _counted_share(self) -> float:
        return self.rows / max(self.rows + int(np.count_nonzero(self.clear)), 1)

    @property
    def clear(self) -> np.ndarray:
        return ~self.seen if self.examined is None else ~self.seen & self.examined

    @property
    def source_split(self) -> str:
        return self.split if self.source == "fold" else self.source

    @property
    def where(self) -> str:
        return "another fold" if self.source == "fold" else f"the {split_name(self.source)} split"


def overlaps(study: Study, codes: Mapping[str, np.ndarray], count: int) -> list[Overlap]:
    """For each held-out split, the rows whose code (below `count`; negative for none) the model was fitted on."""
    found, source = [], next(iter(codes), "")
    for name, own in codes.items():
        fold, stands_for = study.run.splits[name].fold, study.run.splits[name].stands_for
        if name != source:
            known = np.bincount(codes[source] + np.intp(1), minlength=count + 1) > 0
            known[0] = False
            found.append(Overlap(name, source, known[own + np.intp(1)], stands_for=stands_for))
        elif name != "train" and fold is not None:
            found.append(Overlap(name, "fold", _in_other_fold(own, fold, count), stands_for=stands_for))
    return found


def _in_other_fold(codes: np.ndarray, fold: np.ndarray, count: int) -> np.ndarray:
    known = (codes >= 0) & (fold >= 0)
    some_fold = np.zeros(count + 1, fold.dtype)
    some_fold[codes[known]] = fold[known]
    spread = np.zeros(count + 1, bool)
    spread[codes[known & (fold != some_fold[codes])]] = True
    return known & spread[codes]


def closure_of(found: list[Overlap], keys: Mapping[str, np.ndarray]) -> Closure:
    """Rows that only the other held-out split shares say nothing of what was trained on."""
    return Closure(untouched={each.split: each.clear for each in found if each.source != "val"}, keys=keys)


def unchecked(study: Study, found: list[Overlap], known: Mapping[str, np.ndarray]) -> str:
    """Why finding no overlap is no proof of none, if it is not. `known` marks the rows that could be compared."""
    if any(overlap.source == "val" for overlap in found):
        return "The training rows were not compared."
    compared = {name for overlap in found for name in (overlap.split, overlap.source_split)}
    if left_out := [split_name(name) for name in study.held_out if name not in compared]:
        return f"The {listing(left_out)} rows were not compared."
    if min(np.count_nonzero(known[name]) for name in compared) < FEWEST_TO_PASS:
        return "Too few rows could be compared to rule out a leak."
    return ""


@dataclass(frozen=True)
class DamageEvidence(Record):
    split: str
    rows: int
    share: float
    metric: str
    seen: Estimate | None
    unseen: Estimate | None


@dataclass(frozen=True)
class Damage:
    overlap: Overlap
    metric: Metric
    seen: Estimate | None = None  # None where either side has too few scored rows
    unseen: Estimate | None = None
    inflated: bool = False
    hidden: float = 0.0  # the share of the error on the other rows that the split's score is shown to hide

    def contrast(self, seen: str, unseen: str) -> str:
        """A clause to append, or nothing."""
        if self.seen is None or self.unseen is None:
            return ""
        on_seen, on_unseen = alike(self.seen, self.unseen)
        return f"; {self.metric.label} is {on_seen} on {seen} and {on_unseen} on {unseen}"

    @property
    def evidence(self) -> DamageEvidence:
        overlap = self.overlap
        return DamageEvidence(overlap.split, overlap.rows, overlap.share, self.metric.name, self.seen, self.unseen)


def damage_of(study: Study, overlap: Overlap, by_accuracy: bool = False) -> Damage:
    scored, unmeasured = study.scored.get(overlap.split), Damage(overlap, study.fair)
    if scored is None:
        return unmeasured
    masks = overlap.seen[scored.rows], overlap.clear[scored.rows]
    if min(map(np.count_nonzero, masks)) < FEWEST_ROWS:
        return unmeasured
    sides = [scored.take(mask) for mask in masks]
    metrics = [study.fair, ACCURACY] if study.task.has_classes else [study.fair]
    # Where a side is all or nearly all of one class, as oversampled copies are, only accuracy can be compared.
    if by_accuracy or (
        study.task.has_positive_class and min(side.class_rows.min() for side in sides) < FEWEST_OF_A_CLASS
    ):
        metrics = [ACCURACY]
    for metric in metrics:
        on_seen, on_unseen = map(metric.estimate, sides)
        if on_seen.value is not None and on_unseen.value is not None:
            inflated = overlap.source != "val" and _is_inflated(study, metric, on_seen, on_unseen, sides)
            overall = metric.point(scored.take(masks[0] | masks[1])) if inflated else None
            return Damage(overlap, metric, on_seen, on_unseen, inflated, hidden_share(metric, overall, on_unseen.value))
    return unmeasured


def _is_inflated(study: Study, metric: Metric, seen: Estimate, unseen: Estimate, sides: list[Scored]) -> bool:
    assert unseen.value is not None
    gap = difference(seen, unseen)
    if metric.sign * gap.value < (RELATIVE_INFLATION * unseen.value if metric.is_loss else INFLATION):
        return False
    z = metric.sign * gap.z
    if z > 1 and study.task.has_classes:
        # A perfect AUC on few rows has a cautious interval, where the count of errors may already be proof.
        z = max(z, difference(*map(ACCURACY.estimate, sides)).z)
    return z > INFLATION_Z


def judged(study: Study, damage: Damage, closure: Closure, seen: str, unseen: str) -> tuple[Damage, str]:
    """The damage, judged by a refit where few rows are untouched, and a clause that gives its size."""
    overlap = damage.overlap
    needs_refit = not damage.inflated and overlap.share >= FEW_UNTOUCHED and overlap.source != "val"
    if needs_refit and (cost := refit_cost(study, closure)) and (cost.inflated or damage.unseen is None):
        return replace(damage, inflated=cost.inflated, hidden=cost.hidden), cost.clause
    return damage, damage.contrast(seen, unseen)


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
                d.metric.label,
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
    return [BarChart(conclusion, capital(metric.label), bars, "dots"), table]
