"""What the searches for columns computed from held-out labels hand back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from reportgen.study.closure import BySplit

Kind = Literal["target-encoding", "leave-one-out", "fitted-mean", "in-sample-output", "window"]


@dataclass(frozen=True, eq=False)
class Trace:
    column: str
    kind: Kind
    claim: str  # follows the column's name in a sentence
    mended: BySplit | None = None  # the column as it should have been, where that can be worked out
