"""Whether the label is a quantity, and so the task regression."""

from __future__ import annotations

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema
from reportgen.inputs import names, values
from reportgen.inputs.answers import MOST_CLASSES
from reportgen.inputs.evidence import Evidence, assume, claim, leave_out
from reportgen.inputs.field import Field
from reportgen.inputs.infer.prediction import no_predictions
from reportgen.inputs.infer.vocabulary import IGNORED_LABELS
from reportgen.inputs.unsettled import Unsettled

FEW_CLASSES = 20  # whole numbers with no more distinct values than this are classes


def settle_regression(evidence: Evidence) -> Schema:
    """Decides nothing for classes."""
    label, prediction, task = evidence.label, evidence.column("prediction"), evidence.settings.task
    found = Schema(task="regression")
    if task is None and (reason := _why_quantity(evidence, label, prediction)):
        found += assume(f"The task is regression, because {reason}; --task changes it.")
    elif task != "regression":
        return Schema()
    if evidence.settings.positive is not None:
        raise InputError(f"--positive is given, but {label.place} is a quantity. Remove it, or pass --task binary.")
    score = evidence.column("score")
    if prediction and not prediction.is_vectors:
        if not values.mostly_numbers(prediction):
            prediction.numbers()  # words throughout are an error in the first of them
        return found + leave_out([score] if score else [], "a regression has no scores")
    score = score or evidence.find("score", names.SCORE, values.mostly_numbers)
    if score is None or prediction:
        raise no_predictions(evidence)
    return found + claim(score, "prediction", "a regressor's score is its prediction")


def _mostly_fractions(column: Field) -> bool:
    """A quantity with a stray word is an error in that cell, not thousands of classes."""
    if column.is_vectors:
        return False
    return len(column.counts) > FEW_CLASSES and column.share_matching(r"^-?\d*[.,]\d*[1-9]\d*$") > 0.5


def _why_quantity(evidence: Evidence, label: Field, prediction: Field | None) -> str | None:
    if evidence.listed_classes or not (label.is_numeric or _mostly_fractions(label)):
        return None
    truth = label.numbers()
    if prediction and values.mostly_numbers(prediction) and _are_many_fractions(truth[:1000]):  # the quick, usual case
        return "the labels are fractional numbers"
    truth = np.where(np.isfinite(truth) & ~np.isin(truth, [*map(int, IGNORED_LABELS)]), truth, np.nan)
    distinct = pd.unique(truth[~np.isnan(truth)])
    fractional, many = values.has_fractions(distinct), len(distinct) > FEW_CLASSES
    if len(distinct) <= 2 and not fractional:
        return None
    if prediction is None or not values.mostly_numbers(prediction):
        is_quantity = (fractional and many) or (
            (fractional or many) and not prediction and _has_unbounded_score(evidence)
        )
        return "the labels are quantities" if is_quantity else None
    guesses = values.output_numbers(prediction)
    guessed = pd.unique(guesses[np.isfinite(guesses)])
    if fractional:
        are_grades = not many and np.isin(guessed, distinct).all() and len(truth) > 5 * len(distinct)
        return None if are_grades else "the labels are fractional numbers"
    if values.has_fractions(guessed):
        mistyped = len(distinct) == 3 and values.within_unit(guessed) and np.isin(truth, (0, 1)).mean() > 0.99
        return None if mistyped else "the labels take more than two values and the predictions are fractional"
    if any(evidence.candidates("score", (names.PROBABILITY, names.LOGIT, *names.CONFIDENCE))) or evidence.has("score"):
        return None
    return _why_counts(evidence, truth, guesses)


def _are_many_fractions(numbers: np.ndarray) -> bool:
    return values.has_fractions(numbers) and len(np.unique(numbers[np.isfinite(numbers)])) > FEW_CLASSES


def _why_counts(evidence: Evidence, truth: np.ndarray, guesses: np.ndarray) -> str | None:
    judged = np.isfinite(truth) & np.isfinite(guesses)
    if (held_out := judged & ~evidence.rows_of("train")).any():  # a tree repeats its training labels exactly
        judged = held_out
    counts = _are_counts(truth[judged], guesses[judged]) if judged.any() else False
    if counts is not False and _marks_exact_matches(evidence, judged, truth == guesses):
        return None
    if counts is None:
        raise Unsettled(
            f"{evidence.label.place} has {len(np.unique(truth[judged])):,} different whole numbers in "
            f"{judged.sum():,} rows, which could be quantities or classes. "
            "Say which with --task regression or --task multiclass."
        )
    return "the labels and predictions are whole numbers that behave like quantities" if counts else None


def _marks_exact_matches(evidence: Evidence, rows: np.ndarray, exact: np.ndarray) -> bool:
    """A column that says which answers are right shows that being close counts for nothing."""
    for column in evidence.open_to("score"):
        if column.is_vectors or column.head(50).nunique() > 2 or len(column.levels[1]) > 2:
            continue
        said = column.levels[0][rows] + 1
        agrees = values.determines(said, exact[rows]) and values.determines(exact[rows].astype(int), said)
        if agrees and (np.ptp(said) or names.matches(column.name, (names.DERIVED, names.VERDICT))):
            return True
    return False


def _are_counts(truth: np.ndarray, guesses: np.ndarray) -> bool | None:
    """A regressor is seldom exactly right but usually close; a classifier's wrong class is any other number.

    None where the signs disagree.
    """
    repeats, used = np.unique(truth, return_counts=True)[1], np.union1d(truth, guesses)
    if len(used) > MOST_CLASSES:
        return True
    if _are_shifted_classes(truth, guesses):
        return False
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
    return True if close and used[-1] > MOST_CLASSES else None


def _are_shifted_classes(truth: np.ndarray, guesses: np.ndarray) -> bool:
    """Counted from 1 against 0: mostly off by exactly one, and otherwise anywhere."""
    for shift in (1, -1):
        misses = np.abs(guesses - shift - truth)
        if np.mean(misses == 0) > 0.5 and misses.any():
            return bool(misses[misses > 0].mean() > np.abs(truth - np.median(truth)).mean())
    return False


def _has_unbounded_score(evidence: Evidence) -> bool:
    """Some tools call a regressor's prediction its score."""
    chosen = evidence.column("score")
    columns = [chosen] if chosen else evidence.candidates("score", names.SCORE)[-1]
    return any(column.is_numeric and not values.within_unit(column.numbers()) for column in columns)
