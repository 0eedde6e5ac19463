"""Which rows form which split and fold."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING, SPLIT_NAMES
from reportgen.inputs import names
from reportgen.inputs.infer.roles import Roles, determines
from reportgen.inputs.layout.discovery import both
from reportgen.inputs.stack import Field
from reportgen.wording import listing, plural, quote, split_name

TRAIN, VAL, TEST = range(3)


@dataclass(frozen=True, eq=False)
class Selection:
    sheet: int
    rows: slice | np.ndarray  # within the stack
    count: int

    def has(self, column: Field | None) -> bool:
        return column is not None and column.parts[self.sheet] is not None


def select_splits(roles: Roles, predicted: np.ndarray) -> dict[str, Selection]:
    """`predicted` marks the rows that have a prediction or a score."""
    if "split" not in roles.found and "fold" not in roles.found:
        roles.find("split", names.SPLIT, lambda column: not column.is_empty)
    selections: dict[str, Selection] = {}
    start, sheets = 0, roles.stack.sheets
    for i, sheet in enumerate(sheets):
        span = slice(start, start + sheet.rows)
        codes = _split_codes(roles, i, span, bool(predicted[span].any()))
        for code in np.unique(codes[codes != MISSING]):
            if (name := SPLIT_NAMES[code]) in selections:
                raise _given_twice(roles, name, selections[name].sheet, i)
            rows = start + np.flatnonzero(codes == code)
            together = rows[-1] - rows[0] == len(rows) - 1  # a slice shares the column's memory
            selections[name] = Selection(i, slice(rows[0], rows[-1] + 1) if together else rows, len(rows))
        start = span.stop
    _leave_out_in_fold_rows(roles, selections)
    for selection in selections.values():
        _refuse_several_models(roles, selection)
    return {name: selections[name] for name in SPLIT_NAMES if name in selections}


def _given_twice(roles: Roles, split: str, *places: int) -> InputError:
    first, second = (roles.stack.sheets[place].name for place in places)
    if (column := roles.found.get("split")) and any(column.parts[place] for place in places):
        return InputError(
            f"{first} and {second} both hold {split} rows, going by the column {quote(column.name)}. "
            "If that column is not this run's split, leave it out with --drop; otherwise move one file away."
        )
    return both(first, second)


def _split_codes(roles: Roles, i: int, span: slice, has_predictions: bool) -> np.ndarray:
    sheet, column, fold = roles.stack.sheets[i], roles.found.get("split"), roles.found.get("fold")
    if column and column.parts[i] and (sheet.split is None or len(pd.unique(column.levels[0][span])) > 1):
        return _from_column(roles, column, span)
    folds = fold.levels[0][span] if fold and fold.parts[i] else np.zeros(1, dtype=int)
    other_val = any(other.split in ("val", None) for other in roles.stack.sheets if other is not sheet)
    split = sheet.split or "val"
    if fold and np.ptp(folds) and has_predictions and (split == "val" or (split == "train" and not other_val)):
        roles.notes.assume(
            f"{sheet.name} has the fold column {quote(fold.name)}, so its predictions are taken to be out of fold "
            "and are pooled as the validation split."
        )
        held_out = np.array([names.split_of(word) == "test" for word in fold.levels[1]] + [False])
        return np.where(held_out[folds], TEST, VAL).astype(np.int8)
    if sheet.split is None:
        roles.notes.assume(f"No split is named for {sheet.name}, so it is the validation split.")
    return np.full(sheet.rows, SPLIT_NAMES.index(split), dtype=np.int8)


def _from_column(roles: Roles, column: Field, span: slice) -> np.ndarray:
    codes, words = column.levels[0][span], column.levels[1]
    used = pd.unique(codes)
    splits = np.full(len(words) + 1, MISSING, dtype=np.int8)
    for code in used:
        if code != MISSING and (split := names.split_of(words[code])):
            splits[code] = SPLIT_NAMES.index(split)
        elif code != MISSING and words[code] == "Unknown" and len(used) > 1:
            count = plural(int(np.sum(codes == code)), "row")
            roles.notes.assume(f"Left out: {count} whose {quote(column.name)} is “Unknown”, and so in no split.")
        else:
            problem = "is not a split. Write train, val or test, or name the column with --fold, --context or --drop."
            raise column.error(span.start + int(np.argmax(codes == code)), problem)
    for split_code, name in enumerate(SPLIT_NAMES):
        spellings = sorted(words[splits[:-1] == split_code])
        if len({names.normal(word)[:1] for word in spellings}) > 1:  # `test` and `holdout`, not `val` and `Valid`
            raise InputError(
                f"{column.place}: {listing([*map(quote, spellings)])} both mean the {split_name(name)} split. "
                "Rename them train, val and test."
            )
    return splits[codes]


def _leave_out_in_fold_rows(roles: Roles, selections: dict[str, Selection]) -> None:
    """Cross-validation that also logs each fold's training rows lists every example on both sides."""
    fold, ids = roles.found.get("fold"), roles.found.get("id")
    train, val = selections.get("train"), selections.get("val")
    if not (fold and ids and train and val and train.has(fold) and train.has(ids) and val.has(ids)):
        return
    codes = ids.levels[0]
    if (
        np.ptp(fold.levels[0][val.rows])
        and np.isin(codes[val.rows], codes[train.rows]).all()
        and train.count > val.count * 0.99
    ):
        del selections["train"]
        roles.notes.assume("Left out: each fold's training rows, which are the other folds' validation rows again.")


