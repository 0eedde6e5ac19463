"""Whether a column of costs is also one of the model's features."""

from __future__ import annotations

import numpy as np
import pandas as pd

from reportgen.inputs.answers import AnswerReader
from reportgen.inputs.evidence import Evidence
from reportgen.inputs.field import Field
from reportgen.inputs.values import ENOUGH_ROWS

RELATED = 0.2  # a rank correlation with the score, within a class
BEYOND_CHANCE = 4  # standard errors


def is_plainly_used(column: Field, evidence: Evidence) -> bool:
    """The score follows it within a class. A cost that is fixed in one class was worked out from the label."""
    answers = AnswerReader(evidence.stack, evidence.decided).of(slice(None))
    if answers.label is None or answers.scores is None or answers.scores.ndim > 1 or not column.is_numeric:
        return False
    rows = pd.DataFrame({"cost": column.numbers(), "score": answers.scores})  # a sealed row has no cost here
    sides = [rows[answers.label == code].dropna() for code in (0, 1)]
    if any(len(side) < ENOUGH_ROWS or side.nunique().min() < 2 for side in sides):
        return False
    return any(abs(side.rank().corr().iloc[0, 1]) > max(RELATED, BEYOND_CHANCE / np.sqrt(len(side))) for side in sides)
