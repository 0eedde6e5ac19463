"""Reweighting two sets of rows to one mix of labels."""

import numpy as np
import pytest

from reportgen.analyzers.trust.label_mix import common_mix
from reportgen.study.sample import Labelled
from reportgen.tasks import task_named


@pytest.mark.parametrize(
    ("task", "draw"),
    [
        ("multiclass", lambda rng, tilt: rng.binomial(3, tilt, 2000)),
        ("regression", lambda rng, tilt: rng.normal(tilt, 0.5, 2000)),
        ("multilabel", lambda rng, tilt: (rng.random((2000, 1)) + rng.random((2000, 3)) < 2 * tilt).astype(np.int8)),
    ],
)
def test_both_sides_end_with_the_same_mean_label(task, draw):
    rng = np.random.default_rng(0)
    sides = [Labelled(np.arange(2000), draw(rng, tilt), rng.uniform(1, 2, 2000)) for tilt in (0.3, 0.5)]
    weights = common_mix(task_named(task), *sides)
    first, second = (np.average(side.label, 0, weight) for side, weight in zip(sides, weights, strict=True))
    assert first == pytest.approx(second, abs=0.01)
