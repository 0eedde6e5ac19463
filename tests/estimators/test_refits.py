import joblib
import lightgbm
import numpy as np
import pytest
import xgboost
from distributed import Client, LocalCluster, get_task_stream
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import reportgen
from reportgen.estimators.folds import Folds
from reportgen.estimators.parameter import varied
from reportgen.study import Study

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-3, 3, (600, 2))
WAVE = np.sin(X[:, 0]) + RANDOM.normal(0, 0.5, 600)
SIGN = (WAVE > 0).astype(int)


def refitted(model, y, others=None, rows=X, **options):
    report = reportgen.from_estimator(model, (rows, y, others), refit=True, **options)
    assert not report.crashed, [section.reason for section in report.crashed]
    return report


def first_fold(report):
    return Folds.of(Study(report.run).scored["train"], None).pairs[0]


def test_the_order_of_the_rows_does_not_change_the_curve():
    model, group = LinearRegression().fit(X, WAVE), np.arange(600) // 4
    forward = refitted(model, WAVE, {"group": group}).run.learning_curve
    backward = refitted(model, WAVE[::-1], {"group": group[::-1]}, X[::-1]).run.learning_curve
    np.testing.assert_allclose(forward.val_scores, backward.val_scores)


def test_folds_share_a_rare_class_evenly():
    label = (np.arange(3000) % 151 == 0).astype(int)
    assert [label[held].sum() for _, held in Folds(np.arange(3000), label, None).pairs] == [4] * 5


def test_the_validation_curve_trades_bias_for_variance():
    report = refitted(DecisionTreeRegressor().fit(X, WAVE), WAVE, vary="max_depth")
    curve = report.sections["validation_curve"].values
    assert curve["best"] in ("2", "3", "5")
    assert curve["train"] == sorted(curve["train"], reverse=True)
    assert curve["variance"][-1] > 3 * curve["variance"][0]
    assert curve["bias"][0] > curve["bias"][2] == pytest.approx(0.5**2, rel=0.3)
    held = report.sections["validation_curve"].blocks[0].series[1]
    assert all(low < mean < high for low, mean, high in zip(held.low, curve["val"], held.high, strict=True))
    assert "<svg" in report._repr_html_().replace("&lt;", "<")


def test_the_learning_curve_matches_a_direct_fit_and_survives_saving(tmp_path):
    report = refitted(LinearRegression().fit(X, WAVE), WAVE)
    curve, (train, held) = report.run.learning_curve, first_fold(report)
    misses = LinearRegression().fit(X[train], WAVE[train]).predict(X[held]) - WAVE[held]
    assert curve.val_scores[curve.sizes == 480][0] == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert report.sections["learning_curve"].status == "ran"
    report.save_run(tmp_path)
    np.testing.assert_array_equal(reportgen.build(tmp_path).run.learning_curve.val_scores, curve.val_scores)


def test_groups_stay_whole_so_memorising_them_earns_nothing():
    group = np.arange(600) // 10
    rows, y = X[group] + RANDOM.normal(0, 1e-3, X.shape), RANDOM.integers(0, 2, 60)[group]
    model = KNeighborsClassifier(1).fit(rows, y)
    assert refitted(model, y, rows=rows).run.learning_curve.val_scores[-5:].mean() > 0.99
    assert refitted(model, y, {"group": group}, rows).run.learning_curve.val_scores[-5:].mean() < 0.7


