"""PyCaret 2 appends `Label`, the prediction, and `Score`, its probability. Version 3 uses conventional names."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, assume, claim
from reportgen.inputs.field import Field


def recognise(evidence: Evidence) -> Schema:
    label = evidence.free.get("Label")
    if label is None or not evidence.may_be("prediction", label):
        return Schema()
    if evidence.has("prediction") or any(evidence.candidates("prediction", names.PREDICTION)):
        return Schema()
    if not (_is_class(evidence, label) or _is_quantity(evidence, label)):
        return Schema()
    said = assume("“Label” is read as the prediction, not as the truth.")
    return claim(label, "prediction", "PyCaret's name for it") + said


def _is_class(evidence: Evidence, label: Field) -> bool:
    score = evidence.free.get("Score")
    if score is None or evidence.stack.names[-2:] != ("Label", "Score"):
        return False
    rivals = evidence.candidates("label", names.LABEL, lambda column: column is not label)
    if truth := evidence.column("label") or next((column for tier in rivals for column in tier), None):
        return truth.meets(label)
    # The truth has a name of its own, and Score is never under a half.
    return score.is_numeric and len(evidence.stack.names) > 2 and bool((abs(score.numbers() - 0.75) <= 0.25).all())


def _is_quantity(evidence: Evidence, label: Field) -> bool:
    is_last = evidence.stack.names[-1] == "Label" and evidence.is_chosen("label") and not evidence.is_chosen("score")
    return is_last and label.is_numeric and values.has_fractions(label.numbers())
