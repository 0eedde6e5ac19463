"""Every table format and kind of frame, as named Arrow columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings, did_you_mean
from reportgen.core.table_files import FORMATS, format_suffix, part_files
from reportgen.inputs.tables import delimited, limits
from reportgen.inputs.tables.documents import read_rows
from reportgen.inputs.tables.drawn import Draw, Drawn
from reportgen.inputs.tables.parquet import least_size
from reportgen.inputs.tables.places import Locator, Places, delimited_lines, json_lines
from reportgen.inputs.tables.spark_frames import collected, is_spark
from reportgen.inputs.tables.streams import check_archive, check_encoding
from reportgen.inputs.tables.survey import survey_json
from reportgen.wording import listing, quote

SMALL_FILE = 1 << 22  # bytes; cheap to read whole just to learn what it holds


@dataclass(frozen=True)
class Columns:
    names: list[str]
    cells: list[pa.ChunkedArray]
    decimal: str | None = "point"  # what 1.234 means where no other cell settles it
    as_written: Callable[[int], pa.ChunkedArray] | None = None  # the text of a column that was parsed as numbers
    spacers: bool = False  # whether an empty row is layout, as in a sheet, rather than an example without values
    locate: Locator = Places
    draw: Draw | None = None  # where these are only some of the rows


def from_path(path: Path, name: str, settings: Settings) -> Columns:
    if path.is_dir():
        return _from_parts(path, name, settings)
    if format_suffix(path) in (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".rds", ".rdata", ".rda"):
        raise InputError(f"{name} is a saved object, which could run code when opened. Save it as CSV or Parquet.")
    return _reader(path)(path, name, settings)


def header(source: Any, name: str, settings: Settings) -> list[str]:
    if not isinstance(source, Path):
        columns = source.collect_schema() if hasattr(source, "collect_schema") else getattr(source, "columns", ())
        return [str(column) for column in columns]
    path = next((part for part in part_files(source) if part.stat().st_size), source) if source.is_dir() else source
    reader = _reader(path)
    if reader is _from_delimited:
        return delimited.find_layout(path, name, settings.encoding).header
    if reader is _from_parquet:
        import pyarrow.parquet

        return pyarrow.parquet.read_schema(path).names
    return reader(path, name, settings).names if path.stat().st_size < SMALL_FILE else []


def from_frame(frame: Any, name: str) -> Columns:
    if isinstance(frame, Drawn):
        return replace(from_arrow(frame.cells), locate=partial(_places_drawn, frame.draw, frame.index), draw=frame.draw)
    if is_spark(frame):
        return from_arrow(collected(frame))
    if isinstance(frame, dict) and frame and all(map(np.isscalar, frame.values())):
        frame = pd.Series(frame)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if isinstance(frame, dict | list) or (isinstance(frame, np.ndarray) and frame.dtype.names):
        return _from_pandas(pd.DataFrame(frame))
    if isinstance(frame, pd.DataFrame):
        return replace(_from_pandas(frame), locate=partial(Places, "index", listed=frame.index))
    if hasattr(frame, "collect"):
        frame = frame.collect()
    if not hasattr(frame, "__arrow_c_stream__") or not hasattr(frame, "columns"):
        raise InputError(f"{name} is a {type(frame).__name__}, not a table. Pass a pandas or Polars frame, or a path.")
    return from_arrow(pa.table(frame))


def _places_drawn(draw: Draw, index: pd.Index | None) -> Places:
    if draw.places is None:
        return Places("sampled row")
    return Places(listed=draw.places) if index is None else Places("index", listed=index[draw.places])


def to_arrow(values: pd.Series) -> pa.ChunkedArray:
    """One column; a mixture of words and numbers becomes text."""
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if isinstance(values.dtype, pd.CategoricalDtype) and isinstance(values.cat.categories, pd.IntervalIndex):
        values = values.cat.rename_categories(str)
    if values.dtype == object and pd.api.types.infer_dtype(values) == "date":  # Arrow would cut times among dates
        codes, distinct = pd.factorize(values.to_numpy())  # not to_datetime: in pandas 2 it loses 9999-12-31
        moments = [each if isinstance(each, datetime) else datetime.combine(each, time()) for each in distinct]
        return pa.chunked_array([moments], pa.timestamp("us", "UTC")).take(pa.array(codes, mask=codes < 0))
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        cells = pa.array(values.astype(object).map(_cell_text, na_action="ignore"), pa.string(), from_pandas=True)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _cell_text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _from_pandas(frame: pd.DataFrame) -> Columns:
    index = frame.index
    levels = [
        ("" if level is None else str(level), index.get_level_values(i).to_series())
        for i, level in enumerate(index.names)
        if (level not in frame.columns if level is not None else index.get_level_values(i).dtype.kind not in "iu")
    ]
    limits.check("columns", frame.shape[1], "The frame")
    names = ["_".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns]
    columns = levels + [(label, frame.iloc[:, i]) for i, label in enumerate(names)]
    return from_arrow(pa.table([to_arrow(values) for _, values in columns], [label for label, _ in columns]))


def from_arrow(table: pa.Table) -> Columns:
    columns = [leaf for pair in zip(table.column_names, table.columns, strict=True) for leaf in _leaves(*pair)]
    return Columns([name for name, _ in columns], [cells for _, cells in columns])


def _leaves(name: str, cells: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Nested objects become dotted columns; a Spark vector stays whole."""
    if pa.types.is_struct(cells.type) and not is_spark_vector(cells.type):
        for field, inner in zip(cells.type, cells.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", inner)
    elif pa.types.is_string_view(cells.type) or pa.types.is_null(cells.type):
        yield name, cells.cast(pa.large_string())
    elif pa.types.is_dictionary(cells.type):
        levels = cells.type.value_type
        plain = pa.large_string() if pa.types.is_string_view(levels) else levels
        yield from _leaves(
            name, pa.chunked_array([c.dictionary.cast(plain).take(c.indices) for c in cells.chunks], plain)
        )
    else:
        yield name, cells


def is_spark_vector(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and {field.name for field in kind} == {"type", "size", "indices", "values"}


def _from_delimited(path: Path, name: str, settings: Settings) -> Columns:
    layout, cells = delimited.read_columns(delimited.find_layout(path, name, settings.encoding))
    decimal = None if layout.separator == ";" else "point"
    as_written = lru_cache(maxsize=4)(partial(delimited.read_as_written, layout))  # each model's rows ask again
    locate = partial(delimited_lines, replace(layout, open=None), len(cells[0]))
    return Columns(layout.header, cells, decimal, as_written, spacers=True, locate=locate)


def _from_parquet(path: Path, name: str, settings: Settings) -> Columns:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        limits.check("rows", file.metadata.num_rows, name)
        limits.check("columns", len(file.schema_arrow), name)
        limits.check_unpacked(least_size(file.metadata), path.stat().st_size, name)
        return from_arrow(file.read())


def _from_feather(path: Path, name: str, settings: Settings) -> Columns:
    import pyarrow.feather

    with pa.OSFile(str(path)) as file:
        if file.read(4) == b"FEA1":  # the first version, which has no compression
            return from_arrow(pyarrow.feather.read_table(path, memory_map=False))
        reader = pa.ipc.open_file(file)
        batches, rows, size = [], 0, 0
        for i in range(reader.num_record_batches):
            batches.append(batch := reader.get_batch(i))
            rows, size = rows + len(batch), size + batch.nbytes
            limits.check("rows", rows, name, so_far=True)
            limits.check_unpacked(size, file.size(), name)
        return from_arrow(pa.Table.from_batches(batches, reader.schema))


def _from_parts(folder: Path, name: str, settings: Settings) -> Columns:
    from reportgen.inputs.tables.part_folders import read_parts

    def read_part(path: Path, name: str) -> pa.Table:
        columns = from_path(path, name, settings)
        return pa.table(columns.cells, columns.names)

    return from_arrow(read_parts(folder, name, read_part))


def _from_json(path: Path, name: str, settings: Settings) -> Columns:
    rows = read_rows(path, name, settings.encoding)
    return _from_pandas(pd.DataFrame(rows, dtype=object).reset_index(drop=True))


def _from_json_lines(path: Path, name: str, settings: Settings) -> Columns:
    columns = _parse_json_lines(path, name, settings)
    rows = len(columns.cells[0]) if columns.cells else 0
    return replace(columns, locate=partial(json_lines, path, settings.encoding, rows))


def _parse_json_lines(path: Path, name: str, settings: Settings) -> Columns:
    import pyarrow.json

    check_encoding(settings.encoding)
    opener = survey_json(path, name, settings.encoding, lists=False)
    with suppress(pa.ArrowInvalid), opener() as stream:
        options = pyarrow.json.ReadOptions(block_size=delimited.BLOCK_BYTES)
        return from_arrow(pyarrow.json.read_json(stream, options))
    return _from_json(path, name, settings)  # Arrow takes neither the NaN that Python writes nor words among numbers


def _from_workbook(path: Path, name: str, settings: Settings) -> Columns:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    check_archive(path, name)
    try:
        with CalamineWorkbook.from_path(path) as book:
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            if settings.sheet is not None and len(book.sheet_names) > 1:
                if settings.sheet not in book.sheet_names:
                    hint = did_you_mean(settings.sheet, book.sheet_names)
                    raise InputError(f"{name} has no sheet {settings.sheet!r}.{hint} Correct --sheet.")
                visible = [settings.sheet]
            opened = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in visible}
            sheets = {title: sheet.to_python() for title, sheet in opened.items()}
    except CalamineError as error:
        raise ValueError(error) from error
    title = _table_sheet(sheets, name)
    rows, (empty_above, _) = sheets[title], opened[title].start or (0, 0)
    position = delimited.header_position([[str(cell) for cell in row] for row in rows[: delimited.SAMPLE_ROWS]])
    body = np.array(rows[position:], dtype=object)[1:]
    body[body == ""] = None
    return Columns(
        [_cell_text(cell) for cell in rows[position]],
        [to_arrow(pd.Series(column, dtype=object)) for column in body.T],
        spacers=True,
        locate=partial(Places, "sheet row", empty_above + position + 2),
    )


def _table_sheet(sheets: dict[str, list[list[Any]]], name: str) -> str:
    tables = [title for title, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]
    if len(tables) > 1:
        raise InputError(f"{name} has tables on the sheets {listing([*map(quote, tables)])}. Choose one with --sheet.")
    title = tables[0] if tables else max(sheets, key=lambda title: len(sheets[title]), default="")
    if not sheets.get(title):
        raise InputError(f"{name} is empty. Write the table again, with a header row and a row per example.")
    return title


def _reader(path: Path) -> Callable[[Path, str, Settings], Columns]:
    readers = {
        "delimited": _from_delimited,
        "parquet": _from_parquet,
        "feather": _from_feather,
        "json lines": _from_json_lines,
        "workbook": _from_workbook,
        "json": _from_json,
    }
    return readers[FORMATS.get(format_suffix(path), "delimited")]
