"""The run's tables end to end, and their columns by name."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from reportgen.core.errors import AbsentColumn, private
from reportgen.core.schema import Use
from reportgen.core.settings import did_you_mean, flag_of
from reportgen.core.spelling import with_plain_spaces
from reportgen.inputs.field import Field
from reportgen.inputs.sheet import Column, Sheet
from reportgen.wording import listing, quote


class Stack:
    """The sheets, and a field for each of their columns."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.sheets = tuple(sheets)
        self.sizes = tuple(sheet.rows for sheet in sheets)
        self.rows = sum(self.sizes)
        self.fields = {column.name: column for column in self._fields()}
        self.names = tuple(self.fields)
        self._has_feature_files = any(sheet.feature_columns for sheet in sheets)

    def column(self, uses: Sequence[Use]) -> Field:
        """The one column that these uses make up, each in the sheets that have it."""
        return reduce(Field.or_else, (self.fields[use.column] for use in uses))

    def only(self, kept: np.ndarray) -> Stack:
        """The rows marked; a sheet with none of them is gone."""
        pieces = zip(self.sheets, np.split(kept, np.cumsum(self.sizes)[:-1]), strict=True)
        return Stack([sheet.cut_out(np.flatnonzero(own)) for sheet, own in pieces if own.any()])

    @property
    def files(self) -> str:
        return listing(list(dict.fromkeys(sheet.name for sheet in self.sheets)))

    def resolve(self, option: str, name: str) -> str:
        """The column that an option names, in any case."""
        wanted = _folded(unicodedata.normalize("NFC", name.strip()))
        alike = [name] if name in self.fields else [other for other in self.names if _folded(other) == wanted]
        if len(alike) == 1:
            return alike[0]
        raise AbsentColumn(
            f"{flag_of(option)} names the column {name!r}, which is not in {self.files}."
            f"{private(did_you_mean(name, self.names), '')} {self.column_list}",
            option,
            name,
        )

    @property
    def column_list(self) -> str:
        shown = [quote(name) + (" (empty)" if column.is_empty else "") for name, column in self.fields.items()]
        withheld = "--redact withholds the columns' names, since a file without a header would show a row."
        return private(f"The columns are {listing(shown, most=25)}.", withheld)

    def is_feature_file_column(self, column: Field) -> bool:
        return self._has_feature_files and any(
            part.name in sheet.feature_columns for sheet, part in self._holders(column)
        )

    def is_model_input(self, column: Field) -> bool:
        return self._has_feature_files and any(part.name in sheet.model_inputs for sheet, part in self._holders(column))

    def _holders(self, column: Field) -> Iterator[tuple[Sheet, Column]]:
        return ((sheet, part) for sheet, part in zip(self.sheets, column.parts, strict=True) if part)

    def _fields(self) -> Iterator[Field]:
        """`Age` in one file is `age` in another, unless one file has both."""
        counts = [Counter(map(_folded, sheet.columns)) for sheet in self.sheets]
        cased = {folded for count in counts for folded, times in count.items() if times > 1}
        found: dict[str, tuple[str, list[Column | None]]] = {}
        for i, sheet in enumerate(self.sheets):
            for name, column in sheet.columns.items():
                key = name if _folded(name) in cased else _folded(name)
                found.setdefault(key, (name, [None] * len(self.sheets)))[1][i] = column
        return (Field(name, tuple(parts), self.sizes) for name, parts in found.values())


def _folded(name: str) -> str:
    return with_plain_spaces(name).casefold()
