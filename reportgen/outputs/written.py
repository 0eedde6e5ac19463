"""A change's figures as text, alike in findings and in every format."""

from __future__ import annotations

from typing import NamedTuple

from reportgen.core.report import Change
from reportgen.wording import decimals_of, interval_of, number

MOST_ROUNDING = 0.1  # of a figure


class Written(NamedTuple):
    baseline: str
    value: str
    difference: str
    interval: str


def written(change: Change) -> Written:
    """All to the decimals that the difference supports, so that the figures add up."""
    gap, decimals = change.value - change.baseline, decimals_of(change.difference)
    before, now, difference = _figure(change.baseline, decimals), _figure(change.value, decimals), number(gap, decimals)
    return Written(before, now, f"+{difference}" if gap > 0 else difference, interval_of(change.difference))


def _figure(value: float, decimals: int | None) -> str:
    """A figure far smaller than the difference keeps its own digits, or it would be written as zero."""
    is_blurred = decimals is not None and abs(round(value, decimals) - value) > MOST_ROUNDING * abs(value)
    return number(value, None if is_blurred else decimals)
