"""Held-out rows whose user, patient or other group the model was trained on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.analyzers.trust.overlap import (
    Damage,
    DamageEvidence,
    Overlap,
    closure_of,
    damage_of,
    judged,
    overlap_blocks,
    overlaps,
    unchecked,
    worst,
)
from reportgen.core.blocks import Bar, BarChart
from reportgen.core.record import Record, inline
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.study.closure import Closure
from reportgen.study.remembered import per_study
from reportgen.wording import capital, percent, plural, quote, split_name


@dataclass(frozen=True)
class GroupValues(Record):
    by_split: Mapping[str, DamageEvidence] = inline()


def _groups(study: Study) -> dict[str, np.ndarray]:
    return {name: split.group for name, split in study.run.splits.items() if split.group is not None}


@per_study
def group_overlaps(study: Study) -> list[Overlap]:
    return overlaps(study, _groups(study), study.run.group_count)


def analyze(study: Study) -> Result:
    run, groups = study.run, _groups(study)
    if groups and study.continues_series:
        raise NotApplicable("The groups are series that the held-out rows carry on in time.")
    if not groups:
        raise Skipped("Name the column of users, patients or sessions with --group.")
    damages = [damage_of(study, overlap) for overlap in group_overlaps(study)]
    if not damages:
        raise Skipped("Supply the training split with its group column, or a fold column.")
    column = run.columns.get("group", "group")
    blocks = overlap_blocks(damages, "The model does better on groups that it has seen", "seen groups", "new groups")
    values = GroupValues({damage.overlap.split: damage.evidence for damage in damages})
    if material := [damage for damage in damages if damage.inflated or damage.overlap.is_material]:
        finding = _finding(study, worst(material), column, closure_of(group_overlaps(study), groups))
        return Result(finding.title, finding.advice, blocks, [finding], values)
    known = {name: codes >= 0 for name, codes in groups.items()}
    doubt = unchecked(study, [damage.overlap for damage in damages], known)
    if rows := sum(damage.overlap.rows for damage in damages):
        verdict = f"Only {plural(rows, 'held-out row')} share a {quote(column)} with other rows: too few to matter."
        next_step = "Drop them, to keep the split clean."
    else:
        verdict, next_step = f"No held-out row shares its {quote(column)} with {damages[0].overlap.where}.", ""
        blocks = [] if doubt else [_counts_chart(groups)]
    return Result(
        f"{verdict} {doubt}".strip(), next_step, blocks, values=values, outcome="unclear" if doubt else "passed"
    )


def _counts_chart(groups: Mapping[str, np.ndarray]) -> BarChart:
    counts = {name: int(np.count_nonzero(np.bincount(codes + np.intp(1))[1:])) for name, codes in groups.items()}
    bars = [Bar(capital(split_name(name)), count, series=name) for name, count in counts.items()]
    return BarChart("Every held-out group is new to the model", "Groups", bars)


def _finding(study: Study, damage: Damage, column: str, closure: Closure) -> Finding:
    overlap = damage.overlap
    unmeasured = ", which leaves no new groups to score" if overlap.share == 1 else ""
    damage, clause = judged(study, damage, closure, "those", "new groups")
    return Finding(
        "group-overlap",
        "critical" if damage.inflated else "warning",
        f"{percent(overlap.share)} of {split_name(overlap.split)} rows share their {quote(column)} with "
        f"{overlap.where}{clause or unmeasured}.",
        f"Split by {quote(column)} (GroupKFold or GroupShuffleSplit) and retrain"
        + ("; until then, quote the score on new groups." if damage.unseen else "."),
        columns=[column],
        evidence=damage.evidence,
        effect="inflates",
        closure=closure,
    )


ANALYZER = Analyzer(
    "groups",
    "Group overlap",
    "A model can recognise a user instead of learning the task. If it will meet new users, only its score on "
    "groups that it was not trained on says how it will do.",
    analyze,
    raises=["group-overlap"],
    leak="group overlap",
)
