import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.datasets import make_classification

from reportgen.analyzers.training import history
from tests.analyzers.training.support import ids, section, write

BEST = 7


def losses(length):
    """Lowest, at 0.5, at the eighth evaluation."""
    return (0.5 + 0.04 * np.abs(np.arange(length) - BEST)).tolist()


def with_log_loss(loss):
    return pd.DataFrame({"y_true": [0, 1] * 20, "y_score": [1 - np.exp(-loss), np.exp(-loss)] * 20})


def trainer_state(**more):
    return {"log_history": [{"step": 100 * (i + 1), "eval_loss": loss} for i, loss in enumerate(losses(30))], **more}


@pytest.mark.parametrize(
    ("own_loss", "outcome", "kept"),
    [(0.5, "passed", BEST), (0.509, "passed", BEST), (0.511, "flagged", None), (losses(30)[-1], "flagged", 29)],
)
def test_the_predictions_show_which_step_they_come_from(own_loss, outcome, kept):
    result = section(history, {"val": with_log_loss(own_loss), "history": {"val_loss": losses(30)}})
    assert (result.outcome, result.values["kept_step"]) == (outcome, kept)


def test_a_score_that_is_best_at_the_end_does_not_excuse_the_last_step():
    log = {"val_loss": losses(30), "val_accuracy": np.linspace(0.5, 0.6, 30)}
    assert section(history, {"val": with_log_loss(losses(30)[-1]), "history": log}).outcome == "flagged"


def test_a_regression_loss_may_be_squared_or_absolute():
    for error in (0.5, np.sqrt(0.5)):
        val = pd.DataFrame({"y_true": np.linspace(0, 9, 40), "y_pred": np.linspace(0, 9, 40) + error})
        assert section(history, {"val": val, "history": {"val_loss": losses(30)}}).outcome == "passed"


def test_the_trainers_word_holds_unless_the_predictions_contradict_it():
    state = trainer_state(best_model_checkpoint="out/checkpoint-800")
    assert section(history, {"history": trainer_state()}).outcome == "flagged"
    assert section(history, {"history": state}).outcome == "passed"
    assert section(history, {"history": state, "val": with_log_loss(losses(30)[-1])}).outcome == "flagged"
    assert section(history, {"history": trainer_state(best_model_checkpoint="checkpoint-2900")}).outcome == "flagged"


@pytest.mark.parametrize(("length", "outcome"), [(28, "unclear"), (29, "flagged"), (58, "unclear")])
def test_a_round_patience_is_a_sign_of_early_stopping(length, outcome):
    assert section(history, {"history": {"val": {"logloss": losses(length)}}}).outcome == outcome


def test_a_log_of_round_length_ran_to_its_end():
    curve = (0.5 + 0.01 * np.abs(np.arange(100) - 49)).tolist()
    assert ids(section(history, {"history": {"val": {"logloss": curve}}})) == ["trained-too-long"]
    assert ids(section(history, {"history": {"val_loss": curve[30:70]}})) == ["trained-too-long"]


def early_stopped_xgboost(X, y):
    model = xgboost.XGBClassifier(early_stopping_rounds=33, n_jobs=1)
    model.fit(X[:200], y[:200], eval_set=[(X[200:], y[200:])], verbose=False)
    return model.evals_result(), model.best_iteration, model.predict_proba(X[200:])[:, 1]


def early_stopped_lightgbm(X, y):
    log = {}
    model = lightgbm.train(
        {"objective": "binary", "learning_rate": 0.3, "verbose": -1, "num_threads": 1},
        lightgbm.Dataset(X[:200], y[:200]),
        valid_sets=lightgbm.Dataset(X[200:], y[200:]),
        callbacks=[lightgbm.early_stopping(33, verbose=False), lightgbm.record_evaluation(log)],
    )
    return log, model.best_iteration, model.predict(X[200:])


@pytest.mark.parametrize(("fit", "first_round"), [(early_stopped_xgboost, 0), (early_stopped_lightgbm, 1)])
def test_an_early_stopped_booster_is_given_its_own_best_iteration(fit, first_round):
    X, y = make_classification(300, flip_y=0.3, random_state=0)
    log, best, scores = fit(X, y)
    assert ids(section(history, {"history": log})) == ["trained-too-long"]
    stated = log | {"best_iteration": best, "first_round": first_round}
    for run in ({"history": stated}, {"history": log, "val": pd.DataFrame({"y_true": y[200:], "y_score": scores})}):
        result = section(history, run)
        assert (result.outcome, result.values["best_checkpoint"]) == ("passed", best)


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


LOSS, FROM_ZERO = losses(30), np.arange(30)
ULTRALYTICS = {"val/loss": LOSS, "metrics/accuracy_top1": 0.5, "lr/pg0": 0.1}


def lightning(epochs):
    rows = pd.DataFrame({"epoch": epochs, "step": 10 * FROM_ZERO + 9})
    return pd.concat([rows.assign(val_loss=LOSS), rows.assign(train_loss=0.4)]).sort_index().to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "text", "step", "checkpoint", "advice"),
    [
        ("training.log", table(epoch=FROM_ZERO, loss=0.4, val_loss=LOSS), 7, 8, "Keras numbers 8"),
        ("history.csv", table(epoch=FROM_ZERO + 1, loss=0.4, val_loss=LOSS), 8, None, "checkpoint from epoch 8"),
        ("results.csv", table(epoch=FROM_ZERO + 1, **ULTRALYTICS), 8, 7, "epoch7.pt"),
        ("results.csv", table(epoch=FROM_ZERO, **ULTRALYTICS), 7, 7, "epoch7.pt"),
        ("metrics.csv", lightning(FROM_ZERO), 7, 7, "epoch=7"),
        ("metrics.csv", lightning(FROM_ZERO // 3), 79, 80, "step=80"),
        ("trainer_state.json", json.dumps(trainer_state()), 800, 800, "checkpoint-800"),
        ("evals.json", json.dumps({"valid_0": {"l2": LOSS}}), 7, 8, "best_iteration_ = 8"),
        ("evals.json", json.dumps({"validation_0": {"rmse": LOSS}}), 7, 7, "iteration_range=(0, 8)"),
        ("evals.json", json.dumps({"val": {"rmse": LOSS}}), 7, None, "the first 8 rounds"),
        ("test_error.tsv", table(iter=FROM_ZERO, RMSE=LOSS).replace(",", "\t"), 7, 7, "ntree_end=8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_advice_names_what_to_load(tmp_path, name, text, step, checkpoint, advice):
    result = section(history, write(tmp_path, name, text))
    assert (result.values["best_step"], result.values["best_checkpoint"]) == (step, checkpoint)
    assert advice in result.next_step
