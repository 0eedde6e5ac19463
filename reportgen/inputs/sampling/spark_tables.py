"""A run that holds Spark DataFrames, as one DataFrame for each table of examples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.layout.file_names import Key
from reportgen.inputs.layout.parts import Part, Parts
from reportgen.inputs.sampling.shares import pilot_rows, width_of
from reportgen.inputs.tables.spark_frames import collected, is_spark, without_vectors
from reportgen.inputs.tables.table import read_table


def whole_tables(
    parts: Parts, lengths: Mapping[Key, int], settings: Settings
) -> tuple[dict[Key, Any], dict[Key, Part]]:
    """And the parts that have no row per example."""
    session = next(parts.found[key].value for key in lengths if is_spark(parts.found[key].value)).sparkSession
    frames = {}
    for key in lengths:
        part = parts.found[key]
        if key[1] != "table" or part.is_array:
            raise InputError(
                f"{part.name} is a table apart from its examples, and Spark keeps no order of rows to sample both by. "
                "Join it to them in Spark, and pass one DataFrame for each split."
            )
        frames[key] = without_vectors(part.value) if is_spark(part.value) else _in_spark(part, session, settings)
    return frames, {key: part for key, part in parts.found.items() if key not in lengths}


def pilot_of(frame: Any, rows: int) -> pa.Table:
    most = pilot_rows(width_of(collected(frame.limit(100))))
    return collected(frame.sample(fraction=min(most / max(rows, 1), 1.0), seed=0).limit(2 * most))


def _in_spark(part: Part, session: Any, settings: Settings) -> Any:
    """A shorter table beside the long ones, whose ids must be hashed as theirs are."""
    table = read_table(part.value, part.name, settings)
    cells = pa.table({name: table.cells(name) for name in table.columns})
    return session.createDataFrame(cells.to_pandas(integer_object_nulls=True))
