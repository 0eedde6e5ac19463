"""The result of comparing several runs: a Report whose verdict is the decision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from reportgen.core.blocks import Estimate
from reportgen.core.record import Record
from reportgen.core.report import Expected, Report


@dataclass(frozen=True)
class Seed(Record):
    name: str
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class SeedSpread(Record):
    sd: float
    min: float
    max: float


@dataclass(frozen=True)
class Standing(Record):
    """One candidate: a run, or the runs that differ only by seed."""

    name: str
    value: float | None  # None where it could not be ranked
    low: float | None
    high: float | None
    tied: bool
    difference: Estimate  # this minus the best
    findings: Sequence[str]
    changes: Sequence[str]  # since the candidate before it, in the order of the runs
    critical: bool
    checked: Literal["full", "screened", "stored"]
    paired: bool
    features: int | None
    threshold: float | None  # its cheapest, where errors have prices
    params: Mapping[str, Any]
    seeds: Sequence[Seed]  # empty for a single run
    spread: SeedSpread | None


@dataclass(frozen=True, repr=False, kw_only=True)
class Ranking(Report):
    """Its findings and limits are those of the recommended run."""

    metric: str
    split: str
    best: str  # by score alone
    recommended: str | None
    expected: Expected | None  # of the recommended run, on new data
    optimism: float | None  # how much being picked flatters the best score that can be trusted
    candidates: Sequence[Standing]  # best first