def _refuse_several_models(roles: Roles, selection: Selection) -> None:
    ids, fold = (column if selection.has(column) else None for column in map(roles.found.get, ("id", "fold")))
    remedy = 'Keep one model\'s rows (in caret, savePredictions = "final"; in tidymodels, filter on .config).'
    for column in roles.stack:
        if not names.CANDIDATE_MODEL.fullmatch(column.key) or not selection.has(column):
            continue
        models = len(pd.unique(column.levels[0][selection.rows]))
        # A column called `model` can be a car's, unless the same examples come once for each.
        certain = column.name in names.MODEL_COLUMNS or (column.name == "object" and "dataType" in roles.stack.names)
        if models > 1 and (certain or _lists_examples_again(roles, selection, column, ids)):
            raise InputError(
                f"{column.place} shows the predictions of {models} models in one split. {remedy} "
                "If the rows are different examples, name the column with --context."
            )
    if ids and fold and ids.name == "rowIndex" and _repeats(selection, ids, fold):
        raise InputError(f"{ids.place} repeats within a resample, once for each tuning candidate. {remedy}")


def _lists_examples_again(roles: Roles, selection: Selection, model: Field, ids: Field | None) -> bool:
    """By their ids, or else by the same irregular run of labels under every model."""
    label, models = roles.found["label"], model.levels[0][selection.rows]
    if ids:  # a subject's id also recurs in each epoch of a recording, but with other labels
        again = _repeats(selection, ids) and not _repeats(selection, ids, model)
        return again and determines(ids.levels[0][selection.rows] + 1, label.levels[0][selection.rows])
    sizes = np.unique(models, return_counts=True)[1]
    if label.is_vectors or np.ptp(sizes) or sizes[0] < 30:
        return False
    runs = label.levels[0][selection.rows][np.argsort(models, kind="stable")].reshape(len(sizes), -1)
    stretches = np.diff(np.flatnonzero(np.diff(runs[0])))  # a designed experiment repeats its labels regularly
    irregular = len(np.unique(stretches)) > 3 or len(np.unique(runs[0])) > 0.8 * sizes[0]
    return bool(irregular and (runs == runs[0]).all())


def _repeats(selection: Selection, *columns: Field) -> bool:
    return bool(pd.DataFrame({i: c.levels[0][selection.rows] for i, c in enumerate(columns)}).duplicated().any())


def fold_codes(roles: Roles, selections: dict[str, Selection]) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """Codes into the folds' names. Repeated cross-validation has none: its rows become groups instead."""
    fold, ids, val = roles.found.get("fold"), roles.found.get("id"), selections.get("val")
    if fold is None:
        return None, ()
    codes, words = fold.levels
    folds = sorted((word for word in words if not names.split_of(word)), key=_natural)
    if ids and val and val.has(ids) and val.has(fold) and _predicted_again(roles, ids, val):
        roles.found.setdefault("group", ids)
        roles.notes.assume(
            f"Resampling predicts each {quote(ids.name)} several times. All predictions are pooled, with those of one "
            "example treated as a group, and there are no per-fold figures."
        )
        folds = []
    if len(folds) < 2:
        roles.notes.left_out[roles.found.pop("fold").name] = "does not divide the rows into folds"
        return None, ()
    return np.append(pd.Index(folds).get_indexer(words), MISSING).astype(np.int32)[codes], tuple(folds)


def _predicted_again(roles: Roles, ids: Field, val: Selection) -> bool:
    """Whether examples recur by design. Without a sign of that, repeated ids are a finding."""
    by_design = ids.name in names.RESAMPLED_IDS or any(names.REPEAT.fullmatch(column.key) for column in roles.stack)
    return by_design and _repeats(val, ids)


def _numbered_per_fold(pairs: pd.DataFrame) -> bool:
    """Ids that restart in each fold are row numbers, not examples."""
    return bool((pairs.groupby("fold").cumcount() == pairs["id"] - pairs["id"].min()).all())


def _natural(word: str) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", word)]
