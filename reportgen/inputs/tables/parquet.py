"""What Parquet files say about themselves, without reading a row."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from reportgen.core.table_files import FORMATS, format_suffix, part_files


def parquet_files(path: Path) -> list[Path]:
    """The file, or the folder's parts; none unless the whole table is Parquet."""
    files = [part for part in part_files(path) if part.stat().st_size] if path.is_dir() else [path]
    return files if all(FORMATS.get(format_suffix(file)) == "parquet" for file in files) else []


def count_rows(files: list[Path]) -> int:
    import pyarrow.parquet

    return sum(pyarrow.parquet.read_metadata(file).num_rows for file in files)


def least_size(metadata: Any) -> int:
    """Parquet stores a run of equal cells in a few bytes, but each takes at least one once it is read."""
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    lists = [i for i in range(metadata.num_columns) if metadata.schema.column(i).max_repetition_level]
    cells = metadata.num_rows * metadata.num_columns + sum(g.column(i).num_values for g in groups for i in lists)
    return max(cells, sum(group.total_byte_size for group in groups))
