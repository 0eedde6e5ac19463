"""Each metric's value, as scikit-learn defines it, with its derivative by every row's weight."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.binning import edges_below
from reportgen.stats.intervals import Z95
from reportgen.stats.sweep import ratio
from reportgen.tasks.scored import Scored

CALIBRATION_BINS = 10


class Undefined(Exception):
    """The metric has no value on these rows. The message says why."""


@dataclass(frozen=True)
class Linearised:
    value: float
    slope: Callable[[], np.ndarray] | None = None  # computed only when an interval or a test asks for it
    trials: float = 1.0  # the rows behind the figure, for an interval when it is exactly 0 or 1
    unseen_variance: float = 0.0  # from kinds of error that a small sample may not have shown
    least_variance: float = 0.0  # a proportion's, had its errors fallen on rows of typical weight
    lean: float = 0.0  # from the figure to the middle of the truths that a small class leaves plausible


def _require_both_classes(scored: Scored) -> None:
    if np.count_nonzero(scored.prevalence) < 2:
        raise Undefined("only one class occurs in these rows")


def row_mean(scored: Scored, values: np.ndarray) -> Linearised:
    return replace(_mean_error(scored, values), trials=scored.clusters.count)


def _mean_error(scored: Scored, values: np.ndarray) -> Linearised:
    """An error's interval needs no count of draws, which is slow to get for rows in time."""
    mean = scored.mean(values)
    return Linearised(mean, lambda: (values - mean) / scored.total)


def _of_cells(scored: Scored, value: float, slopes: np.ndarray, trials: float) -> Linearised:
    """A metric of the confusion matrix, given its derivative by each cell."""
    # Part of an imagined hit and miss per class, so that a small class with only one kind is not taken for certain.
    hits = np.diag(slopes) ** 2
    misses = ((slopes**2).sum(axis=1) - hits) / max(scored.classes - 1, 1)
    unseen = float(((hits / 4 + misses / 2) * scored.class_typical_weight**2)[scored.prevalence > 0].sum())
    # The rarest class's recall is pulled towards a half, as in Wilson's interval.
    rarest = scored.rarest_class
    miss = (slopes[rarest].sum() - slopes[rarest, rarest]) / max(scored.classes - 1, 1)
    imagined = scored.confusion[rarest].sum() * Z95**2 / (scored.rarest_draws + Z95**2)
    lean = float(imagined * (slopes[rarest, rarest] + miss) / 2)
    return Linearised(value, lambda: slopes.ravel()[scored.cell], trials, unseen, lean=lean)


def _proportion(scored: Scored, share: float, slope: Callable[[], np.ndarray], rows: float) -> Linearised:
    """`rows` is the effective number that the share is of."""
    rows = max(rows, 1.0)
    draws = max(rows * scored.clusters.count / len(scored), 1.0)
    return Linearised(share, slope, draws, least_variance=share * (1 - share) / rows)


def _class_average(scored: Scored, among: np.ndarray, of_true: float, of_predicted: float) -> Linearised:
    """The mean over some classes of hits divided by a mix of the true and the predicted totals."""
    cells, count = scored.confusion, int(np.count_nonzero(among))
    totals = of_true * cells.sum(axis=1) + of_predicted * cells.sum(axis=0)
    each = ratio(np.diag(cells), totals)
    per_hit = ratio(among / count, totals)
    slopes = np.diag(per_hit) - of_true * (each * per_hit)[:, None] - of_predicted * each * per_hit
    value = float(each[among].mean())
    if count == 1 and 0 in (of_true, of_predicted):
        weight = scored.class_typical_weight[among][0] if of_true else scored.typical_weight
        return _proportion(scored, value, lambda: slopes.ravel()[scored.cell], float(totals[among][0] / weight))
    return _of_cells(scored, value, slopes, count * scored.rarest_draws)


def class_recall(scored: Scored, code: int) -> Linearised:
    if not scored.confusion[code].any():
        raise Undefined("no row belongs to the class")
    return _class_average(scored, np.arange(scored.classes) == code, 1, 0)


def precision(scored: Scored) -> Linearised:
    if not scored.confusion[:, 1].any():
        raise Undefined("no row is predicted positive")
    return _class_average(scored, np.array([False, True]), 0, 1)


def _real_classes(scored: Scored) -> np.ndarray:
    return np.arange(scored.classes) != scored.invalid_class


def _occurring(scored: Scored) -> np.ndarray:
    return (scored.confusion.sum(axis=0) + scored.confusion.sum(axis=1) > 0) & _real_classes(scored)


def f1(scored: Scored) -> Linearised:
    if not _occurring(scored)[1]:
        raise Undefined("no row is positive or predicted positive")
    return _class_average(scored, np.array([False, True]), 0.5, 0.5)


def macro(scored: Scored, of_true: float) -> Linearised:
    """Recall where `of_true` is 1, precision at 0 and F1 at a half."""
    return _class_average(scored, _occurring(scored), of_true, 1 - of_true)


def accuracy(scored: Scored) -> Linearised:
    share = float(np.trace(scored.confusion)) / scored.total
    rows = scored.total / scored.typical_weight
    return _proportion(scored, min(share, 1.0), lambda: (scored.correct - share) / scored.total, rows)


def balanced_accuracy(scored: Scored) -> Linearised:
    _require_both_classes(scored)
    return _class_average(scored, scored.prevalence > 0, 1, 0)


