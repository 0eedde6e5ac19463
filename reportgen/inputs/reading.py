"""A run's files or frames as tables, before any column has a meaning."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportgen.core.report import InputFile
from reportgen.core.settings import Settings
from reportgen.core.table_files import part_files
from reportgen.inputs.layout import arrays
from reportgen.inputs.layout.discovery import discover
from reportgen.inputs.layout.embeddings import with_embeddings
from reportgen.inputs.layout.parts import Part, Parts
from reportgen.inputs.layout.sheets import read_sheets
from reportgen.inputs.notes import Notes
from reportgen.inputs.stack import Stack
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.table import Table, read_table


@dataclass(frozen=True, eq=False)
class Tables:
    parts: Parts
    stack: Stack  # of no sheets for a history, search or annotations table alone
    listed_classes: tuple[str, ...] = ()
    feature_names: tuple[str, ...] | None = None
    coefficients: Table | None = None
    assumptions: tuple[str, ...] = ()
    fingerprints: list[Future[InputFile]] = field(default_factory=list)
    files: frozenset[str] = frozenset()  # the names of the parts that are not in memory
    is_shared: bool = False  # by several models' runs, so that building one may not free its columns


def read_tables(source: Any, settings: Settings, cut: Callable[[Parts, Settings], Parts] | None = None) -> Tables:
    """`cut` may put a sample in the place of the parts."""
    parts = discover(source, settings)
    pool = ThreadPoolExecutor(max_workers=1)
    files = [pool.submit(_fingerprint, name, path) for part in parts.all() for name, path in _files_of(part)]
    pool.shutdown(wait=False)
    tables = tables_of(cut(parts, settings) if cut else parts, settings)
    return replace(
        tables, fingerprints=files, files=frozenset(p.name for p in parts.all() if isinstance(p.value, Path))
    )


def tables_of(parts: Parts, settings: Settings) -> Tables:
    if not parts.has_examples():
        return Tables(parts, Stack([]))
    lists = {
        kind: arrays.read_names(part, settings)
        for (_, kind), part in parts.found.items()
        if kind in ("classes", "feature_names")
    }
    notes = Notes(list(parts.assumptions))
    sheets = read_sheets(parts, lists.get("feature_names"), settings, notes)
    stack = Stack(with_embeddings(sheets, parts, settings, notes))
    limits.check("rows", stack.rows, "The run")
    linear = parts.found.get((None, "coefficients"))
    return Tables(
        parts,
        stack,
        listed_classes=tuple(name.strip() for name in lists.get("classes", ())),
        feature_names=lists.get("feature_names"),
        coefficients=read_table(linear.value, linear.name, settings) if linear else None,
        assumptions=tuple(notes.assumptions),
    )


def _files_of(part: Part) -> list[tuple[str, Path]]:
    if not isinstance(part.value, Path):
        return []
    if part.value.is_dir():
        return [(f"{part.name}/{path.relative_to(part.value).as_posix()}", path) for path in part_files(part.value)]
    return [(part.name, part.value)]


def _fingerprint(name: str, path: Path) -> InputFile:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 23):  # large blocks, since each one waits its turn for the interpreter lock
            digest.update(block)
    return InputFile(name, digest.hexdigest())
