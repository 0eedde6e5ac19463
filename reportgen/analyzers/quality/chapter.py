"""This chapter's analyzers, in the order of their sections."""

from reportgen.analyzers.quality import calibration, curves, metrics, residuals, thresholds

ANALYZERS = (
    metrics.ANALYZER,
    curves.ANALYZER,
    thresholds.ANALYZER,
    calibration.ANALYZER,
    residuals.ANALYZER,
)
