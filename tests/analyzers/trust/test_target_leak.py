"""Columns that give the label away, and whether the model used them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from reportgen.analyzers.trust import target_leak
from tests.analyzers.trust.fitted import findings_of, scored
from tests.analyzers.trust.support import unscored
from tests.runs import alarms, build, finding, frames, planted


@pytest.mark.parametrize(
    ("load", "task"), [(load_iris, None), (load_breast_cancer, None), (load_diabetes, "regression")]
)
def test_strong_features_in_real_data_are_no_leak(load, task):
    frame = load(as_frame=True).frame.rename(columns={"target": "y_true"})
    assert alarms(unscored(frame, task=task)) == set()


def test_an_easy_problem_is_no_leak():
    iris = load_iris(as_frame=True)
    assert alarms(unscored(iris.data.assign(y_true=(iris.target == 0).astype(int)))) == set()


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, rng: np.where(y == 1, rng.normal(size=len(y)), np.nan),
        lambda y, rng: np.where(y == 1, rng.choice(["refund", "claim"], len(y)), rng.choice(["sale", "none"], len(y))),
        lambda y, rng: y * 100 + rng.random(len(y)),
    ],
    ids=["missingness", "category", "number"],
)
def test_a_leak_is_found_among_strong_features(leak):
    cancer = load_breast_cancer(as_frame=True)
    frame = cancer.data.assign(y_true=cancer.target, after=leak(cancer.target, np.random.default_rng(0)))
    found = finding(unscored(frame), "target-leak")
    assert (found.severity, list(found.columns)) == ("critical", ["after"])


def test_a_leak_says_what_the_other_features_would_score():
    evidence = finding(planted("target-leak"), "target-leak").evidence
    assert evidence["probe_without"].value == pytest.approx(planted().splits["val"].metrics["roc_auc"].value, abs=0.02)


def test_riders_that_add_up_to_the_count_are_a_leak(real_data):
    days = (
        pd.read_csv(real_data / "raw_bike_sharing" / "day.csv").drop(columns="dteday").rename(columns={"cnt": "y_true"})
    )
    assert set(finding(unscored(days, task="regression"), "target-leak").columns) == {"casual", "registered"}
    assert not finding(unscored(days.drop(columns="casual"), task="regression"), "target-leak")


def test_a_column_filled_in_for_one_class_of_several_is_a_leak():
    rows = pd.concat(frames(task="multiclass").values()).filter(regex="^(x|y_true)")
    leak = finding(unscored(rows.assign(refund=rows.x9.where(rows.y_true == "cat"))), "target-leak")
    assert leak.columns == ["refund"]
    assert "whether it is missing predicts “cat”" in leak.title
    assert not finding(unscored(rows.assign(refund=rows.x9.where(rows.x0 > 0))), "target-leak")


def with_outcome(model=None, sees=False, rows=3000):
    """The label is the sign of a later gain, which the file holds too."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    gain = frame.iloc[:, :4].sum(axis=1) / 2 + rng.normal(size=rows)
    frame, label = frame.assign(gain=gain / gain.std()), (gain > 0) * 1
    inputs, end = frame if sees else frame.drop(columns="gain"), rows * 2 // 3
    score = (model or LogisticRegression()).fit(inputs[:end], label[:end]).predict_proba(inputs)[:, 1]
    frame = frame.assign(y_true=label, y_score=score)
    return {"train": frame[:end], "val": frame[end:]}


@pytest.mark.parametrize("rows", [450, 3000])
def test_an_outcome_that_the_model_never_saw_is_a_note(rows):
    run = with_outcome(rows=rows)
    for given in (run, run["val"], run["val"][["y_true", "y_score", "x7", "gain"]]):
        report = build(given)
        assert (alarms(report), finding(report, "unused-outcome-column").columns) == (set(), ["gain"])


def test_perfect_training_scores_are_no_sign_of_use():
    assert not finding(build(with_outcome(KNeighborsClassifier(weights="distance"))), "target-leak")


@pytest.mark.parametrize("model", [LogisticRegression(), LogisticRegression(C=1e-4), KNeighborsClassifier(15)], ids=str)
def test_an_outcome_that_the_model_saw_is_critical_however_weakly_it_was_fitted(model):
    assert finding(build(with_outcome(model, sees=True)), "target-leak").severity == "critical"


def test_a_leak_that_is_gone_from_the_held_out_rows_is_judged_on_the_training_rows():
    run = with_outcome(sees=True)
    run["val"] = run["val"].assign(gain=0.0, y_score=with_outcome()["val"].y_score)
    assert finding(build(run), "target-leak").severity == "critical"


def test_a_declared_feature_that_gives_the_label_away_is_critical_whatever_the_scores():
    val = with_outcome()["val"]
    run = {"val": val[["y_true", "y_score"]], "val_features": val.drop(columns=["y_true", "y_score"])}
    assert finding(build(run), "target-leak").severity == "critical"


def test_without_scores_a_leak_is_a_warning():
    run = with_outcome()
    report = build({"train": run["train"].drop(columns="y_score"), "test": run["val"]}, seal_test=True)
    assert finding(report, "target-leak").severity == "warning"


@pytest.mark.parametrize("sees", [False, True])
def test_use_is_told_from_memory_where_later_rows_lie_beyond_a_forests_range(real_data, sees):
    days = pd.read_csv(real_data / "raw_bike_sharing" / "day.csv").drop(columns=["dteday", "instant"])
    inputs = days.drop(columns=["cnt"] if sees else ["cnt", "casual", "registered"])
    model = RandomForestRegressor(30, random_state=0).fit(inputs[:450], days.cnt[:450])
    days = days.rename(columns={"cnt": "y_true"}).assign(y_pred=model.predict(inputs))
    assert finding(
        build({"train": days[:450], "val": days[450:600]}), "target-leak" if sees else "unused-outcome-column"
    )


@pytest.mark.parametrize(("others_tell", "severity"), [(True, "note"), (False, "critical")])
def test_a_nearly_perfect_column_is_a_note_where_the_others_do_as_well_without_it(others_tell, severity):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 6))).add_prefix("x")
    label = frame.sum(axis=1) + rng.normal(0, 0.01 if others_tell else 2, 3000) > 0
    frame = frame.assign(odour=(label ^ (rng.random(3000) < 0.015)) * 1, y_true=label * 1)
    assert [each.severity for each in findings_of(target_leak, scored(frame))] == [severity]
