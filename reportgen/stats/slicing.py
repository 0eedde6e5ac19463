"""The search for slices of one or two conditions where rows go wrong more often than expected.

A slice's evidence is a log likelihood ratio against each row's expected chance of going wrong. By Markov's
inequality it exceeds log(k) with probability under 1/k, however few rows or rare errors the slice has.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.stats.binning import ABSENT, OTHER, WIDTH, level_sums

BEAM = 6
WORTH_A_SECOND = 1.4  # how much a second condition must multiply the evidence, to be worth reading


@dataclass(frozen=True)
class Condition:
    """The rows whose code in a column lies from `low` to `high`, both included."""

    column: int
    low: int
    high: int

    def holds(self, codes: np.ndarray | Mapping[int, np.ndarray]) -> np.ndarray:
        return (codes[self.column] >= self.low) & (codes[self.column] <= self.high)


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[Condition, ...]
    evidence: float
    searched: float  # how many slices and alternatives of this size could have been picked

    @property
    def merit(self) -> float:
        return self.evidence - math.log(self.searched)

    def holds(self, codes: np.ndarray | Mapping[int, np.ndarray]) -> np.ndarray:
        return np.logical_and.reduce([condition.holds(codes) for condition in self.conditions])


def log_ratios(wrong: np.ndarray, expected: np.ndarray, worse: list[np.ndarray]) -> np.ndarray:
    """Alternatives × rows: how much better each worse chance explains the row than the expected one does."""
    return np.array([np.log(np.where(wrong, chance / expected, (1 - chance) / (1 - expected))) for chance in worse])


# Every condition as a range of codes: each single level, then each lower and each upper tail of ordered bins.
_SINGLE = [(code, code) for code in (*range(OTHER), ABSENT)]
_TAILS = [(0, code) for code in range(1, 20)] + [(code, OTHER - 1) for code in range(1, 20)]
_RANGES = np.array(_SINGLE + _TAILS)
_MEMBERS = ((np.arange(WIDTH)[:, None] >= _RANGES[:, 0]) & (np.arange(WIDTH)[:, None] <= _RANGES[:, 1])).astype(float)


def search_slices(codes: np.ndarray, ordered: np.ndarray, ratios: np.ndarray, fewest: int) -> list[Candidate]:
    """The best single conditions, and the best second condition for each, by merit."""
    counts = level_sums(codes)
    allowed = ordered[:, None] | (np.arange(len(_RANGES)) < len(_SINGLE))
    allowed &= (counts[:, _RANGES[:, 0]] > 0) | (_RANGES[:, 0] == 0)
    allowed &= (counts[:, _RANGES[:, 1]] > 0) | (_RANGES[:, 1] == OTHER - 1)
    conditions = max(int(np.count_nonzero(allowed)), 1)
    singles = _best(codes, allowed, ratios, fewest, BEAM)
    found = [Candidate((condition,), evidence, conditions * len(ratios)) for condition, evidence in singles]
    for first, alone in singles:
        rows = np.flatnonzero(first.holds(codes))
        for second, evidence in _best(codes[:, rows], allowed, ratios[:, rows], fewest, 1):
            if evidence > WORTH_A_SECOND * alone:
                searched = max(conditions**2 / 2, conditions) * len(ratios)
                found.append(Candidate((first, second), evidence, searched))
    return sorted(found, key=lambda candidate: -candidate.merit)


def _best(
    codes: np.ndarray, allowed: np.ndarray, ratios: np.ndarray, fewest: int, count: int
) -> list[tuple[Condition, float]]:
    """The best condition of each of the `count` best columns."""
    rows, *sums = level_sums(codes, np.vstack([np.ones(codes.shape[1]), ratios])) @ _MEMBERS
    allowed = allowed & (rows >= fewest) & (rows <= codes.shape[1] - fewest)
    # Ranking by the standardised excess keeps a diluted half of a two-condition slice in the beam.
    evidence, centred = np.max(sums, axis=0), sums[-1] - ratios[-1].mean() * rows
    excess = centred / np.sqrt(np.maximum(rows * (1 - rows / codes.shape[1]), 1)) / (ratios[-1].std() or 1.0)
    rank = np.where(allowed, evidence if count == 1 else np.where(evidence > 5, 100 + evidence, excess), -np.inf)
    picks = rank.argmax(axis=1)
    columns = np.argsort(-rank.max(axis=1), kind="stable")[:count]
    return [
        (Condition(int(column), *map(int, _RANGES[picks[column]])), float(evidence[column, picks[column]]))
        for column in columns
        if allowed[column].any()
    ]
