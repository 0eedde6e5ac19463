import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.inputs.helpers import binary, load, load_columns, refusal

LABEL, SCORE = binary(200)
AMOUNT = np.random.default_rng(1).random(200).round(3) * 100
FRAME = pd.DataFrame({"y_true": LABEL, "y_score": SCORE, "amount": AMOUNT, "sex": ["f", "m"] * 100})
POINTS = (700 - 200 * SCORE).round()


def test_a_cost_column_is_no_feature_unless_the_model_plainly_used_it():
    split = load(FRAME, cost_fn="Amount", cost_fp=2).splits["val"]
    assert np.array_equal(split.prices, np.column_stack([np.full(200, 2), AMOUNT])) and list(split.features) == ["sex"]
    assert "amount" in load(FRAME.assign(amount=AMOUNT + 99 * SCORE), cost_fn="amount").splits["val"].features
    assert "amount" not in load(FRAME.assign(amount=SCORE * LABEL), cost_fn="amount").splits["val"].features
    declared = {"val": FRAME[["y_true", "y_score"]], "val_features": FRAME[["amount"]]}
    assert "amount" in load(declared, cost_fn="amount").splits["val"].features


@pytest.mark.parametrize("cell", [-1, np.nan, np.inf])
def test_a_bad_cost_is_an_error(cell):
    message = refusal(FRAME.assign(amount=[1, cell, *AMOUNT[2:]]), cost_fp="amount")
    assert "data row 2" in message and "--cost-fp" in message


def test_only_held_out_rows_must_have_costs():
    bare = FRAME.drop(columns="amount")
    assert load({"train": bare, "val": FRAME}, cost_fn="amount").splits["train"].prices is None
    assert "is missing from another" in refusal({"val": FRAME, "test": bare}, cost_fn="amount")


def test_protected_columns_keep_their_part():
    assert load(FRAME).splits["val"].protected.empty
    for options, features in (({}, ["amount", "sex"]), ({"context": "sex"}, ["amount"]), ({"drop": "sex"}, ["amount"])):
        split = load(FRAME, protected=["SEX", "amount"], **options).splits["val"]
        assert split.protected["sex"].tolist() == FRAME["sex"].tolist() and list(split.features) == features
        assert np.array_equal(split.protected["amount"], AMOUNT)
    assert "--protected names the column 'age'" in refusal(FRAME, protected="age")
    assert "label or output" in refusal(FRAME, protected="y_true")


def test_low_scores_are_turned_round():
    run = load_columns({"y_true": LABEL, "score": POINTS}, lower_is_positive=True)
    assert np.array_equal(run.splits["val"].scores, -POINTS) and not run.probabilities
    run = load_columns({"y_true": LABEL, "y_score": 1 - SCORE, "y_pred": SCORE > 0.5}, lower_is_positive=True)
    assert np.allclose(run.splits["val"].scores, SCORE) and run.probabilities
    assert "needs two classes" in refusal(pd.DataFrame({"y": AMOUNT, "y_pred": AMOUNT}), lower_is_positive=True)


def test_the_class_predicted_at_low_scores_is_the_positive_one():
    words = np.array(["good", "poor"])
    columns = {"y_true": words[LABEL], "score": POINTS, "y_pred": words[(POINTS < 600).astype(int)]}
    run = load_columns(columns, lower_is_positive=True)
    assert run.classes == ("good", "poor") and np.array_equal(run.splits["val"].scores, -POINTS)


def test_a_saved_run_keeps_them(tmp_path):
    source = {"val": FRAME.assign(y_score=POINTS), "val_embeddings": np.column_stack([AMOUNT, AMOUNT**2])}
    options = {"cost_fn": "amount", "protected": "sex", "lower_is_positive": True}
    reportgen.build(source, **options).save_run(tmp_path)
    before, after = load(source, **options).splits["val"], load(tmp_path).splits["val"]
    for name in ("scores", "prices", "protected", "embeddings"):
        assert np.array_equal(getattr(before, name), getattr(after, name))
    changed = load(tmp_path, protected="amount", cost_fn=3).splits["val"]
    assert list(changed.protected) == ["amount"] and changed.prices is None
