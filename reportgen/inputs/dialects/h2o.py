"""H2O: beside `predict`, the probability of a numbered class is `p0`, `p1` or `p-1`."""

from __future__ import annotations

import re

from reportgen.core.schema import Schema
from reportgen.inputs import values
from reportgen.inputs.evidence import Evidence, claim

_SCORE = re.compile(r"p(-?\d+)")


def recognise(evidence: Evidence) -> Schema:
    if "predict" not in evidence.stack.fields or evidence.has("score"):
        return Schema()
    columns = [column for column in evidence.open_to("score") if _SCORE.fullmatch(column.name) and column.is_numeric]
    if len(columns) < 2 or not values.sum_to(1, values.side_by_side(columns)):
        return Schema()
    return sum((claim(c, "score", "H2O's name for it", classes=(c.name[1:],)) for c in columns), Schema())
