import numpy as np
import pytest

from reportgen.analyzers.analyzer import NotApplicable
from reportgen.analyzers.quality.forecast import analyze
from tests.forecasts import in_time, stores, study_of, walk


def test_the_worst_period_and_series_are_listed_from_validation():
    run = in_time(stores())
    val, day = run["val"], run["val"].date.iloc[100]
    run["val"] = val.assign(y_pred=val.y_pred + 500 * (val.date == day) + 40 * (val.shop == "s1"))
    listed = analyze(study_of(run, group="shop")).private_values
    worst, own = listed["worst_series"][0], run["val"][val.shop == "s1"]
    assert listed["worst_periods"][0]["period"] == f"{day:%Y-%m-%d}"
    assert worst["series"] == "s1"
    assert worst["bias"] == pytest.approx((own.y_pred - own.y_true).mean())
    assert worst["wape"] == pytest.approx((own.y_pred - own.y_true).abs().sum() / own.y_true.sum())


def test_bias_is_forecast_minus_actual():
    run = in_time(walk().assign(y_pred=lambda frame: frame.y_pred + 0.4))
    result = analyze(study_of(run))
    assert result.values["bias"].value == pytest.approx((run["test"].y_pred - run["test"].y_true).mean())
    assert "too high" in result.verdict


def test_single_rows_are_private_and_redaction_draws_means_of_ten():
    frame = walk(95)
    _, chart, table = analyze(study_of({"val": frame})).blocks
    assert chart.private and table.private
    assert chart.series[1].y == pytest.approx(frame.y_true.tolist())
    _, chart, table = analyze(study_of({"val": frame}, redact=True)).blocks
    assert not chart.private and not table.private
    assert chart.series[1].y == pytest.approx(frame.y_true.groupby(np.minimum(frame.index // 10, 8)).mean().tolist())


def test_a_sealed_test_split_changes_nothing():
    run = in_time(walk())
    other = run | {"test": run["test"].assign(y_pred=0.5)}
    first, second = (analyze(study_of(each, seal_test=True)) for each in (run, other))
    assert (first.verdict, first.blocks[1].series) == (second.verdict, second.blocks[1].series)


def test_other_regressions_have_no_such_section():
    with pytest.raises(NotApplicable):
        analyze(study_of({"val": walk().drop(columns="date")}))
