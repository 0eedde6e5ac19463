"""Every table format and kind of frame, as named Arrow columns."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings, did_you_mean
from reportgen.core.table_files import format_suffix, is_table_file, part_files  # noqa: F401
from reportgen.inputs.tables import delimited, limits
from reportgen.inputs.tables.streams import open_bytes, open_text
from reportgen.wording import listing, quote

SMALL_FILE = 1 << 22  # bytes; cheap to read whole just to learn what it holds


@dataclass(frozen=True)
class Columns:
    names: list[str]
    cells: list[pa.ChunkedArray]
    decimal: str | None = "point"  # what 1.234 means where no other cell settles it
    as_written: Callable[[int], pa.ChunkedArray] | None = None  # the text of a column that was parsed as numbers
    spacers: bool = False  # whether an empty row is layout, as in a sheet, rather than an example without values


def from_path(path: Path, name: str, settings: Settings) -> Columns:
    if path.is_dir():
        return _from_parts(path, name, settings)
    if format_suffix(path) in (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".rds", ".rdata", ".rda"):
        raise InputError(f"{name} is a saved object, which could run code when opened. Save it as CSV or Parquet.")
    return _READERS.get(format_suffix(path), _from_delimited)(path, name, settings)


def header(source: Any, name: str, settings: Settings) -> list[str]:
    if not isinstance(source, Path):
        columns = source.collect_schema() if hasattr(source, "collect_schema") else getattr(source, "columns", ())
        return [str(column) for column in columns]
    path = next(iter(part_files(source)), source) if source.is_dir() else source
    reader = _READERS.get(format_suffix(path), _from_delimited)
    if reader is _from_delimited:
        return delimited.find_layout(path, name, settings.encoding).header
    if reader is _from_parquet:
        import pyarrow.parquet

        return pyarrow.parquet.read_schema(path).names
    return reader(path, name, settings).names if path.stat().st_size < SMALL_FILE else []


def from_frame(frame: Any, name: str) -> Columns:
    if isinstance(frame, dict) and frame and all(map(np.isscalar, frame.values())):
        frame = pd.Series(frame)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if isinstance(frame, dict | list) or (isinstance(frame, np.ndarray) and frame.dtype.names):
        frame = pd.DataFrame(frame)
    if isinstance(frame, pd.DataFrame):
        return _from_pandas(frame)
    if hasattr(frame, "collect"):
        frame = frame.collect()
    if not hasattr(frame, "__arrow_c_stream__") or not hasattr(frame, "columns"):
        raise InputError(f"{name} is a {type(frame).__name__}, not a table. Pass a pandas or Polars frame, or a path.")
    return _from_arrow(pa.table(frame))


def to_arrow(values: pd.Series) -> pa.ChunkedArray:
    """One column; a mixture of words and numbers becomes text."""
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if isinstance(values.dtype, pd.CategoricalDtype) and isinstance(values.cat.categories, pd.IntervalIndex):
        values = values.cat.rename_categories(str)
    if values.dtype == object and pd.api.types.infer_dtype(values) == "date":  # Arrow would cut times among dates
        values = pd.to_datetime(values, utc=True, errors="coerce")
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
    return _from_arrow(pa.table([to_arrow(values) for _, values in columns], [label for label, _ in columns]))


def _from_arrow(table: pa.Table) -> Columns:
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
    return Columns(layout.header, cells, decimal, lambda position: delimited.read_as_written(layout, position), True)


def _from_parquet(path: Path, name: str, settings: Settings) -> Columns:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        limits.check("rows", file.metadata.num_rows, name)
        limits.check("columns", len(file.schema_arrow), name)
        return _from_arrow(file.read())


def _from_feather(path: Path, name: str, settings: Settings) -> Columns:
    import pyarrow.feather

    return _from_arrow(pyarrow.feather.read_table(path, memory_map=False))


def _from_parts(folder: Path, name: str, settings: Settings) -> Columns:
    tables: list[pa.Table] = []
    for part in part_files(folder):
        columns = from_path(part, f"{name}/{part.name}", settings)
        table = pa.table(columns.cells, columns.names)
        for partition in part.relative_to(folder).parts[:-1]:
            key, _, value = partition.partition("=")
            table = table if key in columns.names else table.append_column(key, pa.repeat(value, len(table)))
        if tables and set(table.column_names) != set(tables[0].column_names):
            raise InputError(f"{name}: {part.name} has other columns than the parts before it. Remove stale parts.")
        tables.append(table)
    if not tables:
        raise InputError(f"{name} is a folder without part files. Point at one table.")
    return _from_arrow(pa.concat_tables(tables, promote_options="permissive"))


def _from_json(path: Path, name: str, settings: Settings) -> Columns:
    """An object per line, or one document: a list of rows, or an object of columns."""
    with open_text(path, settings.encoding) as file:
        text = file.read().removeprefix("\ufeff")
    # Every line break between two objects becomes an array's comma; JSON has none inside a string.
    array = "[" + re.sub(r"\}(?=[ \t]*[\r\n]\s*\{)", "},", text) + "]"
    try:
        rows = json.loads(array)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno:,}: not valid JSON ({error.msg}). Correct that line.") from error
    if len(rows) == 1:
        rows = _rows_of_document(rows[0], name)
    if not rows or not all(isinstance(row, dict) for row in (rows if isinstance(rows, list) else [rows])):
        raise InputError(f'{name} holds no rows. Write an object per example, such as {{"y_true": 1, "y_pred": 0}}.')
    return _from_pandas(pd.DataFrame(rows, dtype=object).reset_index(drop=True))


def _rows_of_document(document: Any, name: str) -> Any:
    """Rows or columns, from each layout of pandas' to_json and from a hand-made object with figures beside them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if {"format", "findings", "sections"} <= set(document):
        raise InputError(f"{name} is a report, not a run. Point at the new predictions and add --baseline {name}.")
    if {"columns", "data"} <= set(document):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if all(isinstance(value, dict) for value in document.values()):
        return list(document.values()) if all(map(str.isdigit, document)) else document
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    longest = max(map(len, lists.values()), default=0)
    columns = {key: value for key, value in lists.items() if len(value) == longest}
    if len(columns) == 1 and isinstance((rows := next(iter(columns.values())))[0], dict):
        return rows
    if uneven := [key for key, value in lists.items() if longest / 2 < len(value) < longest]:
        raise InputError(
            f"{name}: {quote(uneven[0])} has {len(lists[uneven[0]]):,} values, but {quote(next(iter(columns)))} has "
            f"{longest:,}. Give every list a value per example."
        )
    return columns if len(columns) > 1 else [document]


