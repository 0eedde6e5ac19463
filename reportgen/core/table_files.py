"""Which files and folders are tables, by their names. A list of rows that reportgen wrote is none."""

from __future__ import annotations

import os
import re
from pathlib import Path

from reportgen.core.rows import LEADING_COLUMNS

COMPRESSIONS = (".gz", ".bz2", ".zst", ".lz4", ".xz", ".zip")
FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".feather", ".arrow"), "feather"),
    **dict.fromkeys((".jsonl", ".ndjson"), "json lines"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    ".json": "json",
}
# Also after a spreadsheet has saved it again, with its own quotes and delimiter.
_ROWS_HEADER = re.compile(rf"\W*{'[^a-z]+'.join(LEADING_COLUMNS)}\W.*missing_prediction".encode(), re.DOTALL)
_MOST_HEADER_BYTES = 1 << 18


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSIONS


def format_suffix(path: Path) -> str:
    """`.csv` for val.CSV.gz."""
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def stem(path: Path) -> str:
    """`val` for val.csv.gz."""
    return (path.with_suffix("") if is_compressed(path) else path).stem


def is_table_file(path: Path) -> bool:
    return bool(part_files(path)) if path.is_dir() else format_suffix(path) in FORMATS and not _lists_rows(path)


def _lists_rows(path: Path) -> bool:
    if path.suffix.lower() != ".csv" or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(_ROWS_HEADER.match(file.read(_MOST_HEADER_BYTES)))


def part_files(folder: Path) -> list[Path]:
    """The parts of a table that Spark, Dask or Arrow wrote as a folder; none for any other folder."""
    visible = [path for path in sorted(folder.iterdir()) if not path.name.startswith(("_", "."))]
    visible = [path for path in visible if path.is_dir() or path.suffix.lower() not in (".toml", ".md")]
    if visible and all(path.is_dir() and "=" in path.name for path in visible):
        return [part for path in visible for part in part_files(path)]
    parts = [path for path in visible if path.is_file() and is_table_file(path)]
    named_parts = all(path.name.startswith(("part", "chunk", "shard")) or path.name[0].isdigit() for path in parts)
    is_table = named_parts or folder.suffix.lower() == ".parquet" or "=" in folder.name
    return sorted(parts, key=lambda path: (len(path.name), path.name)) if is_table else []
