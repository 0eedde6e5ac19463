import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shap
import xgboost
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import reportgen
from tests.estimators.helpers import contributions_of, customers, errors_of, total_of

NAMES = [f"x{i}" for i in range(5)]


def halves(classes=2, rows=600):
    X, y = make_classification(rows, 5, n_informative=4, n_redundant=0, n_classes=classes, flip_y=0.1, random_state=0)
    return (X[:100], y[:100]), (X[100:], y[100:])


def explained(model, train, val, **options):
    """The method, the rows listed, their contributions and their totals."""
    errors = errors_of(reportgen.from_estimator(model, train, val, **options))
    table = pd.DataFrame(map(contributions_of, errors["worst"])).fillna(0)
    rows = [entry["row"] for entry in errors["worst"]]
    return errors["attribution"], rows, table, np.array([total_of(entry) for entry in errors["worst"]])


def test_linear_contributions_agree_with_shap():
    train, val = halves()
    model = LogisticRegression().fit(*train)
    method, rows, table, totals = explained(model, train, val)
    assert (method["method"], method["units"]) == ("exact linear contributions", "log-odds")
    np.testing.assert_allclose(table[NAMES], shap.LinearExplainer(model, train[0]).shap_values(val[0][rows]))
    np.testing.assert_allclose(totals, model.decision_function(val[0][rows]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_column_transformer_gives_its_own_feature_names(frame):
    (X, y), random = halves()[1], np.random.default_rng(0)
    X = frame({"size": X[:, 0], "price": 1e4 + X[:, 1], "city": random.choice(list("abcdefghijkl"), len(y))})
    steps = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(), ["city"]), remainder="passthrough")
    model = make_pipeline(steps, Ridge()).fit(X, y)
    _, rows, table, totals = explained(model, (X, y), (X, y))
    assert {"size", "price"} < set(table) <= {"size", "price", *(f"city_{letter}" for letter in "abcdefghijkl")}
    assert table.price.abs().max() < 1
    np.testing.assert_allclose(totals, model.predict(X)[rows])


@pytest.mark.filterwarnings("ignore:LightGBM binary classifier")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", [xgboost.XGBClassifier, lightgbm.LGBMClassifier])
def test_boosters_give_their_native_contributions(kind, classes):
    val, train = halves(classes)
    model = kind(n_estimators=10, max_depth=3, n_jobs=1, verbosity=0 if kind is xgboost.XGBClassifier else -1)
    method, rows, table, _ = explained(model.fit(*train), train, val)
    expected, each = shap.TreeExplainer(model).shap_values(val[0][rows]), np.arange(len(rows))
    if classes > 2:
        expected = expected[each, :, model.predict(val[0][rows])] - expected[each, :, val[1][rows]]
    assert "own tree contributions" in method["method"]
    assert method["units"] == "log-odds"
    np.testing.assert_allclose(table.reindex(columns=NAMES, fill_value=0), expected, atol=1e-5)


def test_a_booster_that_stopped_early_is_explained_at_its_best_round_for_either_class():
    train, val = halves()
    model = xgboost.XGBClassifier(early_stopping_rounds=5, n_jobs=1).fit(*train, eval_set=[val], verbose=False)
    _, rows, _, totals = explained(model, train, val, positive=0)
    np.testing.assert_allclose(expit(totals), model.predict_proba(val[0][rows])[:, 0], atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_bare_boosters(classes):
    val, train = halves(classes)
    goal = {"objective": "multiclass", "num_class": 3} if classes > 2 else {"objective": "binary"}
    light = lightgbm.train(goal | {"verbosity": -1, "num_threads": 1}, lightgbm.Dataset(*train), 5)
    goal["objective"] = "multi:softprob" if classes > 2 else "binary:logistic"
    for model in (light, xgboost.train(goal | {"nthread": 1}, xgboost.DMatrix(*train), 5)):
        assert explained(model, train, val)[0]["units"] == "log-odds"


def test_sampled_shapley_values_add_up_and_agree_with_shap():
    train, val = halves()
    model = RandomForestClassifier(20, max_depth=4, random_state=0).fit(*train)
    method, rows, table, totals = explained(model, train, val)
    exact = shap.TreeExplainer(model, train[0], feature_perturbation="interventional").shap_values(val[0][rows])
    assert (method["method"], method["units"]) == ("sampled Shapley values", "probability")
    np.testing.assert_allclose(totals, model.predict_proba(val[0][rows])[:, 1])
    np.testing.assert_allclose(table[NAMES], exact[..., 1], atol=0.015)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, sparse.csr_matrix, np.ndarray.tolist])
def test_sampled_values_add_up_for_every_form_of_input(form):
    X, y = load_diabetes(return_X_y=True)
    X = form(X)
    model = KNeighborsRegressor().fit(X, y.astype(int))
    _, rows, _, totals = explained(model, None, (X, y.astype(int)))
    np.testing.assert_allclose(totals, model.predict(X)[rows])


def test_records_are_explained_through_the_features_made_from_them():
    train, val = ((pd.DataFrame(X, columns=list("abcde")).to_dict("records"), y) for X, y in halves(3))
    model = make_pipeline(DictVectorizer(), DecisionTreeClassifier(random_state=0)).fit(*train)
    _, _, table, totals = explained(model, train, val)
    assert set(table) <= set("abcde")
    np.testing.assert_allclose(totals, 1)


def test_linear_trees_have_no_contributions_of_their_own_and_are_sampled():
    X, margin, _ = customers(200, 0)
    model = lightgbm.LGBMRegressor(linear_tree=True, n_estimators=5, n_jobs=1, verbosity=-1).fit(X, margin)
    worst = errors_of(reportgen.from_estimator(model, val=(X, margin)))["worst"][0]
    assert total_of(worst) == pytest.approx(worst["prediction"])
