"""This chapter's analyzers, in the order of their sections."""

from reportgen.analyzers.failures import (
    agreement,
    answers,
    confounders,
    errors,
    features,
    fit,
    labels,
    levels,
    negation,
    slices,
    themes,
)

ANALYZERS = (
    fit.ANALYZER,
    answers.ANALYZER,
    errors.ANALYZER,
    themes.ANALYZER,
    negation.ANALYZER,
    slices.ANALYZER,
    levels.ANALYZER,
    confounders.ANALYZER,
    labels.ANALYZER,
    agreement.ANALYZER,
    features.ANALYZER,
)