def mcc(scored: Scored) -> Linearised:
    _require_both_classes(scored)
    cells = scored.confusion / scored.total
    true, predicted, hits = cells.sum(axis=1), cells.sum(axis=0), np.trace(cells)
    if np.count_nonzero(predicted) < 2:
        return Linearised(0.0)
    true_spread, predicted_spread = 1 - true @ true, 1 - predicted @ predicted
    scale = math.sqrt(true_spread * predicted_spread)
    value = float(np.clip((hits - true @ predicted) / scale, -1, 1))
    of_covariance = np.eye(scored.classes) + hits - predicted[:, None] - true
    of_scale = ((1 - true) / true_spread)[:, None] + (1 - predicted) / predicted_spread
    slopes = (of_covariance / scale - value * of_scale) / scored.total
    return _of_cells(scored, value, slopes, 4 * scored.rarest_draws)


def roc_auc(scored: Scored) -> Linearised:
    _require_both_classes(scored)
    assert scored.scores is not None
    if scored.scores.ndim == 1:
        return Linearised(scored.sweep.auc(), scored.sweep.auc_influence, scored.rarest_draws)
    real = _real_classes(scored)
    if not scored.prevalence[real].all():
        raise Undefined("a class has no rows here")
    return Linearised(
        float(scored.class_aucs[real].mean()), scored.class_auc_influence, scored.classes * scored.rarest_draws
    )


def average_precision(scored: Scored) -> Linearised:
    _require_both_classes(scored)
    sweep, value = scored.sweep, scored.sweep.average_precision()
    unseen = (
        value * (1 - value) / scored.rarest_draws**2 + 0.25 * (value * scored.typical_weight / sweep.positives) ** 2
    )
    return Linearised(value, sweep.average_precision_influence, scored.rarest_draws, unseen)


def row_log_losses(scored: Scored) -> np.ndarray:
    """Where a row has several labels, the mean over all that it could have."""
    assert scored.scores is not None
    tiny, by_label = float(np.finfo(scored.scores.dtype).eps), scored.label.ndim == 2
    stated = np.abs(scored.scores.astype(float) - (1 - scored.label)) if by_label else scored.label_probability
    losses = -np.log(np.clip(stated, tiny, 1 - tiny))
    return losses.mean(axis=1) if by_label else losses


def log_loss(scored: Scored) -> Linearised:
    return row_mean(scored, row_log_losses(scored))


def brier(scored: Scored) -> Linearised:
    assert scored.scores is not None
    if scored.scores.ndim == 1:
        return row_mean(scored, (1 - scored.label_probability) ** 2)
    squares = np.einsum("ij,ij->i", scored.scores, scored.scores, dtype=float)
    return row_mean(scored, squares - 2 * scored.label_probability + 1)


def calibration_bin(stated: np.ndarray) -> np.ndarray:
    return edges_below(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], stated)


def ece(scored: Scored) -> Linearised:
    assert scored.forecast is not None
    stated, happened = scored.forecast
    gaps = np.bincount(calibration_bin(stated), scored.weight * (happened - stated))
    return Linearised(float(np.abs(gaps).sum()) / scored.total)


def mse(scored: Scored) -> Linearised:
    return _mean_error(scored, scored.loss**2)


def mae(scored: Scored) -> Linearised:
    return _mean_error(scored, scored.loss)


def unexplained_variance(scored: Scored) -> Linearised:
    """One minus R²."""
    if np.ptp(scored.label[scored.weight > 0]) == 0:
        raise Undefined("every label is the same")
    errors, deviations = scored.loss**2, (scored.label - scored.mean(scored.label)) ** 2
    variance = scored.mean(deviations)
    value = scored.mean(errors) / variance
    return Linearised(value, lambda: (errors - value * deviations) / (variance * scored.total))


def wape(scored: Scored) -> Linearised:
    sizes = np.abs(scored.label)
    if not (size := scored.mean(sizes)):
        raise Undefined("every label is zero")
    value = scored.mean(scored.loss) / size
    return Linearised(value, lambda: (scored.loss - value * sizes) / (size * scored.total))


def _mean_where_known(scored: Scored, values: np.ndarray, lacking: str) -> Linearised:
    known = ~np.isnan(values)
    if not (total := float(scored.weight @ known)):
        raise Undefined(f"no row has {lacking}")
    mean = float(scored.weight[known] @ values[known]) / total
    return Linearised(mean, lambda: np.where(known, values - mean, 0.0) / total, scored.clusters.count)


def mase(scored: Scored) -> Linearised:
    assert scored.scale is not None
    return _mean_where_known(scored, scored.loss / scored.scale, "a series that ever changes")


def coverage(scored: Scored) -> Linearised:
    assert scored.bounds is not None
    lower, upper = scored.bounds.T
    within = (lower <= scored.label) & (scored.label <= upper)
    return _mean_where_known(scored, np.where(np.isnan(lower) | np.isnan(upper), np.nan, within), "both bounds")


def pinball_loss(scored: Scored) -> Linearised:
    """The mean over the levels."""
    assert scored.quantiles is not None
    above, levels = scored.label[:, None] - scored.quantiles, np.array(scored.levels)
    return _mean_where_known(scored, np.maximum(levels * above, (levels - 1) * above).mean(axis=1), "every quantile")
