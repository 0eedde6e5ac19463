"""The metrics by name: values, 95% intervals, paired differences and the trivial predictor's scores."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Difference, Spread, bounded_interval, positive_interval, symmetric_interval
from reportgen.tasks import formulas
from reportgen.tasks.formulas import Linearised, Undefined
from reportgen.tasks.scored import Scored

LOWER_IS_BETTER = frozenset({"log_loss", "brier", "ece", "rmse", "mae"})


def _bounded(figure: Linearised, spread: Spread) -> Estimate:
    scored = bounded_interval(figure.value, spread, figure.trials)
    if not figure.unseen_variance:
        return scored
    # Wilson's interval leans towards a half, which is the wrong way where one small class decides the figure.
    plain = symmetric_interval(figure.value + figure.lean, spread, math.inf)
    assert scored.low is not None and scored.high is not None and plain.low is not None and plain.high is not None
    return Estimate(figure.value, max(min(scored.low, plain.low), 0.0), min(max(scored.high, plain.high), 1.0))


def _positive(figure: Linearised, spread: Spread) -> Estimate:
    return positive_interval(figure.value, spread)


def _correlation(figure: Linearised, spread: Spread) -> Estimate:
    share = _bounded(
        replace(figure, value=(figure.value + 1) / 2, lean=figure.lean / 2), replace(spread, error=spread.error / 2)
    )
    return _mapped(share, lambda value: 2 * value - 1)


def _ranking(figure: Linearised, spread: Spread) -> Estimate:
    """A ranking's variance is estimated from the few rows that are out of place."""
    return _bounded(figure, replace(spread, design_df=min(spread.design_df, max(1.5 * spread.tail_df, 4.0))))


def _delong(figure: Linearised, spread: Spread) -> Estimate:
    """DeLong's own interval, except where few misranked rows, weights or groups make the figure too skewed for it."""
    misranked = figure.trials * min(figure.value, 1 - figure.value)
    if misranked >= 5 and spread.error > 0 and spread.equal_draws:
        plain = symmetric_interval(figure.value, spread, math.inf)
        return _mapped(plain, lambda value: min(max(value, 0.0), 1.0))
    unseen = 0.3 / figure.trials / (1 + misranked)
    # A row that the sample lacks would lose about half of its comparisons, so counts as half an error.
    figure, spread = replace(figure, trials=2 * figure.trials), replace(spread, error=math.hypot(spread.error, unseen))
    return _bounded(figure, spread) if spread.equal_draws else _ranking(figure, spread)


@dataclass(frozen=True)
class Metric:
    formula: Callable[[Scored], Linearised]
    interval: Callable[[Linearised, Spread], Estimate] = _bounded
    transform: Callable[[float], float] = float  # monotone, from the formula's value to the metric


METRICS = {
    "accuracy": Metric(formulas.accuracy),
    "balanced_accuracy": Metric(formulas.balanced_accuracy),
    "precision": Metric(formulas.precision),
    "recall": Metric(partial(formulas.class_recall, code=1)),
    "specificity": Metric(partial(formulas.class_recall, code=0)),
    "f1": Metric(formulas.f1),
    "youden_j": Metric(formulas.balanced_accuracy, transform=lambda value: 2 * value - 1),
    "macro_precision": Metric(partial(formulas.macro, of_true=0)),
    "macro_recall": Metric(partial(formulas.macro, of_true=1)),
    "macro_f1": Metric(partial(formulas.macro, of_true=0.5)),
    "mcc": Metric(formulas.mcc, _correlation),
    "roc_auc": Metric(formulas.roc_auc, _delong),
    "average_precision": Metric(formulas.average_precision, _ranking),
    "log_loss": Metric(formulas.log_loss, _positive),
    "brier": Metric(formulas.brier, _positive),
    "ece": Metric(formulas.ece),
    "rmse": Metric(formulas.mse, _positive, math.sqrt),
    "mae": Metric(formulas.mae, _positive),
    "r2": Metric(formulas.unexplained_variance, _positive, lambda value: 1 - value),
}


