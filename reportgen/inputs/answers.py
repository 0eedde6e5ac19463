"""Each row's label, prediction and scores, as a Schema describes them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING
from reportgen.core.schema import NO_CLASS, Schema, Use
from reportgen.core.spelling import plain
from reportgen.inputs import lists, logits
from reportgen.inputs.column_values import truth_values
from reportgen.inputs.field import Field, finite, recoded
from reportgen.inputs.one_hot import class_column
from reportgen.inputs.selection import split_codes
from reportgen.inputs.stack import Stack
from reportgen.tasks import task_named
from reportgen.wording import quote

OVERFLOW = 3.4e38  # the largest float32, which is also what numpy.nan_to_num makes of its infinity
MOST_CLASSES = 2_000
_UNKNOWN, _STRAY = -2, -3


def check_class_count(count: int, place: str) -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"{place} has {count:,} classes; the limit is {MOST_CLASSES:,}. "
            "If the label is a quantity, pass --task regression; otherwise merge or leave out rare classes."
        )


def has_score_per_class(schema: Schema) -> bool:
    return bool(schema.classes) and not task_named(str(schema.task)).has_positive_class


def has_label_sets(schema: Schema) -> bool:
    return task_named(str(schema.task)).has_label_sets


def answer_key(answer: str) -> str:
    """The same for answers that differ only by case, space or closing punctuation."""
    return "".join(answer.casefold().split()).rstrip(".!?,;:…。！？")


def unanswered(prediction: Field, stack: Stack, schema: Schema) -> np.ndarray:
    """Marks the empty cells, except in a split that the model was not asked about."""
    empty, splits = prediction.levels[0] == MISSING, np.concatenate(split_codes(stack, schema))
    return empty & np.isin(splits, pd.unique(splits[~empty]))


@dataclass(frozen=True, eq=False)
class Answers:
    """Typed as `Split` describes."""

    label: np.ndarray | None
    prediction: np.ndarray | None
    scores: np.ndarray | None = None
    confidence: np.ndarray | None = None


class AnswerReader:
    """Reads the columns once, and converts scores a split at a time, so that no split's values affect another's."""

    def __init__(self, stack: Stack, schema: Schema) -> None:
        self._stack, self._schema = stack, schema
        self._places = {name: i for i, name in enumerate(schema.classes)}
        self._label = self._answer(schema.having("label"))
        self._prediction = self._answer(schema.having("prediction"))
        self.strays = self._settle_strays()
        by_kind: dict[str | None, list[Use]] = {}
        for use in schema.having("score"):
            by_kind.setdefault(use.scores or schema.scores, []).append(use)
        self._scores = {kind: self._columns(uses) for kind, uses in by_kind.items()}

    def of(self, rows: slice | np.ndarray) -> Answers:
        label, prediction = (None if each is None else each[rows] for each in (self._label, self._prediction))
        if not self._scores:
            return Answers(label, prediction)
        kinds = (self._converted(given[rows], scored, kind) for kind, (given, scored) in self._scores.items())
        values = reduce(lambda first, second: np.where(np.isnan(first), second, first), kinds)
        is_confidence = str(self._schema.scores).startswith("confidence")
        if has_score_per_class(self._schema):
            return Answers(label, prediction, *((None, values[:, 0]) if is_confidence else (values, None)))
        if is_confidence and prediction is not None:
            return Answers(label, prediction, np.choose(prediction + 1, [np.nan, 1 - values[:, 0], values[:, 0]]))
        return Answers(label, prediction, np.ascontiguousarray(values[:, 0]))

    def _settle_strays(self) -> np.ndarray | None:
        """Makes each answer that is no class a wrong prediction, and marks those rows."""
        uses, label, prediction = self._schema.having("prediction"), self._label, self._prediction
        if label is None or prediction is None or not any(NO_CLASS in use.spellings.values() for use in uses):
            return None
        strays = prediction == _STRAY
        if "" in uses[0].spellings:
            strays |= unanswered(self._stack.column(uses), self._stack, self._schema) & (label != MISSING)
        if NO_CLASS in self._places:
            prediction[strays] = self._places[NO_CLASS]
        else:
            prediction[strays] = np.where(label[strays] == MISSING, MISSING, 1 - label[strays])
        return strays

    def _answer(self, uses: Sequence[Use]) -> np.ndarray | None:
        if not uses:
            return None
        if not self._schema.classes:
            column = self._stack.column(uses)
            is_label = uses[0].role == "label"
            return (finite(column.numbers()) if is_label else usable(column.numbers_among_words())).astype(float)
        if has_label_sets(self._schema):
            return self._marks(uses).astype(np.int8)
        column = class_column(self._stack, uses)
        codes = recoded(column.levels[0], [*map(self._placer(uses), column.levels[1])])
        if (codes == _UNKNOWN).any():
            raise column.error(int(np.argmax(codes == _UNKNOWN)), "is not one of the run's classes. Correct it.")
        return codes

    def _placer(self, uses: Sequence[Use]) -> Callable[[str], int]:
        spellings = {text: name for use in uses for text, name in use.spellings.items()}

        def place_of(text: str) -> int:
            name = spellings.get(text, text)
            if name is None:
                return MISSING
            if name == NO_CLASS != text:
                return _STRAY
            return self._places.get(name, self._places.get(plain(name), _UNKNOWN))

        return place_of

    def _marks(self, uses: Sequence[Use]) -> np.ndarray:
        values, classes = self._columns(uses)
        if (wrong := (values != 0) & (values != 1) & np.isfinite(values)).any():
            row, place = np.argwhere(wrong)[0]
            column = self._stack.fields[uses[min(place, len(uses) - 1)].column]
            raise column.error(row, "should mark a class with 0 or 1. Correct it.")
        marks = np.zeros((len(values), len(self._places)), dtype=np.int8)
        marks[:, [self._places[name] for name in classes]] = values == 1
        marks[~np.isfinite(values).all(axis=1)] = MISSING
        return marks

    def _columns(self, uses: Sequence[Use]) -> tuple[np.ndarray, tuple[str, ...]]:
        """Numbers as they are written, and the class of each of their columns."""
        first = uses[0]
        if strangers := [name for use in uses for name in use.classes if name not in self._places]:
            raise InputError(f"The schema gives a column to {quote(strangers[0])}, which is not one of its classes.")
        if first.form in ("names", "pairs"):
            column = self._stack.column(uses)
            values = lists.by_class(column, first.separator, self._placer(uses), len(self._places))
            return values if has_label_sets(self._schema) else lists.completed(values), self._schema.classes
        if first.form == "list":
            column = self._stack.column(uses)
            values = np.full((self._stack.rows, len(first.classes)), np.nan) if column.is_empty else column.vectors()
            if values.shape[1] != max(len(first.classes), 1):
                raise InputError(f"{column.place} has {values.shape[1]} values per row, not one for each class.")
            return values, first.classes
        by_class: dict[tuple[str, ...], list[Use]] = {}
        for use in uses:
            by_class.setdefault(use.classes, []).append(use)
        columns = [self._numbers(own) for own in by_class.values()]
        return np.column_stack(columns), tuple(name for classes in by_class for name in classes)

    def _numbers(self, uses: Sequence[Use]) -> np.ndarray:
        column = self._stack.column(uses)
        if uses[0].role == "score" or column.is_numeric:
            return column.numbers_among_words()
        return truth_values(column)

    def _converted(self, given: np.ndarray, scored: tuple[str, ...], kind: str | None) -> np.ndarray:
        """Probabilities or raw scores, in the order of the classes; of a run with a positive class, only its own."""
        values, schema = given.astype(np.float64), self._schema
        if kind == "log-probability":
            values = np.exp(np.minimum(values, 0))
        elif kind in ("percent", "confidence-percent"):
            values /= 100
        if kind != "logit":
            values = usable(values)
        if not has_score_per_class(schema):
            values = self._of_positive_class(values, scored, kind)
        if kind == "logit":
            values = logits.probabilities(values, exclusive=values.shape[1] > 1 and not has_label_sets(schema))
        elif kind != "raw":
            values.clip(0, 1, out=values)
        return self._in_class_order(values, scored, kind) if has_score_per_class(schema) and scored else values

    def _of_positive_class(self, values: np.ndarray, scored: tuple[str, ...], kind: str | None) -> np.ndarray:
        negative, positive = self._schema.classes
        bounded = kind not in ("logit", "raw")
        if values.shape[1] == 1:
            return bounded - values if scored == (negative,) else values
        own, other = (values[:, [scored.index(name)]] for name in (positive, negative))
        if bounded or (kind == "raw" and np.allclose(own, -other, equal_nan=True)):
            return own
        with np.errstate(invalid="ignore"):
            return own - other

    def _in_class_order(self, values: np.ndarray, scored: tuple[str, ...], kind: str | None) -> np.ndarray:
        if scored != self._schema.classes:
            ordered = np.zeros((len(values), len(self._places)))  # a class without a column has no probability
            if kind == "raw":
                ordered += values.min(axis=1, keepdims=True) - 1
            ordered[:, [self._places[name] for name in scored]] = values
            values = ordered
        values[np.isnan(values).any(axis=1)] = np.nan
        return values


def usable(values: np.ndarray) -> np.ndarray:
    largest, least = (extreme.reduce(values, axis=None, initial=0) for extreme in (np.fmax, np.fmin))
    return values if max(largest, -least) < OVERFLOW else np.where(np.abs(values) >= OVERFLOW, np.nan, values)
