"""A smooth additive imitation of the model's scores, for runs that come with nothing better."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import logit

from reportgen.stats.binning import is_numeric
from reportgen.stats.ridge import fit_ridge
from reportgen.study.attribution.explainer import Attribution, Explainer, affordable_rows, contrast
from reportgen.study.attribution.links import outputs_of
from reportgen.tasks.scored import Scored
from reportgen.wording import number

FIT_ROWS, FEWEST_ROWS, MOST_TERMS, MOST_OUTPUTS = 2_500, 30, 400, 100
MOST_BENDS, MOST_LEVELS, ROWS_PER_TERM = 4, 20, 6

Basis = Callable[[np.ndarray], np.ndarray]  # rows of the split → rows × one feature's terms


def surrogate_explainer(features: pd.DataFrame, scored: Scored) -> Explainer | None:
    """None where there is too little to fit one. Its fidelity is R² on rows left out one at a time."""
    fitted = scored.sample(FIT_ROWS)
    outputs = outputs_of(fitted)
    if outputs is None or len(fitted) < FEWEST_ROWS or outputs.shape[1] > MOST_OUTPUTS:
        return None
    target, units = _additive_scale(outputs, fitted)
    bends = int(np.clip(min(MOST_TERMS, len(fitted) // ROWS_PER_TERM) // features.shape[1] - 1, 0, MOST_BENDS))
    bases = {str(name): _basis(column, fitted.rows, bends) for name, column in features.iloc[:, :MOST_TERMS].items()}
    parts = [basis(fitted.rows) for basis in bases.values()]
    if sum(part.shape[1] for part in parts) > 2 * MOST_TERMS:
        return None
    terms = np.hstack(parts, dtype=float)
    if not target.var(axis=0).any() or not terms.var(axis=0).any():
        return None
    ridge = fit_ridge(terms, target)
    fidelity = ridge.left_out_r2
    per_feature = np.split(ridge.slopes, np.cumsum([part.shape[1] for part in parts])[:-1])
    means = [part.mean(axis=0) for part in parts]

    def explain(rows: Scored) -> Attribution:
        effects = zip(bases.values(), means, per_feature, strict=True)
        contribution = np.column_stack([contrast((basis(rows.rows) - m) @ w, rows) for basis, m, w in effects])
        return Attribution.dense(list(bases), contribution, contrast(target.mean(axis=0)[None], rows))

    reference = (
        f"The surrogate imitates the model with R² = {number(fidelity, 2)}. Contributions are measured from the "
        "average row, and add up to the surrogate's estimate of the score, not to the score itself."
    )
    return Explainer("an additive surrogate", units, reference, explain, affordable_rows(terms.shape[1]), fidelity)


def _additive_scale(outputs: np.ndarray, rows: Scored) -> tuple[np.ndarray, str]:
    if not rows.probabilities or rows.task.has_quantity:
        return outputs, "the target's units" if rows.task.has_quantity else "score units"
    # Exact zeros and ones, as a forest gives, sit just beyond the most extreme of the other probabilities.
    edge = np.minimum(outputs, 1 - outputs)
    floor = max(edge[edge > 0].min(initial=0.02) / 2, 1e-15)
    clipped = np.clip(outputs, floor, 1 - floor)
    if rows.task.has_positive_class:
        return logit(clipped), "log-odds"
    return np.log(clipped) - np.log(clipped).mean(axis=1, keepdims=True), "log-odds"


def _basis(column: pd.Series, fitted: np.ndarray, bends: int) -> Basis:
    if not is_numeric(column):
        codes = column.array.codes
        levels, counts = np.unique(codes[fitted], return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
        return lambda rows: codes[rows, None] == common
    values = column.to_numpy()
    known = values[fitted][~np.isnan(values[fitted])].astype(float)
    # A ramp between each pair of knots, flat beyond the ends so that an outlier cannot be blamed without limit.
    knots = np.unique(np.quantile(known, np.linspace(0, 1, bends + 2))) if len(known) else np.zeros(1)

    def basis(rows: np.ndarray) -> np.ndarray:
        chosen = values[rows]
        ramps = np.fmin(np.fmax(chosen, knots[:-1, None]), knots[1:, None])
        return (ramps if len(known) == len(fitted) else np.vstack([ramps, np.isnan(chosen)])).T

    return basis
