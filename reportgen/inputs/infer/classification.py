"""Binary or multiclass, the positive class, and the kind of scores."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.schema import NO_CLASS, Schema, ScoreKind
from reportgen.core.settings import Settings
from reportgen.core.spelling import label_key
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, assume, claim, leave_out
from reportgen.inputs.infer.classifier import Classifier, read_classifier
from reportgen.inputs.infer.prediction import holds_scores
from reportgen.inputs.infer.score_families import SPARE
from reportgen.inputs.infer.score_search import in_other_tables, is_binary_confidence
from reportgen.inputs.infer.scores import NAMED_AFTER_CLASS, are_percentages, confidence_kind, kind_of
from reportgen.inputs.infer.vocabulary import in_order, shown
from reportgen.inputs.options import named_class
from reportgen.inputs.positive import conventional_pair, default_pair, why_positive
from reportgen.inputs.subjects import reading_of
from reportgen.inputs.unsettled import Unsettled
from reportgen.wording import listing, quote


def set_scores_apart(evidence: Evidence) -> Schema:
    """A classifier's `prediction` that holds fractions or lists is its score."""
    prediction = evidence.column("prediction")
    if prediction is None or not (prediction.is_vectors or holds_scores(prediction, evidence.label)):
        return Schema()
    if evidence.has("score"):
        return leave_out([prediction], SPARE)
    return claim(prediction, "score", "named as the prediction, and it holds scores")


def settle_classes(evidence: Evidence) -> Schema:
    found = read_classifier(evidence)
    is_multiclass = len(found.classes) > 2 or (evidence.settings.task == "multiclass" and len(found.classes) == 2)
    top_only = not evidence.settings.lower_is_positive and _is_top_probability(evidence, found, is_multiclass)
    if is_multiclass:
        decided = _multiclass(evidence, found, top_only)
    else:
        found = found if top_only else _with_class_of_score(evidence, found)
        decided = _binary(evidence, found, top_only)
    decided = found.decisions + decided + found.spelled(evidence, decided.classes)
    if found.scores is None:
        return decided
    decided += confidence_kind(found.scores) if top_only else kind_of(found.scores, evidence.is_chosen("score"))
    if is_multiclass and not top_only:
        decided += _unscored_classes(found, decided.scores)
    return decided + in_other_tables(evidence.given(decided), found.scores, decided.scores)


def _is_top_probability(evidence: Evidence, found: Classifier, is_multiclass: bool) -> bool:
    """Whether the bare score is the predicted class's probability, by its name or by its values."""
    scores = found.scores
    if not (scores and found.prediction and not scores.classes):
        return False
    numbers = scores.values[:, 0] / (100 if are_percentages(scores) else 1)
    if is_multiclass:
        return scores.is_confidence or values.could_be_confidence(numbers, len(found.classes))
    predicted = found.prediction.coded(found.classes)
    if scores.is_confidence:
        # Under any threshold, the lowest confidences in the two predicted classes add up to at least 1.
        lowest = [numbers[(predicted == code) & np.isfinite(numbers)].min(initial=np.inf) for code in (0, 1)]
        return not (sum(lowest) < 0.999 and values.cuts(predicted, numbers))
    may_be = not evidence.is_chosen("score") or names.matches(scores.stem, names.CONFIDENCE)
    return may_be and is_binary_confidence(numbers, predicted)


def _multiclass(evidence: Evidence, found: Classifier, top_only: bool) -> Schema:
    settings = evidence.settings
    if (
        settings.task == "binary"
        or settings.positive is not None
        or (found.scores and found.scores.is_lone and not top_only)
    ):
        raise _not_binary(settings, found)
    said = f"There are {len(found.classes):,} classes, so the task is multiclass classification."
    has_strays = any(NO_CLASS in use.spellings.values() for use in evidence.decided.having("prediction"))
    classes = (*found.classes, NO_CLASS) if has_strays else found.classes
    return Schema(task="multiclass", classes=classes, assumptions=() if settings.task else (said,))


def _not_binary(settings: Settings, found: Classifier) -> InputError:
    if len(found.classes) == 2:
        return InputError("--task multiclass takes no --positive and no lone score. Remove it: there are two classes.")
    counts = Counter(found.truth.counts) + Counter(found.prediction.counts if found.prediction else {})
    cause = "--task binary" if settings.task == "binary" else "--positive" if settings.positive else "a lone score"
    return found.error(
        min((name for name in found.classes if counts[name]), key=counts.__getitem__),
        f"is one of {len(found.classes):,} classes ({shown(found.classes)}), but {cause} suits only two. "
        "Correct the labels, give each class a proba_CLASS column, or pass --task regression for a quantity.",
    )


