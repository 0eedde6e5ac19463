"""The task, the classes, and each row's label, prediction and scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.run import Task
from reportgen.inputs import names
from reportgen.inputs.infer import classes as vocabularies
from reportgen.inputs.infer import one_hot, scores, tasks
from reportgen.inputs.infer.classes import Classes, conventional_pair, in_order
from reportgen.inputs.infer.classified import Classified
from reportgen.inputs.infer.roles import Roles
from reportgen.inputs.infer.scores import Scores
from reportgen.inputs.infer.targets import find_label_and_prediction
from reportgen.inputs.notes import Notes
from reportgen.inputs.stack import Field, finite
from reportgen.wording import listing, quote


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Arrays over all the stack's rows, typed as `Split` describes."""

    task: Task
    label: np.ndarray
    prediction: np.ndarray | None = None
    scores: np.ndarray | None = None
    confidence: np.ndarray | None = None
    classes: tuple[str, ...] = ()
    probabilities: bool = False
    vocabulary: Classes | None = None


def read_outcomes(roles: Roles, listed: Sequence[str]) -> Outcomes:
    """`listed` are the classes of classes.txt."""
    one_hot.decode_columns(roles)
    label, prediction = find_label_and_prediction(roles)
    label = one_hot.decode_lists(label, roles)
    if prediction and prediction.is_vectors:
        roles.found.setdefault("score", roles.found.pop("prediction"))
        prediction = None
    if tasks.is_regression(roles, label, prediction, bool(listed)):
        return _regression(roles, label, prediction)
    if prediction and tasks.holds_scores(prediction, label):
        roles.found.setdefault("score", roles.found.pop("prediction"))
        prediction = None
    run = Classified.read(roles, label, prediction, listed)
    is_multiclass = len(run.classes) > 2 or (roles.settings.task == "multiclass" and len(run.classes) == 2)
    return _multiclass(roles, run) if is_multiclass else _binary(roles, run)


def _regression(roles: Roles, label: Field, prediction: Field | None) -> Outcomes:
    prediction = prediction or roles.find("score", names.SCORE, lambda column: not column.is_vectors)
    if prediction is None:
        raise roles.no_predictions()
    roles.found.pop("score", None)
    roles.found["prediction"] = prediction
    if roles.settings.positive is not None:
        raise InputError(f"--positive is given, but {label.place} is a quantity. Remove it, or pass --task binary.")
    return Outcomes("regression", finite(label.numbers()).astype(float), finite(prediction.numbers()).astype(float))


def _multiclass(roles: Roles, run: Classified) -> Outcomes:
    found, classes = run.scores, run.classes
    top_only = _is_top_probability(roles, run)
    if roles.settings.task == "binary" or roles.settings.positive is not None or (run.has_lone_score and not top_only):
        raise _not_binary(roles, run)
    if roles.settings.task is None:
        roles.notes.assume(f"There are {len(classes):,} classes, so the task is multiclass classification.")
    outcomes = _hard_outcomes("multiclass", run, classes)
    if found is None:
        return outcomes
    if top_only:
        return replace(outcomes, confidence=_confidence(found, roles.notes))
    values, probabilities = scores.as_probabilities(found, "score" in roles.chosen, roles.notes)
    if unscored := in_order(set(classes) - set(found.classes)):
        if not probabilities:
            raise run.error(unscored[0], f"has no column among the scores in {found.title}. Add it.")
        roles.notes.assume(f"There is no probability column for {listing([*map(quote, unscored)])}: it counts as 0.")
        values = np.column_stack([values, np.zeros(len(values))])
    if classes != found.classes:
        values = values[:, pd.Index(found.classes).get_indexer(classes)]
    values[np.isnan(values).any(axis=1)] = np.nan
    return replace(outcomes, scores=values, probabilities=probabilities)


def _hard_outcomes(task: Task, run: Classified, classes: tuple[str, ...]) -> Outcomes:
    predicted = run.answers.coded(classes) if run.answers else None
    return Outcomes(task, run.truth.coded(classes), predicted, classes=classes, vocabulary=run.vocabulary)


def _not_binary(roles: Roles, run: Classified) -> InputError:
    if len(run.classes) == 2:
        return InputError("--task multiclass takes no --positive and no lone score. Remove it: there are two classes.")
    counts = Counter(run.truth.counts()) + Counter(run.answers.counts() if run.answers else {})
    settings = roles.settings
    cause = "--task binary" if settings.task == "binary" else "--positive" if settings.positive else "a lone score"
    return run.error(
        min((name for name in run.classes if counts[name]), key=counts.__getitem__),
        f"is one of {len(run.classes):,} classes ({listing([*map(quote, run.classes)], 6)}), but {cause} suits only "
        "two. Correct the labels, give each class a proba_CLASS column, or pass --task regression for a quantity.",
    )


