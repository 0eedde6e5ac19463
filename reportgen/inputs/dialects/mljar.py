"""MLJAR: `target` holds codes, the score columns name the classes in code order, and `label` is predicted."""

from __future__ import annotations

import re

from reportgen.core.schema import Schema
from reportgen.core.spelling import plain
from reportgen.inputs import values
from reportgen.inputs.evidence import Evidence, assume, claim
from reportgen.inputs.field import Field

_BINARY = re.compile(r"prediction_0_for_.+_1_for_(.+)")


def recognise(evidence: Evidence) -> Schema:
    columns = [c for c in evidence.open_to("score") if c.name.startswith("prediction_") and c.is_numeric]
    if len(columns) == 1 and (binary := _BINARY.fullmatch(columns[0].name)) and not evidence.has("score"):
        return _binary(evidence, columns[0], binary[1])
    if len(columns) < 2 or not values.sum_to(1, values.side_by_side(columns)):
        return Schema()
    label = evidence.free.get("label")
    target = evidence.column("label") or evidence.free.get("target")
    if target is None or target.is_vectors:
        return Schema()
    found = Schema()
    if label and not evidence.has("prediction"):
        found += claim(label, "prediction", "MLJAR's name for the predicted class")
    classes = {str(i): plain(column.name.removeprefix("prediction_")) for i, column in enumerate(columns)}
    written = set(target.levels[1])
    if target.name == "target" and written <= classes.keys() and not written <= set(classes.values()):
        found += claim(target, "label", "MLJAR's codes for the classes", spellings=classes)
        for column, name in zip(columns, classes.values(), strict=True) if not evidence.has("score") else ():
            found += claim(column, "score", "MLJAR's name for it", classes=(name,))
        found += assume("“target” numbers the classes in the order of the prediction columns, as MLJAR writes it.")
    return found


def _binary(evidence: Evidence, column: Field, positive: str) -> Schema:
    target = evidence.column("label") or evidence.free.get("target")
    is_named = target is not None and not values.holds_marks(target) and positive in target.levels[1]
    return claim(column, "score", "MLJAR's name for it", classes=(positive if is_named else "1",))
