"""What only some runs have: costs, protected columns, bounds, quantiles, embeddings and stray answers."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.run import is_present
from reportgen.core.schema import Schema, Use
from reportgen.core.settings import Settings
from reportgen.inputs.answers import usable
from reportgen.inputs.column_values import Gaps, stored_form, typed
from reportgen.inputs.field import Field
from reportgen.inputs.options import COST_ROLES
from reportgen.inputs.selection import Selection
from reportgen.inputs.stack import Stack
from reportgen.inputs.tables.vectors import vectors
from reportgen.wording import quote, split_name


def extras_in(
    split: str, selection: Selection, answers: Mapping[str, Any], stack: Stack, schema: Schema, settings: Settings
) -> dict[str, Any]:
    """By the name of the Split field that they fill. `answers` are the split's label and outputs."""
    return {
        "prices": _prices(split, selection, answers, stack, schema, settings),
        "protected": _protected(selection, stack, schema),
        "bounds": _outputs(selection, stack, (*schema.having("lower"), *schema.having("upper"))),
        "quantiles": _outputs(selection, stack, quantile_uses(schema)),
        "embeddings": _embeddings(selection, stack, schema.having("embedding")),
    }


def quantile_uses(schema: Schema) -> tuple[Use, ...]:
    return tuple(sorted(schema.having("quantile"), key=lambda use: use.level))


def stray_answers(strays: np.ndarray | None, selection: Selection, stack: Stack, schema: Schema) -> pd.Series | None:
    if strays is None or not len(rows := np.flatnonzero(strays[selection.rows])):
        return None
    codes, words = stack.column(schema.having("prediction")).levels
    return pd.Series(np.append(words.to_numpy(object), "")[codes[selection.rows][rows]], index=rows)


def image_root(settings: Settings, folder: Path | None) -> Path | None:
    if settings.image_root is None:
        return folder and folder.resolve()
    root = Path(settings.image_root).expanduser()
    if not root.is_dir():
        raise InputError(f"--image-root is {settings.image_root!r}, which is not a folder. Correct it.")
    return root.resolve()


def check_widths(embeddings: Mapping[str, np.ndarray | None]) -> None:
    widths = {values.shape[1]: name for name, values in embeddings.items() if values is not None}
    if len(widths) > 1:
        sizes = " and ".join(f"{width:,} in the {split_name(name)} split" for width, name in widths.items())
        raise InputError(f"The embeddings differ in width: {sizes}. Save them all from one model.")


def _prices(
    split: str, selection: Selection, answers: Mapping[str, Any], stack: Stack, schema: Schema, settings: Settings
) -> np.ndarray | None:
    """None for a split that lacks a cost's column, unless it is held out and scored."""
    columns = {role: stack.column(uses) for role in COST_ROLES if (uses := schema.having(role))}
    if not columns:
        return None
    is_scored = "label" in answers and bool({"prediction", "scores"} & answers.keys())
    prices = np.empty((selection.count, 2))
    for side, (role, cost) in enumerate(zip(COST_ROLES, (settings.cost_fp, settings.cost_fn), strict=True)):
        prices[:, side] = columns[role].numbers()[selection.rows] if role in columns else cost
        if np.isnan(prices[:, side]).all() and (split == "train" or not is_scored):
            return None
        wrong = ~(np.isfinite(prices[:, side]) & (prices[:, side] >= 0))
        if is_scored and (wrong := wrong & is_present(answers["label"])).any():
            problem = f"is no cost for --{role}. Give every labelled row a number that is 0 or more."
            raise columns[role].error(int(np.r_[selection.rows][wrong.argmax()]), problem)
    return prices


def _protected(selection: Selection, stack: Stack, schema: Schema) -> pd.DataFrame:
    seen = {use.column: use for use in schema.uses if use.role in ("feature", "context")}
    columns = {}
    for use in schema.having("protected"):
        column, use = stack.fields[use.column], seen.get(use.column, use)
        if column.is_vectors and not column.is_text:
            raise InputError(f"--protected names {quote(use.column)}, which holds lists. Give each row one level.")
        if selection.has(column):
            for name, values in typed(column, use.title or use.column, use.form or stored_form(column), Gaps()):
                columns[name] = values[selection.rows]
    return pd.DataFrame(columns, index=pd.RangeIndex(selection.count) if columns else None)


def _outputs(selection: Selection, stack: Stack, uses: tuple[Use, ...]) -> np.ndarray | None:
    columns = [usable(stack.fields[use.column].numbers_among_words()[selection.rows]) for use in uses]
    return np.column_stack(columns).astype(float) if any(is_present(values).any() for values in columns) else None


def _embeddings(selection: Selection, stack: Stack, uses: tuple[Use, ...]) -> np.ndarray | None:
    """Read a split at a time, so that an array of float32 is never copied."""
    columns = [stack.fields[use.column] for use in uses]
    if not any(map(selection.has, columns)):
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        values = _listed(selection, columns) if uses[0].form == "list" else _side_by_side(selection, columns)
        broken = ~np.isfinite(values.sum(axis=1))
    if not values.shape[1] or broken.all():
        return None
    return np.where(broken[:, None], np.float32(np.nan), values) if broken.any() else values


def _listed(selection: Selection, columns: list[Field]) -> np.ndarray:
    part, rows = selection.of(next(filter(selection.has, columns)))
    if part.table.is_empty(part.name):
        return np.empty((selection.count, 0))
    return vectors(part.table, part.name)[rows].astype(np.float32, copy=False)


def _side_by_side(selection: Selection, columns: list[Field]) -> np.ndarray:
    values = np.empty((len(columns), selection.count), dtype=np.float32)
    for i, column in enumerate(columns):
        values[i] = column.numbers()[selection.rows]
    return np.ascontiguousarray(values.T)
