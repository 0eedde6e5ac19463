"""Folders and mappings: splits, features kept apart, coefficients, and what becomes of the other columns."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import reportgen
from reportgen.core.schema import SCHEMA_FILE, Schema, Use
from reportgen.inputs.inspection import describe
from tests.inputs.helpers import binary, load, multiclass, named, refusal, write

Y, P = binary()
ROWS = np.arange(len(Y))
X = np.random.default_rng(2).normal(size=(len(Y), 2))


@pytest.fixture
def frame():
    return pd.DataFrame({"id": ROWS + 100, "y_true": Y, "y_score": P})


def test_a_folder_with_usual_spellings(frame, tmp_path):
    frame.assign(color="red", user_id=1.0).to_csv(tmp_path / "Training.csv")
    frame.rename(columns={"y_true": "label"}).assign(Color="blue", user_id=1).to_parquet(tmp_path / "dev_preds.parquet")
    pd.DataFrame({"color": ["green"]}).to_csv(tmp_path / "test.csv", index=False)
    frame.to_csv(tmp_path / "val_backup.csv")
    write(tmp_path, "notes.csv", '\0"')
    run = load(tmp_path)
    assert [file.name for file in run.inputs] == ["Training.csv", "dev_preds.parquet", "test.csv"]
    assert run.inputs[2].sha256 == hashlib.sha256((tmp_path / "test.csv").read_bytes()).hexdigest()
    assert (run.name, run.group_count, run.splits["test"].label) == (tmp_path.name, 1, None)
    assert list(run.splits["val"].label) == list(Y)
    assert {tuple(s.features["color"].cat.categories) for s in run.splits.values()} == {("blue", "green", "red")}


def test_two_files_for_one_table(frame, tmp_path):
    frame.to_csv(tmp_path / "val.csv")
    frame.to_csv(tmp_path / "validation_predictions.csv")
    assert "val.csv and validation_predictions.csv" in refusal(tmp_path)


def test_a_split_column_keeps_file_order(frame):
    run = load(frame.assign(split=np.array(["Train", "valid", "test"])[ROWS % 3]))
    assert_allclose(run.splits["val"].scores, P[1::3])
    assert "data row 2: 'extra' is not a split" in refusal(frame.assign(split=np.array(["train", "extra"])[ROWS % 2]))


def test_out_of_fold_predictions_take_their_labels_from_the_training_table(frame):
    train = frame[["id", "y_true"]].assign(age=X[:, 0])
    run = load({"train": train, "oof": frame[["id", "y_score"]].assign(fold=ROWS % 3)[::-1]})
    assert (list(run.splits), run.folds) == (["val"], ("0", "1", "2"))
    assert_allclose(run.splits["val"].features["age"], X[::-1, 0])


def test_features_are_joined_on_id(frame):
    features = pd.DataFrame({"id": frame["id"], "age": X[:, 0], "y_true": Y})[::-1]
    val = load({"val": frame.assign(site="a"), "features": features}).splits["val"]
    assert (list(val.features), list(val.context)) == (["age"], ["site"])
    assert_allclose(val.features["age"], X[:, 0])
    assert "'159' is missing" in refusal({"val": frame, "features": features[1:]})
    assert "is repeated" in refusal({"val": frame, "features": pd.concat([features, features[:1]])})


def test_a_saved_index_joins_nothing(frame, tmp_path):
    for name in ("train", "val", "features"):
        frame.drop(columns="id").to_csv(tmp_path / f"{name}.csv")
    assert "share no id column" in refusal(tmp_path)


def test_arrays_as_deep_learning_code_saves_them(tmp_path):
    label, probabilities = multiclass()
    np.save(tmp_path / "val_labels.npy", label)
    np.save(tmp_path / "val_logits.npy", np.log(probabilities).astype(np.float32))
    np.save(tmp_path / "test_labels.npy", np.eye(3)[label])
    np.save(tmp_path / "test_probs.npy", probabilities)
    write(tmp_path, "classes.txt", "zebra\r\nant\r\nNone\r\n")
    run = load(tmp_path)
    for split in run.splits.values():
        assert named(run, split.label) == [("zebra", "ant", "None")[i] for i in label]
        assert_allclose(split.scores, probabilities, atol=1e-6)
    np.save(tmp_path / "val_labels.npy", label.astype(object))
    assert "pickled" in refusal(tmp_path)


def test_sparse_features(frame, tmp_path):
    frame.to_csv(tmp_path / "val.csv", index=False)
    sparse.save_npz(tmp_path / "val_features.npz", sparse.coo_matrix(X))
    write(tmp_path, "feature_names.txt", "null\nbias\n")
    write(tmp_path, "coefficients.csv", "feature,coefficient\nnull,1.5\nbias,2\n(Intercept),-1\n")
    run = load(tmp_path)
    assert run.sparse_names == run.coefficients.names == ("null", "bias")
    assert_allclose(run.coefficients.intercept, [-1])
    assert_allclose(run.splits["val"].sparse.toarray(), X)
    assert "has 5 rows" in refusal({"val": frame, "val_features": sparse.csr_array(X[:5])})


def test_coefficients_name_the_features_and_their_levels(frame):
    coefficients = pd.DataFrame({"feature": ["intercept", "age", "color=red"], "coefficient": [1, 2, 3]})
    val = load({"val": frame.assign(age=X[:, 0], color="red", site="a"), "coefficients": coefficients}).splits["val"]
    assert (list(val.features), list(val.context)) == (["age", "color"], ["site"])


def test_multiclass_coefficients_follow_the_classes():
    val = pd.DataFrame({"y_true": list("abc"), "y_pred": list("abc")})
    run = load({"val": val, "coefficients": pd.DataFrame({"feature": ["f"], "c": 3, "a": 1, "b": 2})})
    assert_allclose(run.coefficients.weights, [[1, 2, 3]])


def test_shap_columns_name_the_features(frame):
    val = load(frame.assign(age=X[:, 0], shap_age=X[:, 1], shap_base_value=0.1, site="a")).splits["val"]
    assert (list(val.features), list(val.shap), list(val.context)) == (["age"], ["age"], ["site"])


def test_what_becomes_of_other_columns(frame):
    others = {
        "group": np.array(list("abc"))[ROWS % 3],
        "birth_date": pd.date_range("1970-01-01", periods=len(Y)).astype(str),
        "weight": 70 + X[:, 0],
        "margin": X[:, 1],
        "index": ROWS[::-1],
        "order_id": ROWS // 2 * 7 + ROWS,
        "image": [f"img/{i}.png" for i in ROWS],
        "loss": 1 - P,
        "entropy": -P * np.log(P) - (1 - P) * np.log(1 - P),
        "label_name": np.array(["ham", "spam"])[Y],
    }
    run = load(frame.assign(**others), context="margin")
    assert list(run.splits["val"].features) == ["group", "birth_date", "weight"]
    assert run.splits["val"].features["birth_date"][1] == 86400
    assert list(run.left_out) == ["index", "order_id", "loss", "entropy", "label_name"]
    assert set(run.columns) == {"label", "score", "id", "image"}


@pytest.mark.parametrize("option", ["label", "group", "context", "drop"])
def test_an_option_that_names_no_column(option, frame):
    assert "Did you mean 'y_true'?" in refusal(frame, **{option: "y_tru"})


def test_a_negative_weight_is_refused(frame):
    assert "data row 1: '-1' is a negative weight" in refusal(frame.assign(sample_weight=ROWS - 1))


def test_inspect_says_what_was_understood_and_what_is_missing(frame):
    lines = [" ".join(line.split()) for line in describe(load(frame.assign(age=X[:, 0], loss=P))).splitlines()]
    expected = {
        "score, probability y_score (by its name)",
        "feature, number age (has no other role)",
        "derived from the prediction: loss",
    }
    assert expected <= set(lines)
    assert any(line.startswith("add a train split") for line in lines)


def test_one_table_of_predictions_with_features_per_split(frame):
    predictions = frame.assign(split=np.array(["train", "val"])[ROWS % 2])
    run = load(
        {"predictions": predictions, "train_features": X[::2], "val_features": X[1::2], "feature_names": ["a", "b"]}
    )
    assert_allclose(run.splits["val"].features[["a", "b"]], X[1::2])
    assert_allclose(run.splits["val"].scores, P[1::2])


def test_a_models_inputs_take_no_role_by_their_names(frame):
    inputs = pd.DataFrame(dict.fromkeys(["y", "score", "loss", "sample_weight"], X[:, 0])).assign(fold=ROWS % 3)
    assert list(load({"val": frame, "val_features": inputs}).splits["val"].features) == list(inputs)


def test_scikit_learn_style_file_names(tmp_path):
    pd.DataFrame({"age": X[:, 0]}).to_csv(tmp_path / "X_test.csv")
    pd.Series(Y, name="churn").to_csv(tmp_path / "y_test.csv")
    np.save(tmp_path / "y_pred.npy", P)
    test = load(tmp_path).splits["test"]
    assert_allclose([test.label, test.scores, test.features["age"]], [Y, P, X[:, 0]])


def test_scores_written_differently_in_two_splits_are_refused(frame):
    test = frame.drop(columns="y_score").assign(proba_0=1 - P, proba_1=P)
    assert "Use the same columns" in refusal({"val": frame, "test": test})


def test_a_label_left_among_the_models_inputs_stays_a_feature(frame):
    assert list(load({"val": frame, "val_features": pd.DataFrame({"target": Y})}).splits["val"].features) == ["target"]


def test_a_second_set_of_labels_is_not_taken_for_predictions(frame):
    assert load(frame.assign(label=Y[::-1])).splits["val"].prediction is None


def test_each_folds_training_rows_are_not_another_split(frame):
    folds = [frame.assign(fold=k, split=np.where(k == ROWS % 3, "val", "train")) for k in range(3)]
    assert {name: split.rows for name, split in load(pd.concat(folds)).splits.items()} == {"val": len(Y)}


def test_a_rare_word_in_a_numeric_feature_is_counted_as_missing(frame):
    run = load(frame.assign(age=["unknown", *X[1:, 0]], zip=[f"0{1000 + i % 4}" for i in ROWS]))
    assert_allclose(run.splits["val"].features["age"], [np.nan, *X[1:, 0]])
    assert run.splits["val"].features["zip"][0] == "01000"
    assert "1 cell (words among numbers) in “age”" in " ".join(run.assumptions)


@pytest.mark.parametrize(("first", "is_time"), [(45296, True), (20240105, True), (1, False)])
def test_a_numbered_date_is_the_time_but_a_day_of_the_month_is_a_feature(first, is_time):
    frame = pd.DataFrame({"y_true": [0, 1] * 10, "y_pred": 1, "date": first + np.arange(20) % 7})
    split = reportgen.build(frame).run.splits["val"]
    assert (split.time is not None, "date" in split.features) == (is_time, not is_time)


def test_a_column_that_contradicts_the_files_splits_is_named():
    frame = pd.DataFrame({"y_true": [0, 1] * 5, "y_pred": 1, "dataset": ["Training"] * 6 + ["Testing"] * 4})
    with pytest.raises(reportgen.InputError, match=r"“dataset”.*--drop"):
        reportgen.build({"train": frame, "val": frame})
    assert list(reportgen.build({"train": frame, "val": frame}, drop="dataset").splits) == ["train", "val"]


def test_a_stored_schema_is_used_and_options_go_on_top(frame, tmp_path):
    frame.assign(claim_id=ROWS * 7, site=ROWS % 3).to_csv(tmp_path / "val.csv", index=False)
    uses = Use("y_true", "label"), Use("y_score", "score"), Use("claim_id", "feature"), Use("site", "feature")
    write(tmp_path, SCHEMA_FILE, Schema(uses, "binary", ("0", "1"), "probability").to_json())
    assert list(load(tmp_path).splits["val"].features) == ["claim_id", "site"]
    val = load(tmp_path, context="SITE", positive=0, label="y_true").splits["val"]
    assert (list(val.features), list(val.context)) == (["claim_id"], ["site"])
    assert_allclose([val.label, val.scores], [1 - Y, 1 - P])
    write(tmp_path, SCHEMA_FILE, "[]")
    assert f"{SCHEMA_FILE} cannot be used" in refusal(tmp_path)


def test_codes_do_not_depend_on_the_order_of_the_rows(frame):
    words = np.array(["Yes", "no", "yes", "Yes"])
    frame = frame.assign(y_true=words[ROWS % 4], user_id=ROWS % 7, fold=ROWS % 11, color=words[ROWS % 3])
    first, second = load(frame), load(frame[::-1])
    assert (first.classes, first.folds, first.schema) == (second.classes, second.folds, second.schema)
    one, other = first.splits["val"], second.splits["val"]
    assert_allclose([one.label, one.group, one.fold], [other.label[::-1], other.group[::-1], other.fold[::-1]])
    assert list(one.features["color"].cat.codes) == list(other.features["color"].cat.codes)[::-1]


def test_left_out_prose_still_tells_rows_apart(frame):
    frame = frame.assign(text="the same premise", hypothesis=[f"claim number {i}" for i in ROWS])
    run = load({"train": frame, "val": frame[:10]})
    assert len(set(run.splits["train"].other_inputs)) == len(ROWS)
    assert list(run.splits["train"].other_inputs[:10]) == list(run.splits["val"].other_inputs)


def test_dates_without_a_role_are_known_as_dates(frame):
    assert load(frame.assign(opened=pd.date_range("2012", periods=len(Y)), age=X[:, 0])).date_columns == {"opened"}
