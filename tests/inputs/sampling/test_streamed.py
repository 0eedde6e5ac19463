"""Runs past a lowered row limit."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score

from reportgen.inputs.sampling import shares
from reportgen.inputs.tables import limits
from tests.inputs.helpers import load, refusal
from tests.inputs.sampling.helpers import LIMIT, examples, forecast, ids_of, report_on, saved


def test_every_row_is_used_up_to_the_limit(tmp_path):
    val = load(saved(tmp_path, val=examples(LIMIT))).splits["val"]
    assert (val.rows, val.total_rows, val.weight) == (LIMIT, None, None)
    val = load(saved(tmp_path, val=examples(LIMIT + 1))).splits["val"]
    assert val.rows < LIMIT / 5 and val.total_rows == LIMIT + 1


def test_text_is_refused_and_so_is_too_much_parquet(tmp_path, monkeypatch):
    examples(LIMIT + 1).to_csv(tmp_path / "val.csv", index=False)
    assert "Save the run as Parquet" in refusal(tmp_path / "val.csv")
    monkeypatch.setitem(limits.MOST, "rows to sample from", 25_000)
    assert "the limit is 25,000" in refusal(saved(tmp_path / "run", val=examples(25_001)))


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_the_sample_ignores_order_parts_and_predictions(dropped, tmp_path):
    frame = examples(40_000).drop(columns=dropped)
    first = load(saved(tmp_path / "one", val=frame)).splits["val"]
    other = frame.sample(frac=1, random_state=0).assign(y_score=lambda f: f.y_score**2, shard=np.arange(40_000) % 3)
    other.to_parquet(tmp_path / "val.parquet", partition_cols=["shard"], index=False)
    second = load(tmp_path / "val.parquet", drop=["shard"]).splits["val"]
    assert sorted(first.features["a"]) == sorted(second.features["a"])


@pytest.mark.parametrize("placeholder", [None, "unknown"])
def test_rows_without_an_id_of_their_own_go_by_content(placeholder):
    frame = examples(40_000).assign(id=lambda f: ("row" + f.id.astype(str)).where(f.b > 0, placeholder))
    first, second = (load(frame[::step], id="id").splits["val"] for step in (1, -1))
    assert sorted(first.features["a"]) == sorted(second.features["a"])


def test_a_sealed_sample_does_not_depend_on_the_test_predictions(tmp_path):
    val, test = (examples(15_000, seed).drop(columns="id") for seed in (0, 1))
    runs = [saved(tmp_path / str(i), val=val, test=test.assign(y_score=test.y_score**i)) for i in (1, 2)]
    first, second = (load(run, seal_test=True).splits["test"] for run in runs)
    assert first.total_rows and np.array_equal(first.input_rows, second.input_rows)


def test_rows_point_at_the_users_table(tmp_path):
    frame = examples(40_000).assign(split=np.tile(["train", "val"], 20_000))
    val = load(saved(tmp_path, predictions=frame)).splits["val"]
    assert val.total_rows == 20_000 and val.origin.file == "predictions.parquet"
    assert val.origin.places(np.arange(val.rows)) == list(val.ids)
    assert np.array_equal(val.input_rows, ids_of(val) // 2)
    val = load(frame.set_axis(frame.index + 5)).splits["val"]
    assert val.origin.places(np.arange(val.rows)) == [str(id + 5) for id in ids_of(val)]


def test_a_bad_cell_is_reported_at_its_own_row(tmp_path):
    frame = examples(30_000).assign(split="val")
    frame.loc[12_345, "split"] = "oops"
    assert "data row 12,346" in refusal(saved(tmp_path, predictions=frame))


def test_rare_classes_are_kept_and_weights_undo_it(tmp_path):
    frame = examples(60_000, positives=0.001).assign(sample_weight=lambda f: 1.0 + f.id % 2)
    val = load(saved(tmp_path, val=frame)).splits["val"]
    assert val.label.sum() == frame.y_true.sum() and val.total_rows == 60_000
    assert np.array_equal(val.weight[val.label == 1], frame.sample_weight[frame.y_true == 1])
    assert val.weight.sum() == pytest.approx(frame.sample_weight.sum(), rel=0.02)


@pytest.mark.parametrize("positives", [0.3, 0.0005])
def test_groups_stay_whole(positives, tmp_path):
    frame = examples(50_000, users=5000, positives=positives)
    val = load(saved(tmp_path, val=frame)).splits["val"]
    assert np.array_equal(ids_of(val), frame.id[frame.user_id.isin(frame.user_id[ids_of(val)])])
    assert val.weight @ val.label == pytest.approx(frame.y_true.sum(), rel=0.1)


@pytest.mark.parametrize("users", [3, [0] * 5000 + list(range(5000))])
def test_huge_groups_are_sampled_within(users, tmp_path):
    frame = examples(50_000, users=users)
    val = load(saved(tmp_path, val=frame)).splits["val"]
    assert 2000 < val.rows < 4000
    assert np.mean(frame.user_id[ids_of(val)] == 0) == pytest.approx(np.mean(frame.user_id == 0), abs=0.05)


def test_rows_that_nothing_tells_apart_go_by_position(tmp_path):
    run = load(saved(tmp_path, val=examples(50_000)[["y_true", "y_score"]].assign(colour="red")))
    assert 2500 < run.splits["val"].rows < 3500 and "by their position" in run.assumptions[0]


def test_a_label_alone_may_tell_rows_apart():
    frame = examples(30_000)[["a", "b"]].set_axis(["y_true", "y_pred"], axis=1)
    first, second = (load(each).splits["val"].label for each in (frame, frame[::-1].assign(y_pred=0.5)))
    assert np.array_equal(first, second[::-1])


def test_a_small_split_stays_whole_in_any_format(tmp_path):
    examples(800, 1, 10**6).to_csv(saved(tmp_path, train=examples(50_000)) / "val.csv", index=False)
    train, val = load(tmp_path).splits.values()
    assert (val.rows, val.weight, val.origin.unit, train.total_rows) == (800, None, "line", 50_000)


def test_splits_that_only_pass_the_limit_together(tmp_path):
    run = load(saved(tmp_path, train=examples(15_000), val=examples(15_000, 1, 10**6)))
    assert [split.total_rows for split in run.splits.values()] == [15_000, 15_000]


@pytest.mark.parametrize("layout", ["by position", "by id", "shared", "arrays", "sparse", "out of fold"])
def test_joined_files_give_up_the_same_rows(layout, tmp_path):
    frame = examples(30_000 if "by" in layout or layout == "shared" else 15_000)
    answers, features = frame[["id", "y_true", "y_score"]], frame[["id", "a", "b"]].sample(frac=1, random_state=0)
    if layout == "by position":
        saved(tmp_path, val=frame[["id", "y_score"]], X_val=frame[["a", "b"]], y_val=frame[["y_true"]])
    elif layout == "by id":
        saved(tmp_path, val=answers, val_features=features.astype({"id": str}))
    elif layout == "shared":
        saved(tmp_path, train=answers[:20_000], val=answers[20_000:], features=features)
    elif layout == "out of fold":
        saved(tmp_path, train=frame.drop(columns="y_score"), oof=frame[["y_score"]])
    else:
        saved(tmp_path, train=examples(15_000, 1, 10**6)[list(answers)], val=frame[["id", "y_score"]])
        np.save(tmp_path / "val_labels.npy", frame.y_true)
        if layout == "arrays":
            np.save(tmp_path / "val_features.npy", frame[["a", "b"]])
        else:
            sparse.save_npz(tmp_path / "val_features.npz", sparse.csr_array(frame[["a", "b"]]))
    val = load(tmp_path).splits["val"]
    own = frame.iloc[ids_of(val)]
    assert val.total_rows and np.array_equal(val.label, own.y_true) and np.array_equal(val.scores, own.y_score)
    assert np.array_equal(val.sparse.toarray() if layout == "sparse" else val.features, own[["a", "b"]])


def test_a_forecast_keeps_whole_series_in_every_split(tmp_path):
    train, val = load(saved(tmp_path, predictions=forecast(500, 100))).splits.values()
    assert set(train.group) == set(val.group) and set(np.bincount(train.group)) == {90}


@pytest.mark.parametrize("shape", [(500, 100), (2, 30_000)])
def test_a_sampled_forecast_is_still_one(shape, tmp_path):
    report = report_on(saved(tmp_path, predictions=forecast(*shape)), metric="mae")
    mean_step = np.sqrt(2 / np.pi)  # the first period of each stretch adds a little to it
    assert report["headline"]["naive"]["value"] == pytest.approx(mean_step, rel=0.25)


def test_a_log_of_events_is_no_forecast(tmp_path):
    frame = forecast(1, 30_000).drop(columns="store").assign(id=range(30_000))
    frame["date"] += pd.to_timedelta(np.random.default_rng(0).integers(0, 10**6, 30_000), unit="s")
    assert "rows by their ids" in load(saved(tmp_path, predictions=frame)).assumptions[0]


def test_metrics_agree_and_two_runs_pair(tmp_path):
    frame = examples(60_000)
    worse = frame.assign(y_score=(frame.y_score + np.random.default_rng(1).random(60_000)) / 2)[:55_000]
    baseline = saved(tmp_path / "old", val=worse.sample(frac=1, random_state=0))
    report = report_on(saved(tmp_path / "new", val=frame), baseline=baseline)
    auc = report["splits"]["val"]["metrics"]["roc_auc"]
    assert auc["low"] < roc_auc_score(frame.y_true, frame.y_score) < auc["high"]
    assert report["sections"]["comparison"]["values"]["paired"]


@pytest.mark.parametrize("joined", [False, True])
def test_overlap_is_found_in_full_beside_a_thin_training_sample(joined, tmp_path):
    train, val = examples(60_000, users=30_000), examples(1000, 1, 10**6, users=np.arange(10**6, 10**6 + 500))
    val.loc[:199, "user_id"] = train.user_id[:200]
    val.loc[900:, ["a", "b", "y_true", "y_score"]] = train[["a", "b", "y_true", "y_score"]][-100:].to_numpy()
    if joined:
        saved(tmp_path, features=pd.concat([val, train])[["id", "user_id", "a", "b"]])
        train, val = (frame[["id", "y_true", "y_score"]] for frame in (train, val))
    sections = report_on(saved(tmp_path, train=train, val=val))["sections"]
    assert sections["duplicates"]["values"]["matches"]["val"]["rows"] == 100
    assert sections["duplicates"]["outcome"] == sections["groups"]["outcome"] == "flagged"
    assert sections["groups"]["values"]["val"]["rows"] == 200


def test_the_size_of_a_sample_does_not_depend_on_which_rows_come_first(tmp_path, monkeypatch):
    monkeypatch.setattr(shares, "MOST_BYTES", 500_000)
    frame = examples(30_000).assign(text=lambda f: ["some words " * (id // 500) for id in f.id])
    first, second = (load(saved(tmp_path / str(i), val=frame[::i])).splits["val"] for i in (1, -1))
    assert set(first.ids) == set(second.ids) and first.text.str.len().sum() < 500_000


def test_short_texts_count_towards_the_size_of_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(shares, "MOST_BYTES", 500_000)
    frame = examples(30_000).assign(**{f"path{i}": lambda f: "/a/b" * 12 + (f.id % 7).astype(str) for i in range(10)})
    assert load(saved(tmp_path, val=frame)).splits["val"].rows * 10 * 49 < 500_000


def test_a_group_stays_whole_however_its_spaces_are_spelled(tmp_path):
    frame = examples(50_000, users=5000)
    spelled = "user" + pd.Series(np.where(frame.id % 2, " ", "\xa0")) + frame.user_id.astype(str)
    val = load(saved(tmp_path, val=frame.assign(user_id=spelled))).splits["val"]
    assert np.array_equal(ids_of(val), frame.id[frame.user_id.isin(frame.user_id[ids_of(val)])])
