"""mlr and mlr3: `response`, elsewhere a name for the label, is the prediction of `truth`."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs import names
from reportgen.inputs.evidence import Evidence, claim


def recognise(evidence: Evidence) -> Schema:
    predicted = evidence.has("prediction") or any(evidence.candidates("prediction", names.PREDICTION))
    if "truth" not in evidence.stack.fields or predicted:
        return Schema()
    return claim(evidence.free.get("response"), "prediction", "mlr3's name for it")
