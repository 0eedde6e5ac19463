"""A table from any file or frame, with typed access that says what is wrong and where."""

from __future__ import annotations

import copy
import os
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.errors import InputError, private
from reportgen.core.settings import Settings
from reportgen.inputs.tables import dates, limits, numerals, sources
from reportgen.inputs.tables.cells import (
    are_blank,
    as_levels,
    as_one_string_array,
    is_string,
    joined,
    rows_with_values,
    to_strings,
)
from reportgen.inputs.tables.nulls import null_if_empty, null_where
from reportgen.inputs.tables.streams import reading
from reportgen.wording import quote, shorten

UNNAMED = "Unnamed: "  # followed by the position, as pandas names a column without a header
SAMPLE = 500


def read_table(source: Any, name: str, settings: Settings) -> Table:
    """A path, or a pandas or Polars frame, which is never changed. `name` is what messages call it."""
    with reading(name, settings.encoding):
        if isinstance(source, str | os.PathLike):
            table = Table(name, sources.from_path(Path(source), name, settings), settings)
        else:
            table = Table(name, sources.from_frame(source, name), settings)
    limits.check("rows", table.rows, name)
    return table


def read_header(source: Any, name: str, settings: Settings) -> tuple[str, ...]:
    """The column names, without reading the rows where the format allows."""
    with reading(name, settings.encoding):
        return tuple(column.strip() for column in sources.header(source, name, settings))


