"""What each kind of kinship does to the score, and how that is told."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.trust.kin.clumps import HiddenGroups, are_periods
from reportgen.analyzers.trust.kin.faint import Faint
from reportgen.analyzers.trust.kin.interpolation import Synthetic
from reportgen.analyzers.trust.kin.near_copies import NearCopies
from reportgen.analyzers.trust.kin.pairs import Pairs
from reportgen.analyzers.trust.overlap import (
    MATERIAL_SHARE,
    Damage,
    DamageEvidence,
    Overlap,
    closure_of,
    damage_of,
    judged,
    overlap_blocks,
    overlaps,
    worst,
)
from reportgen.core.blocks import Block, Gallery, Table
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS, Finding, Severity
from reportgen.stats.hashing import smallest
from reportgen.study.closure import Closure
from reportgen.study.examples import can_be_seen, glimpse_of, shown_label, whereabouts
from reportgen.study.leak_cost import is_grave, refit_cost
from reportgen.study.neighbours import neighbours
from reportgen.wording import capital, listing, percent, quote, split_name

SHOWN_PAIRS, MANY_CLASSES = 4, 10
# Files cannot show that the model will meet new groups, and close rows may be honest: so a group that was only
# inferred must be half grave to be named, and hide this share of the error to be critical, unless columns vouch for it.
MOST_OF_THE_ERROR = 0.5
OTHER_CAUSES = ("time-overlap", "encoding-leak", "target-leak")
# Honest tables hold a few twins, such as siblings. A smaller share of a split cannot hide a tenth of the error.
NATURAL_SHARE = 0.1
# From this share of copies, and with fewer rows left over than this, a refit gives the score to expect.
MANY_COPIES, PLENTY_LEFT = 0.2, 1_500


@dataclass(frozen=True)
class KinValues(Record):
    compared: str
    kin: str  # a finding's id, or "natural"
    by_split: Mapping[str, DamageEvidence]


def _damages(pairs: Pairs, found: list[Overlap]) -> list[Damage]:
    # A few rows spread over many classes give no steady average by class.
    by_accuracy = len(pairs.study.run.classes) >= MANY_CLASSES and pairs.study.task.has_classes
    return [damage_of(pairs.study, overlap, by_accuracy) for overlap in found]


def _result(pairs: Pairs, finding: Finding, damages: list[Damage], blocks: list[Block]) -> Result:
    values = KinValues(pairs.space.kind, finding.id, {damage.overlap.split: damage.evidence for damage in damages})
    return Result(finding.title, finding.advice, blocks, [finding], values)


def _portion(overlap: Overlap) -> str:
    portion = f"{percent(overlap.share)} of {split_name(overlap.split)} rows"
    is_sample = overlap.examined is not None and not overlap.examined.all()
    return f"{portion} ({overlap.rows:,}{' in a sample' if is_sample else ''})"


def of_synthetic_rows(pairs: Pairs, synthetic: Synthetic) -> Result:
    study, made_up = pairs.study, synthetic.made_up
    found = pairs.overlaps(pairs.gathered(made_up), synthetic.examined)
    if synthetic.examined is None:
        found = [Overlap(each.split, each.source, made_up[each.split]) for each in found]
    # Real held-out rows are flattered too, since rows made from them were trained on: only a refit is clear of it.
    # Synthetic rows that were missed lie beside the rows that they were made from.
    is_marked = synthetic.examined is None
    closure = Closure(made_up=made_up, keys=pairs.knots() or {}) if is_marked else closure_of(found, {})
    damages = _damages(pairs, found)
    damage = worst(damages)
    if is_marked and (cost := refit_cost(study, closure)):
        inflated, clause = cost.inflated, cost.clause
    else:
        inflated, clause = damage.inflated, damage.contrast("those", "the rest")
    trace = "lie on lines between other rows" if synthetic.on_lines else "have values in between those of real rows"
    finding = Finding(
        "synthetic-rows",
        "critical" if inflated and damage.overlap.share >= NATURAL_SHARE else "warning",
        f"{capital(_portion(damage.overlap))} {trace}, as {'SMOTE' if study.task.has_classes else 'SMOTER'} or "
        f"mixup makes them{clause}.",
        "Split first, oversample only the training rows (in an imbalanced-learn Pipeline, if you cross-validate), "
        "retrain, and score on real rows alone.",
        evidence=damage.evidence,
        effect="inflates",
        heading="Synthetic rows are held out",
        closure=closure,
    )
    blocks = overlap_blocks(damages, "The model does better on synthetic rows", "synthetic rows", "other rows")
    return _result(pairs, finding, damages, [*blocks])


def of_near_copies(pairs: Pairs, copies: NearCopies, exact: np.ndarray) -> Result:
    study, damages = pairs.study, _damages(pairs, pairs.overlaps(copies.copied | exact))
    pooled = pairs.with_source()
    closure = closure_of(pairs.overlaps(copies.doubtful | exact), pooled.keys(pooled.before_gap))
    damage = worst([each for each in damages if each.overlap.rows])
    damage, clause = judged(study, damage, closure, "those", "the rest")
    # Among features, copies that were missed would flatter the rest, and what is left of a small table is unsteady.
    few_left = copies.copied.mean() >= MANY_COPIES and np.count_nonzero(~copies.doubtful) < PLENTY_LEFT
    if pairs.space.kind == "features" and few_left and (knots := pairs.knots()):
        closure = refitted if refit_cost(study, refitted := Closure(keys=knots)) else closure
    finding = Finding(
        "near-duplicates",
        _near_copy_severity(pairs, copies, damage),
        f"{capital(_portion(damage.overlap))} have a near-copy in {damage.overlap.where}{clause}.",
        "Keep each example and its altered copies on one side: split first, augment only the training rows, and retrain"
        + ("; until then, quote the score on the rest." if damage.unseen else "."),
        evidence=damage.evidence,
        explained_by=["time-overlap"],
        effect="inflates",
        heading="Near-copies of training rows are held out",
        closure=closure,
    )
    blocks = overlap_blocks(damages, "The model does better on near-copies", "near-copies", "other rows")
    return _result(pairs, finding, damages, [*blocks, *_shown(pairs, copies.copied & ~exact, copies.rank)])


def _near_copy_severity(pairs: Pairs, copies: NearCopies, damage: Damage) -> Severity:
    if pairs.space.kind != "features":
        return "critical" if damage.inflated else "warning"
    if damage.overlap.share < NATURAL_SHARE:
        return "warning" if damage.inflated or damage.overlap.split not in pairs.study.scored else "note"
    return "critical" if is_grave(pairs.study, damage.hidden) and copies.beyond_doubt else "warning"


def of_faint_traces(pairs: Pairs, traces: list[Faint]) -> Result | None:
    """Never critical, since no row can be pointed at."""
    knots = pairs.knots()
    cost = refit_cost(pairs.study, closure := Closure(keys=knots)) if knots else None
    if (faint := next((each for each in traces if not each.needs_cost or (cost and cost.inflated)), None)) is None:
        return None
    is_synthetic = faint.id == "synthetic-rows"
    finding = Finding(
        faint.id,
        "warning",
        f"{faint.claim}{cost.clause if cost else ''}.",
        f"If rows were {'oversampled' if is_synthetic else 'copied, augmented or measured again'} before the split, "
        "split first, add rows to the training split only, and retrain.",
        explained_by=OTHER_CAUSES,
        effect="inflates",
        heading=f"{'Synthetic rows' if is_synthetic else 'Near-copies of training rows'} may be held out",
        closure=closure if cost else None,
    )
    return _result(pairs, finding, [], [])


def of_more_copies(pairs: Pairs, altered: np.ndarray) -> Result:
    verdict = f"Beside the exact copies, {percent(altered.mean())} of held-out rows have a near-copy."
    return Result(verdict, "Remove those too before splitting.", outcome="unclear")


def of_natural_likeness(pairs: Pairs) -> Result | None:
    """Texts and pictures that say nearly the same as a training example, with no sign that they were copied."""
    if pairs.space.kind == "features":
        return None
    found = [each for name in pairs.splits if (each := neighbours(pairs.study, name))]
    alike = np.concatenate([each.nearly_the_same[np.isfinite(each.distance[:, -1]), 0] for each in found])
    damages = _damages(pairs, pairs.overlaps(alike))
    damage = worst(damages)
    if damage.overlap.rows < MIN_NAMED_ROWS or damage.overlap.share < MATERIAL_SHARE:
        return None
    verdict = (
        f"{capital(_portion(damage.overlap))} closely resemble a row in {damage.overlap.where}"
        f"{damage.contrast('those', 'the rest')}. They shade into the other rows, as natural repeats do, so this is no "
        "sign of a leak."
    )
    advice = "If new inputs will repeat old ones less often, expect a score nearer that on the rest."
    values = KinValues(pairs.space.kind, "natural", {each.overlap.split: each.evidence for each in damages})
    shown = _shown(pairs, alike, np.zeros(len(pairs), np.intp))
    return Result(verdict, advice if damage.inflated else "", shown, values=values)


def of_hidden_groups(pairs: Pairs, groups: HiddenGroups) -> Result | None:
    """None where columns identify groups, but knowing the group is not shown to help."""
    study = pairs.study
    count = max(int(keys.max()) for keys in groups.keys.values()) + 1
    found = [each for each in overlaps(study, groups.keys, count) if each.split in pairs.splits]
    # The rows that are left over are the outlying ones, or known things that have changed a little.
    closure = Closure(keys=groups.keys)
    cost = refit_cost(study, closure) if groups.is_whole else None
    if cost is None and groups.columns:
        closure = closure_of(found, groups.keys)
    hidden = cost.hidden if cost else 0.0
    damages = _damages(pairs, found if groups.is_whole else pairs.overlaps(pairs.gathered(groups.keys) >= 0))
    damage = worst(damages)
    if not groups.columns:
        told = f"sit in tight clusters that share a label and reach into {damage.overlap.where}"
        remedy = "Find what the rows of a cluster share, such as a patient, device or session"
    elif groups.is_panel or is_grave(study, 2 * hidden) or (cost is None and damage.inflated):
        parts = [f"{quote(name)} minus {quote(clock)}" for name, clock in groups.leads.items()]
        parts += [quote(name) for name in groups.columns if name not in {*groups.leads, *groups.leads.values()}]
        told = f"share their {listing(parts, 6)} with a few rows in {damage.overlap.where}"
        remedy = "If these values identify a patient, device or customer, recover its id"
    else:
        return None
    finding = Finding(
        "hidden-groups",
        "critical" if hidden >= MOST_OF_THE_ERROR or (groups.is_fingerprint and is_grave(study, hidden)) else "warning",
        f"{percent(damage.overlap.share)} of {split_name(damage.overlap.split)} rows {told}, as repeated patients or "
        f"devices would{cost.clause if cost else ''}.",
        f"{remedy}; split by it (GroupKFold or GroupShuffleSplit), retrain, and name it with --group.",
        columns=groups.columns,
        evidence=damage.evidence,
        explained_by=OTHER_CAUSES if are_periods(study, groups) else OTHER_CAUSES[1:],
        effect="inflates",
        heading="The model recognises groups that no column names",
        closure=closure,
    )
    blocks = overlap_blocks(damages, "The model does better on groups that it has seen", "seen groups", "new groups")
    return _result(pairs, finding, damages, [*blocks] if groups.columns else [])


def _shown(pairs: Pairs, marked: np.ndarray, rank: np.ndarray) -> list[Block]:
    """A few typical pairs, to check by eye."""
    study, source = pairs.study, pairs.space.source
    places = np.flatnonzero(marked & (pairs.split != "test" if study.is_sealed("test") else True))
    places = places[smallest(pairs.gathered(study.tickets)[places], SHOWN_PAIRS)]
    chosen = [(str(pairs.split[at]), int(pairs.rows[at]), int(pairs.nearest[at, rank[at]])) for at in places]
    if not chosen:
        return []
    if not can_be_seen(pairs.source):
        splits = study.run.splits
        rows = [[whereabouts(splits[split], row), whereabouts(splits[source], twin)] for split, row, twin in chosen]
        return [Table("Some of the pairs", ["Held-out row", "Its near-copy"], rows, private=True)]
    groups = [
        (
            "",
            [glimpse_of(study, name, at, shown_label(study, name, at)) for name, at in ((split, row), (source, twin))],
        )
        for split, row, twin in chosen
    ]
    return [Gallery("Some of the pairs", groups)]
