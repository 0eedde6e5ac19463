"""A column computed from the output is left out by its values; a feature that only resembles one stays."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from tests.inputs.helpers import load, load_columns, multiclass

RNG = np.random.default_rng(0)
X = RNG.normal(size=400)
P = expit(2 * X)
Y = (RNG.random(400) < P).astype(int)
OWN, TRUE = np.where(Y, P, 1 - P), 50 + 5 * X + RNG.normal(size=400)
K, Q = multiclass(400, 4)
BINARY, QUANTITY = {"y_true": Y, "y_score": P}, {"y_true": TRUE, "y_pred": 50 + 5 * X}
CLASSES = {"y_true": K, **{f"proba_{i}": Q[:, i] for i in range(4)}}
MISS = TRUE - QUANTITY["y_pred"]
DERIVED = {
    "hit": (BINARY, 1 * (OWN > 0.5)),
    "hit at another threshold": (BINARY, np.where((P > 0.2) == Y, "y", "n")),
    "cell of the matrix": (BINARY, np.array(["TN", "FP", "FN", "TP"])[2 * Y + (P > 0.5)]),
    "log loss": (BINARY, -np.log(OWN).round(4)),
    "weighted loss": (BINARY, -np.log(OWN) * np.where(Y, 9, 1)),
    "residual": (BINARY, Y - P),
    "rank": (BINARY, rankdata(-P)),
    "percentile": (BINARY, rankdata(P) / 400),
    "band": (BINARY, np.array(["low", "mid", "high"])[np.digitize(P, [0.3, 0.7])]),
    "certainty": (BINARY, abs(P - 0.5)),
    "copy": (BINARY, (100 * P).round(1)),
    "surprise": (CLASSES, -np.log(Q[np.arange(400), K])),
    "among the top two": (CLASSES, (Q[np.arange(400), K, None] < Q).sum(axis=1) < 2),
    "signed miss": (QUANTITY, MISS),
    "squared miss": (QUANTITY, MISS**2),
    "close enough": (QUANTITY, abs(MISS) < 1),
}
LEAK = np.where(RNG.random(400) < 0.97, Y, 1 - Y)
MARKED = Y * (RNG.random(400) < 0.4)
DAY, TAILS = np.arange(400) % 7, (np.arange(400) // 7 / 28 - 1).clip(max=1) ** 15
VOTES = RNG.binomial(5, 0.3 + 0.4 * Y) / 5
REFUND = Y * (RNG.random(400) < 0.06) * RNG.uniform(1, 9, 400)
FEATURES = {
    "a first stage's votes": ({"y_true": Y, "y_score": 0.05 + 0.9 * VOTES + 0.06 * np.tanh(X)}, VOTES),
    "an amount of a few positives": ({"y_true": Y, "y_score": np.where(REFUND, 0.9 + REFUND / 99, 0.9 * P)}, REFUND),
    "the model's only input": (BINARY, X),
    "a regressor's only input": (QUANTITY, X),
    "a weekday that the model leans on": ({"y_true": TRUE, "y_pred": 2 * DAY + np.tanh(X) / 2}, DAY),
    "a weekday whose levels have thin tails": ({"y_true": TRUE, "y_pred": 2 * DAY + 0.8 * TAILS}, DAY),
    "the label": (BINARY, Y),
    "a leak that the model leans on": ({"y_true": Y, "y_score": expit(8 * LEAK - 4 + X / 3)}, LEAK),
    "a leak beside a constant model": ({"y_true": TRUE, "y_pred": 50.5 + X / 1e6}, 2 * TRUE),
    "a leak that marks some positives": ({"y_true": Y, "y_score": expit(2 * X + 20 * MARKED)}, MARKED),
    "a slice that fails": ({"y_true": TRUE, "y_pred": TRUE + X / 9 + 30 * Y}, Y),
    "a slice without errors": (BINARY, (OWN > 0.5) & (RNG.random(400) < 0.5)),
}


@pytest.mark.parametrize("kind", DERIVED)
def test_derived_columns(kind):
    answers, column = DERIVED[kind]
    assert load_columns({**answers, "zed": column}).left_out == {"zed": "derived from the prediction"}


@pytest.mark.parametrize("kind", FEATURES)
def test_features(kind):
    answers, column = FEATURES[kind]
    assert list(load_columns({**answers, "zed": column}).splits["val"].features) == ["zed"]


def test_levels_that_overlap_in_another_split_are_no_bands():
    def rows(spread):
        return pd.DataFrame({"y_true": TRUE, "y_pred": DAY + spread * rankdata(X) / 401, "zed": DAY})

    assert "zed" in load({"train": rows(1), "val": rows(1)}).left_out
    assert "zed" not in load({"train": rows(3), "val": rows(1)}).left_out


@pytest.mark.parametrize("where", [("train", "val", "test"), ("test",)])
@pytest.mark.parametrize("as_one_table", [False, True])
def test_nothing_said_depends_on_sealed_predictions(where, as_one_table):
    def said(scores):
        tables = {name: pd.DataFrame({"y_true": Y, "y_score": P, "age": X[::-1]}) for name in ("train", "val", "test")}
        tables["test"]["y_score"] = scores
        for name in where:
            tables[name]["zed"] = 1 * ((tables[name].y_score > 0.5) == Y)
        run = load(pd.concat(t.assign(split=n) for n, t in tables.items()) if as_one_table else tables, seal_test=True)
        assert list(run.splits["test"].features) == ["age"]
        return run.schema, run.left_out, run.assumptions

    assert said(P) == said(0.2 + 0.6 * Y) == said(np.where(Y, np.nan, 7 * P))
