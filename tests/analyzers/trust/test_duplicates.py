"""Copies, and rows that match by chance."""

import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.trust import duplicates
from tests.analyzers.trust.fitted import findings_of
from tests.analyzers.trust.kin.support import fitted, jittered, table
from tests.analyzers.trust.support import binary, cut, memorised, unscored
from tests.runs import alarms, build, finding, frames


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


def test_copies_among_coarse_features_are_found_by_their_measured_label():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(4, size=(3000, 3))).add_prefix("x")
    run = cut(rows.assign(y_true=rows.x0 + rng.normal(size=3000), y_pred=rows.x0 + 0.1))
    assert not finding(build(run), "duplicate-rows")
    run["val"] = pd.concat([run["val"], run["train"][:60]])
    assert finding(build(run), "duplicate-rows").evidence["rows"] == 60


def with_idle_accounts(vectors):
    """Three rows in ten are one of a few vectors, nearly all negative; four training negatives in five are dropped."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 6))
    idle = rng.random(6000) < 0.3
    x[idle] = rng.integers(vectors, size=(idle.sum(), 1))
    score = np.where(idle, 0.005, 1 / (1 + np.exp(1 - x[:, 0])))
    run = cut(pd.DataFrame(x).add_prefix("x").assign(y_true=(rng.random(6000) < score) * 1, y_score=score))
    return run | {"train": run["train"][(run["train"].y_true == 1) | (rng.random(4200) < 0.2)]}


@pytest.mark.parametrize("vectors", [1, 4, 40])
def test_common_vectors_are_no_copies_after_undersampling_and_hide_none(vectors):
    run = with_idle_accounts(vectors)
    assert not finding(build(run), "duplicate-rows")
    run["val"] = pd.concat([run["val"], run["train"][run["train"].x0 % 1 != 0][:300]])
    assert finding(build(run), "duplicate-rows").evidence["rows"] >= 300


def test_a_small_class_that_was_oversampled_many_times_is_copies():
    rows = frames()["train"].drop(columns=["user_id", "timestamp"])
    oversampled = pd.concat([rows[rows.y_true == 0][:600], *[rows[rows.y_true == 1][:10]] * 60])
    assert "duplicate-rows" in alarms(build(cut(oversampled)))


def test_rows_that_match_in_metadata_are_no_copies_unless_the_model_remembers_them():
    shops = pd.DataFrame(np.random.default_rng(5).normal(size=(1500, 2)), columns=["latitude", "longitude"])
    train, val = binary(1000).join(shops), binary(1000, seed=1).join(shops[500:].reset_index(drop=True))
    report = build({"train": train, "val": val})
    assert (alarms(report), report.sections["duplicates"].outcome) == (set(), "unclear")
    val.loc[:499, "y_true"] = train.y_true[500:].to_numpy()
    run = memorised({"train": train, "val": val}, val.index < 500)
    assert finding(build(run), "duplicate-rows").severity == "critical"


def test_rows_that_differ_in_a_text_that_was_left_out_are_not_twins():
    def pairs(rows, start):
        premise = [f"The committee met on day {n % 100} and argued about the harbour for hours" for n in range(rows)]
        other = [f"Somebody says that claim number {start + n} follows from what was said there" for n in range(rows)]
        return binary(rows, seed=start).assign(text=premise, hypothesis=other)

    train, val = pairs(100, 0), pairs(100, 100)
    assert not finding(build({"train": train, "val": val}), "duplicate-rows")
    assert (
        finding(build({"train": train, "val": pd.concat([val, train[:20]])}), "duplicate-rows").evidence["rows"] == 20
    )


@pytest.mark.parametrize(("repeats", "severity"), [(250, "warning"), (1500, "critical")])
def test_a_tables_own_repeats_are_critical_only_if_they_hide_much_of_the_error(repeats, severity):
    rows = table(3000)
    (found,) = findings_of(duplicates, fitted(pd.concat([rows, rows[:repeats]])))
    assert found.severity == severity and found.evidence["seen"].value > 0.99


def test_augmenting_the_training_split_does_not_turn_chance_matches_into_copies():
    rows = (table(3000, width=4) * [2, 2, 2, 2, 1]).round()
    frame = pd.concat([jittered(rows[:2000]), rows]).astype({"y_true": int})
    assert not findings_of(duplicates, fitted(frame, np.arange(5000) >= 4000))
