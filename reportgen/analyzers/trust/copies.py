"""Which matching rows were copied, and which match by chance."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.overlap import MATERIAL_SHARE, Overlap
from reportgen.stats.intervals import critical_z
from reportgen.stats.shares import share_z
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.study.identity import RowKeys, label_codes

FEWEST_COPIES = 3
RELABELLED = 0.1  # the share of true copies that may differ in label, or a fifth of what strangers would
COMMON_ROWS = 10  # on both sides; a vector this common, such as an idle account's, describes many different rows
AS_OFTEN = 0.85  # of the repeats across splits; chance leaves about as many inside one
OVERSAMPLED = 0.9  # unless this share of its class repeats, which only copying does to detailed rows


class Copied(NamedTuple):
    overlap: Overlap
    across_only: bool  # they repeat across the splits more than inside them, which a table's own repeats never do


def copies_among(study: Study, keys: RowKeys, match: Overlap) -> Copied | None:
    """The matching rows that chance does not explain, if there are enough to matter."""
    if match.rows < FEWEST_COPIES or not match.is_material:
        return None
    codes, common = keys.codes[match.split], _common(study, keys, match)
    match = replace(match, seen=match.seen & ~common[codes])
    if match.source != "fold" and match.rows >= FEWEST_COPIES and _exceeds_chance(study, keys, match, common):
        return Copied(match, True)
    # Rows copied before a random split repeat inside the training split too, but chance cannot repeat these.
    copied = replace(match, seen=match.seen & keys.distinctive[codes])
    enough = copied.is_material and len(np.unique(codes[copied.seen])) >= FEWEST_COPIES
    return Copied(copied, False) if enough and labels_agree(study, keys, copied) else None


def _counts(keys: RowKeys, split: str) -> np.ndarray:
    """Rows per code, and a last zero for the missing code to find."""
    codes = keys.codes[split]
    return np.bincount(codes[codes >= 0], minlength=keys.count + 1)


def _classes(study: Study, split: str) -> np.ndarray:
    """Per row, its class counted from 1; 0 where it has none."""
    rows = study.run.splits[split]
    return (
        rows.label + np.intp(1) if study.task.has_classes and rows.label is not None else np.zeros(rows.rows, np.intp)
    )


def _common(study: Study, keys: RowKeys, match: Overlap) -> np.ndarray:
    """Per code, whether it is a kind of row and not one row."""
    held, trained = _counts(keys, match.split), _counts(keys, match.source_split)
    common = (held >= max(COMMON_ROWS, MATERIAL_SHARE * len(match.seen))) & (trained >= COMMON_ROWS)
    distinctive = np.append(keys.distinctive, False)
    if keys.compared == "text":
        return common & ~distinctive
    codes, classes = keys.codes[match.source_split], _classes(study, match.source_split)
    repeating = ratio(np.bincount(classes, trained[codes] > 1), np.bincount(classes))
    in_ordinary_class = np.bincount(codes, repeating[classes] < OVERSAMPLED, len(common)) > 0
    return common & (in_ordinary_class | ~distinctive)


def _exceeds_chance(study: Study, keys: RowKeys, match: Overlap, common: np.ndarray) -> bool:
    """A held-out row matches a training row as often as a training row of its class matches another."""
    source, held = keys.codes[match.source], ~common[keys.codes[match.split]]
    kept = ~common[source]
    if not kept.any():
        return False
    repeats = (_counts(keys, match.source) > 1)[source[kept]]
    classes, width = _classes(study, match.source)[kept], len(study.run.classes) + 1
    class_rows = np.bincount(classes, minlength=width).astype(float)
    by_class = ratio(np.bincount(classes, repeats, width), class_rows, otherwise=float(repeats.mean()))
    if study.task.has_classes:
        by_class[0] = by_class.max()  # rows without a label may all be of the class that repeats most
    mix = np.bincount(_classes(study, match.split)[held], minlength=width) / np.count_nonzero(held)
    chance, share = float(mix @ by_class), float(match.seen[held].mean())
    # Repeats come in pairs, and a class that training has few of pins its rate down less well.
    draws = 1 / float(ratio(mix**2, np.where(class_rows, class_rows, len(classes))).sum()) / 2
    excess = share - chance
    large = excess * held.mean() >= MATERIAL_SHARE and excess >= chance / 5
    is_clear = large and share_z(chance, draws, share, int(held.sum())) > critical_z(2)
    return bool(is_clear and not _repeat_as_often_inside(keys, match, held))


def _repeat_as_often_inside(keys: RowKeys, match: Overlap, held: np.ndarray) -> bool:
    """Rows added to the training split dilute its own repeats, so the held-out rows' repeats are asked too."""
    codes = keys.codes[match.split][held]
    others, trained = _counts(keys, match.split)[codes] - 1, _counts(keys, match.source)[codes]
    sizes = len(match.seen), len(keys.codes[match.source])
    # Each side is thinned to the size of the smaller.
    inside, across = (
        (1 - (1 - min(sizes) / size) ** matches.clip(0)).sum()
        for matches, size in zip((others, trained), sizes, strict=True)
    )
    return bool(inside >= AS_OFTEN * across)


def labels_agree(study: Study, keys: RowKeys, copied: Overlap) -> bool:
    """Copies share a label. Rows that merely describe the same shop or product do not."""
    own, theirs = (study.run.splits[name].label for name in (copied.split, copied.source_split))
    return own is None or theirs is None or _twins_agree(keys, copied, own, theirs)


def answers_agree(study: Study, keys: RowKeys, copied: Overlap) -> bool:
    """Whether the model is known to give matching rows the same answer, as it would if they were the same input."""
    sides = [study.run.splits[name] for name in (copied.split, copied.source_split) if name in study.scored]
    for answers in ([side.scores for side in sides], [side.prediction for side in sides]):
        if len(given := [each for each in answers if each is not None]) == 2:
            return _twins_agree(keys, copied, *given)
    return False


def _twins_agree(keys: RowKeys, copied: Overlap, own: np.ndarray, theirs: np.ndarray) -> bool:
    label = label_codes(np.concatenate([own[copied.seen], theirs]))
    codes = np.concatenate([keys.codes[copied.split][copied.seen], keys.codes[copied.source_split]])
    known = (label >= 0) & (codes >= 0)
    is_source = (np.arange(len(label)) >= copied.rows)[known]
    label, codes = label[known], codes[known]
    itself = copied.source == "fold"  # within one split, each row is among its own matches

    def source_rows_sharing(key: np.ndarray) -> np.ndarray:
        return np.bincount(key, is_source)[key[~is_source]] - itself

    twins = source_rows_sharing(codes)
    if not twins.any():
        return True
    agreeing = source_rows_sharing(pd.factorize(codes.astype(np.int64) * (label.max() + 1) + label)[0])
    differing = 1 - (agreeing[twins > 0] / twins[twins > 0]).mean()
    # Where one class is rare, even unrelated rows mostly agree.
    by_chance = 1 - source_rows_sharing(label).mean() / np.count_nonzero(is_source)
    return bool(differing <= min(RELABELLED, by_chance / 5))
