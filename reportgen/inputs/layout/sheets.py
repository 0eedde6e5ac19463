"""Reads the example tables and attaches the labels, scores and features that are kept in other files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING, SPLIT_NAMES
from reportgen.core.settings import Settings
from reportgen.core.split_words import split_of
from reportgen.inputs import names
from reportgen.inputs.field import Field
from reportgen.inputs.layout import arrays
from reportgen.inputs.layout.example_rows import without_margins
from reportgen.inputs.layout.parts import ARRAY_KINDS, Part, Parts
from reportgen.inputs.notes import Notes
from reportgen.inputs.sheet import Column, Sheet
from reportgen.inputs.tables.table import Table, read_table
from reportgen.wording import quote

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OUTPUTS = (*names.PREDICTION, *names.SCORE, *names.CONFIDENCE, names.PROBABILITY, names.TARGET_PREDICTION)


def read_sheets(parts: Parts, feature_names: tuple[str, ...] | None, settings: Settings, notes: Notes) -> list[Sheet]:
    sheets = [sheet for split in (*SPLIT_NAMES, None) if (sheet := _examples(parts, split, settings, notes))]
    dense = {s: p for (s, kind), p in parts.found.items() if kind == "features" and not arrays.is_sparse(p, settings)}
    for split, part in sorted(dense.items(), key=lambda item: item[0] is not None):
        if part.is_array:
            table = arrays.feature_table(part, feature_names, settings)
        else:
            table = read_table(part.value, part.name, settings)
        if split is None:
            for sheet in sheets:
                attach(sheet, table, settings, by_order=len(sheets) == 1, features=True)
        else:
            sheets = [piece for sheet in sheets for piece in by_split(sheet, settings)]
            sheet = _sheet_of(split, sheets, table)
            attach(sheet, table, settings, by_order=True, features=True)
            sheet.model_inputs.update(sheet.feature_columns & set(table.columns))
    for sheet in sheets:
        if not sheet.rows:
            raise InputError(f"{sheet.name} has no rows below its header. Write the table again, or remove it.")
    return _with_training_table_joined(sheets, settings, notes)


def read_sparse_features(
    parts: Parts, feature_names: tuple[str, ...] | None, settings: Settings
) -> tuple[dict[str | None, tuple[Part, csr_array]], tuple[str, ...]]:
    """Each split's sparse matrix, and the names of their columns."""
    matrices = {}
    for (split, kind), part in parts.found.items():
        if kind == "features" and arrays.is_sparse(part, settings):
            matrix = arrays.read_sparse(part, settings)
            feature_names = arrays.column_names(part, matrix.shape[1], feature_names)
            matrices[split] = part, matrix
    return matrices, feature_names if matrices and feature_names else ()


def row_count_error(name: str, rows: int, other: str, other_rows: int) -> InputError:
    return InputError(
        f"{name} has {rows:,} rows, but {other} has {other_rows:,}. "
        "Save the same rows in the same order, or give both tables an id column."
    )


def attach(sheet: Sheet, table: Table, settings: Settings, *, by_order: bool, features: bool) -> None:
    """Adds the table's columns: joined where the two share an id, and otherwise row by row."""
    key = shared_id(sheet, table, settings, certain=by_order)
    if key is None and not by_order:
        raise InputError(
            f"{table.name} and {sheet.name} share no id column to join on. Add one to both, or name it with --id."
        )
    if key is None and table.rows != sheet.rows:
        table = table.with_blank_rows()
        if table.rows != sheet.rows:
            raise row_count_error(table.name, table.rows, sheet.name, sheet.rows)
    order = None if key is None else _joined_order(sheet.columns[key[0]], Column(table, key[1]), sheet.rows, by_order)
    own = {name.casefold(): name for name in sheet.columns}
    for name in table.columns:
        twin = own.get(name.casefold())
        if twin is not None and (not features or _has_role(twin, settings) or (key and twin == key[0])):
            continue
        sheet.columns.pop(twin or "", None)
        sheet.columns[name] = Column(table, name, order)
        if features:
            sheet.feature_columns.add(name)


