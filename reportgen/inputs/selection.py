"""Which rows a Schema puts in which split."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING, SPLIT_NAMES
from reportgen.core.schema import Schema, Use
from reportgen.inputs.field import Field, recoded
from reportgen.inputs.layout.parts import both
from reportgen.inputs.sheet import Column
from reportgen.inputs.stack import Stack
from reportgen.wording import quote

_UNKNOWN = -2


@dataclass(frozen=True, eq=False)
class Selection:
    sheet: int
    rows: slice | np.ndarray  # within the stack
    count: int

    def has(self, column: Field | None) -> bool:
        return column is not None and column.parts[self.sheet] is not None

    def of(self, column: Field) -> tuple[Column, slice | np.ndarray]:
        """For a column that it has: its own sheet's, and its rows in that column's table."""
        part, own = column.parts[self.sheet], self.counted_from(sum(column.sizes[: self.sheet])).rows
        assert part is not None
        return part, own if part.order is None else part.order[own]

    def counted_from(self, start: int) -> Selection:
        rows = self.rows
        moved = slice(rows.start - start, rows.stop - start) if isinstance(rows, slice) else rows - start
        return replace(self, rows=moved)


def of_model(stack: Stack, schema: Schema) -> Stack:
    """Only the chosen model's rows, and the tables that name no model."""
    kept = np.ones(stack.rows, dtype=bool)
    for use in schema.having("model"):
        column = stack.fields[use.column]
        codes, words = column.levels
        own = [code for code, word in enumerate(words.tolist()) if use.spellings.get(word, word) is not None]
        if len(own) < len(words):
            kept &= np.isin(codes, [MISSING, *own], kind="sort")  # which compares directly, for so few
    return stack if kept.all() else stack.only(kept)


def split_codes(stack: Stack, schema: Schema) -> list[np.ndarray]:
    """For each sheet, each row's place in SPLIT_NAMES; MISSING for a row that is left out."""
    moved = [_code(schema.moved_splits.get(name, name)) for name in SPLIT_NAMES]
    pieces, start = [], 0
    for i, sheet in enumerate(stack.sheets):
        span = slice(start, start + sheet.rows)
        if use := splitting_use(stack, schema, i, span):
            codes = _from_column(stack.fields[use.column], use, span)
        else:
            codes = np.full(sheet.rows, _code(sheet.split or "val"), dtype=np.int8)
        pieces.append(recoded(codes, moved) if schema.moved_splits else codes)
        start = span.stop
    return pieces


def select_splits(stack: Stack, schema: Schema) -> dict[str, Selection]:
    selections: dict[str, Selection] = {}
    start = 0
    for i, codes in enumerate(split_codes(stack, schema)):
        for code, name in enumerate(SPLIT_NAMES):
            if not (count := int(np.count_nonzero(chosen := codes == code))):
                continue
            if name in selections:
                raise _given_twice(stack, schema, name, selections[name].sheet, i)
            first = int(chosen.argmax())
            together = chosen[first : first + count].all()  # a slice shares the column's memory
            rows = slice(start + first, start + first + count) if together else start + np.flatnonzero(chosen)
            selections[name] = Selection(i, rows, count)
        start += len(codes)
    return {name: selections[name] for name in SPLIT_NAMES if name in selections}


def _code(split: str | None) -> int:
    return MISSING if split is None else SPLIT_NAMES.index(split) if split in SPLIT_NAMES else _UNKNOWN


def splitting_use(stack: Stack, schema: Schema, i: int, span: slice) -> Use | None:
    """A table's name outranks a split column that has one value in it."""
    for use in schema.having("split"):
        column = stack.fields[use.column]
        if column.parts[i] and (stack.sheets[i].split is None or np.ptp(column.levels[0][span])):
            return use
    return None


def _from_column(column: Field, use: Use, span: slice) -> np.ndarray:
    written, words = column.levels[0][span], column.levels[1]
    codes = recoded(written, [_code(use.spellings.get(word, word)) for word in words])
    if (wrong := (codes == _UNKNOWN) | (written == MISSING)).any():
        problem = "is not a split. Write train, val or test, or name the column with --fold, --context or --drop."
        raise column.error(span.start + int(wrong.argmax()), problem)
    return codes


def _given_twice(stack: Stack, schema: Schema, split: str, *places: int) -> InputError:
    first, second = (stack.sheets[place].name for place in places)
    for use in schema.having("split"):
        if any(stack.fields[use.column].parts[place] for place in places):
            return InputError(
                f"{first} and {second} both hold {split} rows, going by the column {quote(use.column)}. "
                "If that column is not this run's split, leave it out with --drop; otherwise move one file away."
            )
    return both(first, second)
