"""Tables and a Schema make a Run. Nothing is guessed here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError, OtherLayout
from reportgen.core.run import Run, Split, is_present
from reportgen.core.schema import NO_CLASS, Role, Schema
from reportgen.core.settings import Settings
from reportgen.inputs import extras, names
from reportgen.inputs.answers import AnswerReader, has_score_per_class
from reportgen.inputs.coefficients import read_coefficients
from reportgen.inputs.field import Field, finite, recoded
from reportgen.inputs.frames import frames_of
from reportgen.inputs.layout.embeddings import embedding_files
from reportgen.inputs.layout.parts import Part
from reportgen.inputs.layout.sheets import read_sparse_features, row_count_error
from reportgen.inputs.options import NAMED_ROLES
from reportgen.inputs.origin import origin_of
from reportgen.inputs.params import read_params
from reportgen.inputs.reading import Tables, read_tables
from reportgen.inputs.records import side_tables
from reportgen.inputs.sample_fields import sample_fields
from reportgen.inputs.selection import Selection, of_model, select_splits
from reportgen.inputs.stack import Stack
from reportgen.inputs.tables.dates import from_digits, from_serials
from reportgen.wording import natural_order, plural, quote, split_name

_OUTPUTS = ("prediction", "scores", "confidence")


def build_run(source: Any, schema: Schema, settings: Settings) -> Run:
    """`source` is anything that `load_run` takes."""
    return from_tables(read_tables(source, settings), schema, settings)


def from_tables(tables: Tables, schema: Schema, settings: Settings) -> Run:
    run = _examples(tables, schema, settings) if tables.stack.sheets else Run(settings)
    for kind, found in tables.parts.side.items():
        run = _with_side_table(run, kind, found)
    if tables.parts.params:
        run = _with_params(run, tables.parts.params)
    inputs = sorted((file.result() for file in tables.fingerprints), key=lambda file: file.name)
    return replace(run, name=tables.parts.name, inputs=tuple(inputs))


def _with_side_table(run: Run, kind: side_tables.Kind, found: list[Part]) -> Run:
    try:
        record: dict[str, Any] = {kind: side_tables.read_side_table(kind, [p.value for p in found], run.settings)}
    except OtherLayout as error:
        if not run.splits or not isinstance(found[0].value, Path):  # what a caller passes is meant
            raise
        record = {"assumptions": (*run.assumptions, f"Not read: {error}")}
    return replace(run, **record)


def _with_params(run: Run, part: Part) -> Run:
    try:
        return replace(run, params=read_params(part))
    except InputError as error:
        if not isinstance(part.value, Path):
            raise
        return replace(run, assumptions=(*run.assumptions, f"Not read: {error}"))  # other tools use that name too


def _examples(tables: Tables, schema: Schema, settings: Settings) -> Run:
    if not schema.having("embedding"):
        schema += embedding_files(tables.stack)
    for use in schema.uses:
        if use.role != "left-out" and use.column not in tables.stack.fields:
            raise InputError(f"The {use.role} column {quote(use.column)} is not in {tables.stack.files}. Add it.")
    stack = of_model(tables.stack, schema)
    selections = select_splits(stack, schema)
    rows, folds = _row_values(stack, schema)
    answers = AnswerReader(stack, schema)
    sparse, sparse_names = read_sparse_features(tables.parts, tables.feature_names, settings)
    group = _column(stack, schema, "group")
    rows["group"], group_names = group.sorted_levels() if group else (None, pd.Index([]))
    rows["time"], time_is_date = _times(_column(stack, schema, "time"))
    fields = {}
    for name, selection in selections.items():  # before the frames, which free the columns that they have read
        own = fields[name] = _answers_in(selection, answers, stack, schema) | _values_in(selection, rows)
        own |= extras.extras_in(name, selection, own, stack, schema, settings)
        own["stray_answers"] = extras.stray_answers(answers.strays, selection, stack, schema)
        own["origin"] = origin_of(selection, stack, schema, tables.files)
        own |= sample_fields(selection, stack, own.get("weight"))
    extras.check_widths({name: own["embeddings"] for name, own in fields.items()})
    frames, dates, gaps = frames_of(tables, stack, schema, selections)
    splits, said = {}, [*tables.assumptions, *schema.assumptions, *gaps.sentences()]
    for name, selection in selections.items():
        own = fields[name]
        _check_weights(own.get("weight"), name, schema)
        said += _missing(own, name, sealed=settings.seal_test and name == "test")
        matrix, notes = _sparse_rows(sparse, name, selection, stack)
        said += notes
        features, context, shap = (
            pd.DataFrame(frames[name, role], index=pd.RangeIndex(selection.count), copy=False)
            for role in ("feature", "context", "shap")
        )
        given_shap = shap if shap.shape[1] else None
        splits[name] = Split(
            name, selection.count, **own, features=features, context=context, shap=given_shap, sparse=matrix
        )
    linear = tables.coefficients
    return Run(
        settings,
        schema=schema,
        task=schema.task,
        classes=schema.classes,
        splits=splits,
        probabilities=schema.scores not in (None, "raw") and any(s.scores is not None for s in splits.values()),
        columns=dict(_titles(schema)),
        group_count=len(group_names),
        group_names=group_names,
        folds=folds,
        time_is_date=time_is_date,
        date_columns=dates,
        features_declared=schema.features_declared,
        sparse_names=sparse_names,
        bounds_level=next((use.level for use in schema.having("lower") if use.level), None),
        quantile_levels=tuple(use.level for use in extras.quantile_uses(schema)),
        image_root=extras.image_root(settings, tables.parts.folder) if schema.having("image") else None,
        invalid_class=len(schema.classes) - 1 if answers.strays is not None and NO_CLASS in schema.classes else None,
        coefficients=read_coefficients(linear, schema, stack.names, sparse_names) if linear else None,
        left_out=_left_out(stack, schema),
        assumptions=tuple(dict.fromkeys(said)),
    )


def _column(stack: Stack, schema: Schema, role: Role) -> Field | None:
    uses = schema.having(role)
    return stack.column(uses) if uses else None


def _titles(schema: Schema) -> Iterator[tuple[str, str]]:
    for role in NAMED_ROLES:
        if uses := schema.having(cast(Role, role)):
            positive = [use for use in uses if use.classes == schema.classes[1:] and not has_score_per_class(schema)]
            use = (positive or uses)[0]
            if role == "score" or len(use.classes) != 1:  # one class's marks do not name the label
                yield role, use.title or use.column


def _left_out(stack: Stack, schema: Schema) -> dict[str, str]:
    known = {use.column for use in schema.uses}
    unknown = {name: "not part of the run as it was described" for name in stack.names if name not in known}
    return {use.title or use.column: use.reason for use in schema.having("left-out")} | unknown


def _row_values(stack: Stack, schema: Schema) -> tuple[dict[str, Any], tuple[str, ...]]:
    """By the name of the Split field that they fill; and the folds' names."""
    roles: tuple[Role, ...] = ("weight", "id", "text", "image", "fold")
    weight, ids, text, image, fold = (_column(stack, schema, role) for role in roles)
    inputs = [stack.fields[use.column] for use in schema.having("other-input")]
    if image and not (ids and ids.name == image.name):
        inputs.append(image)
    values: dict[str, Any] = {
        "weight": weight and _weights(weight),
        "ids": ids and ids.text().str.strip(),
        "images": image and image.text().str.strip(),
        "text": text and text.text(),
        "other_inputs": _hashes(inputs),
    }
    if fold is None:
        return values, ()
    codes, words = fold.levels
    spellings = schema.having("fold")[0].spellings
    folds = sorted((word for word in words if spellings.get(word, word) is not None), key=natural_order)
    return values | {"fold": recoded(codes, pd.Index(folds).get_indexer(words))}, tuple(folds)


