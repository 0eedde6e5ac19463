"""What a column's values say about it, where its name leaves a doubt."""

from __future__ import annotations

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.inputs import names
from reportgen.inputs.infer.classes import Answers
from reportgen.inputs.infer.roles import Roles
from reportgen.inputs.stack import Field
from reportgen.inputs.tables import limits

ROUNDING = 1e-6  # how far float error takes a probability past 0 or 1
FEW_CLASSES = 20  # whole numbers with no more distinct values than this are classes


def is_regression(roles: Roles, label: Field, prediction: Field | None, classes_listed: bool) -> bool:
    if roles.settings.task:
        return roles.settings.task == "regression"
    if classes_listed or not (label.is_numeric or _mostly_fractions(label)):
        return False
    reason = _why_quantity(roles, label, prediction)
    if reason:
        roles.notes.assume(f"The task is regression, because {reason}; --task changes it.")
    return bool(reason)


def _mostly_fractions(column: Field) -> bool:
    """A quantity with a stray word is an error in that cell, not thousands of classes."""
    head = column.head()
    return head.nunique() > FEW_CLASSES and head.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5


def _why_quantity(roles: Roles, label: Field, prediction: Field | None) -> str | None:
    truth = label.numbers()
    values = pd.unique(truth[np.isfinite(truth)])
    fractional, many = has_fractions(values), len(values) > FEW_CLASSES
    if len(values) <= 2 and not fractional:
        return None
    if prediction is None or not (prediction.is_numeric or _mostly_fractions(prediction)):
        is_quantity = (fractional and many) or ((fractional or many) and not prediction and _has_unbounded_score(roles))
        return "the labels are quantities" if is_quantity else None
    guesses = prediction.numbers()
    guessed = pd.unique(guesses[np.isfinite(guesses)])
    if fractional:
        are_grades = not many and np.isin(guessed, values).all() and len(truth) > 5 * len(values)
        return None if are_grades else "the labels are fractional numbers"
    if has_fractions(guessed):
        mistyped = len(values) == 3 and within_unit(guessed) and np.isin(truth, (0, 1)).mean() > 0.99
        return None if mistyped else "the labels take more than two values and the predictions are fractional"
    if any(roles.candidates("score", (names.PROBABILITY, names.LOGIT, *names.CONFIDENCE))):
        return None
    judged = np.isfinite(truth) & np.isfinite(guesses)
    if (held_out := judged & ~_training_rows(roles)).any():  # a tree repeats its training labels exactly
        judged = held_out
    counts = _are_counts(truth[judged], guesses[judged]) if judged.any() else False
    if counts is None:
        raise InputError(
            f"{label.place} has {len(values):,} different whole numbers in {len(truth):,} rows, which could be "
            "quantities or classes. Say which with --task regression or --task multiclass."
        )
    return "the labels and predictions are whole numbers that behave like quantities" if counts else None


def _training_rows(roles: Roles) -> np.ndarray:
    training = np.repeat([sheet.split == "train" for sheet in roles.stack.sheets], roles.stack.sizes)
    if split := roles.found.get("split"):
        codes, words = split.levels
        training |= np.array([*(names.split_of(word) == "train" for word in words), False])[codes]
    return training


def _are_counts(truth: np.ndarray, guesses: np.ndarray) -> bool | None:
    """A regressor is seldom exactly right but usually close; a classifier's wrong class is any other number.

    None where the signs disagree.
    """
    repeats, used = np.unique(truth, return_counts=True)[1], np.union1d(truth, guesses)
    if len(used) > limits.MOST["classes"]:
        return True
    misses = np.abs(truth - guesses)[truth != guesses]
    exact = 1 - len(misses) / len(truth)
    if len(used) <= FEW_CLASSES:
        return len(used) > max(5, len(truth) / 2) and exact < 0.2
    close = len(misses) > 0 and bool(misses.mean() < np.abs(truth - np.median(truth)).mean())
    seldom_repeated = len(used) > len(truth) / 2
    numbered = used[0] >= 0 and len(used) > used[-1] / 2  # 0, 1, 2… with few gaps, as classes are
    if exact <= np.clip(20 * repeats.max() / len(truth), 0.2, 0.5):  # one common value, such as 0, is easy to hit
        return close or (seldom_repeated and exact < 0.2 and (None if numbered else True))
    if numbered or not seldom_repeated or (len(misses) and not close):
        return False
    return True if close and used[-1] > limits.MOST["classes"] else None


def _has_unbounded_score(roles: Roles) -> bool:
    """Some tools call a regressor's prediction its score."""
    columns = [roles.chosen["score"]] if "score" in roles.chosen else roles.candidates("score", names.SCORE)[-1]
    return any(column.is_numeric and not within_unit(column.numbers()) for column in columns)


def has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())


def within_unit(values: np.ndarray) -> bool:
    """Whether every finite value could be a probability."""
    return not (((values < -ROUNDING) | (values > 1 + ROUNDING)) & np.isfinite(values)).any()


def holds_scores(prediction: Field, label: Field) -> bool:
    """Fractional predictions are scores; so are whole numbers, such as 0 to 100, far more varied than two labels."""
    if prediction.is_empty or not (prediction.is_numeric or _mostly_fractions(prediction)):
        return False
    guesses = prediction.numbers()
    if has_fractions(guesses):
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
        or (has_fractions(values) and not ((values < 0) | (values > 1)).any())
    )


def separates(values: np.ndarray, answers: Answers) -> bool:
    """Whether some threshold on the values gives the two predicted classes."""
    codes = answers.coded(list(answers.counts())[:2])
    first, second = (values[(codes == code) & np.isfinite(values)] for code in (0, 1))
    return not len(first) or not len(second) or first.max() <= second.min() or second.max() <= first.min()


def could_be_confidence(values: np.ndarray, classes: int) -> bool:
    """The likeliest of k classes has a probability of at least 1/k."""
    return not ((values < 0.9 / (classes + 1)) | ((values > 1) & (values < np.inf))).any()


def is_one_classes_probability(values: np.ndarray, answers: Answers) -> bool:
    """Under any threshold, the lowest confidences in the two predicted classes add up to at least 1."""
    codes, known = answers.coded(list(answers.counts())), np.isfinite(values)
    lowest = [values[(codes == code) & known].min(initial=np.inf) for code in (0, 1)]
    return sum(lowest) < 0.999 and separates(values, answers)


def is_binary_confidence(values: np.ndarray, answers: Answers) -> bool:
    """Never under a half, whichever class is predicted: the predicted class's probability, not the positive's."""
    return not ((values < 0.5) | (values > 1)).any() and not separates(values, answers)