def _is_top_probability(roles: Roles, run: Classified) -> bool:
    """Whether the bare score is the predicted class's probability, by its name or by its values."""
    if not (run.scores and run.answers and run.has_bare_score):
        return False
    is_multiclass, values = len(run.classes) > 2 or roles.settings.task == "multiclass", run.scores.values[:, 0]
    if scores.are_percentages(run.scores):
        values = values / 100
    if "confidence" in roles.found:
        return is_multiclass or not tasks.is_one_classes_probability(values, run.answers)
    if is_multiclass:
        return tasks.could_be_confidence(values, len(run.classes))
    may_be = "score" not in roles.chosen or names.matches(run.scores.stem, names.CONFIDENCE)
    return may_be and tasks.is_binary_confidence(values, run.answers)


def _confidence(found: Scores, notes: Notes) -> np.ndarray:
    values, _ = scores.as_probabilities(replace(found, stem="probability"), False, Notes())
    notes.assume(f"{found.title} is read as the probability of the predicted class, whichever that is.")
    return values[:, 0]


def _binary(roles: Roles, run: Classified) -> Outcomes:
    top_only = _is_top_probability(roles, run)
    pair = _negative_and_positive(roles, replace(run, scores=None) if top_only else run)
    if roles.settings.task is None:
        roles.notes.assume(
            f"With the classes {quote(pair[0])} and {quote(pair[1])}, the task is binary classification."
        )
    outcomes = _hard_outcomes("binary", run, pair)
    if run.scores is None:
        return outcomes
    if top_only and outcomes.prediction is not None:
        confidence = _confidence(run.scores, roles.notes)
        score = np.choose(outcomes.prediction + 1, [np.nan, 1 - confidence, confidence])
        return replace(outcomes, scores=score, probabilities=True)
    score, probabilities = _positive_score(roles, run.scores, pair)
    if outcomes.prediction is not None and _contradicts(score, outcomes.prediction):
        roles.notes.assume(
            f"{run.scores.title} is taken as the positive class's score, although every row predicted positive scores "
            "lower than the others. If it belongs to the other class, change --positive."
        )
    return replace(outcomes, scores=np.ascontiguousarray(score), probabilities=probabilities)


def _contradicts(score: np.ndarray, prediction: np.ndarray) -> bool:
    negative, positive = (score[(prediction == code) & ~np.isnan(score)] for code in (0, 1))
    return bool(len(negative) and len(positive) and positive.max() < negative.min())


def _positive_score(roles: Roles, found: Scores, pair: tuple[str, str]) -> tuple[np.ndarray, bool]:
    values, probabilities = scores.as_probabilities(found, "score" in roles.chosen, roles.notes)
    if values.shape[1] == 2:
        own = found.classes.index(pair[1])
        roles.found["score"] = found.columns[own % len(found.columns)]
        mirrored = probabilities or np.allclose(values[:, 0], -values[:, 1], equal_nan=True)
        return values[:, own] if mirrored else values[:, own] - values[:, 1 - own], probabilities
    if found.classes == pair[:1]:
        roles.notes.assume(f"{found.title} belongs to the negative class; the positive class's score is its opposite.")
        return (1 if probabilities else 0) - values[:, 0], probabilities
    return values[:, 0], probabilities


def _negative_and_positive(roles: Roles, run: Classified) -> tuple[str, str]:
    classes = conventional_pair(run.classes) or run.classes
    if roles.settings.positive is not None:
        positive = vocabularies.named_positive(roles.settings.positive, run.vocabulary, classes)
    else:
        positive, reason = _default_positive(run)
        roles.notes.assume(f"The positive class is {quote(positive)}, because {reason}; --positive changes it.")
    return next((name for name in classes if name != positive), f"not {positive}"), positive


def _default_positive(run: Classified) -> tuple[str, str]:
    if run.scores and len(run.scores.classes) == 1:
        return run.scores.classes[0], f"the score column {run.scores.title} names it"
    if pair := conventional_pair(run.classes):
        return pair[1], f"that is the convention for {pair[0]}/{pair[1]} labels"
    if run.vocabulary.numbered and len(run.classes) == 2:
        return run.classes[1], "its number is 1"
    if run.scores and run.has_bare_score:
        raise InputError(
            f"{run.scores.columns[0].place} is one class's score, and the labels "
            f"({listing([*map(quote, run.classes)])}) do not say whose. "
            "Name the class that high scores point to with --positive."
        )
    counts = Counter(run.truth.counts())
    rarer = min(reversed(run.classes), key=counts.__getitem__)
    if len({counts[name] for name in run.classes}) > 1:
        return rarer, "it is the rarer class"
    return rarer, "no class is rarer"
