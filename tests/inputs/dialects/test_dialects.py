"""Each tool's predictions give the labels and scores that went in."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from tests.inputs.helpers import binary, load, load_columns, multiclass, named, refusal

Y, P = binary()
HARD, TOP = (P >= 0.5).astype(int), np.maximum(P, 1 - P)
WORDS = np.array(["paid", "late"])
K, Q = multiclass()
PETS = np.array(["dog", "cat", "emu"])
AGE = np.random.default_rng(1).normal(40, 9, len(Y))


def per_pet(template):
    return {template.format(pet): Q[:, i] for i, pet in enumerate(PETS)}


BINARY = {
    "conventional": ({"y_true": Y, "y_score": P}, {}),
    "by hand": ({"Actual": Y, "Predicted": P}, {}),
    "in words": ({"True Label": Y, "Predicted Label": HARD, "Predicted Probability": P}, {}),
    "a margin beside the probability": ({"y_true": Y, "y_score": P * 9 - 4, "y_pred_proba": P}, {}),
    "tidymodels": ({".pred_class": WORDS[HARD], ".pred_late": P, ".pred_paid": 1 - P, "s": WORDS[Y]}, {"label": "s"}),
    "caret": ({"pred": WORDS[HARD], "obs": WORDS[Y], "paid": 1 - P, "late": P}, {}),
    "pycaret": ({"s": WORDS[Y], "prediction_label": WORDS[HARD], "prediction_score": TOP}, {"label": "s"}),
    "pycaret 2": ({"target": Y, "Label": HARD, "Score": TOP}, {}),
    "pycaret raw scores by position": (
        {"target": Y + 1, "prediction_label": HARD + 1, "prediction_score_0": 1 - P, "prediction_score_1": P},
        {},
    ),
    "h2o": ({"predict": (P > 0.3).astype(int), "p0": 1 - P, "p1": P, "s": Y}, {"label": "s"}),
    "h2o with -1": ({"predict": 2 * HARD - 1, "p-1": 1 - P, "p1": P, "s": 2 * Y - 1}, {"label": "s"}),
    "autogluon": ({"class": HARD, "0": 1 - P, "1": P, "y_true": Y}, {}),
    "ludwig": ({"s": Y > 0, "s_predictions": HARD > 0, "s_probability": TOP, "s_probabilities_True": P}, {}),
    "ludwig's top probability": ({"s": Y > 0, "s_predictions": HARD > 0, "s_probability": TOP}, {}),
    "mljar": ({"target": Y, "prediction_0_for_<=50K_1_for_>50K": P}, {}),
    "punctuated classes": ({"y": np.array(["<=50K", ">50K"])[Y], "proba_<=50K": 1 - P, "proba_>50K": P}, {}),
    "hugging face pipeline": ({"true_label": Y, "label": HARD, "score": TOP}, {}),
    "the label by name and by number": ({"label": WORDS[Y], "label_id": Y, "pred": HARD, "prob": P}, {}),
    "kaggle": ({"target": Y, "oof": P, "kfold": np.arange(len(Y)) % 5}, {}),
    "class before the stem": ({"label": WORDS[Y], "late_prob": P}, {}),
    "the negative class's column": ({"y_true": Y, "proba_0": 1 - P}, {"positive": "1"}),
    "numbered columns for yes and no": ({"y": np.array(["no", "yes"])[Y], "prob_1": P, "prob_0": 1 - P}, {}),
    "a logit": ({"y_true": Y, "logit": np.log(P / (1 - P))}, {}),
    "percentages": ({"y_true": Y, "probability": 100 * P}, {}),
    "named after the model": ({"y_true": Y, "oof_lgb": P}, {}),
    "a model's two columns": ({"y_true": Y, "lr_proba": P, "lr_pred": HARD}, {}),
    "a fractional pred beside a hard one": ({"label": Y, "pred": P, "pred_label": HARD}, {}),
    "classes called True and False": ({"False": 1 - P, "True": P, "target": Y > 0}, {}),
    "spark through pandas": ({"label": Y, "probability": [f"DenseVector([{1 - p}, {p}])" for p in P]}, {}),
    "weka": ({"actual": WORDS[Y], "predicted": WORDS[HARD], "prediction": TOP}, {}),
    "mlr3": ({"truth": WORDS[Y], "response": WORDS[HARD], "prob.paid": 1 - P, "prob.late": P}, {}),
    "knime": ({"class": WORDS[Y], "Prediction (class)": WORDS[HARD], "P (class=late)": P}, {}),
    "neg and pos": ({"label": Y, "prob_pos": P, "prob_neg": 1 - P}, {}),
    "a score that the predictions cut": ({"y_true": Y, "y_pred": HARD, "anomaly_score": P}, {}),
    "named after the target": ({"Churn": Y, "Churn_Prediction": HARD, "Churn_Probability": P}, {}),
    "a numeric twin": ({"Label": WORDS[Y], "label_numeric": Y, "prediction": HARD, "probability": P}, {}),
    "lists of one": ({"y_true": [f"[{y}.]" for y in Y], "y_pred": [f"[{p}]" for p in P]}, {}),
    "tensors": ({"y_true": Y, "y_prob": [f"tensor({p}, device='cuda:0')" for p in P]}, {}),
    "verdicts": ({"y_true": Y, "y_pred": HARD, "prob": P, "Result": WORDS[1 * (Y == HARD)], "case": 2 * Y + HARD}, {}),
    "a top probability under a bare name": ({"y_true": WORDS[Y], "y_pred": WORDS[HARD], "probability": TOP}, {}),
}


@pytest.mark.parametrize("layout", BINARY)
def test_binary_layouts(layout, tmp_path):
    columns, options = BINARY[layout]
    pd.DataFrame({"age": AGE, **columns}).to_csv(tmp_path / "run.csv")
    run = load(tmp_path / "run.csv", **options)
    val = run.splits["val"]
    assert (run.task, run.probabilities, list(val.features)) == ("binary", True, ["age"])
    assert_allclose(val.label, Y)
    assert_allclose(val.scores, P)


MULTICLASS = {
    "conventional": {"y_true": PETS[K], **per_pet("proba_{}")},
    "numbers before the stem": {
        "label": PETS[K],
        "pred": PETS[Q.argmax(1)],
        **{f"class_{i}_prob": Q[:, i] for i in range(3)},
    },
    "bare names": {"truth": PETS[K], **per_pet("{}")},
    "brackets": {"truth": PETS[K], **per_pet("P({})")},
    "logits": {"label": PETS[K], **{name: np.log(q) + 3 for name, q in per_pet("logit_{}").items()}},
    "mljar": {"target": PETS[K], **per_pet("prediction_{}"), "label": PETS[Q.argmax(1)]},
    "mljar one-hot": {**{f"target_{pet}": 1.0 * (pet == PETS[K]) for pet in PETS}, **per_pet("prediction_{}")},
    "ludwig list": {"pet": PETS[K], "pet_predictions": PETS[Q.argmax(1)], "pet_probabilities": Q.tolist()},
    "printed arrays": {"label": PETS[K], "pred": PETS[Q.argmax(1)], "probs": list(Q)},
}


@pytest.mark.parametrize("layout", MULTICLASS)
def test_multiclass_layouts(layout, tmp_path):
    pd.DataFrame({"age": AGE, **MULTICLASS[layout]}).to_csv(tmp_path / "run.csv", index=False)
    run = load(tmp_path / "run.csv")
    val = run.splits["val"]
    assert (named(run, val.label), list(val.features)) == (list(PETS[K]), ["age"])
    assert_allclose(val.scores[:, [run.classes.index(pet) for pet in PETS]], Q, atol=1e-7)


def test_spark_parts_with_dense_and_sparse_vectors(tmp_path):
    def dense(values):
        return {"type": 1, "size": None, "indices": None, "values": list(values)}

    features = [{"type": 0, "size": 3, "indices": [2], "values": [7.0]} if y else dense([1.0, 2.0, 3.0]) for y in Y]
    vectors = {"rawPrediction": [dense([-p, p]) for p in P], "probability": [dense([1 - p, p]) for p in P]}
    table = pa.table({"label": 1.0 * Y, "features": features, **vectors, "prediction": 1.0 * HARD})
    pq.write_table(table[:25], tmp_path / "part-00000-a.snappy.parquet")
    pq.write_table(table[25:], tmp_path / "part-00001-a.snappy.parquet")
    (tmp_path / "_SUCCESS").touch()
    run = load(tmp_path)
    assert_allclose(run.splits["val"].scores, P)
    assert_allclose(run.splits["val"].features, np.where(Y[:, None], [0, 0, 7], [1, 2, 3]))
    assert (run.classes, len(run.inputs)) == (("0", "1"), 2)


def test_a_class_that_never_occurs_keeps_its_column():
    keep = K != 2
    run = load(pd.DataFrame({"truth": PETS[K], **per_pet("{}"), "share": P})[keep])
    assert (run.classes, list(run.splits["val"].features)) == (("cat", "dog", "emu"), ["share"])


def test_features_that_look_like_scores_stay_features():
    run = load_columns({"y_true": Y, "y_pred": HARD, "p1": P[::-1], "p2": P**2, "0": AGE, "1": AGE, "score": AGE})
    assert run.splits["val"].scores is None
    assert list(run.splits["val"].features) == ["p1", "p2", "0", "1", "score"]


def test_columns_are_never_matched_to_classes_by_position():
    assert "classes.txt" in refusal(pd.DataFrame({"y_true": PETS[K], "probs": Q.tolist()}))
    assert "classes.txt" in refusal({"val_labels": K + 1, "val_probs": Q})


def test_autogluons_prediction_is_not_taken_for_the_truth():
    assert "looks like the prediction" in refusal(pd.DataFrame({"class": WORDS[HARD], "paid": 1 - P, "late": P}))


def resamples(repeats=1):
    rows = np.tile(np.arange(len(Y)), repeats)
    return pd.DataFrame({"truth": WORDS[Y][rows], ".pred_late": P[rows], ".row": rows + 1, ".config": "Model1"})


def test_tidymodels_keeps_its_folds_in_id():
    run = load(resamples().assign(id=[f"Fold{i % 12 + 1}" for i in range(len(Y))]))
    assert (run.columns["id"], run.folds[:3]) == (".row", ("Fold1", "Fold2", "Fold3"))


def test_repeated_resampling_groups_the_predictions_of_an_example():
    run = load(resamples(2).assign(id=np.repeat(["Repeat1", "Repeat2"], len(Y)), id2="Fold1"))
    assert (run.splits["val"].rows, run.group_count, run.folds) == (2 * len(Y), len(Y), ())


def test_tuning_candidates_are_not_pooled():
    assert "2 models" in refusal(resamples(2).assign(**{".config": np.repeat(["Model1", "Model2"], len(Y))}))
    caret = pd.DataFrame({"obs": ["a", "b"] * 2, "pred": "a", "rowIndex": [1, 2] * 2, "k": [3, 3, 5, 5]})
    assert "going by “k”, has the predictions of 2 models" in refusal(caret.assign(Resample="Fold1"))


def test_carets_data_types_are_splits():
    kinds = ["Training"] * 30 + ["Test"] * 25 + ["Unknown"] * 5
    run = load_columns({"obs": WORDS[Y], "pred": WORDS[HARD], "model": "rf", "dataType": kinds})
    assert {name: split.rows for name, split in run.splits.items()} == {"train": 30, "test": 25}


def test_spark_predicts_the_indexed_label():
    index = np.array([2, 0, 1])
    probability = Q[:, np.argsort(index)].tolist()
    run = load_columns(
        {"label": K, "indexedLabel": 1.0 * index[K], "probability": probability, "prediction": 1.0 * index[Q.argmax(1)]}
    )
    val = run.splits["val"]
    assert_allclose([val.label, val.prediction], [K, Q.argmax(1)])
    assert_allclose(val.scores, Q)
    assert list(val.features) == []


@pytest.mark.parametrize("classes", [("1", "2", "3"), ("cat", "dog", "emu")])
def test_mljars_target_holds_codes(classes):
    run = load_columns({"target": K, **{f"prediction_{name}": Q[:, i] for i, name in enumerate(classes)}})
    assert (run.classes, list(run.splits["val"].label)) == (classes, list(K))
    assert_allclose(run.splits["val"].scores, Q)


def test_carets_weights_are_the_sample_weight():
    val = load_columns({"pred": WORDS[HARD], "obs": WORDS[Y], "weights": 1 + Y, "rowIndex": range(len(Y))}).splits[
        "val"
    ]
    assert (list(val.weight), list(val.features)) == (list(1 + Y), [])


@pytest.mark.parametrize("kept", [1, 2])
def test_a_pipelines_labels_with_scores(kept, tmp_path):
    pairs = [[{"label": "POSITIVE", "score": float(p)}, {"label": "NEGATIVE", "score": float(1 - p)}] for p in P]
    frame = pd.DataFrame({"label": Y, "predictions": [sorted(row, key=lambda x: -x["score"])[:kept] for row in pairs]})
    frame.to_csv(tmp_path / "val.csv")
    for source in (frame, tmp_path):
        assert_allclose(load(source).splits["val"].scores, P)


def test_a_pipelines_top_label_beside_numbered_truth():
    val = load_columns({"true_label": Y, "label": np.where(HARD, "POSITIVE", "NEGATIVE"), "score": TOP}).splits["val"]
    assert_allclose([val.prediction, val.scores], [HARD, P])
