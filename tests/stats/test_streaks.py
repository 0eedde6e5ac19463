from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks import streaky
from reportgen.stats.intervals import Clusters
from reportgen.stats.streaks import PROOF_Z, Streaks, streak_length
from reportgen.tasks.regression import RMSE

ONE, APART, TOGETHER = streaky.PANELS.values()


def streaks(errors, series=1, is_series=True):
    moment, group = np.divmod(np.arange(len(errors)), series)
    return Streaks(group, np.ones(len(errors)), moment, errors, is_series)


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_a_streak_is_as_long_as_theory_says(correlation):
    errors = streaky.errors(np.random.default_rng(0), correlation, 20_000, ONE)
    assert streak_length(errors, PROOF_Z) == pytest.approx((1 + correlation) / (1 - correlation), rel=0.15)


def test_a_slow_wander_under_noise_is_seen():
    rng = np.random.default_rng(0)
    samples = [0.2 * streaky.errors(rng, 0.98, 3000, ONE) + rng.normal(size=3000) for _ in range(20)]
    assert (
        np.median([streak_length(errors, PROOF_Z) for errors in samples]) > 3
    )  # in truth 4.8; the first lag gives 1.1


def test_the_standard_error_agrees_with_newey_and_west():
    errors = streaky.errors(np.random.default_rng(1), 0.7, 10_000, ONE)
    theirs = sm.OLS(errors, np.ones(len(errors))).fit(cov_type="HAC", cov_kwds={"maxlags": 60}).bse[0]
    assert streaks(errors).spread_of_mean(errors)[1].error == pytest.approx(theirs, rel=0.1)


def test_series_that_err_together_agree_with_driscoll_and_kraay():
    errors = streaky.errors(np.random.default_rng(1), 0.5, 3000, TOGETHER)
    options = {"time": np.arange(len(errors)) // 10, "maxlags": 25}
    theirs = sm.OLS(errors, np.ones(len(errors))).fit(cov_type="hac-groupsum", cov_kwds=options).bse[0]
    assert streaks(errors, 10).spread_of_mean(errors)[1].error == pytest.approx(theirs, rel=0.1)


@pytest.mark.parametrize(("correlation", "panel"), [(0.6, ONE), (0.9, TOGETHER)])
def test_intervals_hold_the_truth(correlation, panel):
    assert min(streaky.coverages(correlation, 200, panel, 200)[0].values()) >= 0.92


def test_independent_errors_keep_their_intervals():
    assert streaky.coverages(0, 200, APART, 100)[1] < 1.12


def test_rows_that_are_no_forecast_need_proof_of_streaks():
    errors = streaky.errors(np.random.default_rng(0), 0.1, 400, ONE)
    plain = Clusters(None, np.ones(400)).spread_of_mean(errors)
    assert streaks(errors, is_series=False).spread_of_mean(errors) == plain
    assert streaks(errors).spread_of_mean(errors) != plain


def test_only_proven_streaks_change_the_count_of_draws():
    weak, strong = (streaky.errors(np.random.default_rng(0), each, 400, ONE) for each in (0.1, 0.8))
    assert streaks(weak).count == 400
    assert streaks(strong).count < 20
    assert (np.diff(streaks(strong).codes) >= 0).all()


@pytest.mark.parametrize(("periods", "series", "draws"), [(29, 10, 10), (30, 10, 300), (29, 9, 261)])
def test_over_few_periods_each_series_is_a_draw(periods, series, draws):
    assert streaks(np.random.default_rng(0).normal(size=series * periods), series).count == draws


def test_the_order_of_the_rows_does_not_matter():
    rng = np.random.default_rng(0)
    rows, _ = streaky.draw(rng, 0.8, 200, TOGETHER)
    assert RMSE.estimate(rows.take(rng.permutation(len(rows)))).high == pytest.approx(RMSE.estimate(rows).high)
    assert RMSE.estimate(replace(rows, moment=None, group=None)).high < RMSE.estimate(rows).high
