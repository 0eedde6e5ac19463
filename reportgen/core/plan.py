"""What to do next, and what each step is worth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.core.blocks import Estimate


@dataclass(frozen=True)
class Gain:
    """What a step brought on rows that had no part in choosing it. Positive is better, in every metric."""

    metric: str
    label: str  # of the metric, inside a sentence
    estimate: Estimate
    share: float  # of the error or cost that was left: the one scale on which steps are ranked
    rows: str  # where it was measured, such as "validation"
    on_test: Estimate | None = None  # None unless an unsealed test split could be asked
    test_share: float | None = None
    of: str = "error"  # what the share is of

    @property
    def held(self) -> bool | None:
        """Whether test shows at least a third of the gain. A smaller one is not what was promised."""
        if self.on_test is None or self.on_test.value is None or self.estimate.value is None:
            return None
        return bool(self.on_test.value >= self.estimate.value / 3)


@dataclass(frozen=True)
class Step:
    """Safe to share, as a finding is."""

    action: str
    title: str  # an order, in a few words
    how: str  # the concrete change, in a sentence or two
    gain: Gain | None = None  # None where the evidence gives no figure
    code: str = ""  # Python that makes the change
    answers: Sequence[str] = ()  # ids of the findings whose remedy it is
    after: Sequence[str] = ()  # actions that come first where they are listed, since they would undo or change this one
    worth: str = ""  # the gain in a sentence; filled in when the report is assembled


@dataclass(frozen=True)
class Plan:
    steps: Sequence[Step] = ()  # most valuable first
    tried: Sequence[str] = ()  # what was measured and is not worth a step
    note: str = ""  # what voids the gains, or that nothing tried does better; empty if nothing could be tried

    def place_of(self, finding: str) -> int | None:
        """The number of the first step that answers the finding."""
        return next((place for place, step in enumerate(self.steps, start=1) if finding in step.answers), None)
