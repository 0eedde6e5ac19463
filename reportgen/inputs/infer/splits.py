"""Which rows form which split and fold."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError, private
from reportgen.core.run import SPLIT_NAMES, is_present
from reportgen.core.schema import Schema, Use
from reportgen.core.split_words import split_of
from reportgen.inputs import names
from reportgen.inputs.answers import AnswerReader
from reportgen.inputs.evidence import Evidence, assume, claim
from reportgen.inputs.field import Field
from reportgen.inputs.selection import Selection, select_splits, splitting_use
from reportgen.wording import listing, plural, quote, split_name


def name_splits(evidence: Evidence) -> Schema:
    """What the words of the split column mean."""
    if not evidence.has("split", "fold") and (column := evidence.find("split", names.SPLIT)):
        evidence = evidence.given(claim(column, "split"))
    found = Schema()
    for use in evidence.decided.having("split"):
        found += _spelled(evidence.stack.fields[use.column], use)
    fold = evidence.column("fold")
    if fold and not found.uses and "test" in map(split_of, fold.levels[1]):
        spellings = {word: "test" if split_of(word) == "test" else "val" for word in fold.levels[1]}
        found += claim(fold, "split", "one of its folds is the test split", spellings=spellings)
    return found


def _spelled(column: Field, use: Use) -> Schema:
    codes, levels = column.levels
    spellings = {word: split for word in levels if (split := split_of(word))}
    for name in SPLIT_NAMES:
        alike = sorted(word for word, split in spellings.items() if split == name)
        if len({names.normal(word)[:1] for word in alike}) > 1:  # `test` and `holdout`, not `val` and `Valid`
            raise InputError(
                f"{column.place}: {private(listing([*map(quote, alike)]), 'two words')} both mean the "
                f"{split_name(name)} split. Rename them train, val and test."
            )
    found = Schema((replace(use, spellings={**spellings, **use.spellings}),))
    for word in (word for word, split in use.spellings.items() if split is None and word in levels):
        count = plural(int(np.sum(codes == levels.get_loc(word))), "row")
        found += assume(f"Left out: {count} whose {quote(column.name)} is {quote(word)}, and so in no split.")
    return found


def pool_folds(evidence: Evidence) -> Schema:
    """Predictions by fold are out of fold, and so the validation split, whatever their table is called."""
    stack, fold = evidence.stack, evidence.column("fold")
    found, start = Schema(), 0
    for i, sheet in enumerate(stack.sheets):
        span, start = slice(start, start + sheet.rows), start + sheet.rows
        use = splitting_use(stack, evidence.decided, i, span)
        if use and not (fold and fold.name == use.column):
            continue
        has_other_val = any(other.split in ("val", None) for other in stack.sheets if other is not sheet)
        may_be_val = sheet.split in ("val", None) or (sheet.split == "train" and not has_other_val)
        if fold and may_be_val and np.ptp(stack.fields[fold.name].levels[0][span]) and _is_predicted(evidence, span):
            found += assume(
                f"{sheet.name} has the fold column {quote(fold.name)}, so its predictions are taken to be out of fold "
                "and are pooled as the validation split."
            )
            found += Schema(moved_splits={"train": "val"} if sheet.split == "train" else {})
        elif sheet.split is None:
            found += assume(f"No split is named for {sheet.name}, so it is the validation split.")
    return found


def _is_predicted(evidence: Evidence, rows: slice) -> bool:
    answers = AnswerReader(evidence.stack, evidence.decided).of(rows)
    return any(is_present(output).any() for output in (answers.prediction, answers.scores) if output is not None)


def settle_folds(evidence: Evidence) -> Schema:
    """Repeated cross-validation has no folds to show: the predictions of one example become a group instead."""
    if not evidence.has("fold"):
        return Schema()
    stack, (use, *_) = evidence.stack, evidence.decided.having("fold")
    fold, selections = stack.fields[use.column], select_splits(stack, evidence.decided)
    ids = stack.column(evidence.decided.having("id")) if evidence.has("id") else None
    train, val = selections.get("train"), selections.get("val")
    splits = {word: None for word in fold.levels[1] if split_of(word)}
    found, has_folds = Schema(), len(fold.levels[1]) - len(splits) > 1
    if ids and val and val.has(ids) and val.has(fold):
        if train and _lists_training_rows(fold, ids, train, val):
            said = "Left out: each fold's training rows, which are the other folds' validation rows again."
            found += Schema(moved_splits={"train": None}) + assume(said)
        if is_resampled(evidence) and not pd.Index(ids.levels[0][val.rows]).is_unique:
            has_folds = False
            found += Schema() if evidence.has("group") else claim(ids, "group", "resampling repeats it")
            found += assume(
                f"Resampling predicts each {quote(ids.name)} several times. All predictions are pooled, with those of "
                "one example treated as a group, and there are no per-fold figures."
            )
    if has_folds:
        return found + Schema((replace(use, spellings=splits),))
    still_splits = tuple(other for other in evidence.decided.having("split") if other.column == use.column)
    return found + Schema((Use(use.column, "left-out", "does not divide the rows into folds"), *still_splits))


def is_resampled(evidence: Evidence) -> bool:
    """Whether examples recur by design. Without a sign of that, repeated ids are a finding."""
    numbered = any(use.column in names.RESAMPLED_IDS for use in evidence.decided.having("id"))
    repeated = any(names.REPEAT.fullmatch(column.key) for column in evidence.free.values())
    return evidence.has("fold") and (numbered or repeated)


def _lists_training_rows(fold: Field, ids: Field, train: Selection, val: Selection) -> bool:
    """Cross-validation that also logs each fold's training rows lists every example on both sides."""
    if not (train.has(fold) and train.has(ids) and np.ptp(fold.levels[0][val.rows])):
        return False
    codes = ids.levels[0]
    return train.count > val.count * 0.99 and bool(np.isin(codes[val.rows], codes[train.rows]).all())
