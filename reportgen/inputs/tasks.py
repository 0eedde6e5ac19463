"""What a column's values say about it, where its name leaves a doubt."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from reportgen.inputs import limits, names
from reportgen.inputs.classes import Answers
from reportgen.inputs.roles import Roles
from reportgen.inputs.stack import Column, Field
from reportgen.inputs.tables import read_table
from reportgen.wording import quote

FEW_CLASSES = 20  # whole numbers with no more distinct values than this are classes


def is_regression(roles: Roles, label: Field, prediction: Field | None, classes_listed: bool) -> bool:
    if roles.settings.task:
        return roles.settings.task == "regression"
    if classes_listed or not (label.is_numeric or _mostly_fractions(label)):
        return False
    reason = _why_quantity(roles, label.numbers(), prediction)
    if reason:
        roles.notes.assume(f"The task is regression, because {reason}; --task changes it.")
    return bool(reason)


def _mostly_fractions(column: Field) -> bool:
    """A quantity with a stray word is an error in that cell, not thousands of classes."""
    head = column.head()
    return head.nunique() > FEW_CLASSES and head.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5


def _why_quantity(roles: Roles, truth: np.ndarray, prediction: Field | None) -> str | None:
    values = pd.unique(truth[np.isfinite(truth)])
    fractional = _has_fractions(values)
    guesses = prediction.numbers() if prediction and (prediction.is_numeric or _mostly_fractions(prediction)) else None
    if prediction and guesses is None:
        return "the labels are fractional numbers" if fractional and len(values) > FEW_CLASSES else None
    if len(values) <= 2 and not fractional:
        return None
    if guesses is None:
        lone = any(roles.candidates("score", (names.DOUBTFUL_SCORE,), lambda c: c.is_numeric and _exceeds_one(c)))
        lone = lone or (
            "score" in roles.chosen and roles.chosen["score"].is_numeric and _exceeds_one(roles.chosen["score"])
        )
        many = len(values) > FEW_CLASSES
        return "the labels are quantities" if (fractional and many) or (lone and (many or fractional)) else None
    guessed = pd.unique(guesses[np.isfinite(guesses)])
    if fractional:
        levels = len(values) <= FEW_CLASSES and np.isin(guessed, values).all() and len(truth) > 5 * len(values)
        return None if levels else "the labels are fractional numbers"
    if _has_fractions(guessed):
        rarest = np.sort(np.unique(truth[np.isfinite(truth)], return_counts=True)[1])[:-2].sum()
        stray = (
            guessed.min() >= 0
            and guessed.max() <= 1
            and {0, 1} <= set(values)
            and rarest < 0.01 * len(truth)
            and len(values) == 3
        )
        return None if stray else "the labels take more than two values and the predictions are fractional"
    class_outputs = (names.PROBABILITY, names.LOGIT, *names.CONFIDENCE)
    if any(roles.candidates("score", class_outputs, lambda _: True)):
        return None
    return (
        "the labels are whole numbers that wrong predictions come close to"
        if _near_misses(truth, guesses, values, guessed)
        else None
    )


def _near_misses(truth: np.ndarray, guesses: np.ndarray, values: np.ndarray, guessed: np.ndarray) -> bool:
    """A regressor is seldom exactly right but usually close; a classifier's wrong class is any other number."""
    distinct = len(np.union1d(values, guessed))
    both = np.isfinite(truth) & np.isfinite(guesses)
    misses = np.abs(truth[both] - guesses[both])
    if distinct > limits.MOST["classes"]:
        return True
    if not misses.any() or np.mean(misses == 0) > 0.5:
        return False
    if distinct > len(misses) / 2 and np.mean(misses == 0) < 0.2 and distinct > 5:
        return True
    by_chance = np.abs(truth[both] - np.median(truth[both])).mean() * 4 / 3
    return distinct > FEW_CLASSES and misses[misses > 0].mean() < 0.75 * by_chance


def _exceeds_one(column: Field) -> bool:
    return bool((np.abs(column.numbers()) > 1).any())


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())


