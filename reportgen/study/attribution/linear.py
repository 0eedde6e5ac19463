"""Exact contributions of a linear model, once its coefficients are shown to reproduce its scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from reportgen.core.run import Coefficients
from reportgen.study.attribution.design import Design
from reportgen.study.attribution.explainer import Attribution, Explainer, affordable_rows, contrast
from reportgen.study.attribution.links import Reproduction, best_match, rounding_of
from reportgen.tasks.scored import Scored

CHECKED_ROWS = 2_000

Terms = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # as `Design.terms`


def rows_to_check(scored: Scored, cells_per_row: int) -> Scored:
    return scored.sample(min(CHECKED_ROWS, affordable_rows(cells_per_row)))


def _padded(values: np.ndarray) -> np.ndarray:
    """With a last row of zeros, which feature -1 picks."""
    return np.concatenate([values, np.zeros_like(values[:1])])


def verify(model: Coefficients, design: Design, rows: Scored, positions: np.ndarray) -> Reproduction | None:
    """How well the model reproduces these rows, which `design` holds at `positions`; None if none is complete."""
    feature, value = design.terms(positions)
    complete = np.isfinite(value).all(axis=1)
    if not complete.any():
        return None
    feature, value = np.broadcast_to(feature, value.shape)[complete], value[complete]
    weights = _padded(model.weights)[feature]
    slack = rounding_of(model.weights) * (1 + np.abs(value * (feature >= 0)).sum(axis=1, keepdims=True))
    rounding = np.array([rounding_of(column[:200], least_decimals=1) for column in value.T[: len(design.numeric)]])
    moves = np.abs(rounding[:, None] * weights[0, : len(rounding)])
    slack = slack + moves.sum(axis=0)
    # Many features' rounding errors mostly cancel: twice their root sum of squares is 3.5 standard deviations.
    blur = np.minimum(moves.sum(axis=0), 2 * np.linalg.norm(moves, axis=0))
    return best_match(np.einsum("rs,rso->ro", value, weights), model.intercept, rows.take(complete), slack, blur)


def linear_explainer(
    model: Coefficients, match: Reproduction, terms: Terms, centres: Mapping[int, float], mean_of: str, most_rows: int
) -> Explainer:
    weights, centre = _padded(model.weights), np.zeros(len(model.names) + 1)
    centre[list(centres)] = list(centres.values())
    start = match.intercept + centre @ weights

    def explain(rows: Scored) -> Attribution:
        feature, value = terms(rows.rows)
        if weights.shape[1] == 1:
            slope = weights[:, 0][feature]
        else:
            slope = weights[feature, rows.prediction[:, None]] - weights[feature, rows.label[:, None]]
        value -= centre[feature]
        value *= slope
        value[np.isnan(value)] = 0
        reference = np.broadcast_to(contrast(start[None], rows), len(rows))
        return Attribution(model.names, np.broadcast_to(feature, value.shape), value, reference)

    reference = (
        f"Continuous features are measured from their {mean_of} mean; sparse, count and 0/1 features from zero."
        if centres
        else "Every feature is measured from zero."
    )
    if model.intercept is None:
        reference += " No intercept was given, so it was inferred from the predictions."
    return Explainer("exact linear contributions", match.units, reference, explain, most_rows, linear=model)
