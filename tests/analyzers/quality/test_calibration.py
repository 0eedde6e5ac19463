import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from tests.analyzers.quality.support import binary, raised, section


def off(val=None, **given):
    return raised("calibration", "miscalibrated", val, **given)


def stretched(rows, factor, shift=0.0):
    return rows | {"scores": expit(factor * logit(rows["scores"]) + shift)}


def stating(stated, events, rows):
    return {"label": (np.arange(rows) < events).astype(int), "scores": np.full(rows, stated)}


def test_the_figures_match_a_logistic_regression():
    rows = stretched(binary(), 1.7, 0.4) | {"weight": np.random.default_rng(0).uniform(0.2, 3, 1000)}
    values, weight = section("calibration", rows).values, rows["weight"]
    fitted = LogisticRegression(C=1e12, tol=1e-9).fit(logit(rows["scores"])[:, None], rows["label"], weight)
    assert values["slope"].value == pytest.approx(fitted.coef_[0, 0], abs=1e-4)
    assert values["observed_over_expected"] == pytest.approx(weight @ rows["label"] / (weight @ rows["scores"]))


@pytest.mark.parametrize(
    ("events", "outcome"), [(1480, "passed"), (1520, "flagged"), (680, "passed"), (650, "flagged")]
)
def test_rare_events_must_be_off_by_half(events, outcome):
    stated = stating(0.01, events, 100_000)
    assert section("calibration", stated).outcome == outcome


@pytest.mark.parametrize(("events", "flagged"), [(4490, False), (4510, True)])
def test_common_events_must_be_off_by_five_points(events, flagged):
    assert bool(off(stating(0.4, events, 10_000))) == flagged


def test_a_few_events_where_almost_none_were_expected():
    assert "where 12 occur" in off(stating(0.0002, 12, 3000)).title


def test_rare_events_whose_odds_are_far_too_extreme():
    rows = stretched(binary(100_000, slope=0.7, offset=-6), 2.5, 7.75)
    assert "overconfident" in off(rows).title


def test_the_test_split_is_checked_unless_sealed():
    test = stretched(binary(seed=1), 3)
    assert off(binary(), test=test).evidence.split == "test"
    assert not off(binary(), test=test, seal_test=True)


def test_two_splits_prove_together_what_neither_does_alone():
    rows = stating(0.4, 465, 1000)
    assert section("calibration", rows).outcome == "unclear"
    assert off(rows, test=rows)


@pytest.mark.parametrize("offset", [0, -4])
def test_calibrated_probabilities_stay_quiet(offset):
    assert not any(
        off(binary(400, seed, offset=offset), test=binary(400, seed + 50, offset=offset)) for seed in range(40)
    )


@pytest.mark.parametrize(("rows", "outcome"), [(98, "unclear"), (100, "passed")])
def test_few_rows_are_not_ticked(rows, outcome):
    assert section("calibration", stating(0.5, rows // 2, rows)).outcome == outcome


@pytest.mark.parametrize(("factor", "shift", "flagged"), [(1.45, 1.8, False), (1.85, 3.3, True)])
def test_the_slope_among_rare_events_must_be_well_off(factor, shift, flagged):
    assert bool(off(stretched(binary(100_000, slope=0.9, offset=-5), factor, shift))) == flagged
