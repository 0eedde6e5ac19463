"""Spark DataFrames, in local mode and under a lowered row limit."""

import sys

import numpy as np
import pandas as pd
import pytest
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.inputs.sampling import spark as sampling
from reportgen.inputs.tables import limits
from tests.inputs.helpers import load, refusal
from tests.inputs.sampling.helpers import LIMIT, examples, forecast, ids_of, quantities, report_on, with_wild


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        started = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield started
        started.stop()


@pytest.fixture
def in_spark(session, tmp_path, monkeypatch):
    monkeypatch.setitem(limits.MOST, "rows", LIMIT)

    def convert(frame):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet"
        frame.to_parquet(path, index=False, coerce_timestamps="us")
        return session.read.parquet(str(path))

    return convert


@pytest.mark.parametrize("rows", [500, 30_000])
def test_a_spark_ml_models_output(rows, in_spark):
    frame = in_spark(examples(rows).drop(columns="y_score").rename(columns={"y_true": "label"}))
    frame = VectorAssembler(inputCols=["a", "b"], outputCol="features").transform(frame)
    scored = LogisticRegression(maxIter=2).fit(frame).transform(frame)
    val = load(scored).splits["val"]
    expected = dict(scored.select("id", "probability").collect())
    assert val.scores == pytest.approx([expected[id][1] for id in ids_of(val)])
    assert (val.rows, val.total_rows) == (500, None) if rows == 500 else val.total_rows == rows


def test_only_the_sample_is_collected_with_whole_groups_and_rare_rows(in_spark, monkeypatch):
    frame, collected, sizes = examples(50_000, users=5000, positives=0.0005), sampling.collected, []
    monkeypatch.setattr(sampling, "collected", lambda each: sizes.append(len(cells := collected(each))) or cells)
    val = load(in_spark(frame)).splits["val"]
    assert sizes == [val.rows] and val.rows < LIMIT / 4 and val.total_rows == 50_000
    assert set(ids_of(val)) == set(frame.id[frame.user_id.isin(frame.user_id[ids_of(val)])])
    assert val.weight @ val.label == val.label.sum() == frame.y_true.sum()
    again = load(in_spark(frame.sample(frac=1, random_state=0)).repartition(3)).splits["val"]
    assert set(again.ids) == set(val.ids)


def test_a_report_collects_no_more_than_the_limit_and_its_saved_run_pairs(in_spark, monkeypatch, tmp_path):
    frame, sizes = in_spark(examples(50_000)), []
    to_arrow = type(frame).toArrow
    monkeypatch.setattr(type(frame), "toArrow", lambda each: sizes.append(len(cells := to_arrow(each))) or cells)
    reportgen.build(frame).save_run(tmp_path / "run")
    assert max(sizes) < LIMIT / 4
    assert report_on(frame, baseline=tmp_path / "run")["sections"]["comparison"]["values"]["paired"]
    sizes.clear()
    reportgen.build(frame.limit(500))
    assert sizes == [500]


def test_overlap_with_a_small_pandas_split_is_found_in_full(in_spark):
    train, val = examples(60_000), examples(1000, 1, 10**6)
    val.loc[900:, ["a", "b", "y_true"]] = train[["a", "b", "y_true"]][-100:].to_numpy()
    report = report_on({"train": in_spark(train), "val": val})
    assert report["sections"]["duplicates"]["values"]["matches"]["val"]["rows"] == 100
    assert report["splits"]["val"]["rows"] == 1000
    auc = report["splits"]["train"]["metrics"]["roc_auc"]
    assert auc["low"] < roc_auc_score(train.y_true, train.y_score) < auc["high"]


def test_wild_predictions_are_kept_with_their_groups_unless_sealed(in_spark):
    frame = with_wild(quantities(40_000), [17, 20_001], 1e5).assign(user_id=np.arange(40_000) // 8)
    frame.loc[[1, 2, 3], "y_pred"] = np.nan, np.inf, 1e300
    val = load(in_spark(frame)).splits["val"]
    assert val.stands_for[val.prediction == 1e5].tolist() == [1, 1] and val.rows < LIMIT / 4
    assert set(ids_of(val)) == set(frame.id[frame.user_id.isin(frame.user_id[ids_of(val)])])
    sealed = load({"val": quantities(500, 1, 10**6).assign(user_id=-1), "test": in_spark(frame)}, seal_test=True)
    assert len(np.unique(sealed.splits["test"].stands_for)) == 1


def test_a_forecast_keeps_whole_series(in_spark):
    train, val = load(in_spark(forecast(500, 100))).splits.values()
    assert set(train.group) == set(val.group) and set(np.bincount(train.group)) == {90}


def test_long_series_keep_stretches_of_time(in_spark):
    frame = in_spark(forecast(1, 60_000).drop(columns="store"))
    val = load(frame).splits["val"]
    assert report_on(frame)["headline"]["naive"]
    assert val.total_rows == 6000 and np.count_nonzero(np.diff(np.sort(val.time)) > 3600) < 9


def test_features_apart_from_their_examples_are_refused(in_spark):
    source = {"val": in_spark(examples(30_000)), "val_features": pd.DataFrame({"x": range(30_000)})}
    assert "Join it to them in Spark" in refusal(source)
