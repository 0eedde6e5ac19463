"""The task, the classes, and each row's label, prediction and scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.inputs import classes as vocabularies
from reportgen.inputs import limits, names, scores, tasks
from reportgen.inputs.classes import Answers, Classes, conventional_pair, in_order
from reportgen.inputs.roles import Roles, find_label_and_prediction
from reportgen.inputs.scores import Scores
from reportgen.inputs.stack import Field, Notes
from reportgen.run import MISSING, Task
from reportgen.wording import listing, plural, quote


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
    tasks.decode_one_hot_labels(roles)
    label, prediction = find_label_and_prediction(roles)
    label = tasks.single_label(label, roles)
    if prediction and prediction.is_vectors:
        roles.found.setdefault("score", roles.found.pop("prediction"))
        prediction = None
    if tasks.is_regression(roles, label, prediction, bool(listed)):
        return _regression(roles, label, prediction)
    if prediction and tasks.holds_scores(prediction, label):
        if "score" in roles.chosen:
            roles.notes.left_out[prediction.name] = "another form of the model's scores"
        roles.found.setdefault("score", roles.found.pop("prediction"))
        prediction = None
    return _classification(roles, label, prediction, listed)


def _regression(roles: Roles, label: Field, prediction: Field | None) -> Outcomes:
    prediction = prediction or roles.find("score", names.SCORE, lambda column: not column.is_vectors)
    if prediction is None:
        raise _no_predictions(roles)
    roles.found.pop("score", None)
    roles.found["prediction"] = prediction
    if roles.settings.positive is not None:
        raise InputError(f"--positive is given, but {label.place} is a quantity. Remove it, or pass --task binary.")
    return Outcomes("regression", finite(label.numbers()).astype(float), finite(prediction.numbers()).astype(float))


def finite(values: np.ndarray) -> np.ndarray:
    infinite = np.isinf(values)
    return np.where(infinite, values.dtype.type(np.nan), values) if infinite.any() else values


def _classification(roles: Roles, label: Field, prediction: Field | None, listed: Sequence[str]) -> Outcomes:
    columns = [label, prediction] if prediction else [label]
    for column in columns:
        limits.check("classes", len(column.levels[1]), column.place + ",")
    if roles.settings.task is None:
        vocabularies.refuse_multilabel(label)
    vocabulary = Classes([spelling for column in columns for spelling in column.levels[1]], listed)
    truth = _without_placeholders(Answers.of(label, vocabulary), roles)
    answers = Answers.of(prediction, vocabulary) if prediction else None
    seen = in_order({*truth.counts(), *(answers.counts() if answers else ())})
    found = _find_scores(roles, vocabulary, seen, listed, answers)
    if not (answers or found):
        raise _no_predictions(roles)

    vouched = [*map(vocabulary.listed, listed), *(found.classes if found else ())]
    lone_score = found is not None and found.values.shape[1] == 1
    named = {*vouched, *([vocabulary.name(roles.settings.positive)] if roles.settings.positive else ())}
    missing = vocabularies.missing_words(truth, answers, named, lone_score, roles.notes)
    if not set(truth.counts()) - missing:
        raise InputError(f"{label.place} holds no labels. Fill it in, or name another column with --label.")
    if answers:
        vocabularies.refuse_strangers(truth, answers, missing)
    seen = [name for name in seen if name not in missing]
    if listed and (strangers := set(seen) - set(vouched)):
        holder = truth if strangers & set(truth.counts()) else answers or truth
        raise holder.error(
            in_order(strangers & set(holder.counts()))[0],
            f"is not among the {len(listed)} listed classes. Correct the list.",
        )
    found = found and scores.with_true_classes(found, seen, answers, roles.notes)
    classes = list(dict.fromkeys(map(vocabulary.listed, listed))) or in_order(
        {*seen, *(found.classes if found else ())}
    )
    limits.check("classes", len(classes), roles.files)
    if len(classes) > 2 or (roles.settings.task == "multiclass" and len(classes) == 2):
        return _multiclass(roles, truth, answers, found, classes, vocabulary)
    return _binary(roles, truth, answers, found, classes, vocabulary)


def _without_placeholders(truth: Answers, roles: Roles) -> Answers:
    """Benchmarks hide a test split's labels by writing -1 in every row."""
    codes = truth.codes.copy()
    pieces = np.split(codes, np.cumsum(truth.column.sizes)[:-1])
    code = truth.names.index("-1") if "-1" in truth.names and "0" in truth.names else None
    hidden = [piece for piece in pieces if (piece == code).all()]
    if not hidden or sum(map(len, hidden)) != np.count_nonzero(codes == code):
        return truth
    for piece in hidden:
        piece[:] = MISSING
    roles.notes.assume("A table whose every label is -1 is read as having no labels.")
    return replace(truth, codes=codes)


