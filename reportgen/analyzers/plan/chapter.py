"""The analyzers that measure the plan's steps."""

from reportgen.analyzers.plan import (
    add_column,
    more_data,
    offset,
    probabilities,
    setting,
    stronger_model,
    threshold,
    unmeasured,
)

ANALYZERS = (
    stronger_model.ANALYZER,
    setting.ANALYZER,
    more_data.ANALYZER,
    add_column.ANALYZER,
    probabilities.ANALYZER,
    offset.ANALYZER,
    threshold.ANALYZER,
    unmeasured.ANALYZER,
)
