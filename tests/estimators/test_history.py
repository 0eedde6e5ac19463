import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.metrics import log_loss

from tests.estimators.helpers import customers, run_of

TRAIN, VAL, TEST = (customers(200, seed)[::2] for seed in range(3))


def extreme(sets, **options):
    model = xgboost.XGBClassifier(n_estimators=6, max_depth=2, learning_rate=0.1, n_jobs=1, **options)
    return model.fit(*TRAIN, eval_set=sets, verbose=False)


def light(sets, **options):
    model = lightgbm.LGBMClassifier(**{"n_estimators": 6} | options, n_jobs=1, verbosity=-1)
    return model.fit(*TRAIN, eval_set=sets)


def cat(sets, **options):
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    model = catboost.CatBoostClassifier(**{"iterations": 6, "use_best_model": False} | options, **quiet)
    return model.fit(*TRAIN, eval_set=sets)


def final_values(run):
    return {curve.split: curve.values[run.history.kept_step] for curve in run.history.curves}


def losses(model, **splits):
    return pytest.approx({name: log_loss(y, model.predict_proba(X)) for name, (X, y) in splits.items()}, rel=1e-4)


@pytest.mark.filterwarnings("ignore:.*eval_set")
@pytest.mark.parametrize("fit", [extreme, light, cat])
class TestEachLibrary:
    @pytest.mark.parametrize("sets", [[VAL, TRAIN, TEST], [TEST, VAL, TRAIN]])
    def test_sets_are_known_by_their_scores_in_any_order(self, fit, sets):
        model = fit(sets)
        assert final_values(run_of(model, TRAIN, VAL, TEST)) == losses(model, train=TRAIN, val=VAL, test=TEST)

    def test_one_known_set_settles_the_other(self, fit):
        model = fit([VAL, TRAIN])
        assert final_values(run_of(model, val=VAL)) == losses(model, train=TRAIN, val=VAL)

    def test_a_sealed_split_has_no_curve_whether_or_not_it_is_passed(self, fit):
        model = fit([TEST, VAL, TRAIN])
        for test in (TEST, None):
            run = run_of(model, TRAIN, VAL, test, seal_test=True)
            assert final_values(run) == losses(model, train=TRAIN, val=VAL)
            assert any("sealed test split" in note for note in run.assumptions)
        assert run_of(fit([TEST]), TRAIN, VAL, TEST, seal_test=True).history is None


def test_an_equal_error_rate_does_not_break_the_seal():
    model = extreme([VAL, TRAIN], eval_metric="error")
    assert final_values(run_of(model, TRAIN, VAL))["val"] == pytest.approx(1 - model.score(*VAL))
    assert run_of(model, TRAIN, VAL, seal_test=True).history is None


@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_the_kept_round_is_the_one_that_the_model_predicts_with():
    for model in (
        extreme([VAL], early_stopping_rounds=2).set_params(n_estimators=99).fit(*TRAIN, eval_set=[VAL], verbose=False),
        light([VAL], n_estimators=99, early_stopping_round=2),
        cat([VAL], iterations=99, learning_rate=0.5, early_stopping_rounds=2, use_best_model=True),
    ):
        run = run_of(model, val=VAL)
        (curve,) = (curve for curve in run.history.curves if curve.split == "val")
        assert run.history.kept_step == np.argmin(curve.values) < len(curve.values) - 1
        assert {"val": curve.values.min()} == losses(model, val=VAL)
        best = getattr(model, "best_iteration", None) or model.best_iteration_
        assert run.history.kept_step + run.history.trainer.offset == best
