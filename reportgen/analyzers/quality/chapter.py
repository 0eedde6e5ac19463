"""This chapter's analyzers, in the order of their sections."""

from reportgen.analyzers.quality import (
    calibration,
    class_mapping,
    confidence,
    coverage,
    curves,
    disparities,
    forecast,
    label_sets,
    metrics,
    ranges,
    residuals,
    risk,
    thresholds,
)

ANALYZERS = (
    metrics.ANALYZER,
    forecast.ANALYZER,
    ranges.ANALYZER,
    label_sets.ANALYZER,
    coverage.ANALYZER,
    class_mapping.ANALYZER,
    curves.ANALYZER,
    thresholds.ANALYZER,
    confidence.ANALYZER,
    calibration.ANALYZER,
    risk.ANALYZER,
    residuals.ANALYZER,
    disparities.ANALYZER,
)
