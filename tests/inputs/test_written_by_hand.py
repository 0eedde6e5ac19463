"""Synthetic tables in the layouts that people's own scripts write."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.inputs.helpers import binary, load, load_columns, refusal, write

Y, P = binary(200)
HARD = (P >= 0.5).astype(int)
TOP = np.maximum(P, 1 - P)
NOISE = np.sin(np.arange(200))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Probability (%)", 100 * TOP),
        ("prob_pred_class", TOP),
        ("Confidence", P),
        ("Confidence", 100 * P),
        ("p_fraud", P),
    ],
)
def test_values_say_whose_probability_a_column_is(name, values):
    assert_allclose(load_columns({"Actual": Y, "Predicted": HARD, name: values}).splits["val"].scores, P)


def test_confidence_under_a_low_threshold_still_belongs_to_the_predicted_class():
    score = 0.4 * P
    hard = score >= 0.2
    run = load_columns({"y_true": Y, "y_pred": hard, "confidence": np.where(hard, score, 1 - score)})
    assert_allclose(run.splits["val"].scores, score)


def test_another_models_scores_and_bands_of_the_score_are_not_features():
    extra = {"svm_prob": P[::-1], "Risk_Level": np.where(P > 0.7, "High", "Low"), "row_index": np.arange(900, 700, -1)}
    kept = {"age": NOISE, "credit_risk_band": np.where(NOISE > 0, "A", "B")}
    run = load_columns({"actual": Y, "rf_prob": P, **extra, **kept}, score="rf_prob")
    assert list(run.splits["val"].features) == list(kept)


def test_a_measurement_named_like_a_band_of_the_score_is_a_feature():
    assert list(load_columns({"y_true": Y, "y_score": P, "risk_level": NOISE}).splits["val"].features) == ["risk_level"]


def test_the_label_on_another_scale_and_an_interval_are_not_features():
    truth, guess = 10 + P, 10 + P + NOISE / 9
    extra = {"y_true_log": np.log(truth), "y_pred_log": np.log(guess), "Lower": guess - 1}
    run = load_columns({"y_true": truth, "y_pred": guess, **extra, "actual_area": truth * 2})
    assert list(run.splits["val"].features) == ["actual_area"]


def test_a_label_that_is_the_thresholded_score_is_not_the_truth():
    frame = pd.DataFrame({"churn": Y, "label": HARD, "probability": P})
    assert "looks like the prediction" in refusal(frame)
    assert_allclose(load(frame, label="churn").splits["val"].label, Y)
    assert load_columns({"label": Y, "probability": 0.2 + 0.6 * Y}).task == "binary"


def test_scores_named_after_the_model_or_after_classes_given_by_number():
    run = load_columns({"y_true": Y, "svm_pred": HARD, "svm_score": 4 * P - 2})
    assert_allclose(run.splits["val"].scores, 4 * P - 2)
    run = load_columns({"y_true": Y, "y_pred": HARD, "score_ill": P, "score_well": 1 - P})
    assert_allclose(run.splits["val"].scores, P)


def test_several_models_side_by_side_are_named():
    message = refusal(pd.DataFrame({"y_test": P, "y_pred_rf": P / 2, "y_pred_lr": P / 3}))
    assert "2 models: “rf” and “lr”" in message


def test_coefficients_named_by_a_column_transformer_declare_features():
    val = pd.DataFrame({"y_true": Y, "y_score": P, "age": NOISE, "city": "Oslo", "site": "a"})
    weights = pd.DataFrame({"feature": ["num__age", "cat__city_Oslo"], "coefficient": [1, 2]})
    assert list(load({"val": val, "coefficients": weights}).splits["val"].features) == ["age", "city"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cv_results.csv", "fold,r2,rmse\n1,0.7,0.8\n2,0.6,0.9\n"),
        ("cv_results.csv", ",Accuracy\nSVM,0.85 ± 0.04\nForest,0.88 ± 0.03\n"),
        ("annotations.csv", "filename,width,height,class,xmin,xmax\na.jpg,9,8,cat,1,2\nb.jpg,9,8,dog,2,3\n"),
    ],
)
def test_a_side_tables_name_on_something_else_does_not_stop_the_report(tmp_path, name, text):
    write(tmp_path, "val.csv", pd.DataFrame({"y_true": Y, "y_score": P}).to_csv(index=False))
    assert name in refusal(write(tmp_path, name, text))
    run = load(tmp_path)
    assert (run.search, run.annotations) == (None, None)
    assert run.assumptions[-1].startswith(f"Not read: {name}")


def test_a_learning_curve_by_epoch_is_a_training_log(tmp_path):
    write(tmp_path, "learning_curve.csv", "epoch,train_loss,val_loss\n1,0.9,0.8\n2,0.5,0.6\n")
    assert load(tmp_path).history.unit == "epoch"


def test_trials_listed_fold_by_fold_are_averaged(tmp_path):
    text = "depth,fold,oof_mae_xgb,fit_seconds\n3,1,0.1,5\n7,1,0.3,6\n3,2,0.7,7\n7,2,0.3,8\n"
    search = load(write(tmp_path, "hyperparameter_search.csv", text)).search
    assert search.parameters == {"depth": [3, 7]}
    assert_allclose(search.objectives[0].scores, [0.4, 0.3])


def test_a_training_score_never_ranks_trials_and_results_are_not_parameters():
    steps = np.arange(8)
    table = {"cost": steps, "train_acc": 1 - steps / 9, "val_acc_mean": P[:8], "val_acc_std": P[:8], "f1_macro": P[:8]}
    search = load({"search": table}).search
    assert (search.ranked_by, list(search.parameters)) == ("val_acc_mean", ["cost"])


def test_a_params_cell_adds_to_the_other_parameters():
    table = {"model": ["svm", "forest"], "params": ["{'C': 1}", "{'C': 2}"], "val_loss": [0.2, 0.1]}
    assert load({"search": table}).search.parameters == {"model": ["svm", "forest"], "C": [1, 2]}
    assert load({"search": table | {"params": ["C=1", "C=2"]}}).search.parameters["params"] == ["C=1", "C=2"]


def test_pruned_trials_do_not_count_in_a_table_of_your_own():
    table = {"state": ["COMPLETE", "PRUNED", "COMPLETE"], "val_acc": [0.7, 0.9, np.nan], "lr": [1, 2, 3]}
    search = load({"search": table}).search
    assert (np.nanmax(search.objectives[0].scores), search.unfinished) == (0.7, {"failed": 1, "pruned": 1})


def test_pruned_trials_do_not_count_when_listed_fold_by_fold():
    table = {"depth": [3, 3, 7, 7], "fold": [1, 2, 1, 2], "val_acc": [0.6, 0.8, 0.9, 0.9]}
    search = load({"search": table | {"state": ["COMPLETE"] * 2 + ["PRUNED"] * 2}}).search
    assert_allclose(search.objectives[0].scores, [0.7, np.nan])


def test_cv_results_whose_parameters_lost_their_prefix():
    table = {"C": [1, 2], "mean_test_score": [0.7, 0.8], "std_test_score": [0.1, 0.1], "rank_test_score": [2, 1]}
    assert load({"search": table}).search.parameters == {"C": [1, 2]}


@pytest.mark.parametrize(
    "text",
    [
        "text_id,annotator_id,sentiment\n1,a,up\n1,b,up\n2,a,down\n2,b,up\n",
        "id,a,a_confidence,b,b_confidence,adjudicated\n1,up,3,up,2,up\n2,down,2,up,3,down\n",
    ],
)
def test_only_annotators_and_their_labels_are_compared(tmp_path, text):
    found = load(write(tmp_path, "annotations.csv", text)).annotations
    assert (found.annotators, found.labels) == (("a", "b"), ("down", "up"))
