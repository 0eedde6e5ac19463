import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from reportgen.analyzers.failures import fit
from reportgen.analyzers.plan import stronger_model
from reportgen.stats import learners
from reportgen.study.closure import Closure
from tests.analyzers.failures.support import calibrated
from tests.analyzers.plan.support import curved, followed, found, thirds, tried


def refitted(step, run):
    train = run["train"]
    return followed(step, X_train=train, y_train=train.y_true, w_train=train.get("weight"))["model"]


def auc_gain(step, run):
    val = run["val"]
    ours = refitted(step, run).predict_proba(val)[:, 1]
    return roc_auc_score(val.y_true, ours) - roc_auc_score(val.y_true, val.y_score)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_code_reproduces_the_gain_of_boosting(weighted):
    frame = curved()
    run = thirds(frame.assign(weight=1.0 + (frame.x > 0)) if weighted else frame)
    (step,) = tried(stronger_model, run, weight="weight" if weighted else None).steps
    model = refitted(step, run)
    for rows, gain in ((run["val"], step.gain.estimate), (run["test"], step.gain.on_test)):
        before, after = (
            root_mean_squared_error(rows.y_true, answers, sample_weight=rows.get("weight"))
            for answers in (rows.y_pred, model.predict(rows))
        )
        assert before - after == pytest.approx(gain.value, rel=0.2)
    assert (step.title, step.gain.metric, step.gain.held) == ("Switch to histogram boosting", "rmse", True)


def test_the_code_reproduces_the_gain_of_a_linear_model():
    frame = calibrated(1800, seed=1)
    tree = DecisionTreeClassifier(random_state=0).fit(frame[["x", "z"]][::3], frame.y_true[::3])
    run = thirds(frame.assign(y_score=tree.predict_proba(frame[["x", "z"]])[:, 1] * 0.98 + 0.01))
    (step,) = tried(stronger_model, run, declared=True).steps
    assert "LogisticRegression" in step.how
    assert auc_gain(step, run) == pytest.approx(step.gain.estimate.value, rel=0.05)


def test_the_code_reproduces_a_gain_that_comes_from_taming_wild_values(monkeypatch):
    monkeypatch.setattr(learners, "_best_kind", lambda *given: "linear")
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1800, 3))).add_prefix("x")
    label = table.sum(axis=1) + rng.normal(size=1800)
    model = LinearRegression().fit(table[::3], label[::3])
    table.loc[1:150:3, "x0"] = 999
    run = thirds(table.assign(y_true=label, y_pred=model.predict(table)))
    (step,), val = tried(stronger_model, run, declared=True).steps, run["val"]
    ours = pickle.loads(pickle.dumps(refitted(step, run))).predict(val)
    gain = root_mean_squared_error(val.y_true, val.y_pred) - root_mean_squared_error(val.y_true, ours)
    assert gain == pytest.approx(step.gain.estimate.value, rel=0.01)


@pytest.mark.parametrize("is_binary", [False, True])
def test_the_code_reproduces_the_gain_of_an_average(monkeypatch, is_binary):
    if is_binary:
        monkeypatch.setattr(learners, "_best_kind", lambda *given: "average")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1800, 12))).add_prefix("x")
    label = frame.sum(axis=1) / 2 + 1.8 * (frame.x0.abs() > 0.7) + rng.normal(0, 0.5, 1800)
    answers = {"y_true": label, "y_pred": frame.x1 / 2 + 0.9}
    if is_binary:
        answers = {"y_true": (label > 0.9).astype(int), "y_score": 1 / (1 + np.exp(-frame.x1))}
    run = thirds(frame.assign(kind=rng.choice(list("abc"), 1800), **answers))
    (step,), val = tried(stronger_model, run, declared=True).steps, run["val"]
    assert step.title == "Switch to boosting averaged with a linear model"
    if is_binary:
        gain = auc_gain(step, run)
    else:
        ours = refitted(step, run).predict(val)
        gain = root_mean_squared_error(val.y_true, val.y_pred) - root_mean_squared_error(val.y_true, ours)
    assert gain == pytest.approx(step.gain.estimate.value, rel=0.1)


def test_the_code_reproduces_the_gain_of_a_forest():
    table, label = make_classification(2400, 8, n_informative=6, n_classes=16, class_sep=2.5, random_state=0)
    tree = DecisionTreeClassifier(max_depth=5, random_state=0).fit(table[::3], label[::3])
    run = thirds(pd.DataFrame(table).add_prefix("x").assign(y_true=label, y_pred=tree.predict(table)))
    (step,), val = tried(stronger_model, run, declared=True, metric="accuracy").steps, run["val"]
    gain = np.mean(refitted(step, run).predict(val) == val.y_true) - np.mean(val.y_pred == val.y_true)
    assert step.title == "Switch to a forest of extra trees"
    assert gain == pytest.approx(step.gain.estimate.value, rel=0.1)


