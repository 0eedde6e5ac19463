"""The line between a leak and its innocent look-alike."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from tests.runs import alarms, build, finding, frames, planted


def cut(frame, seed=0):
    frame = frame.sample(frac=1, random_state=seed)
    return {"train": frame[: len(frame) * 7 // 10], "val": frame[len(frame) * 7 // 10 :]}


def unscored(frame, **options):
    """The alarms that the features and labels alone raise."""
    return build(cut(frame.assign(y_pred=frame.y_true)), **options)


def memorised(run, rows):
    val = run["val"]
    return run | {"val": val.assign(y_score=val.y_score.mask(rows, 0.05 + 0.9 * val.y_true))}


def test_group_overlap_is_critical_only_where_it_inflates_the_score():
    run = frames(fault="group-overlap")
    assert finding(build(run), "group-overlap").severity == "warning"
    seen = run["val"].user_id.isin(run["train"].user_id)
    found = finding(build(memorised(run, seen)), "group-overlap")
    new = run["val"][~seen]
    assert (found.severity, list(found.columns)) == ("critical", ["user_id"])
    assert found.evidence["share"] == pytest.approx(seen.mean())
    assert found.evidence["unseen"].value == pytest.approx(roc_auc_score(new.y_true, new.y_score))


def test_groups_are_checked_between_folds():
    rows = frames()["train"][["y_true", "y_score", "user_id"]]
    assert alarms(build(rows.assign(fold=rows.index % 5))) == {"group-overlap"}
    assert alarms(build(rows.assign(fold=rows.user_id % 5))) == set()


def test_memorised_copies_are_critical():
    run = frames()
    copies = run["train"][:100].assign(user_id=-1 - np.arange(100), timestamp=run["val"].timestamp[0])
    run["val"] = pd.concat([copies, run["val"]], ignore_index=True)
    found = finding(build(memorised(run, run["val"].index < 100)), "duplicate-rows")
    assert (found.severity, found.evidence["rows"]) == ("critical", 100)


def test_rows_copied_before_the_split_are_found_although_training_repeats_them_too():
    rows = frames()["train"].drop(columns=["user_id", "timestamp"])
    assert "duplicate-rows" in alarms(build(cut(pd.concat([rows, rows[:600], rows[:600]]))))


def test_rows_that_repeat_by_chance_are_no_leak():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(3000, 6))).add_prefix("x")
    assert "duplicate-rows" not in alarms(unscored(frame.assign(y_true=(frame.x0 + frame.x1 > 2).astype(int))))


def test_texts_match_regardless_of_case_and_spacing():
    frame = pd.DataFrame({"text": [f"Review number {n}" for n in range(400)], "y_true": [0, 1] * 200})
    train, val = frame[:300].assign(y_pred=1), frame[300:].assign(y_pred=1)
    assert "duplicate-rows" not in alarms(build({"train": train, "val": val}))
    val = pd.concat([val, train[:20].assign(text=" " + train.text[:20].str.upper().str.replace(" ", "\t "))])
    assert finding(build({"train": train, "val": val}), "duplicate-rows").evidence["rows"] == 20


def test_time_overlap_is_critical_where_the_column_was_named():
    run = frames(fault="time-overlap")
    assert finding(build(run), "time-overlap").severity == "warning"
    assert finding(build(run, time="timestamp"), "time-overlap").severity == "critical"


def test_equal_dates_at_the_boundary_are_not_earlier():
    run = {name: f.assign(timestamp=f.timestamp.dt.to_period("Q").dt.start_time) for name, f in frames().items()}
    assert run["train"].timestamp.max() == run["val"].timestamp.min()
    assert alarms(build(run, time="timestamp")) == set()


def test_rows_cut_while_sorted_by_label_are_noted():
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "y_true"}).assign(y_pred=1)
    assert finding(build({"train": iris[:110], "val": iris[110:]}), "unshuffled-split")
    assert not finding(build({"train": iris[iris.index % 3 > 0], "val": iris[::3]}), "unshuffled-split")
    assert not finding(build(cut(iris)), "unshuffled-split")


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


def test_twins_that_agree_only_because_a_class_is_rare_are_no_copies():
    rng = np.random.default_rng(0)
    homes = pd.DataFrame(rng.normal(size=(2000, 6))).add_prefix("x")
    label = (rng.random(3000) < 0.04) * 1
    neighbours = pd.concat([homes, homes[:1000]]).assign(y_true=label)
    assert not finding(unscored(neighbours), "duplicate-rows")
    assert finding(unscored(neighbours.assign(y_true=np.r_[label[:2000], label[:1000]])), "duplicate-rows")


@pytest.mark.parametrize(("difference", "conflicts"), [(0.5, 0), (30, 10)])
def test_a_regressions_twins_conflict_only_beyond_its_usual_error(difference, conflicts):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(500, 6))).add_prefix("x")
    rows = rows.assign(y_true=rows.x0 + rng.normal(size=500), y_pred=rows.x0)
    twins = rows[:5].assign(y_true=rows.y_true[:5] + difference)
    report = build({"val": pd.concat([rows, twins])})
    assert report.sections["labels"].values["conflicting_rows"] == conflicts


def test_a_column_filled_in_for_one_class_of_several_is_a_leak():
    rows = pd.concat(frames(task="multiclass").values()).filter(regex="^(x|y_true)")
    leak = finding(unscored(rows.assign(refund=rows.x9.where(rows.y_true == "cat"))), "target-leak")
    assert leak.columns == ["refund"]
    assert "whether it is missing predicts “cat”" in leak.title
    assert not finding(unscored(rows.assign(refund=rows.x9.where(rows.x0 > 0))), "target-leak")


def test_outliers_do_not_hide_an_overfitted_regression():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(3000, 3))).add_prefix("x")
    run = cut(rows.assign(y_true=rows.x0 + rng.normal(size=3000)))
    run["train"].iloc[:2, -1] = 40
    model = DecisionTreeRegressor(random_state=0).fit(run["train"].filter(like="x"), run["train"].y_true)
    run = {name: frame.assign(y_pred=model.predict(frame.filter(like="x"))) for name, frame in run.items()}
    run["val"].iloc[0, -1] = 80
    assert finding(build(run), "overfit").severity == "warning"


def test_copies_among_coarse_features_are_found_by_their_measured_label():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(4, size=(3000, 3))).add_prefix("x")
    run = cut(rows.assign(y_true=rows.x0 + rng.normal(size=3000), y_pred=rows.x0 + 0.1))
    assert not finding(build(run), "duplicate-rows")
    run["val"] = pd.concat([run["val"], run["train"][:60]])
    assert finding(build(run), "duplicate-rows").evidence["rows"] == 60


def test_scaling_and_imputing_on_training_rows_is_no_leak():
    run, names = frames(), ["x0", "x1", "x2", "x3"]
    run = {name: f.assign(x3=f.x3.mask(f.index % 10 == 0)) for name, f in run.items()}
    mean, deviation = run["train"][names].mean(), run["train"][names].std()
    imputed = {name: f.fillna(mean) for name, f in run.items()}
    scaled = {name: f.assign(**(f[names] - mean) / deviation) for name, f in imputed.items()}
    separately = {name: f.assign(**(f[names] - f[names].mean()) / f[names].std()) for name, f in run.items()}
    assert alarms(build(imputed)) == alarms(build(scaled)) == set()
    assert "preprocessing-leak" not in alarms(build(separately))


def test_a_step_of_a_rescaled_grid_that_happens_to_be_the_mean_is_no_filler():
    steps = np.repeat(np.arange(-10, 11), 20)
    parts = {"train": np.r_[steps, [9] * 30, [0] * 5], "val": np.r_[steps[::2], [-9] * 30]}
    run = {
        name: pd.DataFrame({"x": 0.123456 + values / 7.3, "y_true": np.arange(len(values)) % 2, "y_pred": 0})
        for name, values in parts.items()
    }
    assert "preprocessing-leak" not in alarms(build(run))


def test_pooled_scaling_is_found_in_rounded_files():
    run = {name: f.round({f"x{n}": 3 for n in range(10)}) for name, f in frames(fault="scaler-leak").items()}
    assert alarms(build(run)) == {"preprocessing-leak"}


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("missing", lambda f: {"x0": f.x0.mask(f.index % 5 == 0)}),
        ("new", lambda f: {"plan": f.plan.astype(str).mask(f.index % 15 == 0, "trial")}),
    ],
)
def test_drift_is_found_in_a_split_without_labels(kind, change):
    run = frames()
    run["test"] = run["test"].assign(**change(run["test"])).drop(columns="y_true")
    report = build(run)
    assert finding(report, "feature-drift").evidence["kind"] == kind
    assert report.splits["test"].metrics == {}


def test_small_samples_are_noted():
    assert finding(planted(rows=300), "small-sample").severity == "note"
    assert not finding(planted(), "small-sample")
