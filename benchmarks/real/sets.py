"""Tune on one set of tables, and report on the other."""

from benchmarks.real.more_tuning_tables import MORE_TUNING
from benchmarks.real.tuning_tables import TUNING
from benchmarks.real.untuned_tables import UNTUNED

SETS = {"tuning": TUNING, "more": MORE_TUNING, "untuned": UNTUNED}
