"""This chapter's analyzers, in the order of their sections."""

from reportgen.analyzers.trust import (
    design,
    drift,
    duplicates,
    encoding_leak,
    groups,
    label_shift,
    preprocessing,
    target_leak,
    time_order,
    worse_on_test,
)
from reportgen.analyzers.trust.kin import section as kin

ANALYZERS = (
    target_leak.ANALYZER,
    encoding_leak.ANALYZER,
    groups.ANALYZER,
    duplicates.ANALYZER,
    kin.ANALYZER,
    time_order.ANALYZER,
    preprocessing.ANALYZER,
    worse_on_test.ANALYZER,
    label_shift.ANALYZER,
    drift.ANALYZER,
    design.ANALYZER,
)
