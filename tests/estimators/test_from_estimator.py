import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen import Finding, InputError
from tests.estimators.helpers import customers, errors_of, raised, reviews, total_of, value

(X, _, y), (XV, _, YV) = customers(400, 0), customers(300, 1)
TRAIN, VAL = (X, y), (XV, YV)


def scaled(final):
    return make_pipeline(StandardScaler(), final)


MODEL = scaled(LogisticRegression()).fit(X, y)


@pytest.mark.parametrize("positive", [None, "leave", "stay"])
@pytest.mark.parametrize("final", [LogisticRegression(), RidgeClassifier(), SGDClassifier("modified_huber")])
def test_named_classes_score_as_in_scikit_learn_for_either_positive(final, positive):
    names = np.array(["stay", "leave"])
    model = scaled(final).fit(X, names[y])
    report = reportgen.from_estimator(model, (X, names[y]), (XV, names[YV]), positive=positive)
    assert report.positive == positive or positive is None
    scores = model.predict_proba(XV)[:, 1] if hasattr(model, "predict_proba") else model.decision_function(XV)
    assert value(report, "roc_auc") == pytest.approx(metrics.roc_auc_score(names[YV] == "stay", scores))
    recall = metrics.recall_score(names[YV], model.predict(XV), pos_label=report.positive)
    assert value(report, "recall") == pytest.approx(recall)
    assert ("log_loss" in report.splits["val"].metrics) == hasattr(model, "predict_proba")
    if isinstance(final, RidgeClassifier):
        entry, sign = errors_of(report)["worst"][0], 1 if report.positive == "stay" else -1
        assert total_of(entry) == pytest.approx(sign * scores[entry["row"]])


def test_a_models_own_threshold_is_kept():
    model = FixedThresholdClassifier(scaled(LogisticRegression()), threshold=0.48).fit(X, y)
    assert value(reportgen.from_estimator(model, val=VAL), "accuracy") == pytest.approx(model.score(XV, YV))


def test_a_model_with_only_predict():
    class Rule:
        def predict(self, X):
            return np.where(X.age < 45, "yes", "no")

    labels = np.where(YV, "yes", "no")
    report = reportgen.from_estimator(Rule(), val=(XV, labels))
    assert value(report, "accuracy") == pytest.approx(np.mean(Rule().predict(XV) == labels))
    assert {entry["contributions"][0]["feature"] for entry in errors_of(report)["worst"]} == {"age"}


def test_whole_number_targets_stay_a_regression_and_a_split_may_be_unlabelled():
    model = DecisionTreeRegressor(random_state=0).fit(X, y)
    report = reportgen.from_estimator(model, TRAIN, VAL, test=customers(50, 2)[0])
    assert (report.task, report.splits["test"].rows, report.splits["test"].metrics) == ("regression", 50, {})
    assert value(report, "mae") == pytest.approx(metrics.mean_absolute_error(YV, model.predict(XV)))


def test_a_class_that_the_model_never_saw_counts_as_an_error():
    labels = np.where(np.arange(300) < 20, 2, YV)
    report = reportgen.from_estimator(MODEL, TRAIN, (XV, labels))
    assert value(report, "accuracy") == pytest.approx(MODEL.score(XV, labels))


