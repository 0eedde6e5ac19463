"""Held-out rows whose user, patient or other group the model was trained on."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.overlap import Damage, damage_of, overlap_blocks, overlaps, worst
from reportgen.core.blocks import Bar, BarChart
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.wording import capital, percent, plural, quote, split_name

MATERIAL_SHARE = 0.01


def analyze(study: Study) -> Result:
    run = study.run
    groups = {name: split.group for name, split in run.splits.items() if split.group is not None}
    if not groups:
        raise Skipped("Name the column of users, patients or sessions with --group.")
    damages = [damage_of(study, overlap) for overlap in overlaps(study, groups, run.group_count)]
    if not damages:
        raise Skipped("Supply the training split with its group column, or a fold column.")
    column = run.columns.get("group", "group")
    blocks = overlap_blocks(damages, "The model scores higher on groups that it has seen", "seen groups", "new groups")
    values = {damage.overlap.split: damage.evidence for damage in damages}
    if material := [damage for damage in damages if damage.inflated or damage.overlap.share >= MATERIAL_SHARE]:
        finding = _finding(worst(material), column)
        return Result(finding.title, finding.advice, blocks, [finding], values)
    if rows := sum(damage.overlap.rows for damage in damages):
        verdict = f"Only {plural(rows, 'held-out row')} share a {quote(column)} with other rows: too few to matter."
        return Result(verdict, "Drop them, to keep the split clean.", blocks, values=values)
    verdict = f"No held-out row shares its {quote(column)} with {damages[0].overlap.where}."
    counts = {name: int(np.count_nonzero(np.bincount(codes + np.intp(1))[1:])) for name, codes in groups.items()}
    bars = [Bar(capital(split_name(name)), count, series=name) for name, count in counts.items()]
    chart = BarChart("Every held-out group is new to the model", "Groups", bars)
    return Result(verdict, "Keep splitting by group.", [chart], values=values)


def _finding(damage: Damage, column: str) -> Finding:
    overlap = damage.overlap
    unmeasured = ", which leaves no new groups to score" if overlap.share == 1 else ""
    return Finding(
        "group-overlap",
        "critical" if damage.inflated else "warning",
        f"{percent(overlap.share)} of {split_name(overlap.split)} rows share their {quote(column)} with "
        f"{overlap.where}{damage.contrast('those', 'new groups') or unmeasured}.",
        f"Split by {quote(column)} (GroupKFold or GroupShuffleSplit) and retrain"
        + ("; until then, quote the score on new groups." if damage.unseen else "."),
        columns=[column],
        evidence=damage.evidence,
    )


ANALYZER = Analyzer(
    "groups",
    "Group overlap",
    "A model can recognise a user instead of learning the task. If it will meet new users, only its score on "
    "groups that it was not trained on says how it will do.",
    analyze,
    raises=["group-overlap"],
)