def _examples(parts: Parts, split: str | None, settings: Settings, notes: Notes) -> Sheet | None:
    sheet = None
    if part := parts.found.get((split, "table")):
        sheet = Sheet.of(without_margins(arrays.read_examples(part, settings), notes), split)
    given = {kind: parts.found[split, kind] for kind in ARRAY_KINDS if (split, kind) in parts.found}
    scored = "probs" in given or "logits" in given
    tables = {kind: arrays.output_table(part, kind, settings, scored) for kind, part in given.items()}
    rows = max((table.rows for table in (sheet, *tables.values()) if table), default=0)
    for kind, part in given.items():
        table = tables[kind] if tables[kind].rows == rows else arrays.output_table(part, kind, settings, scored, rows)
        if kind == "logits" and part.is_array and _has_only_probabilities_somewhere(parts):
            table = arrays.as_probabilities(table, tables.get("labels"), settings)
            notes.assume(f"The logits in {part.name} were turned into probabilities.")
        if sheet is None:
            sheet = Sheet.of(table, split)
        else:
            attach(sheet, table, settings, by_order=True, features=False)
    return sheet


def _has_only_probabilities_somewhere(parts: Parts) -> bool:
    """Then another split's logits must become probabilities here, since all splits share one column of scores."""
    return any(kind == "probs" and (split, "logits") not in parts.found for split, kind in parts.found)


def by_split(sheet: Sheet, settings: Settings) -> list[Sheet]:
    """A sheet per value of the split column, so that each can take its own split's features."""
    patterns = (
        (names.exactly(names.normal(settings.split)),) if settings.split else (*names.SPLIT, *names.DOUBTFUL_SPLIT)
    )
    for column in (c for name, c in sheet.columns.items() if sheet.split is None and names.matches(name, patterns)):
        splits = _ids(column, sheet.rows).map(split_of, na_action="ignore")
        if splits.notna().all():
            rows = {name: np.flatnonzero(splits == name) for name in SPLIT_NAMES}
            return [sheet.part(name, own) for name, own in rows.items() if len(own)]
    return [sheet]


def _sheet_of(split: str, sheets: list[Sheet], table: Table) -> Sheet:
    """Alone in its split, a features table is a split without labels."""
    own = [sheet for sheet in sheets if (sheet.split or "val") == split]
    if not own:
        sheets.append(Sheet(table.name, split, table.rows, {}))
    return own[0] if own else sheets[-1]


def _with_training_table_joined(sheets: list[Sheet], settings: Settings, notes: Notes) -> list[Sheet]:
    """Beside out-of-fold predictions, a `train` without any is the same rows again, not another split."""
    train = next((sheet for sheet in sheets if sheet.split == "train"), None)
    held_out = next((sheet for sheet in sheets if sheet.split in ("val", None)), None)
    if not train or not held_out or len(tables := {column.table for column in train.columns.values()}) != 1:
        return sheets
    words = {*names.normal(held_out.name).split("_"), *map(names.normal, held_out.columns)}
    out_of_fold = settings.fold in held_out.columns or any(w == "oof" or names.matches(w, names.FOLD) for w in words)
    predicted = any(n in (settings.prediction, settings.score) or names.matches(n, _OUTPUTS) for n in train.columns)
    if predicted or not out_of_fold:
        return sheets
    table = tables.pop()
    key = shared_id(held_out, table, settings, certain=False)
    if not key and train.rows != held_out.rows:
        return sheets
    if key and not _ids(held_out.columns[key[0]], held_out.rows).isin(_ids(train.columns[key[1]], train.rows)).all():
        return sheets
    _rename_submitted_column(held_out, train, key[0] if key else "", notes)
    attach(held_out, table, settings, by_order=True, features=False)
    notes.assume(f"{train.name} holds the rows that {held_out.name} predicts out of fold, so the two were joined.")
    return [sheet for sheet in sheets if sheet is not train]


