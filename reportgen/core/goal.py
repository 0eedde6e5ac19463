"""What --operate-at asks of the threshold."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

RATES = ("recall", "precision", "specificity", "accuracy")
_FORMS = "one goal: recall=0.9, precision=0.9, specificity=0.9, alerts=100, alerts=2% or accuracy=0.95"


@dataclass(frozen=True)
class Goal:
    name: str  # one of RATES, or "alerts"
    value: float
    is_count: bool = False  # of alerts; every other value is a share

    def __str__(self) -> str:
        if self.is_count:
            return f"alerts={self.value:.0f}"
        return f"alerts={100 * self.value:.10g}%" if self.name == "alerts" else f"{self.name}={self.value:.10g}"


def read_goal(given: object) -> Goal:
    """From "recall=0.9" or {"recall": 0.9}. A ValueError says what was expected."""
    if isinstance(given, Mapping) and len(given) == 1:
        given = "=".join(map(str, *given.items()))
    name, _, written = (part.strip().lower() for part in str(given).partition("="))
    is_percent = written.endswith("%")
    try:
        value = float(written.removesuffix("%")) / (100 if is_percent else 1)
    except ValueError:
        raise ValueError(_FORMS) from None
    if name not in (*RATES, "alerts") or not math.isfinite(value):
        raise ValueError(_FORMS)
    if name == "alerts" and not is_percent:
        if value < 1 or not value.is_integer():
            raise ValueError("a whole number of alerts, such as alerts=100, or a share, such as alerts=2%")
        return Goal(name, value, is_count=True)
    if not 0 < value <= 1:
        raise ValueError(f"a share above 0 and up to 100%, such as {name}={'2%' if name == 'alerts' else '0.9'}")
    return Goal(name, value)
