import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

from reportgen.study.naive import best_naive
from tests.forecasts import in_time, stores, study_of, walk
from tests.runs import alarms, build, finding


@pytest.mark.parametrize("horizon", [1, 5])
def test_a_walk_is_held_to_its_last_known_value(horizon):
    frame = walk()
    run = in_time(frame)
    headline, test = build(run, horizon=horizon).headline, run["test"]
    repeated = frame.y_true.shift(horizon)[test.index]
    assert headline.naive.value == pytest.approx(root_mean_squared_error(test.y_true, repeated))
    assert headline.trivial == pytest.approx(test.y_true.std(ddof=0))


def test_each_series_repeats_its_own_season():
    frame = stores()
    rule = best_naive(study_of(in_time(frame), group="shop"), "test")
    assert rule.name == "repeating the value a season ago (7 days earlier)"
    assert rule.rows.prediction.tolist() == frame.groupby("shop").y_true.shift(7)[in_time(frame)["test"].index].tolist()


def test_the_first_season_is_not_held_against_the_rule():
    rule = best_naive(study_of({"val": stores(1, 70)}), "val")
    assert (rule.season, int(rule.answered.sum())) == (7, 63)


def test_a_model_that_lags_is_worse_than_the_last_value():
    frame = walk()
    lagging = {"val": frame.assign(y_pred=frame.y_true.shift(2)).dropna()}
    assert "worse than repeating the last value" in finding(build(lagging), "no-better-than-trivial").title
    assert not alarms(build(lagging, horizon=5))


def test_in_pure_noise_the_mean_must_be_beaten_too():
    rng = np.random.default_rng(0)
    frame = walk().assign(y_true=rng.normal(size=600), y_pred=0.01 * rng.normal(size=600))
    assert "the mean" in finding(build({"val": frame}), "no-better-than-trivial").title


def test_a_bias_is_named_only_if_the_model_would_win_without_it():
    frame = walk()
    found = finding(build({"val": frame.assign(y_pred=frame.y_pred + 3)}), "no-better-than-trivial")
    assert found.evidence["explanation"]["bias"] == pytest.approx(3, abs=0.1)


def test_good_forecasts_are_quiet():
    assert not alarms(build(in_time(walk())))
    assert not alarms(build(in_time(stores()), group="shop"))
