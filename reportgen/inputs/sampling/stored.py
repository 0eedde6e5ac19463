"""A sample in a saved run: each table is Parquet that holds its weights and says how it was drawn."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen.inputs.layout.parts import ROW_KINDS, Part, Parts
from reportgen.inputs.tables.drawn import Draw, Drawn
from reportgen.inputs.tables.parquet import parquet_files
from reportgen.inputs.tables.streams import reading

ACCOUNT = b"reportgen sample"  # the key in the file's metadata
WEIGHTS, RANKS = "reportgen stands for", "reportgen row"


def to_store(drawn: Drawn, account: Sequence[str]) -> pa.Table:
    cells = drawn.cells
    for name, values in ((WEIGHTS, drawn.draw.weights), (RANKS, drawn.draw.ranks)):
        if values is not None:
            cells = cells.append_column(name, pa.array(values))
    return cells.replace_schema_metadata({ACCOUNT: json.dumps(list(account))})


def restored(parts: Parts) -> Parts:
    """With each stored sample as it was when it was drawn."""
    for key, part in parts.found.items():
        if key[1] in ROW_KINDS and (stored := _stored(part)):
            drawn, account = stored
            parts = replace(parts, found=parts.found | {key: Part(part.name, drawn)}, assumptions=account)
    return parts


def _stored(part: Part) -> tuple[Drawn, tuple[str, ...]] | None:
    if not isinstance(part.value, Path) or parquet_files(part.value) != [part.value]:
        return None
    import pyarrow.parquet as pq

    with reading(part.name, "utf-8"), pq.ParquetFile(part.value) as file:
        if not (account := (file.schema_arrow.metadata or {}).get(ACCOUNT)):
            return None
        cells = file.read()
        own = {name: cells[name].to_numpy() for name in (WEIGHTS, RANKS) if name in cells.column_names}
        draw = Draw(np.arange(len(cells)), own.get(RANKS), own.get(WEIGHTS))
        return Drawn(cells.drop_columns(list(own)), draw), tuple(json.loads(account))
