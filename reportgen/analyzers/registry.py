"""Every analyzer, in the order of the report's sections."""

from reportgen.analyzers import (
    agreement,
    calibration,
    confounders,
    curves,
    design,
    drift,
    duplicates,
    features,
    fit,
    groups,
    history,
    label_shift,
    labels,
    learning_curve,
    levels,
    metrics,
    preprocessing,
    residuals,
    search,
    slices,
    target_leak,
    thresholds,
    time_order,
)
from reportgen.analyzers.analyzer import Analyzer

ANALYZERS: tuple[Analyzer, ...] = (
    # How good the model is
    metrics.ANALYZER,
    curves.ANALYZER,
    thresholds.ANALYZER,
    calibration.ANALYZER,
    residuals.ANALYZER,
    # Whether the scores can be trusted
    target_leak.ANALYZER,
    groups.ANALYZER,
    duplicates.ANALYZER,
    time_order.ANALYZER,
    preprocessing.ANALYZER,
    label_shift.ANALYZER,
    drift.ANALYZER,
    design.ANALYZER,
    # Where and why it fails
    fit.ANALYZER,
    slices.ANALYZER,
    levels.ANALYZER,
    confounders.ANALYZER,
    labels.ANALYZER,
    agreement.ANALYZER,
    features.ANALYZER,
    # How it was trained
    history.ANALYZER,
    learning_curve.ANALYZER,
    search.ANALYZER,
)