def test_other_columns_become_roles_and_context():
    weights = np.random.default_rng(0).random(300)
    others = {"group": np.arange(300) // 5, "weight": weights, "time": pd.date_range("2024", periods=300)}
    report = reportgen.from_estimator(MODEL, val=(XV.assign(region=np.arange(300) % 3).iloc[:, ::-1], YV, others))
    split = report.run.splits["val"]
    assert (list(split.features), list(split.context), report.run.group_count) == (list(X), ["region"], 60)
    assert report.run.time_is_date
    assert value(report, "accuracy") == pytest.approx(MODEL.score(XV, YV, sample_weight=weights))


def test_columns_that_a_transformer_drops_are_not_features():
    texts, labels = reviews(400, 0)
    frame = X.assign(review=texts, shop=np.arange(400) // 10, liked=labels)
    steps = make_column_transformer((CountVectorizer(), "review"), (StandardScaler(), ["age"]))
    model = make_pipeline(steps, LogisticRegression()).fit(frame.drop(columns="liked"), labels)
    report = reportgen.from_estimator(model, val=frame, label="liked", group="shop")
    assert list(report.run.splits["val"].features) == ["age"]
    assert (report.run.columns["text"], report.run.group_count) == ("review", 40)
    assert "negation" in raised(report)


def test_neither_the_model_nor_the_data_changes():
    rows = X.to_numpy(float, copy=True)
    model = make_pipeline(StandardScaler(copy=False), RandomForestClassifier(3)).fit(rows.copy(), y)
    before = pickle.dumps((model, rows, y))
    reportgen.from_estimator(model, (rows, y), (rows, y), refit=True)
    assert pickle.dumps((model, rows, y)) == before


def test_a_fitted_search_brings_its_trials():
    grid = {"logisticregression__C": [1e-4, 1.0], "standardscaler": [StandardScaler(), StandardScaler(with_mean=False)]}
    search = GridSearchCV(MODEL, grid, scoring=["accuracy", "neg_log_loss"], refit="neg_log_loss", cv=3).fit(X, y)
    report = reportgen.from_estimator(search, TRAIN, VAL)
    assert report.sections["search"].values["best_score"] == pytest.approx(search.best_score_)
    assert errors_of(report)["attribution"]["method"] == "exact linear contributions"


def test_boosters_bring_their_history():
    extreme = xgboost.XGBClassifier(n_estimators=30, n_jobs=1).fit(X, y, eval_set=[TRAIN, VAL], verbose=False)
    light = lightgbm.LGBMClassifier(n_estimators=60, n_jobs=1, verbosity=-1).fit(X, y, eval_X=XV, eval_y=YV)
    for model, log in ((extreme, "validation_1"), (light, "valid_0")):
        (losses,) = model.evals_result_[log].values()
        assert reportgen.from_estimator(model, TRAIN, VAL).sections["history"].values["best_step"] == np.argmin(losses)
        sealed = reportgen.from_estimator(model, TRAIN, test=VAL, seal_test=True)
        assert sealed.sections["history"].status == "skipped"
        assert any("training history is left out" in note for note in sealed.assumptions)


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (LogisticRegression(), {"val": VAL}, "not fitted"),
        (scaled(LogisticRegression()), {"val": VAL}, "not fitted"),
        (GridSearchCV(MODEL, {}), {"val": VAL}, "not fitted"),
        (xgboost.XGBClassifier(), {"val": VAL}, "not fitted"),
        (lightgbm.LGBMClassifier(), {"val": VAL}, "not fitted"),
        ("model.pkl", {"val": VAL}, "cannot predict"),
        (MODEL, {"val": (XV, y)}, "val: X has 300 rows but y has 400"),
        (MODEL, {"val": (XV, YV, {"group": y})}, "must match"),
        (MODEL, {"val": (XV[["age"]], YV)}, "cannot predict on val"),
        (MODEL, {"val": (XV, np.c_[YV, YV])}, "one label or value per row"),
        (MODEL, {"val": (XV, np.where(YV, "a", "b"))}, "encoded as it was for fitting"),
        (MODEL, {"val": VAL, "score": "age"}, "the model gives them"),
        (MODEL, {"val": VAL, "group": "shop"}, "neither in X nor among the other columns"),
        (MODEL, {"val": XV}, "No split has labels"),
        (MODEL, {"val": VAL, "cost_nf": 3}, "unknown option"),
        (MODEL, {"val": VAL, "refit": True}, "needs the training rows"),
        (MODEL, {"train": TRAIN, "refit": True, "vary": "depth"}, "not one parameter"),
        (MODEL, {"val": VAL, "metrics": [lambda a, b: 0]}, "has no name"),
    ],
)
def test_mistakes_get_clear_errors(model, arguments, message):
    with pytest.raises(InputError, match=message):
        reportgen.from_estimator(model, **arguments)


def test_custom_metrics_get_labels_or_scores_and_an_interval():
    def top_tenth(y_true, y_score):
        return y_true[np.argsort(-y_score)[: len(y_true) // 10]].mean()

    def broken(y_true, y_pred):
        raise KeyError("a private value")

    report = reportgen.from_estimator(MODEL, val=VAL, metrics=[metrics.accuracy_score, top_tenth, broken])
    found = report.splits["val"].metrics
    assert found["top_tenth"].value == top_tenth(YV, MODEL.predict_proba(XV)[:, 1])
    own, built_in = found["accuracy_score"], found["accuracy"]
    assert (own.value, own.low, own.high) == pytest.approx((built_in.value, built_in.low, built_in.high), abs=0.015)
    assert (found["broken"].value, found["broken"].reason) == (None, "the function raised KeyError")
    assert not report.crashed


def test_custom_analyzers_add_findings_never_see_a_sealed_split_and_may_crash():
    def young(splits):
        accuracy = splits["val"].query("age < 30").eval("y_true == y_pred").mean()
        return [Finding("young", "warning", f"{list(splits)}: {accuracy:.3f}", "Look."), splits["val"].head(2)]

    def broken(splits):
        return splits["test"]

    val = XV.assign(y_true=YV, y_pred=MODEL.predict(XV))
    report = reportgen.build({"val": val, "test": val[:99]}, analyzers=[young, broken], seal_test=True)
    expected = MODEL.score(XV[XV.age < 30], YV[XV.age < 30])
    assert f"['val']: {expected:.3f}" in [finding.title for finding in report.findings]
    assert [section.id for section in report.crashed] == ["broken"]
    assert not report.passed
    assert "Young" in report._repr_html_()


def test_a_report_as_the_baseline_is_told_to_save_its_run():
    with pytest.raises(reportgen.InputError, match="save_run"):
        reportgen.from_estimator(MODEL, val=VAL, baseline=reportgen.from_estimator(MODEL, val=VAL))


@pytest.mark.parametrize(("direct", "sign"), [(reportgen.maximize, 1), (reportgen.minimize, -1)])
def test_a_metric_with_a_direction_is_the_headline_and_is_compared(direct, sign, tmp_path):
    def profit(y_true, y_pred):
        return sign * np.mean(y_true == y_pred)

    reportgen.from_estimator(MODEL, val=VAL).save_run(tmp_path)
    worse = scaled(LogisticRegression()).fit(X, 1 - y)
    options = {"metrics": [direct(profit)], "metric": "profit", "baseline": tmp_path, "refit": True}
    report = reportgen.from_estimator(worse, TRAIN, VAL, **options)
    assert report.headline.metric == report.run.learning_curve.metric == "profit"
    assert report.run.learning_curve.higher_is_better == (sign > 0)
    drop = worse.score(*VAL) - MODEL.score(*VAL)
    assert report.comparison.metrics["profit"].difference.value == pytest.approx(sign * drop)
    assert "worse-than-baseline" in raised(report)
    with pytest.raises(InputError, match="maximize"):
        reportgen.from_estimator(MODEL, val=VAL, metrics=[profit], metric="profit")
