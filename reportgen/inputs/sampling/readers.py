"""Reading a long table a batch at a time."""

from __future__ import annotations

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.layout import arrays
from reportgen.inputs.layout.example_rows import without_margins
from reportgen.inputs.layout.parts import Part
from reportgen.inputs.notes import Notes
from reportgen.inputs.tables import limits, sources
from reportgen.inputs.tables.drawn import Draw, Drawn
from reportgen.inputs.tables.numpy_files import as_column
from reportgen.inputs.tables.parquet import least_size, parquet_files
from reportgen.inputs.tables.part_folders import with_partition
from reportgen.inputs.tables.streams import reading
from reportgen.inputs.tables.table import Table, read_table

BATCH_BYTES, MOST_BATCH_ROWS = 1 << 24, 1 << 18


class Reader(ABC):
    rows: int
    columns: tuple[str, ...] = ()  # as a Table names them; none for an array
    index: pd.Index | None = None

    def __init__(self, part: Part, settings: Settings) -> None:
        self.part, self.settings = part, settings

    @abstractmethod
    def pieces(self, columns: Collection[str]) -> Iterator[pa.Table]:
        """Every row in order, in pieces of any length, with at least these columns."""

    @abstractmethod
    def drawn(self, places: np.ndarray, ranks: np.ndarray | None = None, weights: np.ndarray | None = None) -> Part:
        """The part with only the rows at these rising places."""

    def batches(self, columns: Collection[str], size: int) -> Iterator[Table]:
        """Of `size` rows however the files are cut, so that several tables can be read in step."""
        with reading(self.part.name, "utf-8"):
            for piece in _recut(self.pieces(columns), size):
                yield Table(self.part.name, sources.from_arrow(piece), self.settings)


def reader_of(part: Part, kind: str, settings: Settings, notes: Notes) -> Reader:
    if isinstance(part.value, Path) and (files := parquet_files(part.value)):
        return ParquetReader(part, settings, files)
    if kind == "table":
        if part.is_array or isinstance(part.value, Path):
            return HeldReader(part, settings, without_margins(arrays.read_examples(part, settings), notes))
    elif arrays.is_sparse(part, settings):
        return ArrayReader(part, settings, arrays.read_sparse(part, settings))
    elif part.is_array:
        return ArrayReader(part, settings, arrays.read_array(part))
    elif isinstance(part.value, Path):
        return HeldReader(part, settings, read_table(part.value, part.name, settings))
    with reading(part.name, settings.encoding):  # a frame is in memory already, so no limit on rows protects anyone
        return HeldReader(part, settings, Table(part.name, sources.from_frame(part.value, part.name), settings))


def batch_rows(bytes_in_row: float) -> int:
    return int(np.clip(BATCH_BYTES / max(bytes_in_row, 1), 1, MOST_BATCH_ROWS))


