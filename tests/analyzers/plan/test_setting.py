from dataclasses import replace

import numpy as np
import pytest

from reportgen.analyzers.plan import setting
from reportgen.core.refits import Refits, ValidationCurve
from reportgen.study import Study
from tests.analyzers.failures.support import calibrated, study_of


def judged(scores):
    unknown = np.full(len(scores), np.nan)
    curve = ValidationCurve(
        "depth", list(range(len(scores))), "roc_auc", scores, scores, unknown, unknown, 0, current=0
    )
    return setting.analyze(Study(replace(study_of({"val": calibrated(60)}).run, refits=Refits("", 5, curve, ""))))


def test_the_best_value_is_named_with_its_gain():
    scores = np.array([[0.7], [0.8], [0.75], [np.nan]]) + np.random.default_rng(0).normal(0, 0.005, (4, 5))
    (step,) = judged(scores).steps
    assert (step.title, step.gain.share) == ("Set depth to 1", pytest.approx(1 / 3, abs=0.03))


def test_the_luckiest_of_many_equal_values_is_not_sold():
    assert judged(np.random.default_rng(0).normal(0.7, 0.03, (40, 5))).tried == ["other values of depth"]
