"""Several models in one table are named, never pooled."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reportgen.core.settings import Settings
from reportgen.inputs import SeveralModels, list_models
from tests.inputs.helpers import binary, load, load_columns, multiclass, refusal

Y, P = binary(100)
K, Q = multiclass(100)
SCORES = {"forest": P, "linear": P[::-1]}
AGE = np.random.default_rng(3).normal(40, 9, 100)


def long(**keys):
    return pd.concat(pd.DataFrame({**keys, "flavour": name, "y_true": Y, "y_score": p}) for name, p in SCORES.items())


def wide(*templates):
    columns = {t.format(name): 1 * (p > 0.3) if "red" in t else p for name, p in SCORES.items() for t in templates}
    return pd.DataFrame({"actual_default": Y, **columns})


TABLES = {
    "ids": long(id=range(100)).sample(frac=1, random_state=0),
    "texts": long(text=[f"a b {i}" for i in range(100)]).sample(frac=1, random_state=0),
    "inputs": long(age=AGE).sample(frac=1, random_state=0),
    "dates": long(date=pd.date_range("2024", periods=100)).sample(frac=1, random_state=0),
    "labels alone": long(),
    "suffixes": wide("{}_proba", "{}_pred"),
    "prefixes": wide("Prob_{}", "Pred_{}"),
    "scores alone": wide("{}_probability"),
    "bare names": wide("{}"),
}


@pytest.mark.parametrize("layout", TABLES)
def test_each_model_is_read_alone(layout):
    with pytest.raises(SeveralModels, match="“forest” and “linear”") as raised:
        load(TABLES[layout])
    assert raised.value.models == list_models(TABLES[layout], Settings()) == tuple(SCORES)
    for name, scores in SCORES.items():
        val = load(TABLES[layout], model=name).splits["val"]
        assert sorted(zip(val.label, val.scores, strict=True)) == sorted(zip(Y, scores, strict=True))
        assert set(val.features) <= {"age"}
    assert "Did you mean 'forest'" in refusal(TABLES[layout], model="forrest")


def test_naming_a_score_keeps_its_models_own_threshold():
    assert_array_equal(load(TABLES["prefixes"], score="Prob_linear").splits["val"].prediction, P[::-1] > 0.3)


def test_models_with_a_score_per_class():
    columns = {f"{m}_proba_{i}": q[:, i] for m, q in (("a", Q), ("b", Q[::-1])) for i in range(3)}
    assert_allclose(load_columns({"y_true": K, **columns}, model="b").splits["val"].scores, Q[::-1])


def test_a_model_that_lacks_some_rows_is_still_a_model():
    assert list_models(long(id=range(100))[:190], Settings()) == tuple(SCORES)


def test_two_columns_name_a_model_together():
    frame = pd.concat(long(id=range(100)).assign(seed=seed) for seed in (1, 2))
    assert load(frame, model="2/linear").splits["val"].rows == 100


def test_other_examples_of_one_subject_are_not_models():
    visits = long(id=range(100)).assign(age=np.r_[AGE, AGE + 1], pulse=np.r_[AGE, AGE[::-1]]).drop(columns="flavour")
    assert load(visits.assign(visit=np.repeat([1, 2], 100))).splits["val"].rows == 200
    assert load(long(id=range(100)).assign(y_true=[*Y, *Y[::-1]])).splits["val"].rows == 200
    assert load(long(id=range(100)), context="flavour").splits["val"].rows == 200


def test_one_model_has_no_names():
    frame = pd.DataFrame({"y_true": Y, "y_score": P, "credit_score": AGE})
    assert list_models(frame, Settings()) == ()
    assert "It holds one model" in refusal(frame, model="forest")


def test_unrelated_features_are_not_taken_for_models():
    assert "no column of predictions" in refusal(pd.DataFrame({"y_true": Y, "smoker": Y[::-1], "share": P[::-1]}))
