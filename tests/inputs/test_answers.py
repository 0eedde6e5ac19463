"""Labels, predictions and scores arrive as they were meant, and as missing where they mean nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from scipy.stats import rankdata

from reportgen.core.run import is_present
from tests.inputs.helpers import binary, load, load_columns, multiclass, write

Y, P = binary()
K, Q = multiclass()


@pytest.mark.parametrize("shift", [60, -900])
def test_large_logits_keep_their_ranking(shift):
    for columns in ({"logit": shift + P}, {"logit_0": -shift - P, "logit_1": shift + P}):
        run = load_columns({"y_true": Y, **columns})
        assert run.probabilities
        assert_array_equal(rankdata(run.splits["val"].scores), rankdata(P))
        assert_allclose(run.splits["val"].scores, expit(shift), atol=1e-12)


def test_large_logits_of_several_classes_keep_their_ranking():
    logits = np.log(Q) + np.array([80, 0, 0])
    scores = load_columns({"y_true": K, "logits": logits.tolist()}).splits["val"].scores
    assert_array_equal(rankdata(scores[:, 0]), rankdata(Q[:, 0]))
    assert_allclose(scores, softmax(logits, axis=1), atol=1e-12)


def test_one_probability_just_over_one_is_rounding():
    given = np.vstack([[1.002, 0, 0], Q[1:]])
    run = load_columns({"y_true": K, **{f"proba_{i}": given[:, i] for i in range(3)}})
    assert_allclose(run.splits["val"].scores, given.clip(0, 1))


@pytest.mark.parametrize("cell", ["error", "1e400", "-inf", "3.4028235e38"])
@pytest.mark.parametrize(
    ("header", "label", "output"),
    [("y_score", Y, P), ("y_pred", Y, 1 - Y), ("y_pred", 9 * P, 8 * P), ("proba_1", Y, P)],
)
def test_an_unusable_output_is_missing(cell, header, label, output, tmp_path):
    rows = [f"{y},{cell if i < 40 else value}" for i, (y, value) in enumerate(zip(label, output, strict=True))]
    run = load(write(tmp_path, "val.csv", "\n".join([f"y_true,{header}", *rows])))
    val = run.splits["val"]
    found = val.prediction if header == "y_pred" else val.scores
    assert (is_present(found) == (np.arange(len(Y)) >= 40)).all()
    assert_allclose(found[40:], output[40:])
    assert len(run.classes) == (2 if label is Y else 0)


def test_a_split_that_failed_differs_from_one_that_was_not_predicted():
    val = pd.DataFrame({"y_true": Y, "y_score": P})
    splits = load({"train": val[["y_true"]], "val": val, "test": val.assign(y_score=np.nan)}).splits
    assert splits["train"].scores is None
    assert np.isnan(splits["test"].scores).all()


@pytest.mark.parametrize("output", [{"y_pred": Y}, {"y_pred": P}, {"y_score": P}])
def test_the_ignored_label_is_missing(output):
    run = load_columns({"labels": np.r_[[-100] * 5, Y[5:]], **output})
    assert (run.classes, list(run.splits["val"].label)) == (("0", "1"), [-1] * 5 + list(Y[5:]))
    assert "-100 (5 rows) means “ignore”" in " ".join(run.assumptions)
