"""The analyzers that measure the plan's steps."""

from reportgen.analyzers.plan import (
    add_column,
    clipping,
    more_data,
    naive_rule,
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
    naive_rule.ANALYZER,
    more_data.ANALYZER,
    add_column.ANALYZER,
    probabilities.ANALYZER,
    clipping.ANALYZER,
    offset.ANALYZER,
    threshold.ANALYZER,
    unmeasured.ANALYZER,
)
