import pytest

from tests.analyzers.quality.support import regression, section


@pytest.mark.parametrize(("bias", "outcome"), [(0.19, "informs"), (0.22, "unclear")])
def test_a_bias_that_matters_is_never_ticked(bias, outcome):
    rows = regression(50_000, noise=1)
    found = section("residuals", rows | {"prediction": rows["prediction"] + bias})
    assert (found.outcome, "too high" in found.verdict) == (outcome, outcome == "unclear")


def test_a_bias_on_test_alone_is_named():
    test = regression(seed=1)
    found = section("residuals", regression(), test=test | {"prediction": test["prediction"] - 1})
    assert "On test, predictions run" in found.verdict


def test_redaction_keeps_one_outliers_error_back():
    rows = regression()
    rows["label"][0] += 40
    assert section("residuals", rows).values.outlier_share_of_error > 0.9
    assert section("residuals", rows, redact=True).values.outlier_share_of_error is None


def test_the_scatter_keeps_every_outlier():
    val = regression(5000)
    val["prediction"][::420] += 30
    drawn = section("residuals", val).blocks[1].series[0].y
    assert len(drawn) == 400 and sum(value > 25 for value in drawn) == 12
