"""A column across all of a run's tables, typed and coded once for every split."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING
from reportgen.inputs.names import normal
from reportgen.inputs.sheet import Column
from reportgen.inputs.tables.table import Table
from reportgen.inputs.tables.vectors import is_vectors, vectors
from reportgen.wording import quote

WORTH_RETURNING = 50_000  # rows from which a column's memory is handed back at once, which takes time


@dataclass(frozen=True, eq=False)
class Field:
    """A column across all sheets; its rows are missing in a sheet that lacks it."""

    name: str
    parts: tuple[Column | None, ...]
    sizes: tuple[int, ...]
    hidden: np.ndarray | None = None  # marks rows that read as missing
    other_names: tuple[str, ...] = ()  # what some sheets call it instead

    @cached_property
    def key(self) -> str:
        return normal(self.name)

    @property
    def given(self) -> list[Column]:
        return [part for part in self.parts if part]

    @property
    def place(self) -> str:
        return f"{self.given[0].table.name}, column {quote(self.name)}"

    @cached_property
    def _filled(self) -> list[Column]:
        return [part for part in self.given if not part.table.is_empty(part.name)]

    @property
    def is_empty(self) -> bool:
        return not self._filled

    @cached_property
    def is_numeric(self) -> bool:
        return all(part.table.is_numeric(part.name) for part in self._filled)

    @cached_property
    def is_dates(self) -> bool:
        return not self.is_empty and all(part.table.is_dates(part.name) for part in self._filled)

    @cached_property
    def is_vectors(self) -> bool:
        return not self.is_empty and all(is_vectors(part.table, part.name) for part in self._filled)

    @property
    def is_text(self) -> bool:
        return any(part.table.is_text(part.name) for part in self._filled)

    def numbers(self) -> np.ndarray:
        return self.stacked(Table.numbers)

    def numbers_among_words(self) -> np.ndarray:
        return self.stacked(Table.numbers_among_words)

    def within(self, rows: np.ndarray) -> tuple[Column | None, np.ndarray]:
        """For rows of one sheet: its column, and their places in that column's table."""
        sheet = bisect_right(list(accumulate(self.sizes)), rows[0])
        part, own = self.parts[sheet], rows - sum(self.sizes[:sheet])
        return part, own if part is None or part.order is None else part.order[own]

    def dates(self) -> np.ndarray:
        return self.stacked(Table.dates)

    def vectors(self) -> np.ndarray:
        return self.stacked(vectors)

    def stacked(self, how: Callable[[Table, str], np.ndarray], blank: float = np.nan) -> np.ndarray:
        read = {part: part.read(how) for part in self._filled}
        first = next(iter(read.values()), np.full(0, blank))
        for part, values in read.items():
            if values.shape[1:] != first.shape[1:]:
                raise InputError(
                    f"{self.place} has {first.shape[1]} values per row, but {part.table.name} has {values.shape[1]}. "
                    "Save the same classes or features for every split."
                )
        pieces = [
            read[part] if part in read else np.full((size, *first.shape[1:]), blank, dtype=first.dtype)
            for part, size in zip(self.parts, self.sizes, strict=True)
        ]
        values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        if self.hidden is not None:
            values = values.copy()
            values[self.hidden] = blank
        return values

    def text(self) -> pd.Series:
        pieces = []
        for part, size in zip(self.parts, self.sizes, strict=True):
            text = part.table.text(part.name) if part else _no_text(size)
            pieces.append(text if not part or part.order is None else text.iloc[part.order])
        return pd.concat(pieces, ignore_index=True).rename(self.name)

    @cached_property
    def levels(self) -> tuple[np.ndarray, pd.Index]:
        """Codes into the distinct texts, in order of appearance; MISSING for an empty cell. `1.0` is `1`."""
        encoded = {part: part.table.encoded(part.name) for part in self._filled}
        spellings = pa.chunked_array([texts for _, texts in encoded.values()], pa.large_string())
        merged = pc.dictionary_encode(without_zero_fraction(spellings).combine_chunks())
        recode, start, codes = merged.indices.to_numpy(), 0, {}
        for part, (own, texts) in encoded.items():
            codes[part.table, part.name] = np.append(recode[start : start + len(texts)], np.int32(MISSING)).take(own)
            start += len(texts)
        stacked = self.stacked(lambda table, name: codes[table, name], MISSING).astype(np.int32, copy=False)
        words = pd.Index(merged.dictionary.to_pandas())
        if self.hidden is None and all(part.order is None for part in self.given):
            return stacked, words
        used = np.bincount(stacked + 1, minlength=len(words) + 1)[1:] > 0
        return recoded(stacked, np.cumsum(used) - 1), words[used]

    @cached_property
    def counts(self) -> np.ndarray:
        """Each level's number of rows."""
        return np.bincount(self.levels[0] + 1, minlength=len(self.levels[1]) + 1)[1:]

    def share_matching(self, pattern: str, by_level: bool = False) -> float:
        """Of the filled cells, or of the distinct ones, those in which the pattern is found."""
        found = pc.match_substring_regex(pa.array(self.levels[1], pa.large_string()), pattern)
        weights = None if by_level else self.counts
        return float(np.average(np.asarray(found), weights=weights)) if len(found) else 0.0

    def sorted_levels(self) -> tuple[np.ndarray, pd.Index]:
        """`levels`, with codes that do not depend on the order of the rows."""
        codes, words = self.levels
        order = pc.sort_indices(pa.array(words, pa.large_string())).to_numpy()
        places = np.empty(len(order), dtype=np.int32)
        places[order] = np.arange(len(order))
        return recoded(codes, places), words[order]

    def head(self, rows: int = 2000) -> pd.Series:
        """The first cells that are not empty, as text. They may rule something out, but are no fair sample."""
        if self.hidden is not None or (self.is_text and self._filled[0].order is not None):
            codes, words = self.levels
            return pd.Series(words[codes[codes != MISSING][:rows]])
        return self._filled[0].table.head(self._filled[0].name, rows) if self._filled else _no_text(0)

    def error(self, row: int, problem: str) -> InputError:
        """`row` counts through all the sheets."""
        part, own = self.within(np.array([row]))
        if part is None:
            return InputError(f"{self.place} is missing from another of the run's tables. Add it there.")
        return part.table.error(part.name, own[0], problem)

    def release(self) -> None:
        """Once its values are copied, so that a large run is not held twice."""
        for part in self.given:
            part.table.release(part.name)
        if sum(self.sizes) >= WORTH_RETURNING:
            pa.default_memory_pool().release_unused()

    def in_sheet(self, sheet: int) -> Field:
        start, size = sum(self.sizes[:sheet]), self.sizes[sheet]
        hidden = None if self.hidden is None else self.hidden[start : start + size]
        return replace(self, parts=(self.parts[sheet],), sizes=(size,), hidden=hidden)

    def or_else(self, other: Field) -> Field:
        """This column, and the other in the sheets that lack this one."""
        parts = tuple(a or b for a, b in zip(self.parts, other.parts, strict=True))
        return replace(self, parts=parts, other_names=(*self.other_names, other.name))

    def meets(self, other: Field) -> bool:
        return any(a and b for a, b in zip(self.parts, other.parts, strict=True))


def _no_text(rows: int) -> pd.Series:
    return pa.nulls(rows, pa.large_string()).to_pandas()


def recoded(codes: np.ndarray, new: Sequence[int] | np.ndarray) -> np.ndarray:
    """`new` has an entry per code. MISSING stays."""
    return np.append(new, MISSING).astype(np.int32).take(codes)


def finite(values: np.ndarray) -> np.ndarray:
    infinite = np.isinf(values)
    return np.where(infinite, values.dtype.type(np.nan), values) if infinite.any() else values


def without_zero_fraction(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.ends_with(texts, "0")).as_py() or not pc.any(pc.match_substring(texts, ".")).as_py():
        return texts
    return pc.replace_substring_regex(texts, r"^(-?\d+)\.0+$", r"\1")