def _from_json_lines(path: Path, name: str, settings: Settings) -> Columns:
    import pyarrow.json

    try:
        with open_bytes(path) as stream:
            options = pyarrow.json.ReadOptions(block_size=delimited.BLOCK_BYTES)
            return _from_arrow(pyarrow.json.read_json(stream, options))
    except pa.ArrowInvalid:  # Arrow takes neither the NaN that Python writes nor words among numbers
        return _from_json(path, name, settings)


def _from_workbook(path: Path, name: str, settings: Settings) -> Columns:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            if settings.sheet is not None and len(book.sheet_names) > 1:
                if settings.sheet not in book.sheet_names:
                    hint = did_you_mean(settings.sheet, book.sheet_names)
                    raise InputError(f"{name} has no sheet {settings.sheet!r}.{hint} Correct --sheet.")
                visible = [settings.sheet]
            sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False).to_python() for title in visible}
    except CalamineError as error:
        raise ValueError(error) from error
    rows = _table_sheet(sheets, name)
    position = delimited.header_position([[str(cell) for cell in row] for row in rows[: delimited.SAMPLE_ROWS]])
    body = np.array(rows[position:], dtype=object)[1:]
    body[body == ""] = None
    return Columns(
        [_cell_text(cell) for cell in rows[position]],
        [to_arrow(pd.Series(column, dtype=object)) for column in body.T],
        spacers=True,
    )


def _table_sheet(sheets: dict[str, list[list[Any]]], name: str) -> Sequence[Sequence[Any]]:
    tables = [title for title, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]
    if len(tables) > 1:
        raise InputError(f"{name} has tables on the sheets {listing([*map(quote, tables)])}. Choose one with --sheet.")
    rows = sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])
    if not rows:
        raise InputError(f"{name} is empty. Write the table again, with a header row and a row per example.")
    return rows


_READERS: dict[str, Callable[[Path, str, Settings], Columns]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), _from_delimited),
    **dict.fromkeys((".parquet", ".pq", ".parq"), _from_parquet),
    **dict.fromkeys((".feather", ".arrow"), _from_feather),
    **dict.fromkeys((".jsonl", ".ndjson"), _from_json_lines),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _from_workbook),
    ".json": _from_json,
}
