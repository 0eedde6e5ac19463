import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import log_loss

import reportgen
from reportgen import InputError
from tests.estimators.helpers import customers, errors_of, raised, run_of, total_of, value

X, MARGIN, Y = customers(300, 0)
X = X.rename(columns={"income": "yearly income"}).astype(float)
# In another order, with a column that the model never saw and that would be a leak.
SHUFFLED = X.assign(outcome=Y * 10.0).iloc[:, ::-1]
LIGHT = {"verbosity": -1, "n_jobs": 1}
CAT = {"iterations": 8, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


def light():
    return lightgbm.LGBMClassifier(n_estimators=8, **LIGHT).fit(X, Y)


def cat():
    return catboost.CatBoostClassifier(**CAT).fit(X, Y)


def by_proba(model):
    return model, model.predict_proba(X)[:, 1]


def by_predict(model, given=X):
    return model, np.asarray(model.predict(given))


def trained_cat():
    model = catboost.train(catboost.Pool(X, Y), CAT | {"loss_function": "Logloss"})
    return model, expit(model.predict(X))


FORMULA = "y ~ Q('yearly income') + np.log(age) + visits * C(member)"
MODELS = {
    "LightGBM": lambda: by_proba(light()),
    "LightGBM booster": lambda: by_predict(light().booster_),
    "calibrated LightGBM": lambda: by_proba(CalibratedClassifierCV(FrozenEstimator(light())).fit(X, Y)),
    "XGBoost": lambda: by_proba(xgboost.XGBClassifier(n_estimators=8, n_jobs=1).fit(X, Y)),
    "XGBoost booster": lambda: by_predict(
        xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(X, Y), 8), xgboost.DMatrix(X)
    ),
    "CatBoost": lambda: by_proba(cat()),
    "calibrated CatBoost": lambda: by_proba(CalibratedClassifierCV(FrozenEstimator(cat())).fit(X, Y)),
    "catboost.train": trained_cat,
    "formula": lambda: by_predict(smf.logit(FORMULA, X.assign(y=Y, outcome=Y)).fit(disp=0)),
    "arrays": lambda: by_predict(sm.Logit(Y, sm.add_constant(X)).fit(disp=0), sm.add_constant(X)),
}


@pytest.mark.parametrize("name", MODELS)
def test_columns_are_matched_by_name_and_the_rest_are_context(name):
    model, expected = MODELS[name]()
    for frame in (SHUFFLED, pl.from_pandas(SHUFFLED)):
        run = run_of(model, val=(frame, Y))
        np.testing.assert_allclose(run.splits["val"].scores, expected, rtol=1e-6)
        assert (list(run.splits["val"].features), list(run.splits["val"].context)) == (list(X), ["outcome"])
        assert run.probabilities
    with pytest.raises(InputError, match="X lacks “age”"):
        run_of(model, val=(X.rename(columns={"age": "years"}), Y))


@pytest.mark.parametrize("name", ["LightGBM booster", "CatBoost", "formula"])
def test_the_errors_are_explained_and_an_unseen_column_is_no_leak(name):
    model, expected = MODELS[name]()
    report = reportgen.from_estimator(model, val=(SHUFFLED, Y))
    assert value(report, "log_loss") == pytest.approx(log_loss(Y, expected))
    assert "target-leak" not in raised(report)
    worst = errors_of(report)["worst"][0]
    total = expit(total_of(worst)) if "booster" in name else total_of(worst)
    assert total == pytest.approx(expected[worst["row"]])


@pytest.mark.parametrize("name", ["XGBoost booster", "CatBoost", "arrays"])
def test_an_array_takes_the_names_that_the_model_was_fitted_with(name):
    model, expected = MODELS[name]()
    split = run_of(model, val=(X.to_numpy(), Y)).splits["val"]
    assert list(split.features) == list(X)
    np.testing.assert_allclose(split.scores, expected, rtol=1e-6)


def test_raw_logits_are_read_as_log_odds():
    model = xgboost.XGBClassifier(objective="binary:logitraw", n_estimators=8, n_jobs=1).fit(X, Y)
    for each in (model, model.get_booster()):
        scores = run_of(each, val=(X, Y)).splits["val"].scores
        np.testing.assert_allclose(scores, expit(model.predict(X, output_margin=True)), rtol=1e-5)


def test_a_booster_that_gives_only_classes_is_asked_for_its_probabilities():
    y, matrix = np.digitize(MARGIN, [-1, 1]), xgboost.DMatrix(X)
    model = xgboost.train({"objective": "multi:softmax", "num_class": 3, "nthread": 1}, xgboost.DMatrix(X, y), 3)
    assert (run_of(model, val=(X, y)).splits["val"].scores.argmax(axis=1) == model.predict(matrix)).all()


def test_an_objective_of_ones_own_gives_raw_scores():
    def logistic(y, margin):
        return expit(margin) - y, expit(margin) * expit(-margin)

    model = lightgbm.LGBMClassifier(objective=logistic, n_estimators=8, **LIGHT).fit(X, Y)
    split = run_of(model, val=(X, Y)).splits["val"]
    np.testing.assert_array_equal(split.prediction, model.predict(X, raw_score=True) > 0)


def test_columns_that_catboost_reads_as_categories_are_categories():
    frame = X.astype({"visits": int})
    model = catboost.CatBoostRegressor(**CAT).fit(frame, MARGIN, cat_features=["visits"])
    run = run_of(model, val=(frame, MARGIN))
    assert (run.task, run.splits["val"].features.visits.dtype) == ("regression", "category")


@pytest.mark.parametrize("words", [("stay", "leave"), (False, True)])
def test_a_formula_on_words_predicts_the_first_of_them(words):
    frame = X.assign(y=np.array(words)[Y])
    model = smf.glm("y ~ age + visits", frame, family=sm.families.Binomial()).fit()
    run = run_of(model, val=frame, label="y", positive=str(min(words)))
    np.testing.assert_allclose(run.splits["val"].scores, model.predict(frame))
    np.testing.assert_array_equal(run.splits["val"].label, frame.y == min(words))


def test_statsmodels_names_several_classes_and_knows_a_regression():
    y = pd.Series(np.array(["low", "mid", "high"])[np.digitize(MARGIN + Y, [-1, 1])])
    model = sm.MNLogit(y, sm.add_constant(X[["age"]])).fit(disp=0)
    run = run_of(model, val=(X, y))
    assert run.classes == ("high", "low", "mid")
    np.testing.assert_allclose(run.splits["val"].scores, model.predict())
    assert run_of(smf.poisson("visits ~ age", X).fit(disp=0), val=X, label="visits").task == "regression"


@pytest.mark.parametrize("model", [catboost.CatBoostClassifier(), sm.OLS(Y, X)], ids=["CatBoost", "statsmodels"])
def test_an_unfitted_model_is_told_so(model):
    with pytest.raises(InputError, match="not fitted"):
        run_of(model, val=(X, Y))
