"""Held-out rows that are copies of training rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.copies import answers_agree, copies_among, labels_agree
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
from reportgen.core.record import Record, inline
from reportgen.core.report import Finding, Section
from reportgen.core.rows import Flag
from reportgen.study import Study
from reportgen.study.closure import Closure
from reportgen.study.leak_cost import is_grave
from reportgen.study.leftovers import are_metadata
from reportgen.study.remembered import per_study
from reportgen.wording import percent, plural, split_name

TOO_COARSE = 0.5  # where chance matches this share of the rows, copies cannot be told among them


@dataclass(frozen=True)
class Matches(Record):
    rows: int
    share: float


@dataclass(frozen=True)
class DuplicateValues(Record):
    matches: Mapping[str, Matches]
    copies: Mapping[str, DamageEvidence] = inline()


@dataclass(frozen=True, eq=False)
class Copies:
    matches: list[Overlap]  # by chance or not, for each way of comparing rows
    damages: dict[str, Damage]  # of the copies, per split that has any
    codes: Mapping[str, np.ndarray]  # that copies share
    only_metadata: bool  # rows match, but in columns that the model seems not to have seen
    across_only: bool


@per_study
def copies_found(study: Study) -> Copies:
    matches = [(keys, match) for keys in study.row_keys for match in overlaps(study, keys.codes, keys.count)]
    damages: dict[str, Damage] = {}
    codes: Mapping[str, np.ndarray] = {}
    only_metadata = across_only = False
    for keys, match in matches:
        if not (found := copies_among(study, keys, match)):
            continue
        copied = found.overlap
        damage = damage_of(study, copied)
        # Rows that agree in a few columns that the model never saw are copies only if its scores say so.
        by_metadata = keys.compared != "text" and are_metadata(study)
        if by_metadata and not (
            labels_agree(study, keys, copied) and (damage.inflated or answers_agree(study, keys, copied))
        ):
            only_metadata = True
            continue
        if match.split not in damages or copied.rows > damages[match.split].overlap.rows:
            damages[match.split], codes = damage, keys.codes
            across_only |= found.across_only
    return Copies([match for _, match in matches], damages, codes, only_metadata, across_only)


def analyze(study: Study) -> Result:
    if not study.row_keys:
        raise Skipped("Supply the features, or name the raw text with --text.")
    copies = copies_found(study)
    matches, damages = copies.matches, copies.damages
    if not matches:
        raise Skipped("Supply the training split with its features, or a fold column.")
    values = DuplicateValues({match.split: Matches(match.rows, match.share) for match in matches})
    if damages:
        found = list(damages.values())
        # A split without copies is untouched throughout.
        clear = [replace(match, seen=np.zeros_like(match.seen)) for match in matches if match.split not in damages]
        closure = closure_of([*clear, *(damage.overlap for damage in found)], copies.codes)
        finding = _finding(study, worst(found), closure, copies.across_only)
        blocks = overlap_blocks(
            found, "The model does better on copies of its training rows", "copied rows", "other rows"
        )
        values = replace(values, copies={split: damage.evidence for split, damage in damages.items()})
        return Result(finding.title, finding.advice, blocks, [finding], values)

    where, rows = matches[0].where, sum(each.rows for each in values.matches.values())
    matching = f"{plural(rows, 'held-out row')} matching {where}"
    if copies.only_metadata:
        verdict = (
            f"{matching}, but in columns that do not explain the scores, so are presumably not the model's inputs."
        )
        return Result(
            verdict, "Supply the model's features or text, to compare those.", values=values, outcome="unclear"
        )
    if all(match.share >= TOO_COARSE for match in matches):
        verdict = f"{matching}, as chance gives: the rows repeat too often for copies to be told among them."
        return Result(verdict, values=values, outcome="unclear")
    verdict = (
        f"{matching}: as chance gives, or too few to matter." if rows else f"No held-out row also occurs in {where}."
    )
    known = {name: codes >= 0 for keys in reversed(study.row_keys) for name, codes in keys.codes.items()}
    doubt = unchecked(study, matches, known)
    if any(match.source == "fold" and match.stands_for is not None for match in matches):
        doubt = doubt or "The folds were compared within a sample only, which can miss most copies."
    return Result(f"{verdict} {doubt}".strip(), values=values, outcome="unclear" if doubt else "passed")


def _finding(study: Study, damage: Damage, closure: Closure, across_only: bool) -> Finding:
    overlap = damage.overlap
    damage, clause = judged(study, damage, closure, "the copies", "the rest")
    count = f"{overlap.rows:,}" + " in the sample" * (overlap.stands_for is not None)
    # Honest tables hold repeats too, such as a listing that was posted twice.
    return Finding(
        "duplicate-rows",
        "critical" if damage.inflated and (across_only or is_grave(study, damage.hidden)) else "warning",
        f"{percent(overlap.share)} of {split_name(overlap.split)} rows ({count}) are copies of rows in "
        f"{overlap.where}{clause}.",
        "Remove duplicates before splitting, oversample only after it, and retrain"
        + ("; until then, quote the score without the copies." if damage.unseen else "."),
        evidence=damage.evidence,
        explained_by=["synthetic-rows", "near-duplicates"],
        effect="inflates",
        closure=closure,
    )


def flags(study: Study, section: Section) -> list[Flag]:
    """Also the copies that are too few to raise a finding, where chance cannot explain them."""
    if section.status != "ran" or (copies := copies_found(study)).only_metadata:
        return [Flag("copy")]
    copied = {name: damage.overlap.seen for name, damage in copies.damages.items()}
    for keys in study.row_keys:
        for match in overlaps(study, keys.codes, keys.count):
            beyond_chance = match.seen & np.append(keys.distinctive, False)[keys.codes[match.split]]
            copied[match.split] = beyond_chance | copied.get(match.split, False)
    return [Flag("copy", copied)]


ANALYZER = Analyzer(
    "duplicates",
    "Duplicate rows",
    "Rows match when all their features do, or their text does apart from case and spacing. Simple rows repeat by "
    "chance, so matches count only beyond the rate inside the training split, or where rows are too detailed for it.",
    analyze,
    raises=["duplicate-rows"],
    leak="duplicate rows",
    flags=flags,
)
