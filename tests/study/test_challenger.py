import numpy as np
import pandas as pd
import pytest

from reportgen.study.challenger import challenge
from reportgen.tasks.classification import ACCURACY, ROC_AUC
from reportgen.tasks.regression import R2
from tests.analyzers.failures.support import calibrated, study_of


def split(frame, **options):
    third = len(frame) // 3
    return study_of({"train": frame[:third], "val": frame[third:-third], "test": frame[-third:]}, True, **options)


def test_it_is_near_the_best_possible_and_the_same_in_any_row_order():
    frame = calibrated(1800)
    paired = challenge(split(frame)).paired("val")
    assert ROC_AUC.point(paired.challenger) == pytest.approx(ROC_AUC.point(paired.model), abs=0.01)
    backwards = pd.concat([frame[start : start + 600][::-1] for start in (0, 600, 1200)])
    np.testing.assert_array_equal(challenge(split(backwards)).paired("val").challenger.scores, paired.challenger.scores)


def test_columns_and_rows_can_be_chosen_and_each_fit_is_kept():
    study = split(calibrated(900), context=("x",))
    assert challenge(study).columns == ("z",)
    assert challenge(study, without=["z"]) is None
    assert challenge(study, adding=["x"], without=["z"]) is challenge(study, adding={"x"}, without=("z",))
    assert ROC_AUC.point(challenge(study, adding=["x"]).paired("test").challenger) > 0.8
    halved = challenge(study, among=np.arange(300) < 150)
    assert halved is challenge(study, among=np.arange(300) < 150)
    assert halved.limits == " The challenger saw 150 of 300 training rows."
    assert challenge(study, most_rows=30).rows == 30
    assert challenge(study, most_rows=29) is None


def test_a_sealed_split_is_not_scored_and_a_giveaway_is_not_used():
    frame = calibrated(900)
    challenger = challenge(split(frame.assign(refund=frame.y_true * (5 + frame.z)), seal_test=True))
    assert (challenger.columns, challenger.paired("test")) == (("x", "z"), None)


@pytest.mark.parametrize("kind", ["linear", "boosting"])
def test_levels_gaps_and_weights_are_used(kind):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"plan": rng.choice(list("abcdef"), 1500), "x": rng.normal(size=1500), "empty": np.nan})
    frame["x"] = frame.x.mask(rng.random(1500) < 0.3)
    truth = 2.0 * frame.plan.isin(["b", "e"]) + 3 * frame.x.isna() + rng.normal(0, 0.1, 1500)
    slight = rng.random(1500) < 0.5
    frame = frame.assign(y_true=truth.mask(slight, -truth) * 1e20, y_pred=0.5, weight=np.where(slight, 1e-4, 1))
    assert R2.point(challenge(split(frame, weight="weight"), kind=kind).paired("val").challenger) > 0.97


@pytest.mark.parametrize(("classes", "estimator"), [(4, "LogisticRegression"), (60, "LinearDiscriminantAnalysis")])
def test_many_classes_and_classes_that_training_hardly_has(classes, estimator):
    rng = np.random.default_rng(0)
    label = rng.integers(classes, size=900)
    frame = pd.DataFrame(rng.normal(size=(classes, 12))[label] + rng.normal(0, 0.6, (900, 12))).add_prefix("x")
    label[[0, 400]] = classes, classes + 1
    challenger = challenge(split(frame.assign(y_true=[f"c{code}" for code in label], y_pred="c0")))
    rows = challenger.paired("val").challenger
    assert (challenger.learner.estimator, rows.scores.shape) == (estimator, (300, classes + 2))
    assert ACCURACY.point(rows) > 0.8
