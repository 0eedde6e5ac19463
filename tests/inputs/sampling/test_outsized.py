"""Rows that carry much of a split's error or weight, which a plain sample would mostly miss."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import reportgen
from tests.inputs.helpers import load
from tests.inputs.sampling.helpers import examples, forecast, ids_of, quantities, report_on, saved, with_wild

WILD = [17, 20_001]


def rmse(frame):
    return root_mean_squared_error(frame.y_true, frame.y_pred)


@pytest.mark.parametrize("seed", range(3))
def test_two_wild_predictions_are_not_missed(seed, tmp_path):
    frame = with_wild(quantities(40_000, seed, first_id=seed * 10**6), WILD, 1e5)
    report = report_on(saved(tmp_path, val=frame))
    assert report["headline"]["value"] == pytest.approx(rmse(frame), rel=1e-6)
    assert "no-better-than-trivial" in [finding["id"] for finding in report["findings"]]
    assert "outsized error, weight or cost" in str(report)


def test_without_them_the_sample_ignores_the_predictions():
    frame = quantities(40_000)
    first, second = (load(each).splits["val"] for each in (frame, frame.assign(y_pred=frame.y_pred / 2)))
    assert np.array_equal(ids_of(first), ids_of(second))
    assert len(np.unique(first.stands_for)) == 1


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_give_the_rmse_of_all_rows_from_a_sample_of_the_usual_size(seed):
    frame = quantities(40_000, seed)
    frame["y_true"] += np.random.default_rng(seed).standard_t(2, len(frame))
    val = load(frame).splits["val"]
    sampled = root_mean_squared_error(val.label, val.prediction, sample_weight=val.weight)
    assert sampled == pytest.approx(rmse(frame), rel=0.1)
    assert val.rows < 3200


def test_a_huge_weight_is_not_missed():
    frame = examples(40_000).assign(sample_weight=1.0)
    frame.loc[WILD, ["sample_weight", "y_true", "y_score"]] = 20_000, 1, 0.001
    expected = roc_auc_score(frame.y_true, frame.y_score, sample_weight=frame.sample_weight)
    assert report_on(frame)["headline"]["value"] == pytest.approx(expected, abs=0.02)


def test_a_huge_cost_is_not_missed():
    frame = examples(40_000).assign(amount=np.random.default_rng(0).uniform(1, 3, 40_000))
    frame.loc[WILD, ["amount", "y_true", "y_score"]] = 1e6, 1, 0.001
    missed, alarms = ((frame.y_true == label) & ((frame.y_score > 0.5) != label) for label in (1, 0))
    expected = (frame.amount[missed].sum() + alarms.sum()) / len(frame)
    report = report_on(frame, cost_fn="amount", cost_fp=1, threshold=0.5, metric="cost")
    assert report["headline"]["value"] == pytest.approx(expected, rel=0.01)


def test_unusable_predictions_do_not_hide_a_wild_one():
    frame = with_wild(quantities(40_000), WILD, 1e5)
    frame.loc[[1, 2, 3], "y_pred"] = np.nan, np.inf, 1e300
    assert set(WILD) <= set(ids_of(load(frame).splits["val"]))


def test_a_second_model_in_the_same_table_has_its_wild_rows_kept():
    frame = quantities(40_000)
    wild = with_wild(frame, WILD, 1e5)
    both = frame.rename(columns={"y_pred": "pred_a"}).assign(pred_b=wild.y_pred + 0.1)
    values = [each.value for each in reportgen.compare(both).candidates]
    assert values == pytest.approx([rmse(frame), rmse(wild)], rel=0.03)


def test_a_wild_row_brings_its_group():
    frame = with_wild(quantities(40_000), WILD, 1e5).assign(user_id=np.arange(40_000) // 8)
    kept = ids_of(load(frame).splits["val"])
    assert set(WILD) <= set(kept)
    assert set(kept) == set(frame.id[frame.user_id.isin(frame.user_id[kept])])


@pytest.mark.parametrize("shape", [(200, 200), (1, 40_000)])
def test_a_forecast_with_a_wild_prediction_is_still_one(shape):
    frame = forecast(*shape)
    frame = with_wild(frame, frame.index[frame.split == "val"][[5, 1500]], 1e5)
    report = report_on(frame, metric="rmse")
    assert report["headline"]["value"] == pytest.approx(rmse(frame[frame.split == "val"]), rel=1e-6)
    assert report["headline"]["naive"]


def test_a_sealed_test_sample_ignores_them(tmp_path):
    val, test = quantities(25_000), quantities(25_000, 1, 10**6)
    runs = [saved(tmp_path / str(i), val=val, test=each) for i, each in enumerate((test, with_wild(test, WILD, 1e5)))]
    first, second = (load(run, seal_test=True).splits["test"] for run in runs)
    assert np.array_equal(first.input_rows, second.input_rows)


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_wild_predictions_lose_to_a_baseline_whose_sample_lacks_their_rows(dropped, tmp_path):
    frame = quantities(40_000).drop(columns=dropped)
    wild = with_wild(frame, WILD, 200)
    old, new = saved(tmp_path / "old", val=frame), saved(tmp_path / "new", val=wild)
    report = report_on(new, baseline=old)
    assert "worse-than-baseline" in [finding["id"] for finding in report["findings"]]
    compared = report["sections"]["comparison"]["values"]["metrics"]["rmse"]["value"]
    assert compared == pytest.approx(rmse(wild), rel=0.03)
    values = [each.value for each in reportgen.compare([new, old]).candidates]
    assert values == pytest.approx([rmse(frame), rmse(wild)], rel=0.03)


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_runs_that_share_their_heavy_tails_still_pair(dropped, tmp_path):
    frame, rng = quantities(40_000).drop(columns=dropped), np.random.default_rng(1)
    frame["y_true"] += rng.standard_t(2, len(frame))
    other = frame.assign(y_pred=frame.y_pred + rng.normal(size=len(frame)))
    report = report_on(saved(tmp_path / "new", val=other), baseline=saved(tmp_path / "old", val=frame))
    assert report["sections"]["comparison"]["values"]["paired"]
