"""Labels given as a mark per class: one mark to a row is a class, and more is a multilabel run."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.infer.roles import Roles
from reportgen.inputs.layout import arrays
from reportgen.inputs.stack import Column, Field
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.table import read_table
from reportgen.wording import quote


def decode_lists(label: Field, roles: Roles) -> Field:
    """A list per row becomes the position of its 1."""
    if not any(_holds_lists(part, roles.settings) for part in label.given):
        return label
    parts = [_from_lists(p, roles.settings) if p and _holds_lists(p, roles.settings) else p for p in label.parts]
    return roles.assign("label", [replace(label, parts=tuple(parts))])


def decode_columns(roles: Roles) -> None:
    """MLJAR writes a network's labels as a column per class: target_cat, target_dog."""
    columns = [column for column in roles.stack if column.name.startswith("target_")]
    scored = all(roles.stack.get(column.name.replace("target", "prediction", 1)) for column in columns)
    if "label" in roles.found or len(columns) < 2 or not scored or roles.stack.get("target"):
        return
    first, classes = columns[0], [column.name.removeprefix("target_") for column in columns]
    marks = np.split(np.column_stack([column.numbers() for column in columns]), np.cumsum(first.sizes)[:-1])
    parts = [
        part and _decoded(part, own, classes, roles.settings) for part, own in zip(first.parts, marks, strict=True)
    ]
    roles.stack.take(columns)
    roles.assign("label", [replace(first, parts=tuple(parts))])


def _holds_lists(column: Column, settings: Settings) -> bool:
    """Text in brackets may be the class's own name, such as `(none)` or the bin `(0, 10]`."""
    if not arrays.is_vectors(column.table, column.name):
        return False
    if not column.table.is_text(column.name):
        return True
    head = column.table.head(column.name, 200)
    return settings.task is None and bool(head.str.contains("[, ]").any())


def _from_lists(column: Column, settings: Settings) -> Column:
    try:
        marks = column.read(arrays.vectors)
    except InputError:
        raise limits.multilabel(f"{column.table.name}, column {quote(column.name)} holds a list in each row") from None
    return _decoded(column, marks, [str(i) for i in range(marks.shape[1])], settings)


def _decoded(origin: Column, marks: np.ndarray, classes: list[str], settings: Settings) -> Column:
    known = ~np.isnan(marks).any(axis=1)
    if len(classes) < 2 or not np.isin(marks[known], (0, 1)).all() or (marks[known].sum(axis=1) != 1).any():
        raise limits.multilabel(f"The labels in {origin.table.name} do not mark exactly one class in every row")
    decoded = pd.Categorical.from_codes(np.where(known, marks.argmax(axis=1), -1), classes)
    return Column(read_table({origin.name: decoded}, origin.table.name, settings), origin.name)
