"""This chapter's analyzers, in the order of their sections."""

from reportgen.analyzers.quality import (
    calibration,
    class_mapping,
    coverage,
    curves,
    label_sets,
    metrics,
    residuals,
    thresholds,
)

ANALYZERS = (
    metrics.ANALYZER,
    label_sets.ANALYZER,
    coverage.ANALYZER,
    class_mapping.ANALYZER,
    curves.ANALYZER,
    thresholds.ANALYZER,
    calibration.ANALYZER,
    residuals.ANALYZER,
)
