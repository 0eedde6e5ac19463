import numpy as np
import pandas as pd
import pytest

from reportgen.study.column_roles import column_roles, used_among
from tests.analyzers.failures.support import calibrated, study_of


def regression(rows=4000):
    x, z, noise = np.random.default_rng(0).normal(size=(3, rows))
    return pd.DataFrame({"x": x, "z": z, "y_pred": 2 * x, "y_true": 2 * x + noise})


@pytest.mark.parametrize(("explained", "found"), [(0.96, set()), (0.98, {"z"})])
def test_a_column_that_all_but_restates_a_number(explained, found):
    frame = regression()
    frame["z"] = frame.y_true + frame.z * frame.y_true.std() * np.sqrt(1 / explained - 1)
    assert column_roles(study_of(frame, declared=True)).giveaways == found


@pytest.mark.parametrize(("wrong", "found"), [(7, set()), (5, {"z"})])
def test_a_column_that_all_but_restates_the_class(wrong, found):
    frame = calibrated(4000)
    frame["z"] = np.where((frame.index % 200 < wrong) ^ (frame.y_true == 1), "closed", "open")
    assert column_roles(study_of(frame, declared=True)).giveaways == found


@pytest.mark.parametrize(("share", "unseen"), [(0.02, set()), (0.04, {"z"})])
def test_a_telling_leftover_column_that_the_output_ignores_was_not_seen(share, unseen):
    frame = regression()
    frame["y_true"] += np.sqrt(share) * frame.z
    roles = column_roles(study_of(frame))
    assert (roles.seen, roles.unseen) == ({"x"}, unseen)
    assert not column_roles(study_of(frame, declared=True)).unseen


@pytest.mark.parametrize(("slope", "seen"), [(0.2, {"x"}), (0.25, {"x", "z"})])
def test_a_column_is_seen_once_the_output_follows_it(slope, seen):
    frame = regression()
    frame["y_pred"] += slope * frame.z
    assert column_roles(study_of(frame)).seen == seen


def test_a_bend_that_a_linear_model_cannot_use_is_no_sign():
    frame = regression()
    assert not column_roles(study_of(frame.assign(y_true=frame.y_true + frame.z**2))).unseen


@pytest.mark.parametrize(("leaves", "slope", "unseen"), [(64, 1, set()), (65, 1, {"z"}), (8, 3, {"z"})])
def test_a_small_tree_may_have_seen_any_column_weaker_than_its_own(leaves, slope, unseen):
    frame = regression()
    steps = frame.y_pred.groupby(pd.qcut(frame.x, leaves, labels=False)).transform("mean")
    assert column_roles(study_of(frame.assign(y_pred=steps, y_true=frame.y_true + slope * frame.z))).unseen == unseen


@pytest.mark.parametrize(("noise", "unseen"), [(3.4, set()), (2.4, {"z"})])
def test_even_a_small_tree_would_have_used_a_strong_echo_of_the_label(noise, unseen):
    frame = regression()
    frame = frame.assign(y_pred=2 * frame.x.round(), z=frame.y_true + noise * frame.z)
    assert column_roles(study_of(frame)).unseen == unseen


def test_training_rows_can_show_that_the_output_follows_a_column():
    frame = regression(2100)
    frame = frame.assign(y_pred=frame.y_pred + 0.4 * frame.z, y_true=frame.y_true + 1.6 * frame.z)
    frame.loc[2000:, "y_pred"] = 2 * frame.x
    assert column_roles(study_of(frame[2000:])).unseen == {"z"}
    assert not column_roles(study_of({"train": frame[:2000], "val": frame[2000:]})).unseen


@pytest.mark.parametrize("curve", [np.positive, np.exp])
@pytest.mark.parametrize("rows", [200, 800, 4000])
def test_an_outcome_beside_a_good_model_is_not_used(curve, rows):
    x, z, noise, blur = np.random.default_rng(0).normal(size=(4, rows))
    truth = x + 0.3 * np.abs(z)
    outcome = truth + 0.1 * noise
    frame = pd.DataFrame({"x": x, "z": z, "y_pred": truth, "y_true": curve(outcome), "after": outcome + 0.02 * blur})
    assert not used_among(study_of(frame), frozenset({"after"}))


def test_an_outcome_that_tells_many_classes_apart_is_not_used():
    x, noise = np.random.default_rng(0).random((2, 3000))
    label = (x * 9).astype(int)
    scores = np.exp(-((x[:, None] * 9 - 0.5 - np.arange(9)) ** 2))
    frame = pd.DataFrame(scores / scores.sum(axis=1, keepdims=True)).add_prefix("prob_")
    frame = frame.assign(y_true=label, noise=noise, after=[f"desk {each}" for each in label])
    assert not used_among(study_of(frame), frozenset({"after"}))


def test_a_model_of_one_very_strong_column_uses_it():
    frame = regression().drop(columns="z")
    frame["y_true"] = frame.y_pred + (frame.y_true - frame.y_pred) / 10
    study = study_of(frame)
    assert "x" not in column_roles(study).seen
    assert used_among(study, frozenset({"x"})) == {"x"}
