"""A change's figures as text, alike in findings and in every format."""

from __future__ import annotations

from typing import NamedTuple

from reportgen.core.blocks import Estimate
from reportgen.core.report import Change
from reportgen.wording import decimals_of, interval_of, number, unblurred, value_of


class Written(NamedTuple):
    baseline: str
    value: str
    difference: str
    interval: str


def written(change: Change, decimals: int | None = None) -> Written:
    """All to the same decimals, by default those that the difference supports, so that the figures add up."""
    gap = change.value - change.baseline
    decimals = decimals_of(change.difference) if decimals is None else decimals
    before, now, difference = (
        unblurred(change.baseline, decimals),
        unblurred(change.value, decimals),
        number(gap, decimals),
    )
    return Written(before, now, f"+{difference}" if gap > 0 else difference, interval_of(change.difference, decimals))


def signed(difference: Estimate) -> str:
    return "+" * (difference.figure > 0) + value_of(difference)
