from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm, poisson
from sklearn.metrics import mean_pinball_loss

from reportgen.analyzers.quality.ranges import analyze
from reportgen.study import Study
from reportgen.tasks.regression import COVERAGE, PINBALL_LOSS
from tests.analyzers.quality.support import study_of

LEVELS = (0.1, 0.5, 0.9)


def stated(levels, rows=4000, width=1.0):
    """Errors at the exact quantiles of a normal distribution, so that no share is off by chance."""
    prediction = np.random.default_rng(0).normal(size=rows)
    label = prediction + norm.ppf((np.arange(rows) + 0.5) / rows)
    return {"label": label, "prediction": prediction}, prediction[:, None] + width * norm.ppf(levels)


def with_quantiles(val, quantiles):
    return Study(replace(study_of(val | {"quantiles": quantiles}).run, quantile_levels=LEVELS))


def holding(share, level, rows=4000):
    val, bounds = stated([(1 - share) / 2, (1 + share) / 2], rows)
    return analyze(Study(replace(study_of(val | {"bounds": bounds}).run, bounds_level=level)))


def test_coverage_and_pinball_loss_match_scikit_learn():
    val, quantiles = stated(LEVELS, width=0.7)
    weight = np.random.default_rng(1).uniform(0.5, 2, 4000)
    study, label = with_quantiles(val | {"weight": weight}, quantiles), val["label"]
    each = [
        mean_pinball_loss(label, q, alpha=a, sample_weight=weight) for a, q in zip(LEVELS, quantiles.T, strict=True)
    ]
    within = (quantiles[:, 0] <= label) & (label <= quantiles[:, 2])
    assert study.estimate("val", PINBALL_LOSS).value == pytest.approx(np.mean(each))
    assert study.estimate("val", COVERAGE).value == pytest.approx(np.average(within, weights=weight))


@pytest.mark.parametrize(
    ("share", "level", "severities"),
    [
        (0.86, 0.9, []),
        (0.84, 0.9, ["warning"]),
        (0.93, 0.9, []),
        (0.94, 0.9, ["note"]),
        (0.972, 0.99, []),
        (0.968, 0.99, ["warning"]),
        (0.99, None, []),
        (0.71, None, []),
        (0.69, None, ["warning"]),
    ],
)
def test_coverage_must_be_well_off_its_level(share, level, severities):
    assert [finding.severity for finding in holding(share, level).findings] == severities


def test_few_rows_settle_nothing():
    assert [holding(0.9, 0.9, rows).outcome for rows in (90, 110)] == ["unclear", "passed"]
    assert not holding(0.8, 0.9, 50).findings


def test_one_quantile_can_be_off_while_the_bounds_hold():
    val, quantiles = stated(LEVELS)
    assert (
        "50% quantile lies above 73%"
        in analyze(with_quantiles(val, quantiles + np.array([0, 0.6, 0]))).findings[0].title
    )


def test_counts_that_equal_their_quantile_are_no_fault():
    label = np.random.default_rng(0).poisson(0.5, 4000) * 1.0
    quantiles = np.tile(poisson.ppf(LEVELS, 0.5), (4000, 1))
    assert not analyze(with_quantiles({"label": label, "prediction": label * 0 + 0.5}, quantiles)).findings


def test_rows_without_bounds_are_left_out():
    val, bounds = stated([0.25, 0.75])
    bounds[::2, 0] = np.nan
    assert study_of(val | {"bounds": bounds}).estimate("val", COVERAGE).value == pytest.approx(0.5, abs=0.001)
