"""A table that Spark, Dask or Arrow wrote as a folder of parts, perhaps in `key=value` folders."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds

from reportgen.core.errors import InputError
from reportgen.core.table_files import part_files
from reportgen.inputs.tables import limits


def read_parts(folder: Path, name: str, read_part: Callable[[Path, str], pa.Table]) -> pa.Table:
    """Each part is read as a file of its own, so that the limits and every form of CSV hold for it too."""
    parts = [part for part in part_files(folder) if part.stat().st_size]  # Spark leaves empty ones
    if not parts:
        raise InputError(f"{name} is a folder without part files. Point at one table.")
    packed = sum(part.stat().st_size for part in parts)
    tables: list[pa.Table] = []
    rows = size = 0
    for part in parts:
        table = with_partition(read_part(part, f"{name}/{part.name}"), part.relative_to(folder))
        if tables and set(table.column_names) != set(tables[0].column_names):
            raise InputError(f"{name}: {part.name} has other columns than the parts before it. Remove stale parts.")
        tables.append(table)
        rows, size = rows + len(table), size + table.nbytes
        limits.check("rows", rows, name, so_far=True)
        limits.check_unpacked(size // 8, packed, name)  # a cell that took one byte takes eight in memory
    return pa.concat_tables(_alike(tables), promote_options="permissive")


def with_partition(table: pa.Table, part: Path) -> pa.Table:
    """The keys stay text, as a CSV's whole numbers do: `007` is not 7."""
    keys = dict.fromkeys(unquote(level.partition("=")[0]) for level in part.parts[:-1])
    partitioning = ds.HivePartitioning(pa.schema([(key, pa.string()) for key in keys]))
    values = ds.get_partition_keys(partitioning.parse(part.as_posix()))
    for key in keys:
        if key not in table.column_names:
            table = table.append_column(key, pa.repeat(pa.scalar(values.get(key), pa.string()), len(table)))
    return table


def _alike(tables: list[pa.Table]) -> list[pa.Table]:
    """A column of a CSV may start with fractions in one part and not in another, where it is still text."""
    texts = {field.name for table in tables for field in table.schema if pa.types.is_string(field.type)}
    return [
        table.cast(pa.schema([f.with_type(pa.string()) if f.name in texts else f for f in table.schema]))
        for table in tables
    ]