def _unscored_classes(found: Classifier, kind: ScoreKind | None) -> Schema:
    assert found.scores is not None
    if not (unscored := in_order(set(found.classes) - set(found.scores.classes))):
        return Schema()
    if kind == "raw":
        raise found.error(unscored[0], f"has no column among the scores in {found.scores.title}. Add it.")
    return assume(f"There is no probability column for {listing([*map(quote, unscored)])}: it counts as 0.")


def _with_class_of_score(evidence: Evidence, found: Classifier) -> Classifier:
    """A bare score belongs to the class predicted where it is high, unless a convention or --positive speaks for it."""
    scores, prediction = found.scores, found.prediction
    if not (scores and prediction and not scores.classes and len(prediction.counts) == 2):
        return found
    predicted, numbers = prediction.coded(found.classes), scores.values[:, 0]
    known = (predicted >= 0) & np.isfinite(numbers)
    if (
        np.bincount(predicted[known], minlength=2).min() < 3
        or not values.cuts(predicted, numbers)
        or not np.ptp(numbers[known])
    ):
        return found
    high = found.classes[int(numbers[known & (predicted == 1)].mean() > numbers[known & (predicted == 0)].mean())]
    pair = conventional_pair(found.classes)
    positive = _named_positive(evidence, found) or (pair[1] if pair else None)
    if high == positive or (positive is not None and evidence.settings.lower_is_positive):
        return found
    reading = reading_of(scores.columns[0].name)
    if positive is None or (reading.kind == "probability" and reading.subject and not evidence.is_chosen("score")):
        said = f"{scores.title} is the score of {quote(high)}, the class predicted where it is high."
        return replace(found, scores=replace(scores, classes=(high,)), decisions=found.decisions + assume(said))
    said = (
        f"{scores.title} is taken as the positive class's score, although every row predicted positive scores "
        "lower than the others. If it belongs to the other class, change --positive."
    )
    return replace(found, decisions=found.decisions + assume(said))


def _binary(evidence: Evidence, found: Classifier, top_only: bool) -> Schema:
    said = []
    if (positive := _named_positive(evidence, found)) is None:
        scored = replace(found, scores=None) if top_only else found
        positive, sentence = _default_positive(scored, evidence.settings.lower_is_positive)
        said.append(sentence)
    classes = conventional_pair(found.classes) or found.classes
    negative = next((name for name in classes if name != positive), f"not {positive}")
    if evidence.settings.task is None:
        said.append(f"With the classes {quote(negative)} and {quote(positive)}, the task is binary classification.")
    if found.scores and found.scores.classes == (negative,):
        said.append(f"{found.scores.title} belongs to the negative class; the positive class's score is its opposite.")
    return Schema(task="binary", classes=(negative, positive), assumptions=tuple(said))


def _named_positive(evidence: Evidence, found: Classifier) -> str | None:
    """Where only one class occurs, the positive one may be the other."""
    if evidence.settings.positive is None:
        return None
    classes = conventional_pair(found.classes) or found.classes
    name = found.vocabulary.name(evidence.settings.positive.strip())
    is_other = len(classes) < 2 and label_key(name) != label_key(classes[0])
    return name if is_other else named_class(name, classes)


def _default_positive(found: Classifier, is_low: bool) -> tuple[str, str]:
    scores, pair = found.scores, conventional_pair(found.classes)
    if scores and len(scores.classes) == 1:
        own = scores.classes[0]
        if is_low and (others := [name for name in pair or found.classes if name != own]):
            return others[0], why_positive(others[0], f"low values of {scores.title} point to it")
        if not pair or (scores.reason == NAMED_AFTER_CLASS and own.casefold() in scores.columns[0].name.casefold()):
            return own, why_positive(own, f"{scores.title} is its score")
    if not pair and found.vocabulary.numbered and len(found.classes) == 2:
        return found.classes[1], why_positive(found.classes[1], "its number is 1")
    if not pair and scores and not scores.classes:
        raise Unsettled(
            f"{scores.columns[0].place} is one class's score, and the labels ({shown(found.classes)}) do not say "
            f"whose. Name the class that {'low' if is_low else 'high'} scores point to with --positive."
        )
    (_, positive), sentence = default_pair({name: found.truth.counts.get(name, 0) for name in found.classes})
    return positive, sentence
