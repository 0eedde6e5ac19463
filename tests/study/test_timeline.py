import numpy as np
import pandas as pd
import pytest

from tests.forecasts import in_time, stores, study_of, walk


def metrics(study):
    return {metric.name: study.estimate("test", metric).value for metric in study.metrics_of("test")}


def test_one_row_a_period_is_a_forecast():
    assert study_of(in_time(walk().sample(frac=0.8, random_state=0))).continues_series
    assert study_of(in_time(stores()), group="shop").continues_series


def test_series_are_found_by_their_values():
    frame = stores().assign(x=lambda frame: np.arange(len(frame)) % 17)
    assert study_of(in_time(frame.rename(columns={"shop": "a"}))).timeline.keys == ("a",)
    code = frame.pop("shop").str[1].astype(int)
    assert set(study_of(in_time(frame.assign(a=code // 3, b=code % 3))).timeline.keys) == {"a", "b"}


def test_events_are_no_forecast_but_keep_the_scores_that_are_defined():
    seconds = np.cumsum(np.random.default_rng(0).exponential(20_000, 600)).round()
    tickets = walk().assign(date=pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s"))
    timed, dated = (study_of(in_time(each)) for each in (tickets, tickets.assign(date=tickets.date.dt.floor("D"))))
    assert timed.timeline is None and dated.timeline is None
    assert list(metrics(timed)) == ["rmse", "mae", "r2", "wape", "mase"]
    assert list(metrics(dated)) == ["rmse", "mae", "r2", "wape"]


def test_new_series_are_no_forecast():
    frame = stores()
    assert (
        study_of({"train": frame[frame.shop < "s3"], "val": frame[frame.shop >= "s3"]}, group="shop").timeline is None
    )
    assert study_of({"val": frame.assign(fold=frame.shop.str[1].astype(int) % 3)}, group="shop").timeline is None


def test_a_shuffled_split_does_not_carry_the_series_on():
    frame = walk().sample(frac=1, random_state=0)
    assert not study_of({"train": frame[:400], "val": frame[400:]}).continues_series


@pytest.mark.parametrize("season", [None, 7])
def test_wape_and_mase_match_their_definitions(season):
    run = in_time(stores().sample(frac=1, random_state=0))
    train, test = run["train"].sort_values("date"), run["test"]
    scale = train.groupby("shop").y_true.diff(season or 1).abs().groupby(train.shop).mean()
    error = (test.y_true - test.y_pred).abs()
    found = metrics(study_of(run, group="shop", season=season))
    assert found["wape"] == pytest.approx(error.sum() / test.y_true.abs().sum())
    assert found["mase"] == pytest.approx((error / test.shop.map(scale)).mean())


def test_a_series_that_never_changes_is_left_out_of_mase():
    frame = stores()
    flat = frame.assign(y_true=frame.y_true.mask(frame.shop == "s0", 0))
    found, rest = (metrics(study_of(in_time(each), group="shop")) for each in (flat, frame[frame.shop != "s0"]))
    assert found["mase"] == pytest.approx(rest["mase"])


def test_a_few_rows_may_lack_a_time():
    run = in_time(walk())
    run["test"] = run["test"].assign(date=lambda frame: frame.date.mask(frame.index % 40 == 0))
    assert metrics(study_of(run))["mase"] < 1
