import pickle

import catboost
import numpy as np
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import reportgen
from reportgen.estimators.cloning import fresh
from tests.estimators.helpers import customers

(X, _, Y), (XV, _, YV) = customers(200, 0), customers(200, 1)
TREE = DecisionTreeClassifier(random_state=0).fit(X, Y)


def refitted(model, rows=X, **options):
    report = reportgen.from_estimator(model, (rows, Y), refit=True, **options)
    assert not report.crashed
    return report


@pytest.mark.parametrize("wrap", [FrozenEstimator, lambda model: FrozenEstimator(make_pipeline(model))])
def test_a_frozen_model_has_the_curve_of_the_model_inside(wrap):
    curve = refitted(wrap(TREE)).run.learning_curve
    np.testing.assert_array_equal(curve.val_scores, refitted(TREE).run.learning_curve.val_scores)
    assert curve.val_scores.max() < 0.95


def test_a_prefitted_part_rules_refits_out_and_says_why():
    report = refitted(CalibratedClassifierCV(FrozenEstimator(TREE)).fit(XV, YV))
    assert report.run.learning_curve is None
    assert any("FrozenEstimator" in note for note in report.assumptions)


@pytest.mark.parametrize("in_fit", [True, False])
def test_catboost_is_refitted_with_its_categories_and_rounds(in_fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, held = (frame.assign(member=frame.member.map({0: "no", 1: "yes"})) for frame in (X, XV))
    categories = {"cat_features": ["member"]}
    options = {"iterations": 5, "depth": 2, "thread_count": 1, "silent": True, "class_weights": {0: 1, 1: 2}}
    model = catboost.CatBoostClassifier(**options, **({} if in_fit else categories), use_best_model=True)
    model.fit(rows, Y, eval_set=(held, YV), **(categories if in_fit else {}))
    np.testing.assert_allclose(fresh(model).fit(rows, Y).predict_proba(held), model.predict_proba(held), atol=0.05)
    report = refitted(make_pipeline(model) if in_fit else model, rows)
    assert np.isfinite(report.run.learning_curve.val_scores).all()


def test_xgboost_is_refitted_without_its_stopping_callback():
    model = xgboost.XGBClassifier(n_jobs=1, callbacks=[xgboost.callback.EarlyStopping(2, save_best=True)])
    before = pickle.dumps(model.fit(X, Y, eval_set=[(XV, YV)], verbose=False))
    np.testing.assert_allclose(fresh(model).fit(X, Y).predict_proba(XV), model.predict_proba(XV), rtol=1e-5)
    assert np.isfinite(refitted(model).run.learning_curve.val_scores).all()
    assert pickle.dumps(model) == before


def test_the_best_trial_of_a_search_that_picks_with_a_function_is_the_scored_model():
    search = GridSearchCV(LogisticRegression(), {"C": [1.0, 1e-9]}, refit=lambda results: 1, cv=2).fit(X / X.std(), Y)
    chosen = search.cv_results_["mean_test_score"][1]
    assert chosen < search.cv_results_["mean_test_score"][0]
    sections = refitted(search, X / X.std()).sections
    assert sections["search"].values["best_score"] == sections["nested_cv"].values["best_score"] == chosen