def _times(column: Field | None) -> tuple[np.ndarray | None, bool]:
    """And whether they are dates."""
    if column is None:
        return None, False
    if not column.is_numeric:
        return column.dates(), True
    numbers = finite(column.numbers()).astype(np.float64)
    moments = from_digits(numbers)
    if moments is None and names.matches(column.name, names.NUMBERED_DATE):
        moments = from_serials(numbers)
    return (numbers, False) if moments is None else (moments, True)


def _weights(column: Field) -> np.ndarray:
    weights = finite(column.numbers()).astype(np.float64)
    if (weights < 0).any():
        problem = "is a negative weight. Correct it, or leave the column out with --drop."
        raise column.error(int(np.argmax(weights < 0)), problem)
    return weights


def _hashes(columns: list[Field]) -> np.ndarray | None:
    """Of the columns that every table has, since the others would set equal rows apart."""
    hashes = {}
    for column in (column for column in columns if all(column.parts)):
        codes, words = column.levels
        hashes[column.name] = np.append(pd.util.hash_array(words.to_numpy(object), categorize=False), np.uint64(0))[
            codes
        ]
    return pd.util.hash_pandas_object(pd.DataFrame(hashes), index=False).to_numpy() if hashes else None


def _answers_in(selection: Selection, reader: AnswerReader, stack: Stack, schema: Schema) -> dict[str, Any]:
    """An output that is wholly missing stays, since a model that failed on every row is not one that was not asked."""
    answers = reader.of(selection.rows)
    own = {}
    if answers.label is not None and is_present(answers.label).any():
        own["label"] = answers.label
    for name in _OUTPUTS:
        uses = schema.having("prediction" if name == "prediction" else "score")
        if getattr(answers, name) is not None and any(selection.has(stack.fields[use.column]) for use in uses):
            own[name] = getattr(answers, name)
    return own


