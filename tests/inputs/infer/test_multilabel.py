"""Every way of writing several labels to a row gives the same marks and scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reportgen.core.settings import Settings
from reportgen.inputs import load_models
from tests.inputs.helpers import load, load_columns, refusal

CLASSES = ("anger", "joy", "sad face")
SCORES = np.random.default_rng(0).random((60, 3)).round(3)
TRUE = (SCORES + np.random.default_rng(1).normal(0, 0.3, (60, 3)) > 0.6).astype(int)
SAID = (SCORES > 0.3).astype(int)


def listed(marks, classes=CLASSES):
    return [[name for name, mark in zip(classes, row, strict=True) if mark] for row in marks]


def each(template, values):
    return {template.format(name): values[:, i] for i, name in enumerate(CLASSES)}


PAIRS = [[{"label": name, "score": float(p)} for name, p in zip(CLASSES, row, strict=True)][::-1] for row in SCORES]
LAYOUTS = {
    "lists": {"labels": listed(TRUE), "predicted": listed(SAID), **each("scores.{}", SCORES)},
    "bars": {
        "label": [*map("|".join, listed(TRUE))],
        "pred": [*map("|".join, listed(SAID))],
        **each("{}_prob", SCORES),
    },
    "bare": each("{}", TRUE) | each("prob_{}", SCORES) | each("{}_pred", SAID),
    "prefixed": each("y_true_{}", TRUE) | each("y_pred_{}", SAID) | each("logit_{}", np.log(SCORES / (1 - SCORES))),
    "pipeline": {"labels": listed(TRUE), "predicted_labels": listed(SAID), "output": PAIRS},
}


def assert_intact(run):
    val = run.splits["val"]
    assert (run.task, run.classes, run.probabilities, list(val.features)) == ("multilabel", CLASSES, True, [])
    assert val.label.dtype == val.prediction.dtype == np.int8
    assert_allclose([val.label, val.prediction, val.scores], [TRUE, SAID, SCORES])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_frames_and_files(layout, tmp_path):
    frame = pd.DataFrame(LAYOUTS[layout])
    assert_intact(load(frame))
    frame.to_csv(tmp_path / "val.csv")
    assert_intact(load(tmp_path))


def test_arrays_and_numbered_lists_take_their_names_from_the_list_of_classes():
    assert_intact(load({"val_labels": TRUE, "val_probs": SCORES, "val_predictions": SAID, "classes": CLASSES}))
    frame = pd.DataFrame({"labels": listed(TRUE, range(3)), "preds": listed(SAID, range(3)), "probs": SCORES.tolist()})
    assert_intact(load({"val": frame, "classes": CLASSES}))


def test_an_absent_list_is_missing_but_an_empty_one_is_no_label():
    val = load_columns({"labels": [["a", "b"], [], None], "preds": [None, ["a"], []]}).splits["val"]
    assert_array_equal([val.label, val.prediction], [[[1, 1], [0, 0], [-1, -1]], [[-1, -1], [1, 0], [0, 0]]])


def test_one_label_to_a_row_is_multilabel_only_on_request():
    frame = pd.DataFrame({"y_true": ["a", "b", "c"], "y_pred": ["a", "a", "c"]})
    assert_array_equal(load(frame, task="multilabel").splits["val"].label, np.eye(3))


def test_one_label_can_be_reported_alone():
    run = load_columns(LAYOUTS["bare"], label="joy")
    assert (run.task, list(run.splits["val"].features)) == ("binary", [])
    assert_allclose(run.splits["val"].scores, SCORES[:, 1])


def test_scores_are_never_matched_to_names_by_position():
    assert "classes.txt" in refusal(pd.DataFrame({"labels": listed(TRUE), "probs": SCORES.tolist()}))


@pytest.mark.parametrize("form", ["{model}_prob_{label}", "prob_{label}_{model}", "{model}_{label}_pred"])
@pytest.mark.parametrize("truth", ["{}", "true_{}", None])
def test_models_side_by_side(form, truth):
    rng, labels = np.random.default_rng(0), ["anger", "joy", "love"]
    marks, scores = rng.integers(2, size=(40, 3)), {"Bert": rng.random((40, 3)), "cnn": rng.random((40, 3))}
    frame = pd.DataFrame({"labels": [[*np.array(labels)[row == 1]] for row in marks]})
    if truth:
        frame = pd.DataFrame(marks, columns=[truth.format(label) for label in labels])
    for model, own in scores.items():
        frame[[form.format(model=model, label=label) for label in labels]] = own.round() if "pred" in form else own
    runs = load_models(frame, Settings())
    assert [name.lower() for name in runs] == ["bert", "cnn"]
    split = runs["cnn"].splits["val"]
    assert np.array_equal(split.label, marks) and split.features.empty
    assert np.array_equal(split.prediction if "pred" in form else split.scores.round(), scores["cnn"].round())
