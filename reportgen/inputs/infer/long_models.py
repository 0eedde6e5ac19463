"""Models one below another: the same examples come once for each level of some column."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.run import MISSING
from reportgen.core.schema import Role, Schema
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, claim
from reportgen.inputs.field import Field
from reportgen.inputs.infer.splits import is_resampled
from reportgen.inputs.selection import select_splits
from reportgen.inputs.subjects import reading_of
from reportgen.wording import listing, natural_order, quote

MOST_MODELS = 1000
COMPLETE = 0.8  # the share of the examples that a model must have, on average
PROBES = 50  # cells looked up to see whether a column repeats at all
MOST_KEYS, MOST_TRIED = 30, 6  # without an id: the first columns, text before numbers, tried as one


def models_in_rows(evidence: Evidence) -> tuple[dict[str, Schema], str]:
    """Each model's name with the decisions that pick it, and the start of a sentence that says where they are."""
    named = [evidence.stack.fields[use.column] for use in evidence.decided.having("model")]
    columns = [column for column in named if len(column.levels[1]) > 1]
    selections = select_splits(evidence.stack, evidence.decided)
    held_out = [selection for name, selection in selections.items() if name != "train"]
    for selection in held_out or selections.values():
        columns = columns or _model_columns(evidence, np.r_[selection.rows])
    if not columns:
        return {}, ""
    codes = pd.DataFrame({i: column.levels[0] for i, column in enumerate(columns)}).drop_duplicates().to_numpy()
    models = {}
    for own in codes[(codes != MISSING).all(axis=1)]:
        levels = [column.levels[1][code] for column, code in zip(columns, own, strict=True)]
        picked = Schema(model="/".join(levels))
        for column, level in zip(columns, levels, strict=True):
            others = {word: None for word in column.levels[1] if word != level}
            picked += claim(column, "model", "the same examples come once for each of its values", spellings=others)
        models["/".join(levels)] = picked
    where = f"{columns[0].given[0].table.name}, going by {listing([quote(column.name) for column in columns])}, has"
    return {name: models[name] for name in sorted(models, key=natural_order)}, where


def _model_columns(evidence: Evidence, rows: np.ndarray) -> list[Field]:
    for key in _example_keys(evidence, rows):
        examples = _combined([column.levels[0][rows] for column in key])
        if columns := _crossing(evidence, rows, examples, key):
            return columns
    return next(([column] for column in _named_factors(evidence) if _repeats_labels(evidence.label, column, rows)), [])


def _example_keys(evidence: Evidence, rows: np.ndarray) -> Iterator[list[Field]]:
    """Columns that may tell one example from another, and that repeat."""
    own = {role: evidence.stack.column(uses) for role in _KEY_ROLES if (uses := evidence.decided.having(role))}
    yield from ([column] for column in own.values() if _recurs(evidence.label, [column], rows))
    if "time" in own and "group" in own and _recurs(evidence.label, [own["time"], own["group"]], rows):
        yield [own["time"], own["group"]]
    if "id" not in own and (evidence.has("fold") or _named_factors(evidence)):
        varied = [column for column in list(evidence.free.values())[:MOST_KEYS] if _is_varied(column)]
        others = sorted(varied, key=lambda column: column.is_numeric)[:MOST_TRIED]
        inputs = (c for c in others if _recurs(evidence.label, [c], rows))
        yield from ([column] for column, _ in zip(inputs, range(2), strict=False))


_KEY_ROLES: tuple[Role, ...] = ("id", "text", "time")


def _is_varied(column: Field) -> bool:
    if not _is_flat(column) or reading_of(column.name).is_output:
        return False
    first = column.given[0]
    return pc.count_distinct(first.table.cells(first.name)[:2000]).as_py() >= values.ENOUGH_ROWS


def _is_flat(column: Field) -> bool:
    kinds = (part.table.cells(part.name).type for part in column.given)
    return not column.is_vectors and not any(pa.types.is_nested(kind) or pa.types.is_null(kind) for kind in kinds)


def _recurs(label: Field, key: list[Field], rows: np.ndarray) -> bool:
    """A quick look at whether examples come again with their labels, since coding a million ids takes long."""
    places = [column.within(rows) for column in (*key, label)]
    if not all(map(_is_flat, key)) or not all(part for part, _ in places):
        return False
    (cells, own), *others = ((part.table.cells(part.name), own) for part, own in places if part)
    probes = pc.unique(cells.take(own[np.linspace(0, len(own) - 1, PROBES).astype(int)])).drop_null()
    if not len(probes):
        return False
    found = np.flatnonzero(pc.is_in(cells, probes).to_numpy()[own])
    if len(found) > PROBES * MOST_MODELS:  # too few different values to be examples
        return False
    columns = [cells.take(own[found]), *(each.take(at[found]) for each, at in others)]
    sample = pd.DataFrame({i: each.to_pandas() for i, each in enumerate(columns) if not pa.types.is_nested(each.type)})
    times = sample.value_counts(list(range(len(key))), dropna=False)
    return bool(np.mean(times > 1) >= 0.6) and len(sample.drop_duplicates()) == len(times)