def _values_in(selection: Selection, rows: Mapping[str, Any]) -> dict[str, Any]:
    """A split's share of each array; none of an array that is wholly missing there."""
    selected: dict[str, Any] = {}
    for name, values in rows.items():
        if isinstance(values, pd.Series):
            own = values.iloc[selection.rows].reset_index(drop=True)
            selected[name] = own if own.notna().any() else None
        elif values is not None and (name == "other_inputs" or is_present(values[selection.rows]).any()):
            selected[name] = values[selection.rows]
    return selected


def _check_weights(weights: np.ndarray | None, split: str, schema: Schema) -> None:
    if weights is not None and not (weights > 0).any():
        raise InputError(
            f"The weight {quote(schema.having('weight')[0].column)} is zero throughout the {split_name(split)} split. "
            "Correct it, or pass it to --drop."
        )


def _missing(own: Mapping[str, Any], split: str, sealed: bool) -> Iterator[str]:
    for name in ("label", *(() if sealed else _OUTPUTS), "weight", "group", "fold", "time"):
        if name in own and (gaps := int(np.sum(~is_present(own[name])))):
            yield (
                f"In the {split_name(split)} split, the {name.removesuffix('s')} is missing or infinite in "
                f"{plural(gaps, 'row')}; each analysis that needs it leaves those rows out."
            )


def _sparse_rows(
    matrices: Mapping[str | None, tuple[Part, Any]], name: str, selection: Selection, stack: Stack
) -> tuple[Any, list[str]]:
    if name not in matrices and None not in matrices:
        return None, []
    part, matrix = matrices.get(name) or matrices[None]
    if name in matrices:
        expected, holder = selection.count, f"the {split_name(name)} split"
    else:
        expected, holder = stack.rows, stack.files
    if matrix.shape[0] != expected:
        raise row_count_error(part.name, matrix.shape[0], holder, expected)
    gaps = ~np.isfinite(matrix.data)
    matrix.data[gaps] = 0
    said = [f"Treated as 0: {plural(int(gaps.sum()), 'cell')} (NaN or infinite) in {part.name}."] if gaps.any() else []
    return matrix if name in matrices else matrix[selection.rows], said
