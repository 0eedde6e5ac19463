"""Predictions that are the labels themselves, which needs no features to be seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.study.closure import Closure
from reportgen.tasks.scored import Scored
from reportgen.wording import percent, plural, split_name

MOST_ROWS, FEWEST_ROWS, LEAST_SHARE = 30_000, 20, 0.1
SAME = 2e-7  # relative: single precision
COMMON = 0.02  # a label that this share of the rows have, such as 0, can be hit exactly
BY_LUCK = 10  # a model that rounds hits as often as it misses by one step; echoes are this many times commoner
MANY_ROWS = 200  # flawless on fewer can be an easy problem and some luck
ROW_LEAKS = ("duplicate-rows", "near-duplicates", "group-overlap", "hidden-groups", "encoding-leak")


@dataclass(frozen=True)
class EchoEvidence(Record):
    split: str
    share: float


def echo_finding(study: Study) -> Finding | None:
    if not study.held_out or not study.task.has_quantity:
        return None
    shares = {name: _echoed_share(study.scored[name].sample(MOST_ROWS)) for name in study.held_out}
    if (share := shares[split := max(shares, key=lambda name: shares[name])]) < LEAST_SHARE:
        return None
    untouched = {name: np.zeros(study.run.splits[name].rows, bool) for name in shares}
    for name, clear in untouched.items():
        clear[study.scored[name].rows] = ~_is_exact(study.scored[name]) | (shares[name] < LEAST_SHARE)
    return Finding(
        "target-leak",
        "critical",
        f"{percent(share)} of {split_name(split)} predictions equal their label exactly, as only a leak allows.",
        "Check that the prediction column was not filled from the label, and that the model was neither given the "
        "label nor trained on these rows.",
        evidence=EchoEvidence(split, share),
        explained_by=[id for id in ROW_LEAKS if id not in study.settings.ignore],
        effect="inflates",
        closure=Closure(untouched=untouched),
    )


def _is_exact(rows: Scored) -> np.ndarray:
    return np.abs(rows.prediction - rows.label) <= SAME * np.minimum(np.abs(rows.label), 10 * rows.label.std())


def _echoed_share(rows: Scored) -> float:
    """Zero where coarse labels would explain it."""
    values, level, counts = np.unique(rows.label, return_inverse=True, return_counts=True)
    exact, rare = _is_exact(rows), counts[level] <= max(COMMON * len(rows), 1)
    if (hits := np.count_nonzero(exact & rare)) < FEWEST_ROWS:
        return 0.0
    near = ~exact & (np.abs(rows.prediction - rows.label) <= 1.5 * np.median(np.diff(values)))
    return float(exact.mean()) if hits > BY_LUCK * np.count_nonzero(near & rare) else 0.0


def flawless_remark(study: Study) -> str:
    """A sentence where a classifier makes no error on many held-out rows; else empty."""
    rows = [study.scored[name] for name in study.held_out]
    if (count := sum(map(len, rows))) < MANY_ROWS or not all(
        each.correct.all() and np.ptp(each.label) for each in rows
    ):
        return ""
    return f"The model makes no error on {plural(count, 'held-out row')}. That is an easy problem, or a leak."
