"""The task, the classes and the positive class."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.inputs.helpers import load, load_columns, named, refusal, write

SCORES = [0.1, 0.8, 0.3, 0.6]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([0, 1, 1, 1], ("0", "1")),
        ([1.0, 1.0, 1.0, 1.0], ("0", "1")),
        ([0, 0, 0, 0], ("0", "1")),
        (["-1", "+1", "+1", "+1"], ("-1", "1")),
        ([True, True, False, True], ("False", "True")),
        (["Yes", "Yes", "yes", "YES"], ("No", "Yes")),
    ],
)
def test_conventional_labels_need_no_option(labels, classes):
    assert load_columns({"y_true": labels, "y_score": SCORES}).classes == classes


@pytest.mark.parametrize("labels", [[2, 4, 2, 2], ["Good", "Poor", "Good", "Good"]])
def test_a_bare_score_with_other_labels_needs_the_positive_class(labels):
    frame = pd.DataFrame({"y_true": labels, "y_score": SCORES})
    assert "--positive" in refusal(frame)
    run = load(frame, positive=labels[0])
    assert run.classes[1] == str(labels[0])
    assert_allclose(run.splits["val"].scores, SCORES)


def test_the_rarer_class_is_positive_unless_a_column_names_one():
    labels = ["z", "a", "z", "z"]
    assert load_columns({"y_true": labels, "y_pred": labels}).classes == ("z", "a")
    assert load_columns({"y_true": labels, "proba_z": SCORES}).classes == ("a", "z")
    assert load_columns({"y_true": ["ham"] * 4, "proba_spam": SCORES}).classes == ("ham", "spam")


def test_an_unknown_positive_class_is_refused():
    assert "Did you mean 'spam'" in refusal(pd.DataFrame({"y": ["ham", "spam"], "pred": "ham"}), positive="spa")


def test_one_class_has_many_spellings(tmp_path):
    run = load(write(tmp_path, "a.csv", "y_true,y_pred\n1,True\n1.0,1\n0,false\n0.0,1.0\n"))
    assert (run.classes, list(run.splits["val"].prediction)) == (("0", "1"), [1, 1, 0, 1])


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("None,None\nMild,None\nSevere,Mild", ["None", "Mild", "Severe"]),
        ("NA,NA\nEU,NA\nAS,EU", ["NA", "EU", "AS"]),
        ("1,1\n2,other\nother,2", ["1", "2", "other"]),
        ("01,1\n1,1\n2,01", ["01", "1", "2"]),
        ("1,1\nNA,NA\n0,1\n,0", ["1", None, "0", None]),
        ("Good,Good\nNA,Poor\nPoor,Good", ["Good", None, "Poor"]),
        ("cafe\u0301,café\nthé,thé", ["café", "thé"]),
    ],
)
def test_labels_are_read_as_written(rows, labels, tmp_path):
    run = load(write(tmp_path, "a.csv", f"y_true,y_pred\n{rows}\n"))
    assert named(run, run.splits["val"].label) == labels


def test_whole_number_targets():
    rng = np.random.default_rng(0)
    truth = rng.integers(100, size=2000)
    wrong = np.where(rng.random(2000) < 0.3, truth, rng.integers(100, size=2000))
    close = truth + rng.normal(0, 6, 2000)
    tasks = [load_columns({"y_true": truth, "y_pred": guess}).task for guess in (close, close.round(), wrong)]
    assert tasks == ["regression", "regression", "multiclass"]
    assert load_columns({"y_true": [3, 5, 4, 5], "y_pred": [3.2, 4.9, 4.1, 4.4]}).task == "regression"


@pytest.mark.parametrize(
    ("truth", "guess"), [(["cat", "dog"], [0, 1]), ([1, 2, 3], [0, 1, 2]), ([-1, 1], [0, 1]), (["a", "b"], ["x", "y"])]
)
def test_predictions_in_another_vocabulary_are_refused(truth, guess):
    assert "is not among the labels" in refusal(pd.DataFrame({"y_true": truth, "y_pred": guess}))


def test_a_mistyped_label_is_pointed_out():
    message = refusal(pd.DataFrame({"y_true": ["yes", "no", "yse", "no", "yes"], "y_score": [*SCORES, 0.5]}))
    assert "data row 3: 'yse'" in message


def test_raw_scores_are_not_probabilities():
    assert not load_columns({"y_true": [0, 1], "y_score": [-0.8, 1.4]}).probabilities
    assert "'1.4' is not a probability" in refusal(pd.DataFrame({"y_true": [0, 1], "y_pred_proba": [0.2, 1.4]}))


def test_gaps_stay_in_the_split_and_are_counted():
    frame = pd.DataFrame({"y_true": [0, 1, None, 1], "y_score": [0.1, np.inf, 0.3, np.nan], "x2": [1, -np.inf, 2, 3]})
    before = frame.copy()
    run = load(frame)
    assert (list(run.splits["val"].label), run.probabilities) == ([0, 1, -1, 1], True)
    assert_allclose(run.splits["val"].scores, [0.1, np.nan, 0.3, np.nan])
    assert "score is missing or infinite in 2 rows" in " ".join(run.assumptions)
    assert "1 cell (infinite) in “x2”" in " ".join(run.assumptions)
    pd.testing.assert_frame_equal(frame, before)


def test_hidden_test_labels():
    val = pd.DataFrame({"label": [0, 1, 0, 1], "y_score": SCORES})
    run = load({"val": val, "test": val.assign(label=-1)})
    assert (run.classes, run.splits["test"].label) == (("0", "1"), None)


def test_too_many_classes_are_refused():
    words = [f"c{i}" for i in range(2001)]
    assert "the limit is 2,000" in refusal(pd.DataFrame({"y_true": words, "y_pred": words}))
