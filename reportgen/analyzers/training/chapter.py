"""This chapter's analyzers, in the order of their sections."""

from reportgen.analyzers.training import history, learning_curve, nested_cv, params, search, validation_curve

ANALYZERS = (
    history.ANALYZER,
    learning_curve.ANALYZER,
    validation_curve.ANALYZER,
    search.ANALYZER,
    nested_cv.ANALYZER,
    params.ANALYZER,
)