class ParquetReader(Reader):
    """Holds one batch at a time, and only the columns asked for."""

    def __init__(self, part: Part, settings: Settings, files: list[Path]) -> None:
        super().__init__(part, settings)
        self._files, self.rows, size = files, 0, 0
        with reading(part.name, "utf-8"):
            first = self._partitioned(_fragment(files[0]).physical_schema.empty_table(), files[0])
            limits.check("columns", first.num_columns, part.name)
            for path in files:
                fragment = _fragment(path)
                own = self._partitioned(fragment.physical_schema.empty_table(), path)
                if set(own.column_names) != set(first.column_names):
                    raise InputError(
                        f"{part.name}: {path.name} has other columns than the parts before it. Remove stale parts."
                    )
                self.rows, size = self.rows + fragment.metadata.num_rows, size + least_size(fragment.metadata)
        self.columns = tuple(map(_tidy, sources.from_arrow(first).names))
        self._empty = first
        self._size = batch_rows(max(size / max(self.rows, 1), 8 * first.num_columns))

    def pieces(self, columns: Collection[str]) -> Iterator[pa.Table]:
        for path, group in self._row_groups():
            names = group.physical_schema.names
            stored = [name for name in names if any(f"{c}.".startswith(f"{_tidy(name)}.") for c in columns)]
            yield from self._read(path, group, stored or names[:1])

    def drawn(self, places: np.ndarray, ranks: np.ndarray | None = None, weights: np.ndarray | None = None) -> Part:
        taken, end = [], 0
        with reading(self.part.name, "utf-8"):
            for path, group in self._row_groups():
                start, end = end, end + group.row_groups[0].num_rows
                for piece in self._read(path, group, None) if len(_between(places, start, end)) else ():
                    taken.append(piece.take(_between(places, start, start + len(piece)) - start))
                    start += len(piece)
            cells = pa.concat_tables(taken or [self._empty], promote_options="permissive")
        return Part(self.part.name, Drawn(cells, Draw(places, ranks, weights)))

    def _row_groups(self) -> Iterator[tuple[Path, Any]]:
        return ((path, group) for path in self._files for group in _fragment(path).split_by_row_group())

    def _read(self, path: Path, group: Any, columns: list[str] | None) -> Iterator[pa.Table]:
        # A dataset's own scanner runs ahead to the end of the row group, however long that is.
        with pq.ParquetFile(path, metadata=group.metadata, pre_buffer=False, buffer_size=1 << 20) as file:
            for batch in file.iter_batches(self._size, [group.row_groups[0].id], columns, use_threads=False):
                plain = sources.from_arrow(self._partitioned(pa.table(batch), path))
                yield pa.table(plain.cells, plain.names)

    def _partitioned(self, table: pa.Table, path: Path) -> pa.Table:
        return table if path == self.part.value else with_partition(table, path.relative_to(self.part.value))


class HeldReader(Reader):
    """A frame, or a shorter file beside the long ones."""

    def __init__(self, part: Part, settings: Settings, table: Table) -> None:
        super().__init__(part, settings)
        self.rows, self.columns, self._table = table.rows, table.columns, table
        self.index = part.value.index if isinstance(part.value, pd.DataFrame) else None

    def pieces(self, columns: Collection[str]) -> Iterator[pa.Table]:
        yield pa.table({name: self._table.cells(name) for name in columns})

    def drawn(self, places: np.ndarray, ranks: np.ndarray | None = None, weights: np.ndarray | None = None) -> Part:
        cells = next(self.pieces(self.columns)).take(places)
        in_source = places if self._table.kept is None else self._table.kept[places]
        return Part(self.part.name, Drawn(cells, Draw(in_source, ranks, weights), self.index))


class ArrayReader(Reader):
    """It is matched to a table by row order. As a table, it is one column of values or of lists."""

    def __init__(self, part: Part, settings: Settings, values: Any) -> None:
        super().__init__(part, settings)
        self.rows, self._values = values.shape[0], values

    def pieces(self, columns: Collection[str]) -> Iterator[pa.Table]:
        yield pa.table({name: as_column(self._values, self.part.name) for name in columns})

    def drawn(self, places: np.ndarray, ranks: np.ndarray | None = None, weights: np.ndarray | None = None) -> Part:
        return Part(self.part.name, self._values[places])


def _fragment(path: Path) -> Any:
    return next(ds.dataset(path, format="parquet").get_fragments())


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _between(places: np.ndarray, start: int, end: int) -> np.ndarray:
    return places[np.searchsorted(places, start) : np.searchsorted(places, end)]


def _recut(pieces: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []
    rows = 0
    for piece in pieces:
        waiting.append(piece)
        rows += len(piece)
        while rows >= size:
            joined = pa.concat_tables(waiting, promote_options="permissive")
            yield joined.slice(0, size)
            waiting, rows = [joined.slice(size)], rows - size
    if rows:
        yield pa.concat_tables(waiting, promote_options="permissive")