@pytest.mark.parametrize("unit", [np.arange(600), np.arange(600) // 7, np.arange(600) % 40])
def test_folds_never_train_on_the_future_or_on_a_held_out_group(unit):
    time = np.arange(600.0) // 4
    folds = Folds(unit, None, time)
    assert len(folds.pairs) == 5
    for train, held in folds.pairs:
        assert time[train].max() < time[held].min()
        assert not set(unit[train]) & set(unit[held])
        assert time[folds.subset(train, 20, 0)].max() == time[train].max()


def test_nested_cross_validation_exposes_a_search_over_noise():
    random = np.random.default_rng(3)
    rows, y = random.normal(size=(80, 30)), np.arange(80) % 2
    search = GridSearchCV(DecisionTreeClassifier(max_features=1, max_depth=2), {"random_state": range(25)}, cv=2)
    nested = refitted(search.fit(rows, y), y, rows=rows).sections["nested_cv"].values
    assert nested["best_score"] == search.best_score_
    assert nested["low"] < 0.5 < nested["high"]
    assert nested["optimism"] > 0.05


@pytest.mark.parametrize("cv", [GroupKFold(2), list(KFold(2).split(X))], ids=["by group", "by row number"])
def test_a_search_keeps_its_kind_of_folds(cv):
    group = np.arange(600) // 10
    search = GridSearchCV(RidgeClassifier(), {"alpha": [1, 10]}, cv=cv)
    search.fit(X, SIGN, groups=group if isinstance(cv, GroupKFold) else None)
    nested = refitted(search, SIGN, {"group": group}).sections["nested_cv"].values
    assert (nested["folds"], nested["optimism"]) == (5, pytest.approx(0, abs=0.03))


def test_a_booster_that_stopped_early_can_be_refitted():
    model = xgboost.XGBClassifier(early_stopping_rounds=2, n_jobs=1)
    model.fit(X[:400], SIGN[:400], eval_set=[(X[400:], SIGN[400:])], verbose=False)
    assert refitted(model, SIGN).run.learning_curve.val_scores[-5:].mean() > 0.8


def test_refits_that_are_not_asked_for_fail_or_run_out_of_time_are_skipped_with_the_reason():
    model = RidgeClassifier().fit(X, SIGN)
    for report, reason in [
        (reportgen.from_estimator(model, (X, SIGN)), "refit=True"),
        (refitted(model, SIGN, vary="alpha", refit_seconds=1e-9), "time budget"),
        (refitted(model, SIGN, vary={"alpha": [-1, -2]}), "failed with InvalidParameterError"),
    ]:
        assert report.sections["validation_curve"].status == "skipped"
        assert reason in report.sections["validation_curve"].reason


def test_a_local_dask_cluster_gives_the_same_results():
    model, vary = LogisticRegression().fit(X, SIGN), {"fit_intercept": [True, False]}
    expected = refitted(model, SIGN, vary=vary).sections["validation_curve"].values
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
        get_task_stream() as stream,
    ):
        report = refitted(model, SIGN, vary=vary)
    assert len(stream.data) >= 50
    assert report.sections["validation_curve"].values == expected


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline, lambda model: GridSearchCV(model, {}, cv=2)])
def test_refits_train_with_the_weights(wrap):
    weight = np.where(X[:, 0] > 1.5, 20.0, 1.0)
    report = refitted(wrap(LinearRegression()).fit(X, WAVE), WAVE, {"weight": weight})
    curve, (train, held) = report.run.learning_curve, first_fold(report)
    misses = LinearRegression().fit(X[train], WAVE[train], weight[train]).predict(X[held]) - WAVE[held]
    assert curve.val_scores[curve.sizes == 480][0] == pytest.approx(np.average(misses**2, weights=weight[held]) ** 0.5)
    assert (report.sections["nested_cv"].status == "ran") == (report.run.search is not None)


def test_a_model_that_takes_no_weights_is_refitted_without_them():
    report = refitted(KNeighborsClassifier().fit(X, SIGN), SIGN, {"weight": 1 + SIGN})
    assert report.run.learning_curve and any("without weights" in note for note in report.assumptions)


@pytest.mark.parametrize(("name", "ends"), [("max_depth", (1, 21)), ("colsample_bytree", (0.1, 1))])
def test_a_named_parameter_is_varied_over_values_that_it_can_take(name, ends):
    _, values = varied(lightgbm.LGBMRegressor(), name)
    assert (values[0], values[-1]) == ends


def test_the_validation_curve_names_values_that_failed():
    report = refitted(KNeighborsClassifier().fit(X, SIGN), SIGN, vary={"n_neighbors": [1, 9, 5000]})
    assert "No refit could be scored at 5000." in report.sections["validation_curve"].verdict


def test_a_search_that_ends_a_pipeline_gives_its_trials():
    model = make_pipeline("passthrough", GridSearchCV(LogisticRegression(), {"C": [0.001, 1]})).fit(X, SIGN)
    assert refitted(model, SIGN).sections["search"].values["best_score"] == pytest.approx(model[-1].best_score_)
