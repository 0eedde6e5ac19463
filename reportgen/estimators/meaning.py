"""What a model's answers mean: its task, its classes, and the class of each of its outputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reportgen.core.errors import InputError, private
from reportgen.core.run import MISSING
from reportgen.core.settings import Settings
from reportgen.estimators.classes import ClassNames, distinct
from reportgen.estimators.data import Data
from reportgen.estimators.libraries.adapter import Adapter, Gives
from reportgen.estimators.predictor import Answer
from reportgen.inputs.answers import check_class_count
from reportgen.inputs.options import named_class
from reportgen.inputs.positive import conventional_pair, default_pair
from reportgen.tasks import task_named
from reportgen.tasks.binary import BINARY
from reportgen.tasks.multiclass import MULTICLASS
from reportgen.tasks.multilabel import MULTILABEL
from reportgen.tasks.regression import REGRESSION
from reportgen.tasks.task import Task
from reportgen.wording import listing, quote

# Whole numbers from a model that says nothing of itself are classes up to this many values, and counts beyond.
FEW_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Meaning:
    task: Task
    gives: Gives  # never "unstated"
    classes: tuple[str, ...] = ()  # the run's
    scored: tuple[str, ...] = ()  # the model's own, in the order of its outputs; a lone score points to the last
    names: ClassNames = field(default_factory=lambda: ClassNames(()))
    assumptions: tuple[str, ...] = ()

    @property
    def has_scores(self) -> bool:
        return self.gives in ("probability", "raw")

    def coded(self, values: np.ndarray) -> np.ndarray:
        """Labels or predictions as a Split holds them."""
        if self.task.has_classes:
            return self.names.codes(values.ravel(), self.classes)
        if self.task.has_quantity:
            return values.ravel().astype(float)
        marks = self.names.codes(values.ravel(), ("0", "1")).astype(np.int8).reshape(values.shape)
        marks[(marks == MISSING).any(axis=1)] = MISSING
        return marks

    def prediction(self, answer: Answer) -> np.ndarray | None:
        """None where the model gives scores and leaves the choice to the caller."""
        chosen = answer.labels if self.has_scores else answer.outputs
        return None if chosen is None else self.coded(chosen)

    def scores(self, outputs: np.ndarray) -> np.ndarray:
        """A column for each of the run's classes, so that either of two can be the positive one."""
        outputs, bounded = outputs.astype(float), self.gives == "probability"
        if outputs.shape[1] == 1 < len(self.scored):
            outputs = np.hstack([bounded - outputs, outputs])
        if self.scored == self.classes:
            return outputs
        never = np.full(len(outputs), 0.0 if bounded else np.nanmin(outputs) - 1)  # for a class that it never saw
        places = {name: place for place, name in enumerate(self.scored)}
        return np.column_stack([outputs, never])[:, [places.get(name, -1) for name in self.classes]]

    def run_scores(self, outputs: np.ndarray) -> np.ndarray:
        """As a Split holds them."""
        scores = self.scores(outputs)
        if not self.task.has_positive_class:
            return scores
        compete = self.gives == "raw" and outputs.shape[1] > 1
        return scores[:, 1] - scores[:, 0] if compete else scores[:, 1]


def meaning_of(model: Adapter, data: Mapping[str, Data], answers: Sequence[Answer], settings: Settings) -> Meaning:
    labelled = [split for split in data.values() if split.y is not None]
    labels = [split.y for split in labelled if split.y is not None]
    chosen = _chosen_task(settings)
    if labels[0].ndim == 2:
        return _label_sets(model, labelled[0].label_names, labels, answers, chosen)
    predictions = [answer.outputs if answer.labels is None else answer.labels for answer in answers]
    several = predictions[0].shape[1] > 1 and (answers[0].labels is not None or model.gives in ("quantity", "label"))
    if several or chosen is MULTILABEL:
        raise InputError(
            "y has one column, but the model or task= has several targets. For a multilabel model, pass y with a "
            "column of 0 and 1 for each label; otherwise make a report for each target, with a model for each."
        )
    seen, gives = distinct(labels), model.gives
    if chosen is REGRESSION:
        gives = "quantity"
    elif gives == "unstated" or (gives == "quantity" and chosen):
        gives = _read_off(seen, answers, classifies=chosen is not None)
    if gives != "quantity":
        return _with_positive(_classes(model, gives, seen, answers, settings), labels, settings)
    if not _are_numbers(seen) or answers[0].outputs.shape[1] > 1 or model.classes:
        raise InputError(
            "A regression needs numbers in y, and a model that predicts one number for each row. "
            "Pass y as it was for fitting, and a regressor or no task=."
        )
    return Meaning(REGRESSION, gives)


def _chosen_task(settings: Settings) -> Task | None:
    return task_named(settings.task) if settings.task else None


