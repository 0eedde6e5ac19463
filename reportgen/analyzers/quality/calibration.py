"""Whether the stated probabilities come true as often as they say."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Series, XYChart
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.intervals import critical_z, p_of, wilson
from reportgen.study import Study
from reportgen.tasks import metrics
from reportgen.tasks.calibration import PATTERNS, Miscalibration, miscalibration, prior_corrected, reliability
from reportgen.tasks.scored import Scored
from reportgen.wording import number, percent, quote, split_name

LARGE_ERROR = 0.05


def analyze(study: Study) -> Result:
    scored = study.searched("binary", "multiclass")
    if scored.forecast is None:
        have = "hard labels" if scored.scores is None else "raw scores"
        raise Skipped(f"Supply probabilities; these predictions are {have}.")
    error, test = metrics.point("ece", scored), miscalibration(scored)
    finding = _finding(study, scored, error, test) if _is_off(scored, test) else None
    if finding:
        title, verdict = f"The probabilities are {_direction(scored, test)}", finding.title
    else:
        title = "The probabilities hold up" if error < _large_error(scored) else "The probabilities may be somewhat off"
        verdict = f"{title}: the gap is {_points(error)} on average over {len(scored):,} rows, which "
        verdict += "is small." if error < _large_error(scored) else "so few rows cannot prove."
    drawn = [name for name in study.held_out or ["train"] if study.scored[name].forecast is not None]
    chart = XYChart(
        title,
        "Stated probability" if scored.task == "binary" else "Confidence in the predicted class",
        "Share that is positive" if scored.task == "binary" else "Share that is right",
        [*(_series(name, study.scored[name]) for name in drawn), Series("perfect", [0, 1], [0, 1], "guide")],
        x_domain=(0, 1),
        y_domain=(0, 1),
    )
    return Result(
        verdict,
        finding.advice if finding else "Nothing here calls for recalibration.",
        [chart],
        [finding] if finding else [],
        {"split": study.search_split, "ece": error, "bias": test.bias, "overconfidence": test.overconfidence},
    )


def _large_error(scored: Scored) -> float:
    """Five points, or less where a class is so rare that five points would swamp it."""
    return float(np.clip((1 - scored.prevalence.max()) / 2, 0.01, LARGE_ERROR))


def _is_off(scored: Scored, test: Miscalibration) -> bool:
    # With one class, the rows were picked by their label and say nothing about calibration.
    varied = bool(np.count_nonzero(scored.prevalence) > 1)
    return varied and test.z > critical_z(PATTERNS) and metrics.point("ece", scored) >= _large_error(scored)


def _points(share: float) -> str:
    return f"{number(100 * share, 1)} points"


def _direction(scored: Scored, test: Miscalibration) -> str:
    if scored.task == "binary" and abs(test.bias) >= abs(test.overconfidence):
        return "too low" if test.bias > 0 else "too high"
    return "overconfident" if test.overconfidence > 0 else "underconfident"


def _series(name: str, scored: Scored) -> Series:
    bins = reliability(scored)
    kept = bins.rows >= MIN_NAMED_ROWS
    draws = np.maximum(bins.rows[kept] * scored.clusters.count / len(scored), 1)
    intervals = [wilson(share, rows) for share, rows in zip(bins.happened[kept].tolist(), draws.tolist(), strict=True)]
    low, high = [interval.low or 0.0 for interval in intervals], [interval.high or 0.0 for interval in intervals]
    return Series(name, bins.stated[kept].tolist(), bins.happened[kept].tolist(), "dotted", low, high)


def _finding(study: Study, scored: Scored, error: float, test: Miscalibration) -> Finding:
    bins = reliability(scored)
    worst = int(np.argmax(np.abs(bins.happened - bins.stated) * np.sqrt(bins.rows) * (bins.rows >= MIN_NAMED_ROWS)))
    outcome = quote(study.run.classes[1]) if scored.task == "binary" else "right"
    remedy = "Platt scaling or isotonic regression" if scored.task == "binary" else "temperature scaling"
    cause = " Class weights or resampling in training do this." if _direction(scored, test).startswith("too") else ""
    return Finding(
        "miscalibrated",
        "warning",
        f"The probabilities are {_direction(scored, test)}, by {_points(error)} on average: "
        f"{split_name(study.search_split)} rows given about {percent(round(bins.stated[worst], 3))} are {outcome} "
        f"{percent(round(bins.happened[worst], 3))} of the time.",
        f"Recalibrate on held-out rows with {remedy} before using them as probabilities.{cause}",
        evidence={"ece": error, "p_value": p_of(test.z), "bias": test.bias, "overconfidence": test.overconfidence},
        explained_by=[
            "target-leak",
            "reversed-scores",
            "overfit",
            "underfit",
            *(["label-shift"] if _shift_explains(study, scored) else []),
        ],
    )


def _shift_explains(study: Study, scored: Scored) -> bool:
    if scored.scores is None or "train" not in study.class_shares:
        return True
    corrected = prior_corrected(scored, study.class_shares["train"])
    return not _is_off(corrected, miscalibration(corrected))


ANALYZER = Analyzer(
    "calibration",
    "Calibration",
    "Rows are binned by the probability that the model stated. On the diagonal, rows given 70% come true 70% of "
    "the time. Bands are 95% intervals, and bins of under ten rows are not drawn.",
    analyze,
    raises=["miscalibrated"],
)
