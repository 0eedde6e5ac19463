"""tidymodels: `.row` is the example, `id` the resample, and `.config` the tuning candidate."""

from __future__ import annotations

from reportgen.core.schema import Schema
from reportgen.inputs.evidence import Evidence, claim


def recognise(evidence: Evidence) -> Schema:
    free, found = evidence.free, Schema()
    for name in (".config", "wflow_id"):
        found += claim(free.get(name), "model", "tidymodels names its candidates here")
    if ".row" not in evidence.stack.fields:
        return found
    if not evidence.has("fold"):
        found += claim(free.get("id"), "fold", "tidymodels keeps the resample's name here")
    if not evidence.has("id"):
        found += claim(free.get(".row"), "id", "tidymodels numbers the examples here")
    return found