def test_a_figure_that_allows_for_luck_comes_with_the_plain_one():
    frame = calibrated(700, seed=3).assign(y_score=lambda rows: 1 / (1 + np.exp(-rows.x - rows.z)))
    run = {"train": frame[:640], "val": frame[640:]}
    (step,) = tried(stronger_model, run, declared=True).steps
    assert step.gain.rows == "validation, allowing for luck"
    assert float(step.how.split("it gains ")[1].split()[0]) == pytest.approx(auc_gain(step, run), abs=0.01)


def test_unscaled_neighbours_are_told_to_scale():
    frame = calibrated(1800).assign(z=lambda rows: 1000 * rows.z + 300 * rows.x)
    model = KNeighborsClassifier(7).fit(frame[["x", "z"]][::3], frame.y_true[::3])
    run = thirds(frame.assign(y_score=model.predict_proba(frame[["x", "z"]])[:, 1]))
    step = tried(stronger_model, run).steps[-1]
    assert step.action == "scale-features" and "7 nearest neighbours" in step.how and "“z”" in step.how
    assert auc_gain(step, run) == pytest.approx(step.gain.estimate.value, rel=0.01)
    assert "standardise" in tried(fit, run).next_step


def test_a_forest_on_uneven_columns_is_not_taken_for_neighbours():
    frame = curved().dropna().drop(columns="kind").assign(x=lambda rows: 1000 * rows.x)
    model = RandomForestRegressor(10, random_state=0).fit(frame[["x", "z"]][::3], frame.y_true[::3])
    steps = tried(stronger_model, thirds(frame.assign(y_pred=model.predict(frame[["x", "z"]])))).steps
    assert "scale-features" not in [step.action for step in steps]


def test_the_best_model_is_sold_nothing_and_told_what_was_tried():
    section = tried(stronger_model, thirds(calibrated(1800)))
    assert (section.steps, section.tried) == ((), ["a regularised linear model"])


def test_training_features_and_labels_are_enough():
    run = thirds(curved())
    run["train"] = run["train"].drop(columns="y_pred")
    assert tried(stronger_model, run).steps
    assert [(each.id, each.evidence["cause"]) for each in tried(fit, run).findings] == [("underfit", "beaten")]


@pytest.mark.parametrize(("accepted", "steps"), [(False, 0), (True, 1)])
def test_the_challenger_does_not_win_through_a_leaking_column(accepted, steps):
    frame = calibrated(1800)
    run = thirds(frame.assign(z=frame.z + 2 * frame.y_true))
    leak = found("suspect-feature", closure=Closure(columns=["z"]), accepted=accepted)
    assert len(tried(stronger_model, run, leak, declared=True).steps) == steps
    assert len(tried(fit, run, leak, declared=True).findings) == steps


@pytest.mark.parametrize("part", ["times", "untouched"])
def test_nor_where_a_leak_touches_every_row(part):
    run = thirds(curved())
    marks = {name: np.zeros(600, bool) if part == "untouched" else np.arange(600.0) for name in run}
    leak = found("time-overlap", closure=Closure(**{part: marks}))
    assert not tried(stronger_model, run, leak).steps
    assert tried(fit, run, leak).outcome == "unclear"


@pytest.mark.parametrize(("bend", "is_listed"), [(0, False), (2, True)])
def test_where_every_row_has_relatives_in_training_it_must_win_without_them(bend, is_listed):
    rng, person = np.random.default_rng(0), np.arange(1800) // 30
    x, noise = rng.normal(size=(2, 1800))
    height, habit = rng.normal(size=(2, 60))[:, person]
    label = 2 * x + bend * (x**2 - 1) + habit + noise / 4
    run = thirds(pd.DataFrame({"x": x, "height": height, "y_true": label, "y_pred": 2 * x}))
    leak = found("hidden-groups", closure=Closure(keys=thirds(person)))
    (flattered,) = tried(stronger_model, run, declared=True).steps
    steps = tried(stronger_model, run, leak, declared=True).steps
    assert [step.gain.rows for step in steps] == ["validation, without the leak"] * is_listed
    assert all(step.gain.estimate.value < flattered.gain.estimate.value for step in steps)


def test_nor_through_columns_that_only_ride_along():
    rng = np.random.default_rng(0)
    seen, extra = rng.normal(size=(2, 1800))
    frame = pd.DataFrame({"extra": extra, "y_true": seen + 2 * extra**2, "y_pred": seen + 2})
    section = tried(stronger_model, thirds(frame))
    assert not section.steps and "do not explain its answers" in section.next_step


def test_a_linear_challenger_takes_over_where_the_rows_trend_past_training():
    frame = curved().assign(wear=np.linspace(0, 18, 1800) ** 1.01)
    trend = frame.wear / 2
    frame = frame.assign(y_true=frame.y_true + trend, y_pred=frame.y_pred + trend.clip(upper=4))
    (step,) = tried(stronger_model, {"train": frame[:1000], "val": frame[1000:]}, declared=True).steps
    assert "Ridge" in step.how


def test_a_misread_model_gets_no_step():
    assert tried(stronger_model, thirds(curved()), found("reversed-scores")).status == "skipped"
