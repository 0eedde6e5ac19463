"""Where names leave a doubt, the values decide, or the message says which option does."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from reportgen.core.errors import InputError
from tests.inputs.helpers import binary, load, load_columns, refusal, write

Y, P = binary(200)
HARD = (P >= 0.5).astype(int)


def tree_like(truth, exact, noise):
    """Synthetic whole-number predictions that repeat the first `exact` labels."""
    guesses = truth + np.random.default_rng(1).normal(0, noise, len(truth)).round().astype(int)
    return {"y_true": truth, "y_pred": np.r_[truth[:exact], guesses[exact:]]}


def test_counts_that_a_tree_mostly_repeats_are_quantities():
    counts = np.random.default_rng(0).integers(20, 8700, 731)
    assert load_columns(tree_like(counts, 580, 800)).task == "regression"
    assert "--task regression" in refusal(pd.DataFrame(tree_like(counts, 731, 0)))


def test_training_rows_do_not_decide_the_task():
    frame = pd.DataFrame(tree_like(np.random.default_rng(0).integers(18, 90, 2000), 1600, 5))
    assert load({"train": frame[:1600], "val": frame[1600:]}).task == "regression"
    assert load(frame.assign(split=["train"] * 1600 + ["test"] * 400)).task == "regression"


@pytest.mark.parametrize(("rows", "accuracy"), [(20_000, 0.75), (20_000, 0.35), (1000, 0.75), (1000, 0.35)])
def test_a_thousand_classes_confused_with_their_neighbours_are_classes(rows, accuracy):
    rng = np.random.default_rng(0)
    truth = rng.integers(1000, size=rows)
    guesses = np.where(rng.random(rows) < accuracy, truth, (truth + rng.integers(1, 30, rows)) % 1000)
    assert load_columns({"y_true": truth, "y_pred": guesses}).task == "multiclass"


def test_errors_under_other_names_are_not_features():
    truth, guess = 100 + 20 * P, 100 + 20 * P[::-1]
    errors = {"ape": abs(truth - guess) / truth, "difference": truth - guess}
    run = load_columns({"Actual": truth, "Predicted_RF": guess, "delta": np.sin(np.arange(200)), **errors})
    assert list(run.splits["val"].features) == ["delta"]


def test_look_alikes_of_the_models_output_stay_features():
    alike = {"status": np.where(Y, "closed", "open"), "credit_score": P[::-1]}
    val = load_columns({"y_true": Y, "y_pred": 0 * Y, **alike}).splits["val"]
    assert (list(val.features), val.scores) == (list(alike), None)


@pytest.mark.parametrize("name", ["prediction_time", "pred_std", "pred_correct"])
def test_a_column_about_the_prediction_is_not_the_prediction(name):
    assert "no column of predictions" in refusal(pd.DataFrame({"y_true": Y, name: P}))


def test_pycaret_2_calls_a_predicted_quantity_label():
    val = load_columns({"charges": 100 * P, "Label": 90 * P}, label="charges").splits["val"]
    assert_allclose(val.prediction, 90 * P)


def test_a_class_by_name_and_by_number_is_one_target():
    words = np.array(["cat", "dog"])
    run = load_columns({"true_idx": Y, "pred_idx": HARD, "true_name": words[Y], "pred_name": words[HARD]})
    assert (run.classes, list(run.splits["val"].features)) == (("cat", "dog"), [])


def test_several_models_are_not_pooled_even_without_ids():
    frame = pd.DataFrame({"model": np.repeat(["forest", "boosting"], 200), "y_true": [*Y, *Y], "y_score": [*P, *P**2]})
    assert "2 models" in refusal(frame)
    assert load(frame.assign(y_true=[*Y, *Y[::-1]])).splits["val"].rows == 400
    assert load(frame, context=["model"]).splits["val"].rows == 400


def test_iso_dates_among_local_ones():
    written = ["2024-02-01", "13/02/2024", "", "2024-02-03T01:00:00+01:00", "02/03/2024"]
    times = load_columns({"y_true": Y[:5], "y_score": P[:5], "timestamp": written}).splits["val"].time
    assert_allclose((times - times[0]) / 86_400, [0, 12, np.nan, 2, 30])


def test_a_report_is_not_a_run(tmp_path):
    report = write(tmp_path, "report.json", json.dumps({"format": 1, "findings": [], "sections": {}}))
    assert "--baseline report.json" in refusal(report)


def test_ultralytics_log_from_the_project_root(tmp_path):
    (folder := tmp_path / "runs/classify/train").mkdir(parents=True)
    write(folder, "results.csv", "epoch,train/loss,val/loss\n1,0.9,0.8\n2,0.5,0.7\n")
    assert {curve.split for curve in load(tmp_path).history.curves} == {"train", "val"}


def test_classes_counted_from_one_are_no_quantities():
    rng = np.random.default_rng(0)
    truth = rng.integers(40, size=2000)
    guess = np.where(rng.random(2000) < 0.8, truth, rng.integers(40, size=2000))
    with pytest.raises(InputError, match="from 0 and the other from 1"):
        load_columns({"y_true": truth, "y_pred": guess + 1})
    close = truth + np.where(rng.random(2000) < 0.6, 1, rng.integers(-3, 4, size=2000))
    assert load_columns({"y_true": truth, "y_pred": close}).task == "regression"
