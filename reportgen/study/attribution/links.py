"""Whether an additive score reproduces the model's output, and through which link function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, softmax

from reportgen.tasks.scored import Scored

LEAST_AGREEMENT = 0.98  # the share of rows that must be reproduced
# Shares of the scores' spread. However few digits were saved, a gap beyond the upper one would mislead.
TOLERANCE = (0.01, 0.15)

Transform = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Link:
    units: str
    forward: Transform
    backward: Transform  # where there is no inverse, a starting point for finding the intercept


def _shares(margin: np.ndarray) -> np.ndarray:
    each = expit(margin)
    return each / each.sum(axis=1, keepdims=True)


_SCORE = Link("score units", np.asarray, np.asarray)
_LOGISTIC = Link("log-odds", expit, logit)
_PROBABILITY = Link("probability", lambda margin: np.clip(margin, 0, 1), np.asarray)
_OF_A_NUMBER = (Link("the target's units", np.asarray, np.asarray), Link("log units", np.exp, np.log))
_OF_ONE_PROBABILITY = (_LOGISTIC, _PROBABILITY, Link("probits", ndtr, ndtri))
_OF_CLASS_PROBABILITIES = (
    Link("log-odds", lambda margin: softmax(margin, axis=1), np.log),
    Link("one-vs-rest log-odds", _shares, logit),
    Link("one-vs-rest log-odds", expit, logit),
    _PROBABILITY,
)


def _links_for(rows: Scored) -> tuple[Link, ...]:
    if rows.task.has_quantity:
        return _OF_A_NUMBER
    if not rows.probabilities:
        return (_SCORE,)
    return _OF_ONE_PROBABILITY if rows.task.has_positive_class else _OF_CLASS_PROBABILITIES


@dataclass(frozen=True, eq=False)
class Reproduction:
    """How well an additive score, through one link, gives the model's output."""

    units: str
    intercept: np.ndarray
    agreement: float  # the share of rows reproduced
    gap: float | None = None  # the median distance from the model's output; None for hard labels
    rough: bool = False  # the typical gap would mislead, even if rounding explains it

    @property
    def holds(self) -> bool:
        return self.agreement >= LEAST_AGREEMENT


def outputs_of(rows: Scored) -> np.ndarray | None:
    """Rows × outputs; None for hard labels."""
    outputs = rows.prediction if rows.task.has_quantity else rows.scores
    return None if outputs is None else outputs.astype(float).reshape(len(rows), -1)


def rounding_of(values: np.ndarray, least_decimals: int = 2) -> float:
    """Half the last decimal that the values were saved with. Whole numbers are taken to be exact."""
    values = values[np.isfinite(values)]
    decimals = next((d for d in range(7) if np.allclose(values, values.round(d), rtol=2e-7, atol=0)), 0)
    return 0.5 * 10.0 ** -max(decimals, least_decimals) if decimals else 0.0


def best_match(
    margin: np.ndarray,
    intercept: np.ndarray | None,
    rows: Scored,
    slack: np.ndarray | float = 0,
    blur: np.ndarray | float = 0,
) -> Reproduction:
    """`margin` is rows × outputs without the intercept.

    `slack` is the most that any rounding may have moved it. It counts only up to TOLERANCE, because a wrong
    coefficient often looks like a rounded one. `blur` is the features' likely part of that, and counts in full.
    """
    outputs = outputs_of(rows)
    if outputs is None:
        return _match_labels(margin, intercept, rows, float(np.max(blur)))
    matches = []
    with np.errstate(all="ignore"):
        for link in _links_for(rows):
            offset = _intercept(link, margin, outputs) if intercept is None else intercept
            fitted = link.forward(margin + offset)
            moved = np.maximum(np.abs(link.forward(margin + offset + slack) - fitted), slack * rows.probabilities)
            spread = outputs.std(axis=0).max() or 1e-4
            allowed = rounding_of(outputs) + np.clip(moved, *np.multiply(TOLERANCE, spread))
            gap = np.nan_to_num(np.abs(fitted - outputs), nan=np.inf)
            unexplained = np.abs(outputs - np.clip(outputs, *_reach(link, margin + offset, blur)))
            agreement = float((unexplained <= allowed).all(axis=1).mean())
            typical = float(np.median(gap.max(axis=1)))
            matches.append(Reproduction(link.units, offset, agreement, typical, typical > TOLERANCE[1] * spread))
            if agreement == 1 and not matches[-1].rough:
                break
    return max(matches, key=lambda match: (match.holds and not match.rough, match.agreement))


def _reach(link: Link, margin: np.ndarray, blur: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest outputs when each margin moves by up to `blur`."""
    if margin.shape[1] > 1 and link.backward is not np.asarray:
        # Classes compete, so one's odds move with its own margin and with its rivals'.
        link, margin, blur = _LOGISTIC, logit(link.forward(margin)), blur + np.max(blur)
    return link.forward(margin - blur), link.forward(margin + blur)


def _intercept(link: Link, margin: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The intercept that fits best, by Gauss-Newton steps from the typical gap."""
    gaps = np.ma.masked_invalid(link.backward(outputs) - margin)
    if outputs.shape[1] > 1:
        gaps -= (gaps - np.ma.median(gaps, axis=0)).mean(axis=1, keepdims=True)
    offset = np.ma.filled(np.ma.median(gaps, axis=0), 0.0)
    few = slice(max(200_000 // margin.shape[1] ** 2, 5))
    for _ in range(12):
        fitted = link.forward(margin[few] + offset)
        nudged = [link.forward(margin[few] + offset + 1e-4 * unit) for unit in np.eye(len(offset))]
        slopes = np.column_stack([(each - fitted).ravel() / 1e-4 for each in nudged])
        if not np.isfinite(slopes).all():
            break
        step = np.linalg.lstsq(slopes, (outputs[few] - fitted).ravel(), rcond=1e-4)[0]
        offset = offset + np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-9:
            break
    return offset


def _match_labels(margin: np.ndarray, intercept: np.ndarray | None, rows: Scored, blur: float) -> Reproduction:
    offset = np.zeros(margin.shape[1]) if intercept is None else intercept
    if margin.shape[1] > 1:
        shifted = margin + offset
        behind = shifted.max(axis=1) - shifted[np.arange(len(rows)), rows.prediction]
        misses = int(np.count_nonzero(behind > 2 * blur))
    else:
        # The labels may have been cut at any threshold, so take the one that suits best.
        order = np.argsort(margin[:, 0] + np.where(rows.prediction == 1, blur, -blur), kind="stable")
        positive = rows.prediction[order] == 1
        misses_by_cut = np.count_nonzero(~positive) + np.cumsum(np.r_[0, np.where(positive, 1, -1)])
        cut = int(misses_by_cut.argmin())
        misses = int(misses_by_cut[cut])
        if intercept is None:
            offset = -margin[order[max(cut - 1, 0) : cut + 1]].mean(axis=0)
    # Agreeing on a dominant class proves little, so misses count against the other predictions.
    informative = min(len(rows), 4 * (len(rows) - int(np.bincount(rows.prediction).max())))
    return Reproduction("linear score units", offset, max(1 - max(misses - 1, 0) / max(informative, 1), 0.0))
