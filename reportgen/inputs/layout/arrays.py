"""NumPy arrays, sparse matrices and lists of names."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.errors import InputError, private
from reportgen.core.settings import Settings
from reportgen.inputs.layout.archives import read_archive
from reportgen.inputs.layout.parts import Part
from reportgen.inputs.logits import probabilities
from reportgen.inputs.names import LABEL, PREDICTION, matches
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.numpy_files import as_column, load_array, shapes_in
from reportgen.inputs.tables.streams import check_archive, lines_of, open_text, reading
from reportgen.inputs.tables.table import UNNAMED, Table, read_table
from reportgen.inputs.tables.vectors import is_vectors, vectors
from reportgen.wording import quote

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The column that an array becomes.
_COLUMN = {"labels": "y_true", "predictions": "y_pred", "probs": "y_score", "logits": "logits"}


def read_names(part: Part, settings: Settings) -> tuple[str, ...]:
    """Class or feature names, one to a line."""
    if part.names is not None:
        names = list(part.names)
    elif isinstance(part.value, Path):
        with reading(part.name, settings.encoding), open_text(part.value, settings.encoding) as file:
            lines = itertools.islice(lines_of(file, part.name), limits.MOST["sparse columns"] + 1)
            names = [line.strip("\r\n\ufeff") for line in lines]
        while names and not names[-1].strip():
            names.pop()
    else:
        names = [str(name) for name in part.value]
    if len(set(names)) < len(names):
        ((name, count),) = Counter(names).most_common(1)
        shown = private(quote(name), "a name")
        raise InputError(f"{part.name} lists {shown} {count} times. Give each its own name, one to a line.")
    return tuple(names)


def read_array(part: Part) -> np.ndarray:
    values = load_array(part.value, part.name) if isinstance(part.value, Path) else np.asarray(part.value)
    if values.ndim not in (1, 2) or values.size == 0:
        raise InputError(
            f"{part.name} has the shape {values.shape}. Save one value, or one row of values, per example."
        )
    return values.astype(values.dtype.newbyteorder("="), copy=False) if values.dtype.kind in "iuf" else values


def read_examples(part: Part, settings: Settings) -> Table:
    if isinstance(part.value, Path) and part.is_array:
        return read_archive(part.value, part.name, settings)
    return read_table(part.value, part.name, settings)


def is_sparse(part: Part, settings: Settings) -> bool:
    if not isinstance(part.value, Path):
        return hasattr(part.value, "tocsr")
    if part.value.suffix.lower() != ".npz":
        return False
    return "format" in shapes_in(part.value, part.name)


def read_sparse(part: Part, settings: Settings) -> csr_array:
    from scipy import sparse

    with reading(part.name, settings.encoding):
        if isinstance(part.value, Path):
            check_archive(part.value, part.name)
        matrix = sparse.csr_array(
            sparse.load_npz(part.value) if isinstance(part.value, Path) else part.value, copy=True
        )
        matrix.check_format()
    limits.check("sparse columns", matrix.shape[1], part.name)
    matrix.sum_duplicates()
    return matrix if matrix.dtype in (np.float32, np.float64) else matrix.astype(np.float64)


def column_names(part: Part, width: int, names: tuple[str, ...] | None) -> tuple[str, ...]:
    if names is not None and len(names) != width:
        raise InputError(
            f"{part.name} has {width:,} columns, but feature_names lists {len(names):,}. Give one name per column."
        )
    return names or tuple(f"x{i}" for i in range(width))


def feature_table(part: Part, names: tuple[str, ...] | None, settings: Settings) -> Table:
    values = read_array(part)
    if not values.dtype.names:
        values = values.reshape(len(values), -1)
        limits.check("columns", values.shape[1], part.name)
        values = pd.DataFrame(values, columns=column_names(part, values.shape[1], names), copy=False).infer_objects()
    return read_table(values, part.name, settings)


def _lacks_header(table: Table, rows: int | None) -> bool:
    """pandas heads an unnamed column with `0`, so that is a value only if the table is otherwise a row short."""
    if len(table.columns) > 1 or not table.is_sheet:
        return False
    (first,) = table.columns
    if matches(first, (*LABEL, *PREDICTION)):  # `y` above y and n
        return False
    if first == "0":
        return table.rows + 1 == rows
    return bool(re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?", first)) or first in table.levels(first)[1]


def output_table(part: Part, kind: str, settings: Settings, scored: bool, rows: int | None = None) -> Table:
    """Labels, predictions or scores as a table of one column, beside others of `rows`.

    A matrix of predictions is the scores, unless the split is `scored` in another file.
    """
    if not part.is_array:
        table = read_table(part.value, part.name, settings)
        named = [column for column in table.columns if not column.startswith(UNNAMED)]
        title = _COLUMN[kind]
        if len(named) == 1 and _lacks_header(table, rows):
            cells = pd.concat([pd.Series(named), table.text(named[0])], ignore_index=True)
            return read_table(cells.to_frame(title), part.name, settings)
        return table.renamed({named[0]: title}) if len(named) == 1 else table
    values = read_array(part)
    values = values.reshape(len(values), -1)
    if values.dtype.kind not in "biuf" and (values.shape[1] > 1 or kind == "logits"):
        raise InputError(f"{part.name} holds {values.dtype} values, not numbers. Save it with astype(float).")
    if values.shape[1] == 1:
        return read_table({_COLUMN[kind]: values.ravel()}, part.name, settings)
    title = _COLUMN["probs" if kind == "predictions" and not scored else kind]
    return read_table(pa.table({title: as_column(values, part.name)}), part.name, settings)


def as_probabilities(logits: Table, labels: Table | None, settings: Settings) -> Table:
    values = _matrix(logits).astype(np.float64)
    several_labels = False
    if labels is not None and is_vectors(labels, labels.columns[0]):
        several_labels = not np.allclose(_matrix(labels).sum(axis=1), 1)
    scores = probabilities(values, exclusive=values.shape[1] > 1 and not several_labels)
    return read_table(pa.table({_COLUMN["probs"]: as_column(scores, logits.name)}), logits.name, settings)


def _matrix(table: Table) -> np.ndarray:
    column = table.columns[0]
    return vectors(table, column) if is_vectors(table, column) else table.numbers(column)[:, None]
