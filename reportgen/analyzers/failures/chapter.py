"""This chapter's analyzers, in the order of their sections."""

from reportgen.analyzers.failures import agreement, confounders, errors, features, fit, labels, levels, negation, slices

ANALYZERS = (
    fit.ANALYZER,
    errors.ANALYZER,
    negation.ANALYZER,
    slices.ANALYZER,
    levels.ANALYZER,
    confounders.ANALYZER,
    labels.ANALYZER,
    agreement.ANALYZER,
    features.ANALYZER,
)
