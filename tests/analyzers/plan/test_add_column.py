import re

import numpy as np
import pytest
from scipy.special import expit

from reportgen.analyzers.plan import add_column
from tests.analyzers.failures.support import calibrated
from tests.analyzers.plan.support import found, thirds, tried


def by_region(effect=2.0):
    frame, rng = calibrated(4500, slope=1), np.random.default_rng(1)
    frame["region"] = rng.choice(["north", "south"], 4500)
    frame["y_true"] = (rng.random(4500) < expit(frame.x + effect * ((frame.region == "north") - 0.5))) * 1
    return frame


def test_each_level_gets_its_offset():
    (step,) = tried(add_column, thirds(by_region()), context=("region",)).steps
    offsets = {level: float(amount) for amount, level in re.findall(r"(\S+) for “(\w+)”", step.how)}
    assert offsets == pytest.approx({"north": 1, "south": -1}, abs=0.2)
    assert (step.gain.metric, step.gain.held) == ("roc_auc", True)


def test_a_column_that_adds_nothing_was_tried():
    assert tried(add_column, thirds(by_region(0)), context=("region",)).tried == ["adding “region”"]


@pytest.mark.parametrize("option", [{"protected": ("region",)}, {"ignore": ("confounder:region",)}])
def test_a_protected_or_accepted_column_is_never_advised(option):
    assert not tried(add_column, thirds(by_region()), context=("region",), **option).steps


def test_with_hard_labels_the_challenger_measures_it():
    frame = by_region(3)
    run = thirds(frame.assign(y_pred=(frame.y_score > 0.5) * 1).drop(columns="y_score"))
    (step,) = tried(add_column, run, found("confounder", columns=["region"]), context=("region",)).steps
    assert "challenger" in step.how and "'region'" in step.code
