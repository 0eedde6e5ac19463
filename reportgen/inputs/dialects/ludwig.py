"""Ludwig: TARGET_probability is the predicted class's, whichever that is."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs.evidence import Evidence, claim, leave_out


def recognise(evidence: Evidence) -> Schema:
    free = evidence.free
    for name in evidence.stack.names:
        target = name.removesuffix("_predictions")
        if target == name or not (top := free.get(f"{target}_probability")):
            continue
        if any(other.startswith(f"{target}_probabilities") for other in evidence.stack.names):
            return leave_out([top], "derived from the prediction")
        if not evidence.has("score"):
            return claim(top, "score", "Ludwig's name for it") + Schema(scores="confidence")
    return Schema()
