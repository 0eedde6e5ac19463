"""How a leak is closed: what a leak finding tells the study, so that the score without the leak can be estimated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

BySplit = Mapping[str, np.ndarray]  # for each split that is known, a value per row of it, in file order


@dataclass(frozen=True, eq=False)
class Closure:
    """Give every part that is known. Untouched rows are scored where there are enough; else the rest guides a refit."""

    columns: Sequence[str] = ()  # features to drop
    untouched: BySplit = field(default_factory=dict)  # marks held-out rows that were examined and found clear
    made_up: BySplit = field(default_factory=dict)  # marks synthetic rows, which a refit neither learns from nor scores
    keys: BySplit = field(default_factory=dict)  # rows of one key stay on one side; a negative key is a row alone
    times: BySplit = field(default_factory=dict)  # later rows are predicted from earlier ones; NaN where unknown
