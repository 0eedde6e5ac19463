"""Embeddings that are kept in files of their own. Each becomes one column of lists in its split's sheet."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema, Use
from reportgen.core.settings import Settings
from reportgen.inputs import names
from reportgen.inputs.layout import arrays
from reportgen.inputs.layout.parts import Part, Parts
from reportgen.inputs.layout.sheets import attach, by_split
from reportgen.inputs.notes import Notes
from reportgen.inputs.sheet import Sheet
from reportgen.inputs.stack import Stack
from reportgen.inputs.tables.numpy_files import as_column
from reportgen.inputs.tables.table import Table, read_table
from reportgen.inputs.tables.vectors import is_vectors, vectors

COLUMN = "(embeddings)"
_NOT_COORDINATES = (*names.ID, names.IDENTIFIER, names.ROW_INDEX, names.NAMED_ROW_INDEX, names.PATH)


def embedding_files(stack: Stack) -> Schema:
    return Schema((Use(COLUMN, "embedding", "by the name of its file", "list"),) if COLUMN in stack.fields else ())


def with_embeddings(sheets: list[Sheet], parts: Parts, settings: Settings, notes: Notes) -> list[Sheet]:
    given = {split: part for (split, kind), part in parts.found.items() if kind == "embeddings"}
    if part := given.pop(None, None):
        table = _read(part, settings)
        if len(sheets) == 1 and table.rows == sheets[0].rows:
            attach(sheets[0], table, settings, by_order=True, features=False)
        else:  # they may be a vocabulary's
            notes.assume(f"Not read: {part.name} fits no one table. Name it after its split, as in val_embeddings.npy.")
    for split, part in given.items():
        sheets = [piece for sheet in sheets for piece in by_split(sheet, settings)]
        sheet = next((sheet for sheet in sheets if (sheet.split or "val") == split), None)
        if sheet:
            attach(sheet, _read(part, settings), settings, by_order=True, features=False)
        elif not _follow_joined_table(sheets, parts.found.get((split, "table")), part, settings):
            notes.assume(f"Not read: {part.name}, since the run has no table of that split.")
    return sheets


def _follow_joined_table(sheets: list[Sheet], joined: Part | None, part: Part, settings: Settings) -> bool:
    """A training table that was joined to out-of-fold predictions brings its embeddings along."""
    for sheet in sheets:
        for column in sheet.columns.values():
            if joined and column.table.name == joined.name:
                whole = Sheet.of(column.table, None)
                attach(whole, _read(part, settings), settings, by_order=True, features=False)
                in_step = whole if column.order is None else whole.part(None, column.order)
                sheet.columns.setdefault(COLUMN, in_step.columns[COLUMN])
                return True
    return False


def _read(part: Part, settings: Settings) -> Table:
    """The lists, beside any ids to join them on."""
    ids: dict[str, pa.ChunkedArray] = {}
    if arrays.is_sparse(part, settings):
        raise InputError(f"{part.name} is a sparse matrix. Save it as features, or as a dense array.")
    if part.is_array:
        values = arrays.read_array(part)
    else:
        table = read_table(part.value, part.name, settings)
        ids = {c: table.cells(c) for c in table.columns if c == settings.id or names.matches(c, _NOT_COORDINATES)}
        values = _matrix(table, [column for column in table.columns if column not in ids])
    if values.ndim != 2 or values.shape[1] < 2 or values.dtype.kind not in "biuf":
        raise InputError(f"{part.name} is not a matrix of numbers. Save a row of numbers for each example.")
    with np.errstate(over="ignore"):
        values = values.astype(np.float32, copy=False)
    return read_table(pa.table({**ids, COLUMN: as_column(values, part.name)}), part.name, settings)


def _matrix(table: Table, columns: list[str]) -> np.ndarray:
    if listed := [column for column in columns if is_vectors(table, column)]:
        return vectors(table, listed[0])
    numbers = [table.numbers(column) for column in columns if table.is_numeric(column)]
    return np.column_stack(numbers) if numbers else np.empty(0)
