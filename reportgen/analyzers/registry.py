"""Every analyzer, in the order of the report's sections."""

from reportgen.analyzers.analyzer import Analyzer
from reportgen.analyzers.failures import agreement, confounders, errors, features, fit, labels, levels, negation, slices
from reportgen.analyzers.quality import calibration, curves, metrics, residuals, thresholds
from reportgen.analyzers.training import history, learning_curve, nested_cv, search, validation_curve
from reportgen.analyzers.trust import (
    design,
    drift,
    duplicates,
    groups,
    label_shift,
    preprocessing,
    target_leak,
    time_order,
)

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
    errors.ANALYZER,
    negation.ANALYZER,
    slices.ANALYZER,
    levels.ANALYZER,
    confounders.ANALYZER,
    labels.ANALYZER,
    agreement.ANALYZER,
    features.ANALYZER,
    # How it was trained
    history.ANALYZER,
    learning_curve.ANALYZER,
    validation_curve.ANALYZER,
    search.ANALYZER,
    nested_cv.ANALYZER,
)
