"""Hugging Face pipelines: `label` is the predicted class and `score` its probability; or a list of such pairs."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs import lists, names, values
from reportgen.inputs.evidence import Evidence, assume, claim
from reportgen.inputs.field import Field
from reportgen.wording import quote


def recognise(evidence: Evidence) -> Schema:
    listed = [column for column in evidence.open_to("score") if column.is_vectors and lists.holds_pairs(column)]
    if len(listed) == 1 and not evidence.has("score"):
        return claim(listed[0], "score", "a pipeline's labels with their scores", form="pairs")
    label = evidence.free.get("label") or evidence.free.get("Label")
    if label is None or label.is_vectors or not evidence.may_be("prediction", label):
        return Schema()
    if evidence.has("prediction") or any(
        evidence.candidates("prediction", (*names.PREDICTION, names.MODEL_PREDICTION))
    ):
        return Schema()
    if not _is_predicted(evidence, label):
        return Schema()
    said = assume(f"{quote(label.name)} is read as the predicted class, not as the true one.")
    return claim(label, "prediction", "a pipeline's name for it") + said


def _is_predicted(evidence: Evidence, label: Field) -> bool:
    if evidence.has("score") or any(evidence.candidates("score", (*names.SCORE[:-1], names.PROBABILITY))):
        return False
    score = evidence.free.get("score")
    lowest = 1 / max(len(label.levels[1]), 2) - values.ROUNDING
    has_confidence = (
        score is not None and values.could_be_probability(score) and not (values.output_numbers(score) < lowest).any()
    )
    rivals = evidence.candidates("label", names.LABEL if has_confidence else names.LABEL[:1], lambda c: c is not label)
    truth = evidence.column("label") or next((column for tier in rivals for column in tier), None)
    if truth is None or not truth.meets(label):
        return False
    return (has_confidence or values.share_values(truth, label)) and not values.same_partition(truth, label)