def _label_sets(
    model: Adapter, names: tuple[str, ...], labels: list[np.ndarray], answers: Sequence[Answer], chosen: Task | None
) -> Meaning:
    if not set(distinct(labels)) <= {0, 1} or model.gives == "quantity" or chosen not in (None, MULTILABEL):
        raise InputError(
            f"y has {len(names):,} columns, so this is a multi-output run, which reportgen analyses only for a "
            "multilabel classifier, whose y holds 0 and 1. Make a report for each target, with one label or value "
            "per row."
        )
    answer = answers[0]
    if any(each is not None and each.shape[1] != len(names) for each in (answer.outputs, answer.labels)):
        raise InputError(
            f"y has {len(names):,} columns, but the model does not predict as many labels. "
            "Pass y as it was for fitting: one label or value per row, unless the model is multilabel."
        )
    gives: Gives = model.gives
    if gives == "unstated":
        gives = "label" if np.isin(answer.outputs, (0, 1)).all() else _kind_of_scores(answers)
    return Meaning(MULTILABEL, gives, names, names, ClassNames((0, 1)))


def _read_off(seen: list[Any], answers: Sequence[Answer], classifies: bool) -> Gives:
    """What the outputs of a bare `predict` are, going by them and by the labels."""
    outputs = [answer.outputs for answer in answers]
    if outputs[0].shape[1] > 1:
        return _kind_of_scores(answers)
    said = distinct(outputs)
    if not _are_numbers(said):
        return "label"
    has_two = len(seen) <= 2 and not (_are_numbers(seen) and _has_fractions(seen))
    if _has_fractions(said) and not set(said) <= set(seen):
        return _kind_of_scores(answers) if has_two or classifies else "quantity"
    if classifies or not _are_numbers(seen):
        return "label"
    return "quantity" if _has_fractions(seen) or len({*seen, *said}) > FEW_CLASSES else "label"


def _kind_of_scores(answers: Sequence[Answer]) -> Gives:
    beyond = any(((answer.outputs < 0) | (answer.outputs > 1)).any() for answer in answers)
    return "raw" if beyond else "probability"


def _are_numbers(values: list[Any]) -> bool:
    return all(isinstance(value, int | float | np.number) for value in values)


def _has_fractions(numbers: list[Any]) -> bool:
    values = np.array(numbers, dtype=float)
    return bool((np.floor(values) < values).any())


def _classes(model: Adapter, gives: Gives, seen: list[Any], answers: Sequence[Answer], settings: Settings) -> Meaning:
    predicted = [answer.outputs if gives == "label" else answer.labels for answer in answers]
    said = distinct(each for each in predicted if each is not None)
    own = model.classes or (said if gives == "label" else _unnamed_classes([*seen, *said], answers[0], settings))
    names = ClassNames([*own, *seen, *said] if model.classes else [*seen, *own, *said])
    classes, scored = names.in_order(), names.of(own)
    if not set(names.of(seen)) & set(scored) and len(classes) > 2:
        given, known = (private(repr(each[0]), "others") for each in (names.of(seen), scored))
        raise InputError(
            f"y holds labels such as {given}, but the model predicts classes such as {known}. "
            "Pass y encoded as it was for fitting."
        )
    check_class_count(len(classes), "y")
    chosen = _chosen_task(settings)
    if chosen is BINARY and len(classes) > 2:
        raise InputError(f"task is binary, but the model and y have {len(classes):,} classes. Leave task= out.")
    task = MULTICLASS if len(classes) > 2 or chosen is MULTICLASS else BINARY
    return Meaning(task, gives, classes, scored, names)


def _unnamed_classes(seen: list[Any], answer: Answer, settings: Settings) -> list[Any]:
    """For a model that has scores and no names for them, as a bare booster or a network."""
    width, names = answer.outputs.shape[1], ClassNames(seen)
    found = names.in_order()
    if set(seen) <= set(range(max(width, 2))):
        return list(range(max(width, 2)))
    if width == 1 and len(found) <= 2 and settings.positive is not None:
        positive = named_class(settings.positive, found)
        return [next((name for name in found if name != positive), f"not {positive}"), positive]
    if width == 1 and (pair := conventional_pair(found)):
        return list(pair)
    if width == len(found) > 1:
        return list(found)
    remedy = "Name the class that high scores point to with positive=" if len(found) == 2 else "Give it a classes_ list"
    raise InputError(
        f"The model does not say which classes its scores are for, and y ({private(listing([*map(quote, found)]))}) "
        f"does not settle it. {remedy}, or pass y as the numbers of the classes."
    )


def _with_positive(meaning: Meaning, labels: list[np.ndarray], settings: Settings) -> Meaning:
    if not meaning.task.has_positive_class:
        return meaning
    classes = meaning.classes
    if len(classes) == 1:
        classes = conventional_pair(classes) or (f"not {classes[0]}", classes[0])
    if settings.positive is not None:
        positive = named_class(settings.positive, classes)
        return replace(meaning, classes=classes if positive == classes[1] else classes[::-1])
    codes = np.concatenate([meaning.names.codes(each, classes) for each in labels])
    pair, reason = default_pair({name: int(np.sum(codes == code)) for code, name in enumerate(classes)})
    return replace(meaning, classes=pair, assumptions=(reason,))
