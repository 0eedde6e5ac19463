"""Where a strong column becomes too strong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from reportgen.study.power import Power, power_of, too_powerful


def leaks(value, peer, classes=2):
    powers = [Power("suspect", value, value - 0.01), Power("peer", peer, peer - 0.01)]
    return [power.column for power in too_powerful(powers, classes, features=10)]


@pytest.mark.parametrize(
    ("leak", "innocent"),
    [
        ((0.97, 0.5), (0.969, 0.5)),
        ((0.995, 0.9), (0.994, 0.9)),
        ((0.98, 0.849), (0.98, 0.85)),
        ((0.98, 0.699, 0), (0.98, 0.7, 0)),
    ],
    ids=["alone", "perfect", "peer", "peer of a regression"],
)
def test_each_side_of_a_cut_off(leak, innocent):
    assert (leaks(*leak), leaks(*innocent)) == (["suspect"], [])


@pytest.mark.parametrize(("wrong", "by_missing"), [(19, True), (21, False)])
def test_gaps_are_scored_by_balanced_accuracy(wrong, by_missing):
    label = np.arange(200) % 2
    filled = np.where(np.arange(200) < wrong, 1 - label, label)
    power = power_of("x", pd.Series(np.where(filled, 1.0, np.nan)), label, 2)
    assert (power.value, power.by_missing) == (pytest.approx(balanced_accuracy_score(label, filled)), by_missing)
