"""Where a regression's predictions sit against the truth."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.core.blocks import Block, Figures, Rule, Series, Share, XYChart
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import quantile_codes
from reportgen.stats.intervals import critical_z, symmetric_interval
from reportgen.study import Study
from reportgen.study.sample import sample_rows
from reportgen.tasks.scored import Scored
from reportgen.wording import number, percent, plural, split_name

DRAWN_ROWS, OUTLIER_SIGMAS = 400, 4
MAD_TO_SIGMA = 1.4826


def analyze(study: Study) -> Result:
    scored, split = study.searched("regression"), study.search_split
    residual = scored.label - scored.prediction
    bias, spread = scored.clusters.spread_of_mean(residual)
    distance = np.abs(residual - np.median(residual))
    outlier = distance > OUTLIER_SIGMAS * (MAD_TO_SIGMA * np.median(distance) or residual.std())
    squared = scored.mean(residual**2)
    outlier_share = scored.mean(residual**2 * outlier) / squared if squared else 0.0
    typical = float(np.quantile(scored.loss, 0.9, weights=scored.weight, method="inverted_cdf"))

    biased = abs(spread.z(bias)) > critical_z() and bias**2 > 0.04 * squared
    lean = f"Predictions run {number(abs(bias))} too {'low' if bias > 0 else 'high'} on average"
    tilt = _tilt(scored, residual - bias)
    lean = lean if biased else tilt or "Predictions show no clear bias"
    within = f"Nine in ten predictions are within {number(typical)} of the truth"
    outliers = f"{plural(int(outlier.sum()), 'outlier')} making {percent(outlier_share)} of the squared error"
    if biased:
        next_step = "Correct the offset, and look for a shift between the training rows and these."
    elif tilt:
        next_step = "Regress the label on the prediction over held-out rows, and adjust the regularisation."
    elif outlier_share > 0.25:
        next_step = "Check the outliers under Worst errors; if they are real, try a robust loss or a log of the target."
    else:
        next_step = "If the mean residual bends, add a non-linear term; if the band widens, try a log of the target."
    blocks: list[Block] = [
        Figures(
            [
                ("Mean residual", symmetric_interval(bias, spread)),
                ("Outliers", int(outlier.sum())),
                ("Their share of squared error", Share(outlier_share)),
            ]
        ),
        _scatter(within, split, scored),
        *_residual_chart(lean, split, scored, residual),
    ]
    return Result(
        f"{within} on {split_name(split)}. {lean}" + (f", with {outliers}." if outlier.any() else "."),
        next_step,
        blocks,
        values={"mean_residual": bias, "outliers": int(outlier.sum()), "outlier_share_of_error": outlier_share},
    )


def _tilt(scored: Scored, residual: np.ndarray) -> str:
    """A residual that follows the prediction means that the predictions are stretched or squeezed."""
    centred = scored.prediction - scored.mean(scored.prediction)
    covariance, spread = scored.clusters.spread_of_mean(centred * residual)
    large = covariance**2 > 0.04 * scored.mean(centred**2) * scored.mean(residual**2)
    if not large or abs(spread.z(covariance)) <= critical_z():
        return ""
    return "Predictions stay too close to the mean" if covariance > 0 else "Predictions are too extreme"


def _scatter(title: str, split: str, scored: Scored) -> XYChart:
    drawn = scored.take(sample_rows(len(scored), DRAWN_ROWS))
    ends = [
        float(min(drawn.label.min(), drawn.prediction.min())),
        float(max(drawn.label.max(), drawn.prediction.max())),
    ]
    return XYChart(
        title,
        "Actual" if len(drawn) == len(scored) else f"Actual (a sample of {len(drawn)} rows)",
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
)