def holds_scores(prediction: Field, label: Field) -> bool:
    """Fractional predictions are scores; so are whole numbers, such as 0 to 100, far more varied than two labels."""
    if prediction.is_empty or not (prediction.is_numeric or _mostly_fractions(prediction)):
        return False
    guesses = prediction.numbers()
    if _has_fractions(guesses):
        return not (label.is_numeric and np.isin(guesses[np.isfinite(guesses)], label.numbers()).all())
    return len(label.levels[1]) == 2 and len(prediction.levels[1]) > 10


def could_be_score(column: Field, answers: Answers | None) -> bool:
    """A column called just `score` is a feature where it has nothing to do with the predictions beside it."""
    if column.is_empty or answers is None or column.is_vectors:
        return not column.is_empty
    if not column.is_numeric:
        return _mostly_fractions(column)
    values, predicted = column.numbers(), len(answers.counts())
    if predicted > 2:
        return could_be_confidence(values, predicted)
    return (
        separates(values, answers)
        or is_binary_confidence(values, answers)
        or (_has_fractions(values) and not ((values < 0) | (values > 1)).any())
    )


def separates(values: np.ndarray, answers: Answers) -> bool:
    """Whether some threshold on the values gives the two predicted classes."""
    codes = answers.coded(list(answers.counts())[:2])
    first, second = (values[(codes == code) & np.isfinite(values)] for code in (0, 1))
    return not len(first) or not len(second) or first.max() <= second.min() or second.max() <= first.min()


def could_be_confidence(values: np.ndarray, classes: int) -> bool:
    """The likeliest of k classes has a probability of at least 1/k."""
    return not ((values < 0.9 / (classes + 1)) | ((values > 1) & (values < np.inf))).any()


def is_binary_confidence(values: np.ndarray, answers: Answers) -> bool:
    """Never under a half, whichever class is predicted: the predicted class's probability, not the positive's."""
    return not ((values < 0.5) | (values > 1)).any() and not separates(values, answers)


def single_label(label: Field, roles: Roles) -> Field:
    """Labels given as one-hot lists become the position of the 1."""
    if not label.is_vectors:
        return label
    if not label.head(50).str.fullmatch(r"[\[(][01.,\s]+[\])]").all():
        if roles.settings.task == "multiclass" or label.head(50).str.fullmatch(r"\([^,]*\)").all():
            return label
        raise limits.multilabel(f"{label.place} holds a list in each row")
    try:
        marks = label.vectors()
    except ValueError:
        raise limits.multilabel(f"{label.place} holds a list in each row") from None
    return _decoded(roles, label, marks, [str(i) for i in range(marks.shape[1])])


def decode_one_hot_labels(roles: Roles) -> None:
    """MLJAR writes a network's labels as a column per class: target_cat, target_dog."""
    columns = [column for column in roles.stack if re.match(r"target_.", column.name)]
    has_scores = all(roles.stack.get(column.name.replace("target", "prediction", 1)) for column in columns)
    if "label" not in roles.found and len(columns) > 1 and has_scores and not roles.stack.get("target"):
        marks = np.column_stack([column.numbers() for column in columns])
        roles.stack.take(columns)
        _decoded(roles, columns[0], marks, [column.name.removeprefix("target_") for column in columns])


def _decoded(roles: Roles, origin: Field, marks: np.ndarray, classes: list[str]) -> Field:
    known = ~np.isnan(marks).any(axis=1)
    if not (np.isin(marks[known], (0, 1)).all() and (marks[known].sum(axis=1) == 1).all()):
        raise limits.multilabel(
            f"{origin.place} does not mark exactly one of {quote(classes[0])}, {quote(classes[-1])} and so on per row"
        )
    decoded = pd.Categorical.from_codes(np.where(known, marks.argmax(axis=1), -1), classes)
    starts = np.cumsum([0, *origin.sizes])
    parts = tuple(
        part and Column(read_table({origin.name: decoded[start:stop]}, part.table.name, roles.settings), origin.name)
        for part, start, stop in zip(origin.parts, starts, starts[1:], strict=False)
    )
    roles.found["label"] = Field(origin.name, parts, origin.sizes)
    return roles.found["label"]
