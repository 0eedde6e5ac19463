import numpy as np
import pytest
from scipy.special import expit, logit

from reportgen.analyzers.plan import threshold
from tests.analyzers.failures.support import calibrated
from tests.analyzers.plan.support import thirds, tried


def too_high(offset=2.0):
    frame = calibrated(6000)
    return thirds(frame.assign(y_score=expit(logit(frame.y_score) + offset)))


@pytest.mark.parametrize("by_column", [False, True])
def test_the_saving_on_test_is_that_of_the_threshold_named(by_column):
    run = thirds(calibrated(6000).assign(amount=lambda rows: 3 + 6 * (rows.z > 0)))
    (step,) = tried(threshold, run, cost_fn="amount" if by_column else 6).steps
    cut, test = float(step.title.split()[-1]), run["test"]
    price = np.where(test.y_true, test.amount if by_column else 6, 1)
    before, after = (np.mean(price * ((test.y_score >= each) != test.y_true)) for each in (0.5, cut))
    assert cut == pytest.approx(1 / 7, abs=0.06)
    assert (step.gain.metric, step.gain.on_test.value) == ("cost", pytest.approx(before - after))


def test_the_gain_is_less_than_on_the_rows_that_chose_it():
    val = calibrated(400)
    (step,) = tried(threshold, {"val": val}, cost_fn=6).steps
    price, cut = np.where(val.y_true, 6, 1), float(step.title.split()[-1])
    before, after = (np.mean(price * ((val.y_score >= each) != val.y_true)) for each in (0.5, cut))
    assert 0 < step.gain.estimate.value < before - after


def test_without_costs_only_a_threshold_left_at_half_is_moved():
    assert "both errors" in tried(threshold, too_high()).steps[0].how
    assert not tried(threshold, too_high(), threshold=0.4).steps
    assert not tried(threshold, too_high(), operate_at="recall=0.99").steps
    assert tried(threshold, too_high(), operate_at="recall=0.99", cost_fp=3).steps


def test_without_costs_a_rare_class_is_not_given_up():
    frame = calibrated(9000, slope=1)
    rare = frame[(frame.y_true == 0) | (frame.index % 12 == 0)]
    assert tried(threshold, {"val": rare}).tried == ["moving the threshold"]