def _find_scores(
    roles: Roles, vocabulary: Classes, seen: list[str], listed: Sequence[str], answers: Answers | None
) -> Scores | None:
    pair = conventional_pair(seen) or ()
    candidates = list(dict.fromkeys([*seen, *pair, *map(vocabulary.listed, listed)]))
    given = roles.found.get("score")
    if given and "score" not in roles.chosen:  # fractional predictions, unless a better-named score is beside them
        del roles.found["score"]
    if found := scores.find_class_scores(roles, vocabulary, candidates):
        roles.found.pop("confidence", None)
        roles.found["score"] = found.columns[0]
        return found
    target = roles.found["label"].key
    ludwig = [c for c in roles.stack if c.key == f"{target}_probabilities"]
    column = (
        roles.found.get("confidence")
        or roles.find("score", names.SCORE[:-1], lambda c: not c.is_empty and c.key != "prediction_score")
        or given
        or (ludwig and roles.assign("score", ludwig))
        or (
            answers
            and roles.find(
                "confidence", (*names.CONFIDENCE, names.exactly(f"{target}_probability")), lambda c: not c.is_empty
            )
        )
        or roles.find(
            "score",
            (names.DOUBTFUL_SCORE, names.exactly("prediction_score")),
            lambda c: tasks.could_be_score(c, answers),
        )
        or roles.find(
            "score",
            (names.PROBABILITY,),
            lambda c: c.is_numeric and not c.is_empty and (not answers or tasks.separates(c.numbers(), answers)),
        )
    )
    if not column:
        return None
    roles.found["score"] = column
    return scores.from_column(column, listed, vocabulary)


def _no_predictions(roles: Roles) -> InputError:
    return InputError(
        f"{roles.files}: no column of predictions or scores, such as y_pred or y_score, was found. "
        f"Name it with --prediction or --score. {roles.column_list}"
    )


def _multiclass(
    roles: Roles, truth: Answers, answers: Answers | None, found: Scores | None, classes: list[str], vocabulary: Classes
) -> Outcomes:
    settings = roles.settings
    counts = {name: count for name, count in truth.counts().items() if name in classes}
    lone = found is not None and found.values.shape[1] == 1
    top_only = (
        found
        and answers
        and lone
        and not found.classes
        and ("confidence" in roles.found or tasks.could_be_confidence(found.values, len(classes)))
    )
    if settings.task == "binary" or settings.positive is not None or (lone and not top_only):
        holder = answers if answers and set(answers.counts()) & set(classes) - set(counts) else truth
        rarest = min((n for n in holder.counts() if n in classes), key=lambda name: counts.get(name, 0))
        cause = (
            "--task binary"
            if settings.task == "binary"
            else "--positive"
            if settings.positive
            else "a single score column"
        )
        raise holder.error(
            rarest,
            f"is one of {len(classes):,} classes ({listing([*map(quote, classes)], 6)}), but {cause} suits only two. "
            "Correct the labels, give each class a proba_CLASS column, or pass --task regression for a quantity.",
        )
    if settings.task is None:
        roles.notes.assume(f"There are {len(classes):,} classes, so the task is multiclass classification.")
    outcomes = Outcomes(
        "multiclass",
        truth.coded(classes),
        answers and answers.coded(classes),
        classes=tuple(classes),
        vocabulary=vocabulary,
    )
    if found is None:
        return outcomes
    if lone:
        return replace(outcomes, confidence=_confidence(found, roles.notes))
    values, probabilities = scores.as_probabilities(found, "score" in roles.chosen, roles.notes)
    if unscored := [name for name in classes if name not in found.classes]:
        if not probabilities:
            raise (truth if unscored[0] in counts else answers or truth).error(
                unscored[0], f"has no column among the scores in {found.title}. Add it."
            )
        roles.notes.assume(f"There is no probability column for {listing([*map(quote, unscored)])}: it counts as 0.")
        values = np.column_stack([values, np.zeros(len(values))])
    positions = pd.Index(found.classes).get_indexer(classes)
    values = values if np.array_equal(positions, np.arange(values.shape[1])) else values[:, positions]
    values[np.isnan(values).any(axis=1)] = np.nan
    return replace(outcomes, scores=values, probabilities=probabilities)


