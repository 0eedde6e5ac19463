"""Puts a Run together from its parts."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.errors import InputError, OtherLayout
from reportgen.core.report import InputFile
from reportgen.core.run import Run, Split
from reportgen.core.schema import Schema
from reportgen.core.settings import COLUMN_ROLES, Settings
from reportgen.inputs import coefficients
from reportgen.inputs.infer.features import declared_features, read_columns
from reportgen.inputs.infer.outcomes import Outcomes, read_outcomes
from reportgen.inputs.infer.roles import Roles, find_row_roles
from reportgen.inputs.infer.splits import Selection, fold_codes, select_splits
from reportgen.inputs.layout import arrays
from reportgen.inputs.layout.discovery import Part, Parts, discover
from reportgen.inputs.layout.sheets import read_sheets, read_sparse_features, row_count_error
from reportgen.inputs.notes import Notes
from reportgen.inputs.records import side_tables
from reportgen.inputs.stack import Field, Stack, absent, finite
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.sources import part_files
from reportgen.inputs.tables.table import read_table
from reportgen.wording import plural, quote, split_name


def load_run(source: Any, settings: Settings) -> Run:
    """From a table, a log or a folder; a frame; or a mapping from files' names to frames, arrays or paths."""
    parts = discover(source, settings)
    with ThreadPoolExecutor(max_workers=1) as pool:
        files = [pool.submit(_fingerprint, name, path) for part in parts.all() for name, path in _files_of(part)]
        run = _read_examples(parts, settings) if parts.has_examples() else Run(settings)
        for kind, found in parts.side.items():
            run = _with_side_table(run, kind, found)
        inputs = sorted((file.result() for file in files), key=lambda file: file.name)
    pa.default_memory_pool().release_unused()  # the tables are gone, and the analysis needs the room
    return replace(run, name=parts.name, inputs=tuple(inputs))


def _with_side_table(run: Run, kind: side_tables.Kind, found: list[Part]) -> Run:
    try:
        record: dict[str, Any] = {kind: side_tables.read_side_table(kind, [p.value for p in found], run.settings)}
    except OtherLayout as error:
        if not run.splits or not isinstance(found[0].value, Path):  # what a caller passes is meant
            raise
        record = {"assumptions": (*run.assumptions, f"Not read: {error}")}
    return replace(run, **record)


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


def _read_examples(parts: Parts, settings: Settings) -> Run:
    notes = Notes()
    lists = {
        k: arrays.read_names(p, settings) for (_, k), p in parts.found.items() if k in ("classes", "feature_names")
    }
    stack = Stack(read_sheets(parts, lists.get("feature_names"), settings, notes))
    limits.check("rows", stack.rows, "The run")
    linear = parts.found.get((None, "coefficients"))
    weights = read_table(linear.value, linear.name, settings) if linear else None
    roles = Roles(
        stack,
        settings,
        notes,
        declared_features(stack, coefficients.feature_names(weights).tolist() if weights else ()),
    )
    find_row_roles(roles)
    outcomes = read_outcomes(roles, [name.strip() for name in lists.get("classes", ())])
    selections = select_splits(roles, _predicted(outcomes))
    folds, fold_names = fold_codes(roles, selections)
    sources = [part.name for (_, kind), part in parts.found.items() if kind in ("features", "coefficients")]
    columns = read_columns(roles, outcomes, selections, sources)
    sparse, sparse_names = read_sparse_features(parts, lists.get("feature_names"), settings)
    rows = _row_values(roles, outcomes, folds)
    splits = {
        name: Split(
            name,
            selection.count,
            **_selected(rows, selection, roles, f"the {split_name(name)} split"),
            features=columns.features.frame(name),
            context=columns.context.frame(name),
            shap=columns.shap.frame(name) if name in columns.shap.by_split else None,
            sparse=_sparse_rows(sparse, name, selection, roles),
        )
        for name, selection in selections.items()
    }
    group, time = roles.found.get("group"), roles.found.get("time")
    return Run(
        settings,
        task=outcomes.task,
        classes=outcomes.classes,
        splits=splits,
        probabilities=outcomes.probabilities,
        columns={role: roles.found[role].name for role in COLUMN_ROLES if role in roles.found},
        group_count=len(group.levels[1]) if group else 0,
        folds=fold_names,
        time_is_date=time is not None and not time.is_numeric,
        features_declared=columns.declared,
        sparse_names=sparse_names,
        coefficients=coefficients.read_coefficients(
            weights, Schema(task=outcomes.task, classes=outcomes.classes), (*stack.names, *sparse_names)
        )
        if weights
        else None,
        left_out=notes.left_out,
        assumptions=tuple(notes.assumptions),
    )


def _predicted(outcomes: Outcomes) -> np.ndarray:
    return np.logical_or.reduce([~absent(v) for v in (outcomes.prediction, outcomes.scores) if v is not None])


def _row_values(roles: Roles, outcomes: Outcomes, folds: np.ndarray | None) -> dict[str, Any]:
    """By the name of the Split field that they fill."""
    weight, ids, group, time, text = map(roles.found.get, ("weight", "id", "group", "time", "text"))
    return {
        "label": outcomes.label,
        "prediction": outcomes.prediction,
        "scores": outcomes.scores,
        "confidence": outcomes.confidence,
        "weight": weight and _weights(weight),
        "ids": ids and ids.text().str.strip(),
        "group": group and group.levels[0],
        "fold": folds,
        "time": time and (finite(time.numbers()).astype(np.float64) if time.is_numeric else time.dates()),
        "text": text and text.text(),
    }


def _weights(column: Field) -> np.ndarray:
    weights = finite(column.numbers()).astype(np.float64)
    if (weights < 0).any():
        raise column.error(
            int(np.argmax(weights < 0)), "is a negative weight. Correct it, or leave the column out with --drop."
        )
    return weights


def _selected(rows: Mapping[str, Any], selection: Selection, roles: Roles, title: str) -> dict[str, Any]:
    """A split's share of each array; none of an array that is wholly missing there."""
    selected: dict[str, Any] = {}
    for name, values in rows.items():
        if isinstance(values, pd.Series):
            own = values.iloc[selection.rows].reset_index(drop=True)
            selected[name] = own if own.notna().any() else None
        elif values is not None and not absent(own := values[selection.rows]).all():
            selected[name] = own
            if gaps := int(absent(own).sum()):
                roles.notes.assume(
                    f"In {title}, the {name.removesuffix('s')} is missing or infinite in {plural(gaps, 'row')}; "
                    "each analysis that needs it leaves those rows out."
                )
    if "weight" in selected and not (selected["weight"] > 0).any():
        column = quote(roles.found["weight"].name)
        raise InputError(f"The weight {column} is zero throughout {title}. Correct it, or pass it to --drop.")
    return selected


def _sparse_rows(matrices: Mapping[str | None, tuple[Part, Any]], name: str, selection: Selection, roles: Roles) -> Any:
    if name not in matrices and None not in matrices:
        return None
    part, matrix = matrices.get(name) or matrices[None]
    expected, holder = (
        (selection.count, f"the {split_name(name)} split") if name in matrices else (roles.stack.rows, roles.files)
    )
    if matrix.shape[0] != expected:
        raise row_count_error(part.name, matrix.shape[0], holder, expected)
    if gaps := int(np.sum(~np.isfinite(matrix.data))):
        roles.notes.assume(f"Treated as 0: {plural(gaps, 'cell')} (NaN or infinite) in {part.name}.")
        matrix.data[~np.isfinite(matrix.data)] = 0
    return matrix if name in matrices else matrix[selection.rows]
