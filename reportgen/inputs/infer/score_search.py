"""Finds a classifier's scores, wherever they are."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema, ScoreKind
from reportgen.inputs import lists, names, values
from reportgen.inputs.evidence import BY_NAME, Evidence, Patterns, Test, leave_out
from reportgen.inputs.field import Field
from reportgen.inputs.infer.score_families import SPARE, find_family, find_unnamed_family
from reportgen.inputs.infer.scores import Scores, kind_of, of_column, of_family, of_pairs
from reportgen.inputs.infer.vocabulary import ClassColumn, Vocabulary
from reportgen.inputs.positive import conventional_pair
from reportgen.inputs.subjects import reading_of
from reportgen.inputs.tables.numerals import MISSING_MARKS


def find_scores(
    evidence: Evidence,
    vocabulary: Vocabulary,
    seen: Sequence[str],
    listed: Sequence[str],
    prediction: ClassColumn | None,
) -> tuple[Scores | None, Schema]:
    """The scores, and the decisions about other forms of them."""
    if described := _as_a_dialect_described(evidence, vocabulary):
        return described, Schema()
    real = [name for name in seen if name not in MISSING_MARKS]
    classes = list(dict.fromkeys([*seen, *(conventional_pair(real) or ()), *listed]))
    earlier = evidence.column("score")
    family, spare = find_family(evidence, vocabulary, classes, prediction)
    if family:
        return family, spare + leave_out([earlier] if earlier and not evidence.is_chosen("score") else [], SPARE)
    if earlier:
        scores = of_column(earlier, listed, vocabulary.name, evidence.decided.having("score")[0].reason)
        return replace(scores, is_confidence=evidence.decided.scores == "confidence"), Schema()
    for patterns, accept, reason in _rules(evidence, prediction, len(real)):
        if column := evidence.find("score", patterns, accept):
            scores = of_column(column, listed, vocabulary.name, reason)
            return replace(scores, is_confidence=patterns is names.CONFIDENCE), Schema()
    return find_unnamed_family(evidence, real, prediction) if prediction else None, Schema()


def _as_a_dialect_described(evidence: Evidence, vocabulary: Vocabulary) -> Scores | None:
    uses, column = evidence.decided.having("score"), evidence.column("score")
    if column is None:
        return None
    if column.is_vectors and lists.holds_pairs(column):
        return of_pairs(column, vocabulary.name, uses[0].reason)
    if not uses[0].classes:
        return None
    if uses[0].form == "list":
        return of_column(column, [*map(vocabulary.name, uses[0].classes)], vocabulary.name, uses[0].reason)
    family = {vocabulary.name(use.classes[0]): evidence.seen(use.column) for use in uses}
    return of_family(family, "probability", uses[0].reason)


def _rules(evidence: Evidence, prediction: ClassColumn | None, classes: int) -> Iterator[tuple[Patterns, Test, str]]:
    """From the most certain names to the least."""
    target = re.escape(reading_of(evidence.label.name).key)
    yield (re.compile(f"{target}_probabilities"), *names.SCORE[:-1]), values.is_filled, BY_NAME
    if prediction is None:
        yield (names.DOUBTFUL_SCORE, re.compile("prediction_score")), values.is_filled, BY_NAME
        yield (names.PROBABILITY, names.MODEL_LOGIT), _holds_numbers, BY_NAME
        yield (names.NAMED_SCORE,), lambda c: _is_only_other_column(evidence, c), "the only column that could be"
        return
    predicted = prediction.coded(list(prediction.counts))

    def agrees(column: Field) -> bool:
        if column.is_vectors or not values.mostly_numbers(column):
            return column.is_vectors
        numbers = values.output_numbers(column)
        if classes > 2:
            return values.could_be_confidence(numbers, classes)
        return values.cuts(predicted, numbers) or is_binary_confidence(numbers, predicted)

    def is_related(column: Field) -> bool:
        return agrees(column) or (len(prediction.counts) <= 2 and values.could_be_probability(column))

    def is_thresholded(column: Field) -> bool:
        if classes != 2 or np.bincount(predicted + 1, minlength=3)[1:].min() < 5:  # so few could be apart by chance
            return False
        return values.could_be_probability(column) and values.cuts(predicted, values.output_numbers(column))

    yield names.CONFIDENCE, values.is_filled, BY_NAME
    yield (names.DOUBTFUL_SCORE,), is_related, "by its name, and its values suit the predictions"
    yield (names.PROBABILITY, names.MODEL_LOGIT), agrees, "by its name, and the predictions follow from it"
    if model := re.escape(reading_of(evidence.decided.having("prediction")[0].column).key):
        pattern = re.compile(f"{model}_(score|conf(idence)?|prob.*)|(score|conf(idence)?|prob[^_]*)_{model}")
        yield (pattern,), is_related, "named like the prediction"
    yield (names.NAMED_SCORE, names.MODEL_PREDICTION), is_thresholded, "the predictions are a threshold on it"


def _holds_numbers(column: Field) -> bool:
    return column.is_vectors or values.mostly_numbers(column)


def _is_only_other_column(evidence: Evidence, column: Field) -> bool:
    others = (c for c in evidence.open_to("score") if c.is_numeric and not names.ROW_INDEX.fullmatch(c.key))
    return list(others) == [column]


def is_binary_confidence(numbers: np.ndarray, predicted: np.ndarray) -> bool:
    """Never under a half, whichever class is predicted: the predicted class's probability, not the positive's."""
    return not ((numbers < 0.5) | (numbers > 1)).any() and not values.cuts(predicted, numbers)


def in_other_tables(evidence: Evidence, scores: Scores, kind: ScoreKind | None) -> Schema:
    """A split whose scores are written another way would otherwise seem to have none."""
    found = Schema()
    for column in evidence.open_to("score"):
        is_score = names.matches(column.name, (*names.SCORE[:-1], names.PROBABILITY, names.CLASS_LOGIT))
        if not is_score or any(map(column.meets, scores.columns)):
            continue
        if len(scores.columns) == 1 and column.is_vectors == scores.columns[0].is_vectors:
            other = _like(scores, column)
            own_kind = kind_of(other, named_by_option=False)
            if other.values.shape == scores.values.shape and {kind, own_kind.scores} <= {"probability", "logit"}:
                uses = tuple(replace(use, scores=own_kind.scores) for use in other.claimed().uses)
                found += Schema(uses, assumptions=own_kind.assumptions)
                continue
        raise InputError(
            f"{column.place} holds scores, but {scores.columns[0].given[0].table.name} has them in {scores.title}. "
            "Use the same columns in every split."
        )
    return found


def _like(scores: Scores, column: Field) -> Scores:
    other = of_column(column, (), str, BY_NAME)
    is_plain = names.matches(column.name, names.SCORE[:-1]) and (scores.form or not scores.classes)
    return replace(other, classes=scores.classes) if is_plain else replace(other, values=np.zeros((0, 0)))
