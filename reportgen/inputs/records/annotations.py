"""Several people's labels for the same items: a column per annotator, or a row per label."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError, OtherLayout
from reportgen.core.records import Annotations
from reportgen.core.settings import Settings
from reportgen.core.spelling import label_key, plain
from reportgen.inputs.records.metric_names import words_of
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.inputs.tables.table import UNNAMED, Table, read_table
from reportgen.wording import listing, quote

RATER = r"(annotator|rater|coder|labell?er|judge|reviewer|worker)"
_ID = r"(item|row|example|sample|subject|unit|task|doc|document|image|case)( ?id)?|.+ id|index|file(name)?|text"
_NOT_A_RATER = (
    r"text|sentence|comments?|notes?|gold.*|majority.*|consensus|final.*|y true|y pred|prediction|split|time.*"
    r"|adjudicat.*|resolved.*|.+ (confidence|comments?|notes?|time)|width|height|(bbox )?[xy] ?(min|max)|bbox"
)
_NEVER_A_LABEL = ("nan", "NaN", "<NA>", "#N/A")


def read_annotations(source: Any, name: str, settings: Settings) -> Annotations:
    table = read_table(source, name, settings)
    annotator = _find(table.columns, RATER + "( id| name)?")
    label = settings.label if settings.label in table.columns else _find(table.columns, "label|annotation|rating")
    others = [column for column in table.columns if column not in (annotator, label)]
    id = settings.id if settings.id in table.columns else _find(others, "id", _ID)
    if annotator and id and not label and table.text(id).duplicated().any():
        label = _only_label(table, [column for column in others if column != id])
    if annotator and label:
        if id is None:
            raise InputError(f"{name} has a row per label but no column that names the item. Add id, or give --id.")
        return _from_long(table, id, annotator, label)
    return _from_wide(table, id)


def _find(columns: Sequence[str], *patterns: str) -> str | None:
    return next((column for pattern in patterns for column in columns if _matches(pattern, column)), None)


def _matches(pattern: str, column: str) -> bool:
    return re.fullmatch(pattern, " ".join(words_of(column))) is not None


def _only_label(table: Table, columns: list[str]) -> str:
    free = [column for column in columns if not column.startswith(UNNAMED) and not _matches(_NOT_A_RATER, column)]
    if len(free) != 1:
        raise OtherLayout(f"{table.name} has a row per item and annotator, but no column called label. Rename one.")
    return free[0]


def _from_long(table: Table, id: str, annotator: str, label: str) -> Annotations:
    (item, ids), (who, annotators), (given, spellings) = (table.levels(column) for column in (id, annotator, label))
    for column, codes in ((id, item), (annotator, who)):
        if (unnamed := (codes < 0) & (given >= 0)).any():
            raise table.error(column, int(np.argmax(unnamed)), "leaves its label without an owner. Fill it in.")
    labels, given, notes = _merge_spellings(spellings, given, who)
    rows = np.flatnonzero(given >= 0)
    cells = pd.Series(item[rows].astype(np.int64) * len(annotators) + who[rows])
    repeated = cells.duplicated().to_numpy()
    if (conflict := repeated & ~(cells * len(labels) + given[rows]).duplicated().to_numpy()).any():
        problem = "differs from the label that this annotator gave this item before. Keep one of the two rows."
        raise table.error(label, rows[np.argmax(conflict)], problem)
    rows = rows[~repeated]
    entries = item[rows], who[rows], given[rows]
    return Annotations(tuple(annotators), labels, len(ids), *entries, np.array(ids, dtype=object), notes)


def _from_wide(table: Table, id: str | None) -> Annotations:
    candidates = [column for column in table.columns if column != id and not column.startswith(UNNAMED)]
    levels = {column: table.levels(column) for column in _annotator_columns(table, candidates)}
    if len(levels) < 2:
        raise OtherLayout(
            f"{table.name} needs a column for each of two or more annotators, or the columns id, annotator and label. "
            f"It has {listing([*map(quote, table.columns)], 8) or 'no columns'}."
        )
    spellings = pd.Index(list(dict.fromkeys(spelling for _, names in levels.values() for spelling in names)))
    given = np.concatenate([np.append(spellings.get_indexer(names), -1)[codes] for codes, names in levels.values()])
    who, item = np.divmod(np.arange(len(given)), max(table.rows, 1))
    labels, given, notes = _merge_spellings(list(spellings), given, who)
    if left_out := [quote(column) for column in candidates if column not in levels]:
        notes += (f"Not read as annotators: {listing(left_out, 8)}.",)
    ids = None if id is None else table.text(id).str.strip().to_numpy(dtype=object)
    kept = given >= 0
    return Annotations(tuple(levels), labels, table.rows, item[kept], who[kept], given[kept], ids, notes)


def _annotator_columns(table: Table, candidates: list[str]) -> list[str]:
    """Those named as annotators; else those that draw on the same labels as another column."""
    candidates = [column for column in candidates if not (table.is_empty(column) or _matches(_NOT_A_RATER, column))]
    named = [column for column in candidates if _matches(f".*{RATER}.*", column)]
    # In annotator_1,label_1,annotator_2,label_2 the annotators' columns hold their names.
    if len(labels := [column for column in candidates if _matches(r"label ?\d+", column)]) == len(named) >= 2:
        named = labels
    if len(named) < 2:
        named = candidates
    if len(named) <= 2:
        return named
    keys = {column: set(map(label_key, table.levels(column)[1][:1000])) for column in named}
    usual = np.median([len(labels) for labels in keys.values()])
    return [
        column
        for column, labels in keys.items()
        if len(labels) <= 3 * usual + 5
        and any(labels & keys[other] or (usual > 20 and table.is_numeric(column)) for other in named if other != column)
    ]


def _merge_spellings(
    spellings: list[str], given: np.ndarray, who: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray, tuple[str, ...]]:
    """1 and 1.0 are one label. So are Yes and yes, unless one annotator uses both and so tells them apart."""
    keys = pd.Series([label_key(spelling) for spelling in spellings], dtype=object)
    numeric = pd.to_numeric(keys, errors="coerce").notna().to_numpy()
    used = np.unique(who[given >= 0].astype(np.int64) * len(spellings) + given[given >= 0])
    user, spelling = np.divmod(used, max(len(spellings), 1))
    twice = pd.DataFrame({"user": user, "key": keys.to_numpy()[spelling]}).duplicated().to_numpy()
    keys = keys.mask(keys.isin(keys.iloc[spelling[twice]]) & ~numeric, pd.Series(spellings, dtype=object))
    keys = keys.mask(np.isin(spellings, _NEVER_A_LABEL))
    marks = np.isin(spellings, MISSING_MARKS)
    notes: tuple[str, ...] = ()
    if (numeric | marks).all():
        keys = keys.mask(marks)
    elif unclear := [quote(mark) for mark in spellings if mark in ("NA", "N/A", "NULL", "?", "-")]:
        notes = (f"{listing(unclear)} is read as a label. Leave the cell empty where no label was given.",)
    codes, distinct = pd.factorize(keys, sort=True)
    first = pd.Series([*map(plain, spellings)], dtype=object).groupby(codes).first()
    return tuple(first[np.arange(len(distinct))]), np.append(codes, -1)[given], notes
