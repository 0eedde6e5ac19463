"""Held-out rows that are copies of training rows."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.overlap import Damage, Overlap, damage_of, overlap_blocks, overlaps, worst
from reportgen.core.report import Finding
from reportgen.stats.intervals import critical_z
from reportgen.stats.shares import share_z
from reportgen.study import Study
from reportgen.study.identity import RowKeys
from reportgen.wording import percent, plural, split_name

MATERIAL_SHARE, FEWEST_COPIES = 0.01, 3
RELABELLED = 0.1  # the share of true copies that may differ in label, or a fifth of what strangers would


def analyze(study: Study) -> Result:
    if not study.row_keys:
        raise Skipped("Supply the features, or name the raw text with --text.")
    matches = [(keys, match) for keys in study.row_keys for match in overlaps(study, keys.codes, keys.count)]
    if not matches:
        raise Skipped("Supply the training split with its features, or a fold column.")
    copies: dict[str, Overlap] = {}
    for keys, match in matches:
        copied = _copied(study, keys, match)
        if copied and (match.split not in copies or copied.rows > copies[match.split].rows):
            copies[match.split] = copied
    repeats = {match.split: {"rows": match.rows, "share": match.share} for _, match in matches}
    if not copies:
        if rows := sum(int(counts["rows"]) for counts in repeats.values()):
            verdict = (
                f"{plural(rows, 'held-out row')} matching {matches[0][1].where}: as chance gives, or too few to matter."
            )
        else:
            verdict = f"No held-out row also occurs in {matches[0][1].where}."
        return Result(verdict, "Keep removing duplicates before splitting.", values={"matches": repeats})
    damages = [damage_of(study, overlap) for overlap in copies.values()]
    finding = _finding(worst(damages))
    return Result(
        finding.title,
        finding.advice,
        overlap_blocks(damages, "The model scores higher on copies of its training rows", "copied rows", "other rows"),
        [finding],
        {"matches": repeats, **{damage.overlap.split: damage.evidence for damage in damages}},
    )


def _copied(study: Study, keys: RowKeys, match: Overlap) -> Overlap | None:
    """The matching rows that chance does not explain, if there are enough to matter."""
    if match.rows < FEWEST_COPIES or match.share < MATERIAL_SHARE:
        return None
    if match.source != "fold" and _exceeds_repeats_within(keys.codes[match.source], match):
        return match
    # Rows copied before a random split repeat inside the training split too, but chance cannot repeat these.
    codes = keys.codes[match.split]
    copied = Overlap(match.split, match.source, match.seen & keys.distinctive[codes])
    enough = copied.share >= MATERIAL_SHARE and len(np.unique(codes[copied.seen])) >= FEWEST_COPIES
    return copied if enough and _labels_agree(study, keys, copied) else None


def _exceeds_repeats_within(source: np.ndarray, match: Overlap) -> bool:
    """Under a random split, a held-out row matches a training row as often as another training row does."""
    counts = np.bincount(source[source >= 0])
    chance = float(counts[counts > 1].sum()) / len(source)
    z = share_z(chance, len(source) / 2, match.share, len(match.seen))
    return bool(z > critical_z(2)) and match.share - chance >= max(MATERIAL_SHARE, chance / 5)


def _labels_agree(study: Study, keys: RowKeys, copied: Overlap) -> bool:
    """Copies share a label. Rows that merely describe the same shop or product do not."""
    source = copied.split if copied.source == "fold" else copied.source
    own, theirs = (study.run.splits[name].label for name in (copied.split, source))
    if own is None or theirs is None:
        return True
    label_of = np.zeros(keys.count + 1, theirs.dtype)
    label_of[keys.codes[source]] = theirs
    codes = keys.codes[copied.split][copied.seen]
    differing = np.count_nonzero(label_of[codes] != own[copied.seen])
    # Where one class is rare, even unrelated rows mostly agree.
    shares = study.class_shares.get(source)
    by_chance = 1.0 if shares is None else 1 - shares[own[copied.seen]].mean()
    # Within one split, one row of each set is compared with itself.
    free = len(np.unique(codes)) if copied.source == "fold" else 0
    return bool(differing <= min(RELABELLED, by_chance / 5) * (len(codes) - free))


def _finding(damage: Damage) -> Finding:
    overlap = damage.overlap
    return Finding(
        "duplicate-rows",
        "critical" if damage.inflated else "warning",
        f"{percent(overlap.share)} of {split_name(overlap.split)} rows ({overlap.rows:,}) are copies of rows in "
        f"{overlap.where}{damage.contrast('the copies', 'the rest')}.",
        "Remove duplicates before splitting, oversample only after it, and retrain"
        + ("; until then, quote the score without the copies." if damage.unseen else "."),
        evidence=damage.evidence,
    )


ANALYZER = Analyzer(
    "duplicates",
    "Duplicate rows",
    "Rows match when all their features do, or their text does apart from case and spacing. Simple rows repeat by "
    "chance, so matches count only beyond the rate inside the training split, or where rows are too detailed for it.",
    analyze,
    raises=["duplicate-rows"],
)
