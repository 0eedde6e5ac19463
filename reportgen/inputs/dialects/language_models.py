"""Evaluations of a prompt: `expected` beside the model's `response`, `answer` or `completion`."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs import names
from reportgen.inputs.answers import answer_key
from reportgen.inputs.evidence import Evidence, claim
from reportgen.inputs.field import Field


def recognise(evidence: Evidence) -> Schema:
    answers = evidence.candidates("prediction", (names.GENERATED,), _holds_words)[0]
    if len(answers) != 1 or evidence.has("prediction", "score") or _has_other_outputs(evidence):
        return Schema()
    truths = [c for tier in evidence.candidates("label", names.LABEL) for c in tier if c is not answers[0]]
    truth = evidence.column("label") or next(iter(truths), None)
    if truth is None or truth.is_vectors or _keys(truth).isdisjoint(_keys(evidence.sealed().seen(answers[0].name))):
        return Schema()
    return claim(answers[0], "prediction", "named as a model's answer, and it holds the labels' words")


def _has_other_outputs(evidence: Evidence) -> bool:
    return any(evidence.candidates("prediction", (*names.PREDICTION, *names.SCORE[:-1], names.MODEL_PREDICTION)))


def _holds_words(column: Field) -> bool:
    return not (column.is_numeric or column.is_vectors)


def _keys(column: Field) -> set[str]:
    return set(map(answer_key, column.levels[1].tolist()))