def available(scored: Scored) -> list[str]:
    """The metrics that apply to the task and to the kind of prediction."""
    if scored.task == "regression":
        return ["rmse", "mae", "r2"]
    binary, ranked = scored.task == "binary", scored.scores is not None
    names = ["accuracy", "balanced_accuracy"]
    if binary:
        names += ["precision", "recall", "specificity", "f1", "youden_j", "mcc"]
    else:
        names += ["macro_precision", "macro_recall", "macro_f1", "mcc"]
    if ranked:
        names += ["roc_auc", "average_precision"] if binary else ["roc_auc"]
    if ranked and scored.probabilities:
        names += ["log_loss", "brier"]
    return [*names, "ece"] if scored.forecast is not None else names


def better_sign(name: str) -> int:
    return -1 if name in LOWER_IS_BETTER else 1


def _figure(name: str, scored: Scored) -> Linearised:
    if not scored.total > 0:
        raise Undefined("there are no rows with any weight")
    if name not in available(scored):
        raise Undefined("these rows lack the scores that it needs")
    return METRICS[name].formula(scored)


def point(name: str, scored: Scored) -> float:
    """The value alone; NaN where it is undefined."""
    try:
        return METRICS[name].transform(_figure(name, scored).value)
    except Undefined:
        return math.nan


def estimate(name: str, scored: Scored) -> Estimate:
    try:
        figure = _figure(name, scored)
    except Undefined as reason:
        return Estimate(None, reason=str(reason))
    metric = METRICS[name]
    if figure.slope is None or len(scored) < 2:
        return Estimate(metric.transform(figure.value))
    spread = scored.clusters.spread(scored.weight * figure.slope(), figure.unseen_variance, figure.least_variance)
    return _mapped(metric.interval(figure, spread), metric.transform)


def _mapped(estimate: Estimate, transform: Callable[[float], float]) -> Estimate:
    assert estimate.value is not None and estimate.low is not None and estimate.high is not None
    low, high = sorted([transform(estimate.low), transform(estimate.high)])
    return Estimate(transform(estimate.value), low, high)


def influence(name: str, scored: Scored) -> np.ndarray | None:
    """How much each row moves the metric; None where that is undefined."""
    try:
        figure = _figure(name, scored)
    except Undefined:
        return None
    if figure.slope is None:
        return None
    transform, step = METRICS[name].transform, 1e-6 * abs(figure.value) or 1e-6
    return scored.weight * figure.slope() * (transform(figure.value + step) - transform(figure.value)) / step


def paired_difference(name: str, first: Scored, second: Scored) -> Difference:
    """First minus second, for two models on the same rows."""
    gap, moves = point(name, first) - point(name, second), (influence(name, first), influence(name, second))
    if moves[0] is None or moves[1] is None:
        return Difference(Estimate(None if math.isnan(gap) else gap), 0.0)
    spread = first.clusters.spread(moves[0] - moves[1])
    return Difference(symmetric_interval(gap, spread), spread.z(gap))


def trivial(scored: Scored, known: np.ndarray | float) -> dict[str, float | None]:
    """What a model scores by always giving `known`: the class shares, or the mean."""
    if scored.task == "regression":
        constant = replace(scored, prediction=np.full(len(scored), known))
    else:
        # Rows of one class are alike to a constant model, so one row stands for each class.
        shares, codes = np.asarray(known), np.flatnonzero(scored.prevalence)
        each = shares[1] if scored.task == "binary" else shares
        constant = Scored(
            scored.task,
            scored.classes,
            rows=codes,
            label=codes,
            prediction=np.full(len(codes), shares.argmax()),
            weight=scored.prevalence[codes],
            scores=np.full((len(codes), *np.shape(each)), each),
            probabilities=True,
        )
    return {
        name: None if math.isnan(value := point(name, constant)) else round(value, 14) + 0.0
        for name in available(scored)
    }
