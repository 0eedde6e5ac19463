"""caret: saved resamples, and the output of `extractPrediction`."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs import names
from reportgen.inputs.evidence import Evidence, claim, leave_out
from reportgen.inputs.field import Field


def recognise(evidence: Evidence) -> Schema:
    columns = evidence.stack.fields
    if "rowIndex" in columns:
        return _resamples(evidence)
    if "dataType" in columns:
        return _extracted(evidence)
    return Schema()


def _resamples(evidence: Evidence) -> Schema:
    free, found = evidence.free, Schema()
    if not evidence.has("id"):
        found += claim(free.get("rowIndex"), "id", "caret numbers the examples here")
    if not evidence.has("weight") and {"obs", "pred"} <= evidence.stack.fields.keys():
        found += claim(free.get("weights"), "weight", "caret saves the case weights here")
    own = ("rowIndex", "weights", "obs", "pred", "Resample")
    parameters = [
        column
        for column in evidence.open_to("score")
        if column.name not in own and not column.is_vectors and len(column.levels[1]) == 1
    ]
    return found + leave_out(filter(_is_parameter, parameters), "describes the model, not the row")


def _is_parameter(column: Field) -> bool:
    """The probability of a class that is never predicted is constant too."""
    return column.levels[1][0] != "0" and not names.matches(column.name, (*names.LABEL, *names.PREDICTION))


def _extracted(evidence: Evidence) -> Schema:
    found = claim(evidence.free.get("object"), "model", "caret names its models here")
    kinds = evidence.free.get("dataType")
    if kinds is None or evidence.has("split") or not {*kinds.levels[1]} <= {"Training", "Test", "Unknown"}:
        return found
    if len(kinds.levels[1]) == 1:
        return found
    return found + claim(kinds, "split", "caret names the splits here", spellings={"Unknown": None})
