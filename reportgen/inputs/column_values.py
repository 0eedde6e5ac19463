"""The values of a feature or context column, as floats or categories."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from reportgen.core.schema import Form
from reportgen.core.spelling import label_key
from reportgen.inputs.field import Field, finite
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.inputs.tables.table import Table
from reportgen.wording import listing, plural, quote

Values: TypeAlias = np.ndarray | pd.Categorical


@dataclass
class Gaps:
    """Cells of features and context that hold no usable number, by column."""

    empty: Counter[str] = field(default_factory=Counter)
    infinite: Counter[str] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)

    def sentences(self) -> Iterator[str]:
        kinds = {"empty or NaN": self.empty, "infinite": self.infinite, "words among numbers": self.words}
        for what, counts in kinds.items():
            if counts.total():
                cells = plural(counts.total(), "cell")
                yield f"Treated as missing: {cells} ({what}) in {listing([*map(quote, +counts)])}."


def stored_form(column: Field) -> Form:
    if column.is_vectors and not column.is_text:
        return "list"
    if column.is_dates:
        return "date"
    return "number" if column.is_numeric or _holds_truth_values(column) else "category"


def typed(column: Field, title: str, form: Form, gaps: Gaps) -> Iterator[tuple[str, Values]]:
    """A list gives a column per position."""
    if form == "list":
        yield from ((f"{title}[{i}]", finite(values)) for i, values in enumerate(column.vectors().T))
    elif form == "date":
        yield title, column.dates()
    elif form == "number":
        yield title, _numbers(column, title, gaps)
    else:
        yield title, pd.Categorical.from_codes(*column.sorted_levels())


def truth_values(column: Field) -> np.ndarray:
    """1 for true, 0 for false, and NaN for any other word."""
    codes, words = column.levels
    return np.array([*({"1": 1.0, "0": 0.0}.get(label_key(word), np.nan) for word in words), np.nan])[codes]


def _holds_truth_values(column: Field) -> bool:
    words = column.levels[1]
    few = {word.casefold() for word in words[:20] if word not in MISSING_MARKS}
    return len(words) < 20 and bool(few) and few <= {"true", "false"}


def _numbers(column: Field, title: str, gaps: Gaps) -> np.ndarray:
    if not column.is_numeric:
        if _holds_truth_values(column):
            return truth_values(column)
        gaps.words[title] = int(column.stacked(Table.non_numbers, False).sum())
        return finite(column.numbers_among_words())
    values = column.numbers()
    if np.isfinite(values).all():
        return values
    absent = sum(size for part, size in zip(column.parts, column.sizes, strict=True) if part is None)
    gaps.empty[title] += int(np.isnan(values).sum()) - absent
    gaps.infinite[title] += int(np.isinf(values).sum())
    return finite(values)