def _rename_submitted_column(held_out: Sheet, train: Sheet, key: str, notes: Notes) -> None:
    """In a competition's layout, `id,target`, the prediction goes by the label's name."""
    others = [n for n in held_out.columns if n != key and not names.matches(n, (*names.FOLD, names.ROW_INDEX))]
    if len(others) != 1 or (name := others[0]) not in train.columns:
        return
    ours, theirs = held_out.columns[name], train.columns[name]
    if not (ours.table.is_numeric(name) and theirs.table.is_numeric(name)):
        return
    if np.isin(ours.read(Table.numbers), theirs.read(Table.numbers)).mean() < 0.5:
        notes.assume(f"{quote(name)} is read as the prediction in {held_out.name}, and the label in {train.name}.")
        held_out.columns["prediction"] = held_out.columns.pop(name)


def _has_role(name: str, settings: Settings) -> bool:
    chosen = (settings.label, settings.prediction, settings.score, settings.weight, settings.fold, settings.split)
    return name in chosen or names.matches(name, (*names.LABEL, *names.PREDICTION, *names.SCORE[:-1]))


def shared_id(sheet: Sheet, table: Table, settings: Settings, *, certain: bool) -> tuple[str, str] | None:
    """The id's name in each. Where rows can be matched by order, only a column that is certainly the id counts."""
    theirs = {name.casefold(): name for name in table.columns}
    shared = [(name, theirs[name.casefold()]) for name in sheet.columns if name.casefold() in theirs]
    if settings.id:
        return next((pair for pair in shared if pair[0].casefold() == settings.id.casefold()), None)

    def candidates() -> Iterator[tuple[str, str]]:
        yield from (pair for pair in shared if names.matches(pair[0], names.ID))
        likely = [pair for pair in shared if names.matches(pair[0], (names.IDENTIFIER, names.PATH, *names.GROUP))]
        yield from (pair for pair in likely if _ids(Column(table, pair[1]), table.rows).is_unique)
        yield from () if certain and table.rows == sheet.rows else likely

    return next(candidates(), None)


def _ids(column: Column, rows: int) -> pd.Series:
    codes, texts = Field(column.name, (column,), (rows,)).levels
    return pd.Series(pd.Categorical.from_codes(codes, texts))


def _joined_order(ours: Column, theirs: Column, rows: int, by_order: bool) -> np.ndarray | None:
    """For each of our rows, their row with the same id; None where the two are in step already."""
    both = Field(ours.name, (ours, theirs), (rows, theirs.table.rows))
    codes, texts = both.levels
    wanted, offered = codes[:rows], codes[rows:]
    if by_order and np.array_equal(wanted, offered) and names.normal(theirs.table.name.split(".")[0]) != "features":
        return None
    if (codes == MISSING).any():
        raise both.error(int(np.argmax(codes == MISSING)), "cannot be joined on. Give every row an id.")
    folded = any(names.matches(name, names.FOLD) for name in ours.table.columns)
    for start, side in ((rows, offered), (0, wanted[: 0 if folded else rows])):
        if (repeated := pd.Series(side).duplicated().to_numpy()).any():
            problem = "is repeated, so rows cannot be joined on it. Remove the repeat, or name a unique id with --id."
            raise both.error(start + int(repeated.argmax()), problem)
    position = np.full(len(texts), MISSING)
    position[offered] = np.arange(len(offered))
    if (absent := position[wanted] == MISSING).any():
        raise both.error(
            int(absent.argmax()),
            f"is missing from column {quote(theirs.name)} of {theirs.table.name} ({absent.sum():,} in all). "
            "Add the missing rows there, with their ids written the same way.",
        )
    return position[wanted]
