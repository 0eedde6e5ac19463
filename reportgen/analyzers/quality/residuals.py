"""Where a regression's predictions sit against the truth."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.core.blocks import Block, Figures, Rule, Series, Share, XYChart
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import quantile_codes
from reportgen.stats.intervals import critical_z, symmetric_interval
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import number, percent, plural, split_name

DRAWN_ROWS, DRAWN_MISSES = 400, 40  # the largest errors are always among the rows drawn
OUTLIER_SIGMAS = 4  # normal errors get this far once in 16,000 rows
MAD_TO_SIGMA = 1.4826
LARGE_PATTERN = 0.04  # of the squared error; mending such a bias or tilt lowers RMSE by 2%
DOMINANT_OUTLIERS = 0.25  # of the squared error; RMSE then says more about them than about the rest


@dataclass(frozen=True)
class Values(Record):
    mean_residual: float
    outliers: int
    outlier_share_of_error: float | None  # None where it would give a few rows' errors away


def analyze(study: Study) -> Result:
    scored, split = study.searched(), study.search_split
    residual = scored.label - scored.prediction
    bias, spread = scored.clusters.spread_of_mean(residual)
    values = Values(bias, *_outliers(scored, residual, study.settings.redact))

    lean, next_step = _pattern(scored)
    others = {name: _pattern(study.scored[name]) for name in study.held_out if name != split}
    within = f"Nine in ten predictions are within {_typical_error(scored, study.settings.redact)} of the truth"
    verdict = f"{within} on {split_name(split)}. {lean}{_outlier_clause(values)}."
    for name, (other_lean, other_step) in others.items():
        if other_step:
            verdict += f" On {split_name(name)}, {other_lean.lower()}."
            next_step = next_step or other_step
    share = values.outlier_share_of_error
    if not next_step and share is not None and share > DOMINANT_OUTLIERS:
        next_step = "Check whether the outliers are real; if they are, try a robust loss or a log of the target."
    figures = Figures(
        [
            ("Mean residual", symmetric_interval(bias, spread)),
            ("Outliers", values.outliers),
            ("Their share of squared error", Share(values.outlier_share_of_error)),
        ]
    )
    blocks: list[Block] = [figures, _scatter(within, split, scored), *_residual_chart(lean, split, scored, residual)]
    return Result(verdict, next_step, blocks, values=values, outcome="unclear" if next_step else "informs")


def _outliers(scored: Scored, residual: np.ndarray, redact: bool) -> tuple[int, float | None]:
    distance = np.abs(residual - np.median(residual))
    outlier = distance > OUTLIER_SIGMAS * (MAD_TO_SIGMA * np.median(distance) or residual.std())
    count, squared = int(outlier.sum()), scored.mean(residual**2)
    if redact and 0 < count < MIN_NAMED_ROWS:
        return count, None
    return count, scored.mean(residual**2 * outlier) / squared if squared else 0.0


def _outlier_clause(values: Values) -> str:
    if not values.outliers:
        return ""
    share = values.outlier_share_of_error
    making = "" if share is None else f" making {percent(share)} of the squared error"
    return f", with {plural(values.outliers, 'outlier')}{making}"


def _typical_error(scored: Scored, redact: bool) -> str:
    order = np.argsort(scored.loss)
    error = float(scored.loss[order[np.searchsorted(np.cumsum(scored.weight[order]), 0.9 * scored.total)]])
    if not redact or not error:
        return number(error)
    # A quantile is one row's error, so it is rounded up to a single digit.
    decimals = -math.floor(math.log10(error))
    return number(math.floor(error * 10.0**decimals + 1) / 10.0**decimals, max(decimals, 0))


def _pattern(scored: Scored) -> tuple[str, str]:
    """What the residuals show and, if that is a bias or a tilt, what to do about it."""
    residual = scored.label - scored.prediction
    bias, spread = scored.clusters.spread_of_mean(residual)
    is_constant = bias != 0 and len(scored) > 1 and not spread.error
    if (is_constant or abs(spread.z(bias)) > critical_z()) and bias**2 > LARGE_PATTERN * scored.mean(residual**2):
        words = f"Predictions run {number(abs(bias))} too {'low' if bias > 0 else 'high'} on average"
        return words, "Look for a shift between the training rows and these."
    # A residual that follows the prediction means that the predictions are stretched or squeezed.
    centred, residual = scored.prediction - scored.mean(scored.prediction), residual - bias
    covariance, spread = scored.clusters.spread_of_mean(centred * residual)
    is_large = covariance**2 > LARGE_PATTERN * scored.mean(centred**2) * scored.mean(residual**2)
    if is_large and abs(spread.z(covariance)) > critical_z():
        words = "Predictions stay too close to the mean" if covariance > 0 else "Predictions are too extreme"
        return words, "Adjust the regularisation."
    return "Predictions show no clear bias", ""


def _drawn(scored: Scored) -> np.ndarray:
    """A sample alone would leave out the very points that the reader looks for."""
    sample = scored.drawn(DRAWN_ROWS)
    if len(sample) == len(scored):
        return sample
    largest = np.flatnonzero(scored.loss >= np.partition(scored.loss, -DRAWN_MISSES)[-DRAWN_MISSES])
    largest = largest[scored.take(largest).drawn(len(largest))]  # ties are broken alike in any order of rows
    largest = largest[np.argsort(-scored.loss[largest], kind="stable")[:DRAWN_MISSES]]
    return np.concatenate([largest, sample[~np.isin(sample, largest)]])[:DRAWN_ROWS]


def _scatter(title: str, split: str, scored: Scored) -> XYChart:
    drawn = scored.take(_drawn(scored))
    ends = [
        float(min(drawn.label.min(), drawn.prediction.min())),
        float(max(drawn.label.max(), drawn.prediction.max())),
    ]
    return XYChart(
        title,
        "Actual" if len(drawn) == len(scored) else "Actual (the largest errors, and a sample of the rest)",
        "Predicted",
        [
            Series(split, drawn.label.tolist(), drawn.prediction.tolist(), "cloud"),
            Series("perfect", ends, ends, "guide"),
        ],
        private=True,
    )


def _residual_chart(title: str, split: str, scored: Scored, residual: np.ndarray) -> list[XYChart]:
    bins = quantile_codes(scored.prediction, min(12, len(scored) // (2 * MIN_NAMED_ROWS)))
    kept = np.bincount(bins) >= MIN_NAMED_ROWS
    if not kept.any():
        return []
    weight, *sums = (np.bincount(bins, scored.weight * v)[kept] for v in (1, scored.prediction, residual, residual**2))
    predicted, mean, square = (total / weight for total in sums)
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    band = Series(
        split, predicted.tolist(), mean.tolist(), "dotted", (mean - deviation).tolist(), (mean + deviation).tolist()
    )
    return [XYChart(title, "Predicted", "Actual minus predicted", [band], [Rule("y", 0, "no error")])]


ANALYZER = Analyzer(
    "residuals",
    "Residuals",
    "Good predictions lie along the diagonal. The residual chart shows the mean error of rows with similar "
    "predictions, and a band of one standard deviation. An outlier is over four robust deviations from the median.",
    analyze,
    needs=[needs.quantity, needs.predictions],
)
