"""Tune on one set of tables, and report on the other."""

from benchmarks.real.tuning_tables import TUNING
from benchmarks.real.untuned_tables import UNTUNED

SETS = {"tuning": TUNING, "untuned": UNTUNED}
