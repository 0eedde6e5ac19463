"""Whether a weak slice is the model's fault or the data's, going by how the challenger does there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.stats.intervals import Z95
from reportgen.study import Study
from reportgen.study.gains import error_left, improvement
from reportgen.study.rivalry import Rivalry

# Shares of the model's error in the slice: one that the challenger must remove, and one that it must be shown not to.
MENDS, CANNOT_MEND = 0.15, 0.3


@dataclass(frozen=True)
class Blame:
    fault: Literal["model", "data"] | None  # None where the slice's rows cannot tell
    removes: float
    is_poor_elsewhere: bool  # the challenger's lead survives without the slice, which makes the slice a symptom
    challenger: str


def blame_of(study: Study, rivalry: Rivalry, members: np.ndarray) -> Blame:
    """`members` marks the slice among the sampled rows."""
    metric, held = study.fair, rivalry.held
    inside = np.isin(held.model.rows, study.sampled(study.search_split)[0].rows[members])
    there, elsewhere, overall = (improvement(metric, rows) for rows in (held.take(inside), held.take(~inside), held))
    left, at_most = error_left(metric, held.model.take(inside)), there.estimate.high
    removes = there.value / left if left > 0 else 0.0
    fault: Literal["model", "data"] | None = None
    if rivalry.is_fair and there.z > Z95 and removes >= MENDS:
        fault = "model"
    elif removes < MENDS and at_most is not None and at_most < CANNOT_MEND * left:
        fault = "data"
    return Blame(fault, removes, bool(elsewhere.value > overall.value / 3 > 0), rivalry.challenger.name)
