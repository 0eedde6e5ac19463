"""From a source to a Run: read the tables, take the stored Schema or infer one, and build."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from reportgen.core.errors import InputError, redacting
from reportgen.core.run import Run
from reportgen.core.saved_runs import current
from reportgen.core.schema import SCHEMA_FILE, Role, Schema
from reportgen.core.settings import Settings
from reportgen.inputs.build import from_tables
from reportgen.inputs.infer.steps import infer_each_model, infer_models, infer_schema
from reportgen.inputs.options import with_options
from reportgen.inputs.reading import Tables, read_tables
from reportgen.inputs.sampling.past_limit import within_limit
from reportgen.inputs.tables.streams import reading


def load_run(source: Any, settings: Settings, on_read: Callable[[Tables], None] = lambda tables: None) -> Run:
    """From a table, a log or a folder; a frame; or a mapping from files' names to frames, arrays or paths."""
    with redacting(settings.redact):
        run = _load(source, settings, on_read)
    pa.default_memory_pool().release_unused()  # the tables are gone, and the analysis needs the room
    return run


def list_models(source: Any, settings: Settings) -> tuple[str, ...]:
    """The values of --model that the source has; none where it holds one model."""
    with redacting(settings.redact):
        tables = read_tables(source, settings, within_limit)
        return infer_models(tables, settings) if tables.stack.sheets and not _stored_schema(source) else ()


def load_models(source: Any, settings: Settings) -> dict[str, Run]:
    """Every model of a table that holds several, by its value of --model. The files are read once."""
    with redacting(settings.redact):
        tables = read_tables(source, settings, within_limit)
        if not tables.stack.sheets or _stored_schema(source):
            return {}
        return {
            str(own.model): from_tables(replace(tables, stack=stack, is_shared=True), schema, own)
            for schema, stack, own in infer_each_model(tables, settings)
        }


def _load(source: Any, settings: Settings, on_read: Callable[[Tables], None]) -> Run:
    tables = read_tables(source, settings, within_limit)
    on_read(tables)
    if not tables.stack.sheets:
        return from_tables(tables, Schema(), settings)
    if (stored := _stored_schema(source)) and not _is_overruled(stored, settings):
        return from_tables(tables, with_options(stored, settings, tables.stack.resolve), settings)
    schema, stack = infer_schema(tables, settings)
    return from_tables(replace(tables, stack=stack), schema, settings)


def _stored_schema(source: Any) -> Schema | None:
    if not isinstance(source, str | os.PathLike) or not (path := current(Path(source)) / SCHEMA_FILE).is_file():
        return None
    with reading(SCHEMA_FILE, "utf-8"):
        text = path.read_bytes()
    try:
        schema = Schema.from_json(text)
    except ValueError as error:
        raise InputError(f"{SCHEMA_FILE} cannot be used: {error}. Save the run again, or delete that file.") from error
    return schema if schema.task else None


def _is_overruled(stored: Schema, settings: Settings) -> bool:
    """Whether an option asks for another label, output, split, task or model than the stored one."""
    for role in ("label", "prediction", "score", "split"):
        known = {name.casefold() for use in stored.having(cast(Role, role)) for name in (use.column, use.title)}
        if (name := getattr(settings, role)) is not None and name.casefold() not in known:
            return True
    return settings.task not in (None, stored.task) or settings.model not in (None, stored.model)