def _confidence(found: Scores, notes: Notes) -> np.ndarray:
    values, _ = scores.as_probabilities(replace(found, stem="probability"), False, Notes())
    notes.assume(f"{found.title} is read as the probability of the predicted class, whichever that is.")
    return values[:, 0]


def _binary(
    roles: Roles, truth: Answers, answers: Answers | None, found: Scores | None, classes: list[str], vocabulary: Classes
) -> Outcomes:
    lone = found is not None and found.values.shape[1] == 1
    top_only = (
        found
        and answers
        and lone
        and not found.classes
        and (
            "confidence" in roles.found
            or (
                ("score" not in roles.chosen or names.CONFIDENCE[0].fullmatch(found.stem))
                and tasks.is_binary_confidence(found.values[:, 0], answers)
            )
        )
    )
    pair = _negative_and_positive(roles, truth, None if top_only else found, classes, vocabulary)
    if roles.settings.task is None:
        roles.notes.assume(
            f"The classes are {quote(pair[0])} and {quote(pair[1])}, so the task is binary classification."
        )
    predicted = answers.coded(pair) if answers else None
    outcomes = Outcomes("binary", truth.coded(pair), predicted, classes=pair, vocabulary=vocabulary)
    if found is None:
        return outcomes
    if top_only and predicted is not None:
        confidence = _confidence(found, roles.notes)
        return replace(
            outcomes, scores=np.choose(predicted + 1, [np.nan, 1 - confidence, confidence]), probabilities=True
        )
    values, probabilities = scores.as_probabilities(found, "score" in roles.chosen, roles.notes)
    if not lone:
        position = found.classes.index(pair[1])
        roles.found["score"] = found.columns[min(position, len(found.columns) - 1)]
        margin = probabilities or np.allclose(values[:, 0], -values[:, 1], equal_nan=True)
        score = values[:, position] if margin else values[:, position] - values[:, 1 - position]
    elif found.classes == pair[:1]:
        roles.notes.assume(
            f"{found.title} belongs to the negative class, so the positive class's score is its opposite."
        )
        score = 1 - values[:, 0] if probabilities else -values[:, 0]
    else:
        score = values[:, 0]
    return replace(outcomes, scores=np.ascontiguousarray(score), probabilities=probabilities)


def _negative_and_positive(
    roles: Roles, truth: Answers, found: Scores | None, classes: list[str], vocabulary: Classes
) -> tuple[str, str]:
    convention = conventional_pair(classes)
    classes = list(convention or classes)
    if roles.settings.positive is not None:
        positive, reason = vocabularies.named_positive(roles.settings.positive, vocabulary, classes), ""
    elif found and len(found.classes) == 1:
        positive, reason = found.classes[0], f"the score column {found.title} names it"
    elif convention:
        positive, reason = convention[1], f"that is the convention for {convention[0]}/{convention[1]} labels"
    elif found and not found.classes:
        raise InputError(
            f"{found.columns[0].place} is one class's score, and the labels ({listing([*map(quote, classes)])}) do not "
            f"say whose. Name the class that high scores point to with --positive, as in --positive {classes[-1]!r}."
        )
    else:
        counts = truth.counts()
        positive = min(reversed(classes), key=lambda name: counts.get(name, 0))
        tied = len({counts.get(name, 0) for name in classes}) == 1
        reason = (
            "it is the rarer class"
            if not tied
            else "the classes are equally common"
            if classes[1:]
            else "it is the only class"
        )
    if reason:
        roles.notes.assume(f"The positive class is {quote(positive)}, because {reason}; --positive changes it.")
    return next((name for name in classes if name != positive), f"not {positive}"), positive


def count_gaps(name: str, values: np.ndarray, what: str, notes: Notes) -> None:
    gaps = np.count_nonzero(absent(values))
    if gaps:
        notes.assume(
            f"In {name}, {plural(gaps, 'row')} with a missing or infinite {what}: left out of each analysis that needs it."
        )


def absent(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return values == MISSING
    return np.isnan(values if values.ndim == 1 else values[:, 0])