class Table:
    """Column names are trimmed. Rows and unnamed columns that are wholly empty are gone. Never write to a result."""

    def __init__(self, name: str, source: sources.Columns, settings: Settings, kept: np.ndarray | None = None) -> None:
        self.name, self._source, self._settings = name, source, settings
        names = [
            unicodedata.normalize("NFC", column.strip()) or f"{UNNAMED}{i}" for i, column in enumerate(source.names)
        ]
        self._positions = {
            column: i
            for i, column in enumerate(names)
            if not (column.startswith(UNNAMED) and are_blank(source.cells[i]).all())
        }
        for column, count in Counter(names).items():
            if count > 1:
                raise InputError(
                    f"{name} has {count} columns {private(f'called {quote(column)}', 'of one name')}. "
                    "Rename or remove all but one; if the first row holds values, add a header row."
                )
        self.columns = tuple(self._positions)
        # The source's row for each of the table's; None where they are the same.
        self.kept = rows_with_values(source.cells) if source.spacers and kept is None else kept
        self.locate, self.draw = source.locate, source.draw
        self._cells = {
            column: numerals.unwrapped(self._without_blank_rows(source.cells[i]))
            for column, i in self._positions.items()
        }
        self.rows = len(self._cells[self.columns[0]]) if self.columns else 0
        self.is_sheet = source.spacers  # typed or edited by people, as opposed to a frame or Parquet
        self._parsed: dict[str, np.ndarray | None] = {}

    def renamed(self, names: Mapping[str, str]) -> Table:
        renamed = [names.get(column.strip(), column) for column in self._source.names]
        return Table(self.name, replace(self._source, names=renamed), self._settings)

    def with_blank_rows(self) -> Table:
        """For a table matched to another by row order, where an empty row is an example without values."""
        return Table(self.name, replace(self._source, spacers=False), self._settings)

    def without_rows(self, rows: list[int]) -> Table:
        kept = np.arange(self.rows) if self.kept is None else self.kept
        return Table(self.name, self._source, self._settings, np.delete(kept, rows))

    def taken(self, rows: np.ndarray) -> Table:
        """These rows alone, so that reading a column takes time in proportion to them."""
        # Taking from several chunks would join them first, each time.
        self._cells = {c: joined(cells) for c, cells in self._cells.items()}
        own = copy.copy(self)
        own._source = replace(self._source, cells=list(self._source.cells))
        own._cells = {column: cells.take(rows) for column, cells in self._cells.items()}
        own._parsed = {c: values[rows] for c, values in self._parsed.items() if values is not None}
        own.kept, own.rows = rows if self.kept is None else self.kept[rows], len(rows)
        return own

    def release(self, column: str) -> None:
        """Frees a column of numbers that will not be read again."""
        self._parsed.pop(column, None)
        if not self.is_text(column):
            nothing = pa.chunked_array([], self._cells[column].type)
            self._cells[column] = self._source.cells[self._positions[column]] = nothing

    def cells(self, column: str) -> pa.ChunkedArray:
        return self._cells[column]

    def error(self, column: str, row: int, problem: str) -> InputError:
        """`row` counts from 0; `problem` continues the sentence after the cell's value and gives the remedy."""
        value = to_strings(self._cells[column].slice(int(row), 1))[0].as_py()
        row = int(row if self.kept is None else self.kept[row])
        row = int(self.draw.places[row]) if self.draw and self.draw.places is not None else row
        shown = "an empty cell" if value in (None, "") else private(repr(shorten(str(value))))
        return InputError(f"{self.name}, column {quote(column)}, data row {row + 1:,}: {shown} {problem}")

    def is_empty(self, column: str) -> bool:
        cells = self._cells[column]
        if not is_string(cells):
            return cells.null_count == len(cells)
        return not (len(cells) and (cells[0].as_py() or "").strip()) and bool(are_blank(cells).all())

    def is_text(self, column: str) -> bool:
        """Whether the cells are stored as text, as are a CSV's words, dates and whole numbers."""
        return is_string(self._cells[column])

    def is_numeric(self, column: str) -> bool:
        """Whether every cell is a number or missing."""
        cells = self._cells[column]
        if not is_string(cells):
            tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)
            return any(test(cells.type) for test in tests)
        if column not in self._parsed:
            self._parsed[column] = self._from_text(column, cells)
        return self._parsed[column] is not None

    def numbers(self, column: str) -> np.ndarray:
        """Floats (float32 stays float32), NaN where missing; infinities are kept."""
        cells = self._cells[column]
        if not self.is_numeric(column):
            row = int(np.argmax(self.non_numbers(column)))
            raise self.error(column, row, "is not a number. Correct the cell, or empty it if the value is missing.")
        if is_string(cells):
            return np.asarray(self._parsed[column])
        narrow = pa.types.is_float32(cells.type) or pa.types.is_float16(cells.type)
        wanted = pa.float32() if narrow else pa.float64()
        return (cells if cells.type == wanted else cells.cast(wanted, safe=False)).to_numpy()

    def non_numbers(self, column: str) -> np.ndarray:
        """Which cells are neither numbers nor missing, under the decimal mark that suits most."""
        cells = numerals.undecorated(numerals.present(self._strings(column)))
        misfits = (~numerals.fits(cells, mark).fill_null(True).to_numpy() for mark in ("point", "comma"))
        return min(misfits, key=np.count_nonzero)

    def numbers_among_words(self, column: str) -> np.ndarray:
        """`numbers`, with NaN for each word."""
        if self.is_numeric(column):
            return self.numbers(column)
        return np.asarray(self._from_text(column, null_where(self._strings(column), self.non_numbers(column))))

    def text(self, column: str) -> pd.Series:
        """As written: `007`, `NA` and `None` stay what they are. Only an empty cell is missing."""
        return null_if_empty(self._strings(column)).to_pandas().rename(None)

    def levels(self, column: str) -> tuple[np.ndarray, list[str]]:
        """Codes into the distinct trimmed texts, in order of appearance; -1 for an empty cell."""
        codes, texts = self.encoded(column)
        return codes, texts.to_pylist()

    def encoded(self, column: str) -> tuple[np.ndarray, pa.Array]:
        """`levels`, for a column that may have millions of them."""
        cells = self._cells[column]
        if is_string(cells) or self._source.as_written or pa.types.is_nested(cells.type):
            cells = self._strings(column)
        encoded = pc.dictionary_encode(cells.combine_chunks() if not is_string(cells) else as_one_string_array(cells))
        spellings = as_levels(to_strings(pa.chunked_array([encoded.dictionary])))
        merged = pc.dictionary_encode(null_if_empty(spellings).combine_chunks())
        recode = np.append(merged.indices.fill_null(-1).to_numpy(), np.int32(-1))
        return recode.take(encoded.indices.fill_null(-1).to_numpy()), merged.dictionary.cast(pa.large_string())

    def head(self, column: str, rows: int) -> pd.Series:
        """The first cells that are not empty, as trimmed text: enough to tell what kind of column it is."""
        cells = self._cells[column]
        start = int(np.argmin(are_blank(cells))) if are_blank(cells.slice(0, rows)).all() and len(cells) else 0
        texts = pc.utf8_trim_whitespace(to_strings(cells.slice(start, rows)))
        return texts.filter(pc.not_equal(texts, "")).to_pandas()

    def mentions(self, column: str, text: str) -> bool:
        cells = self._cells[column]
        return is_string(cells) and bool(pc.any(pc.match_substring(cells, text)).as_py())

    def has_leading_zeros(self, column: str) -> bool:
        """In more than the odd cell."""
        cells = self._cells[column]
        if not is_string(cells):
            return False
        padded = cells.filter(pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 2)))
        return len(padded) > 0 and pc.sum(pc.utf8_is_decimal(padded)).as_py() * SAMPLE >= len(cells)

    def has_days(self, column: str) -> bool:
        """Whether a column of dates is more than times of day or durations."""
        kind = self._cells[column].type
        return not pa.types.is_time(kind) and not pa.types.is_duration(kind)

    def is_dates(self, column: str) -> bool:
        """Whether the column is typed as dates or times, or its first cells are spelled like dates."""
        cells = self._cells[column]
        if not is_string(cells):
            return pa.types.is_temporal(cells.type)
        if self.is_numeric(column) or any(map(numerals.is_word, cells.slice(0, 3).to_pylist())):
            return False
        return bool(pc.all(dates.look_like_dates(self._sample(column))).as_py())

    def dates(self, column: str) -> np.ndarray:
        """Seconds since 1970 as float64, NaN where missing."""
        if pa.types.is_temporal(self._cells[column].type):
            return dates.seconds(self._cells[column])
        cells = dates.without_quarters(numerals.present(self._strings(column)))
        moments = dates.from_iso(cells)
        others = np.flatnonzero(np.isnan(moments))
        spelled = cells.take(others)
        orders = dates.possible_orders(spelled)
        if len(orders) > 1 and not self._settings.date_order:
            row = others[pc.index(pc.is_valid(spelled), True).as_py()]
            raise self.error(column, row, "could be day-first or month-first. Say which with --date-order.")
        order = next((order for order in orders if order == self._settings.date_order), orders[0])
        moments[others] = dates.from_local(spelled, order)
        unread = np.isnan(moments) & pc.is_valid(cells).to_numpy()
        if unread.any():
            raise self.error(column, int(np.argmax(unread)), "is not a date like the others. Write it as 2024-01-31.")
        return moments

    def _without_blank_rows(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        return cells if self.kept is None else cells.take(self.kept)

    def _strings(self, column: str) -> pa.ChunkedArray:
        cells = self._cells[column]
        if self._source.as_written and not is_string(cells):
            return self._without_blank_rows(self._source.as_written(self._positions[column]))
        return to_strings(cells)

    def _sample(self, column: str) -> pa.ChunkedArray:
        """The first cells of a text column that are not missing."""
        head = pc.drop_null(numerals.present(self._cells[column].slice(0, SAMPLE)))
        return head if len(head) else pc.drop_null(numerals.present(self._cells[column])).slice(0, SAMPLE)

    def _from_text(self, column: str, cells: pa.ChunkedArray) -> np.ndarray | None:
        if any(map(numerals.is_word, cells.slice(0, 3).to_pylist())):
            return None
        with suppress(pa.ArrowInvalid):  # whole numbers have no decimal mark to settle
            cells.slice(0, SAMPLE).cast(pa.int64())  # fails sooner than the whole column would
            return cells.cast(pa.int64()).to_numpy().astype(np.float64)
        if not numerals.possible_marks(numerals.undecorated(numerals.present(cells.slice(0, SAMPLE)))):
            return None
        # Text is parsed once per distinct spelling, since whole numbers repeat.
        encoded = pc.dictionary_encode(as_one_string_array(cells))
        spellings = numerals.undecorated(numerals.present(pa.chunked_array([encoded.dictionary])))
        if not (marks := numerals.possible_marks(spellings)):
            return None
        mark = marks[0] if len(marks) == 1 else self._settle_mark(column, spellings)
        return numerals.parse(spellings, mark).take(encoded.indices).to_numpy()

    def _settle_mark(self, column: str, spellings: pa.ChunkedArray) -> str:
        """For a column whose every cell, like 1,234, is a number under both decimal marks."""
        if not pc.any(pc.match_substring_regex(spellings, "[.,]")).as_py():
            return "point"
        has_comma = pc.any(pc.match_substring(spellings, ",")).as_py()
        if mark := self._settings.decimal or self._evident_mark or (None if has_comma else self._source.decimal):
            return mark
        row = pc.index(pc.match_substring_regex(self._cells[column], r"\d[.,]\d"), True).as_py()
        raise self.error(column, row, "could have a decimal point or a decimal comma. Say which with --decimal.")

    @cached_property
    def _evident_mark(self) -> str | None:
        """The decimal mark that the other columns use, if they agree."""
        marks: set[str] = set()
        for column, cells in self._cells.items():
            if is_string(cells):
                possible = numerals.possible_marks(numerals.undecorated(self._sample(column)))
                marks.update(possible if len(possible) == 1 else ())
            elif self._source.as_written:
                marks.add("point")
        return marks.pop() if len(marks) == 1 else None
