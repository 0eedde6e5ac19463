"""The values of a feature or context column, as floats or categories."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from reportgen.inputs import names
from reportgen.inputs.notes import Notes
from reportgen.inputs.stack import Field, finite
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.inputs.tables.table import Table
from reportgen.wording import listing, plural, quote

FEW_LEVELS = 50  # a `store_id` with no more levels than this is a category
ENOUGH_ROWS = 20  # with fewer, all-different values say nothing
Values: TypeAlias = np.ndarray | pd.Categorical


@dataclass
class Gaps:
    """Cells of features and context that hold no usable number, by column."""

    empty: dict[str, int] = field(default_factory=dict)
    infinite: dict[str, int] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)

    def state(self, notes: Notes) -> None:
        for what, counts in (
            ("empty or NaN", self.empty),
            ("infinite", self.infinite),
            ("words among numbers", self.words),
        ):
            if counts := {name: count for name, count in counts.items() if count}:
                cells = plural(sum(counts.values()), "cell")
                notes.assume(f"Treated as missing: {cells} ({what}) in {listing([*map(quote, counts)])}.")


def typed(column: Field, gaps: Gaps) -> Iterator[tuple[str, Values]]:
    """Floats or a Categorical; a vector gives a column per position."""
    if column.is_vectors and not column.given[0].table.is_text(column.given[0].name):
        yield from ((f"{column.name}[{i}]", finite(values)) for i, values in enumerate(column.vectors().T))
    elif column.is_dates:
        yield column.name, column.dates()
    elif column.is_numeric and not _is_code(column):
        values = column.numbers()
        if not np.isfinite(values).all():
            absent = sum(size for part, size in zip(column.parts, column.sizes, strict=True) if part is None)
            gaps.empty[column.name] = int(np.isnan(values).sum()) - absent
            gaps.infinite[column.name] = int(np.isinf(values).sum())
            values = finite(values)
        yield column.name, values
    elif (words := numbers_with_strays(column)) is not None:
        gaps.words[column.name] = words
        yield column.name, finite(column.stacked(Table.numbers_among_words))
    else:
        yield column.name, _categories(column)


def _is_code(column: Field) -> bool:
    """Postcodes such as 01234, and small identifiers, name things rather than measure them."""
    first = column.given[0]
    if names.IDENTIFIER.fullmatch(column.key):
        return len(column.levels[1]) <= FEW_LEVELS
    return first.table.has_leading_zeros(first.name)


def numbers_with_strays(column: Field) -> int | None:
    """How many words an otherwise numeric column of many values holds; None for any other column."""
    head = column.head()
    if (
        column.is_numeric
        or head.nunique() <= min(ENOUGH_ROWS, len(head) / 2)
        or head.str.match(r"\s*[-+]?\.?\d").mean() < 0.5
    ):
        return None
    words = int(column.stacked(Table.non_numbers, False).sum())
    return words if words <= max(1, 0.05 * sum(column.sizes)) else None


def _categories(column: Field) -> Values:
    codes, levels = column.levels
    few = [level.casefold() for level in levels[:20] if level not in MISSING_MARKS]
    if len(levels) < 20 and few and set(few) <= {"true", "false"}:  # as Parquet's booleans are
        return np.array([*({"true": 1.0, "false": 0.0}.get(level.casefold(), np.nan) for level in levels), np.nan])[
            codes
        ]
    return pd.Categorical.from_codes(codes, levels).reorder_categories(levels.sort_values())