def _factors(evidence: Evidence) -> list[Field]:
    """The columns that could name a model."""
    resampled = is_resampled(evidence)
    columns = [
        evidence.stack.fields[column.name]
        for column in evidence.open_to("model")
        if not column.is_vectors and not (resampled and (names.REPEAT.fullmatch(column.key) or column.name == "id2"))
    ]
    return [
        c
        for c in columns
        if _is_named_as_model(c) or not (reading_of(c.name).is_output or names.DERIVED.fullmatch(c.key))
    ]


def _named_factors(evidence: Evidence) -> list[Field]:
    """Those that could without an id: words, or numbers that are called a model."""
    return [column for column in _factors(evidence) if _is_named_as_model(column) or not column.is_numeric]


def _is_named_as_model(column: Field) -> bool:
    return names.CANDIDATE_MODEL.fullmatch(column.key) is not None


def _crossing(evidence: Evidence, rows: np.ndarray, examples: np.ndarray, key: list[Field]) -> list[Field]:
    """The fewest columns whose levels each have every example once."""
    count, label = examples.max() + 1, evidence.label
    if len(rows) < 1.5 * count or count < 2:
        return []
    # A subject's id also recurs in each epoch of a recording, but with other labels.
    if not label.is_vectors and not values.determines(examples, label.levels[0][rows]):
        return []
    factors, fold = [column for column in _factors(evidence) if column not in key], evidence.column("fold")
    if fold and is_resampled(evidence):
        examples = _combined([examples, evidence.stack.fields[fold.name].levels[0][rows]])
        count = examples.max() + 1
    elif fold and not evidence.is_chosen("fold"):
        factors.append(evidence.stack.fields[fold.name])
    if not any(use.column == key[0].name for use in evidence.decided.uses):
        # A file's windows are numbered too, so without an id a number must be called a model to be one.
        factors = [column for column in factors if not column.is_numeric or _is_named_as_model(column)]
    varying = [column for column in factors if not values.determines(examples, column.levels[0][rows])]
    fullness = {column: _fullness(examples, column.levels[0][rows]) for column in varying}
    crossed = [column for column in varying if fullness[column] >= COMPLETE]
    crossed.sort(key=lambda column: (-round(fullness[column], 2), not _is_named_as_model(column)))
    # Other views, visits or crops of an example have other inputs. Other models have the same.
    differing = [column for column in varying if column not in crossed and not _may_follow_model(column)]
    is_same_input = 2 * len(differing) <= len(factors) - len(crossed) and not any(map(_is_input, differing))
    if not (is_same_input or any(map(_is_named_as_model, crossed))):
        return []
    chosen: list[Field] = []
    for column in crossed:
        finer = _combined([examples, column.levels[0][rows]])
        if finer.max() > examples.max():
            chosen, examples = [*chosen, column], finer
    is_once_each = examples.max() + 1 >= 0.9 * len(rows)
    has_enough = count >= 5 or evidence.has("id")
    return chosen if has_enough and (is_once_each or any(map(_is_named_as_model, chosen))) else []


def _may_follow_model(column: Field) -> bool:
    return names.matches(column.name, (names.DOUBTFUL_DERIVED, names.VERDICT, names.COST_OF_ANSWER))


def _is_input(column: Field) -> bool:
    return names.PATH.fullmatch(column.key) is not None


def _fullness(examples: np.ndarray, codes: np.ndarray) -> float:
    """The share of all pairs of an example and a level that occur."""
    levels = len(pd.unique(codes))
    return 0.0 if levels > MOST_MODELS else (_combined([examples, codes]).max() + 1) / (levels * (examples.max() + 1))


def _combined(codes: list[np.ndarray]) -> np.ndarray:
    result = np.zeros(len(codes[0]), dtype=np.int64)
    for own in codes:
        result = pd.factorize(result * (int(own.max()) + 2) + own + 1)[0]
    return result


def _repeats_labels(label: Field, model: Field, rows: np.ndarray) -> bool:
    """Without ids: the same irregular run of labels under every level."""
    models = model.levels[0][rows]
    sizes = np.bincount(models + 1)
    sizes = sizes[sizes > 0]
    if label.is_vectors or len(sizes) < 2 or np.ptp(sizes) or sizes[0] < 30:
        return False
    runs = label.levels[0][rows][np.argsort(models, kind="stable")].reshape(len(sizes), -1)
    stretches = np.diff(np.flatnonzero(np.diff(runs[0])))  # a designed experiment repeats its labels regularly
    in_blocks = _is_named_as_model(model) and len(stretches) < len(np.unique(runs[0])) > 1  # sorted by class
    turns, period = runs[0][np.flatnonzero(np.diff(runs[0]))], len(np.unique(runs[0]))
    irregular = len(np.unique(stretches)) > 3 or period > 0.8 * sizes[0] or (turns[period:] != turns[:-period]).any()
    return bool((irregular or in_blocks) and (runs == runs[0]).all())
