"""Whether a run is sampled, and by what."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.layout.parts import ROW_KINDS, Part, Parts
from reportgen.inputs.sampling.stored import restored
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.parquet import count_rows, parquet_files
from reportgen.inputs.tables.spark_frames import collected, is_spark
from reportgen.inputs.tables.streams import reading


def within_limit(parts: Parts, settings: Settings) -> Parts:
    """The parts themselves where the run is within the row limit, and otherwise a sample in their place."""
    parts = restored(parts)
    lengths = {key: _known_rows(part) for key, part in parts.found.items() if key[1] in ROW_KINDS}
    by_split = {split: max(rows for key, rows in lengths.items() if key[0] == split) for split, _ in lengths}
    shared = by_split.pop(None, 0)
    named = sum(by_split.values())
    # A table that names no split holds further examples, unless it only adds columns to the others.
    both_hold_examples = (None, "table") in lengths and any(kind == "table" and split for split, kind in lengths)
    total = shared + named if both_hold_examples else max(shared, named)
    if total <= limits.MOST["rows"] or not parts.has_examples():
        return replace(parts, found={key: _in_memory(part) for key, part in parts.found.items()})
    if parts.assumptions:
        raise InputError("A saved sample cannot be sampled again beside longer tables. Pass the original tables.")
    if any(is_spark(parts.found[key].value) for key in lengths):
        from reportgen.inputs.sampling import spark

        return spark.sample_of(parts, lengths, settings)
    from reportgen.inputs.sampling import streamed

    limits.check("rows to sample from", total, "The run")
    return streamed.sample_of(parts, settings)


def _in_memory(part: Part) -> Part:
    """Once, so that the report and its saved run hold the same rows even if Spark gives others each time."""
    return replace(part, value=collected(part.value)) if is_spark(part.value) else part


def _known_rows(part: Part) -> int:
    """0 where counting them would mean reading them."""
    if isinstance(part.value, Path):
        with reading(part.name, "utf-8"):
            return count_rows(files) if (files := parquet_files(part.value)) else 0
    if is_spark(part.value):
        return int(part.value.count())
    return len(part.value) if hasattr(type(part.value), "columns") and hasattr(part.value, "__len__") else 0
