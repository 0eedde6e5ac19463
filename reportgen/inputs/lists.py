"""Cells that list classes by name, with or without a score for each."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.spelling import plain
from reportgen.inputs.field import Field
from reportgen.inputs.tables.table import Table

Entries = tuple[np.ndarray, pd.Series, np.ndarray]  # each entry's row, its name and its value
_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,;'"][^,;'"]*)""")
_BRACKETED = re.compile(r"[\[({](.*)[\])}]|set\(\)", re.DOTALL)
_PAIR = r"""["']label["']: *(?:"([^"]*)"|'([^']*)'), *["']score["']: *([^,} ]+)"""


def names_in(cell: str, separator: str) -> list[str]:
    """Of `['a', 'b']`, `[0 3]` or `a|b`."""
    if not (bracketed := _BRACKETED.fullmatch(cell)):
        pieces = cell.split(separator) if separator else [cell]
    elif re.fullmatch(r"[\d.\s]*", inner := re.sub(r"np\.\w+\(([^()]*)\)", r"\1", bracketed[1] or "")):
        pieces = inner.split()
    else:
        pieces = ["".join(groups) for groups in _ITEM.findall(inner)]
    return [plain(piece.strip()) for piece in pieces if piece.strip()]


def is_bracketed(cell: str) -> bool:
    return _BRACKETED.fullmatch(cell) is not None


def holds_pairs(column: Field) -> bool:
    """Lists of {label, score}, typed or printed."""
    return column.is_vectors and any(_has_pairs(part.table, part.name) for part in column.given)


def _has_pairs(table: Table, name: str) -> bool:
    if table.is_text(name):
        return any(re.search(_PAIR, cell) for cell in table.head(name, 20))
    inner = getattr(table.cells(name).type, "value_type", table.cells(name).type)
    return pa.types.is_struct(inner) and {"label", "score"} <= {each.name for each in inner}


def listed_names(column: Field, separator: str = "") -> set[str]:
    """Every name that occurs, where the cells are names or pairs."""
    read = _reader(column, separator)
    return {name for part in column.given for name in read(part.table, part.name)[0][1].dropna().unique()}


def by_class(column: Field, separator: str, place_of: Callable[[str], int], width: int) -> np.ndarray:
    """Rows × classes: 1 or the score where a class is listed, else 0; NaN for a row without a list."""
    read = _reader(column, separator)

    def matrix(table: Table, name: str) -> np.ndarray:
        (rows, names, values), present = read(table, name)
        codes, words = pd.factorize(names)
        places = np.array([*map(place_of, words), -1], dtype=int)[codes]
        result = np.zeros((table.rows, width), dtype=values.dtype)
        result[rows[places >= 0], places[places >= 0]] = values[places >= 0]
        result[~present] = np.nan
        return result

    return np.full((sum(column.sizes), width), np.nan) if column.is_empty else column.stacked(matrix)


def completed(scores: np.ndarray) -> np.ndarray:
    """Of two classes, the one that a list of only the top score leaves out has the rest."""
    return np.where(scores == 0, 1 - scores[:, ::-1], scores) if scores.shape[1] == 2 else scores


def _reader(column: Field, separator: str) -> Callable[[Table, str], tuple[Entries, np.ndarray]]:
    return _pairs if holds_pairs(column) else lambda table, name: _names(table, name, separator)


def _names(table: Table, name: str, separator: str) -> tuple[Entries, np.ndarray]:
    cells = table.cells(name).combine_chunks()
    if not pa.types.is_nested(cells.type):
        codes, words = table.levels(name)
        # Without brackets, an empty cell is the only way to write "none of them".
        empty: Sequence[str] | None = None if any(map(is_bracketed, words[:100])) else []
        cells = pa.array([*(names_in(word, separator) for word in words), empty], pa.list_(pa.string()))
        cells = cells.take(np.where(codes < 0, len(words), codes))
    names = pc.list_flatten(cells).cast(pa.string()).to_pandas()
    entries = pc.list_parent_indices(cells).to_numpy(), names, np.ones(len(names), dtype=np.float32)
    return entries, cells.is_valid().to_numpy(zero_copy_only=False)


def _pairs(table: Table, name: str) -> tuple[Entries, np.ndarray]:
    if table.is_text(name) or not _has_pairs(table, name):
        found = table.text(name).str.extractall(_PAIR)
        rows, names = found.index.get_level_values(0).to_numpy(int), found[0].fillna(found[1])
        scores = pd.to_numeric(found[2], errors="coerce").to_numpy(float)
    else:
        cells = table.cells(name).combine_chunks()
        if pa.types.is_struct(cells.type):  # lists of one are unwrapped
            rows, pairs = np.flatnonzero(cells.is_valid()), cells.drop_null()
        else:
            rows, pairs = pc.list_parent_indices(cells).to_numpy(), pc.list_flatten(cells)
        names = pc.struct_field(pairs, "label").cast(pa.string()).to_pandas()
        scores = pc.struct_field(pairs, "score").cast(pa.float64()).to_numpy(zero_copy_only=False)
    return (rows, names, scores), np.bincount(rows, minlength=table.rows) > 0
