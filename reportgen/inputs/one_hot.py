"""One class to a row, given as a mark for each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.core.run import MISSING
from reportgen.core.schema import Use
from reportgen.core.settings import Settings
from reportgen.inputs.column_values import truth_values
from reportgen.inputs.field import Field
from reportgen.inputs.sheet import Column
from reportgen.inputs.stack import Stack
from reportgen.inputs.tables.table import read_table
from reportgen.inputs.tables.vectors import is_vectors, vectors


def class_column(stack: Stack, uses: Sequence[Use]) -> Field:
    """The label or the prediction as one column of classes, whether or not it is written as marks."""
    if not uses[0].classes:
        return stack.column(uses)
    if uses[0].form == "list":
        column, classes = stack.column(uses), uses[0].classes
        parts = (
            _decoded(p, p.read(vectors), classes) if p and is_vectors(p.table, p.name) else p for p in column.parts
        )
        return replace(column, parts=tuple(parts))
    first, classes = stack.fields[uses[0].column], tuple(use.classes[0] for use in uses)
    marks = np.column_stack([truth_values(stack.fields[use.column]) for use in uses])
    pieces = zip(first.parts, np.split(marks, np.cumsum(first.sizes)[:-1]), strict=True)
    return replace(first, name="label", parts=tuple(part and _decoded(part, own, classes) for part, own in pieces))


def _decoded(origin: Column, marks: np.ndarray, classes: tuple[str, ...]) -> Column:
    codes = np.where((marks == 1).any(axis=1), (marks == 1).argmax(axis=1), MISSING)
    cells = pd.Categorical.from_codes(codes, classes)
    return Column(read_table({origin.name: cells}, origin.table.name, Settings()), origin.name)
