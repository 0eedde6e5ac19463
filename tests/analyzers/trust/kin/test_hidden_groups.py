"""Groups that no column names."""

import numpy as np
import pandas as pd
import pytest

from tests.analyzers.trust.kin.support import fitted, named, raised, result_of

PEOPLE, VISITS = 150, 8
PERSON = np.repeat(np.arange(PEOPLE), VISITS)


def patients():
    rng = np.random.default_rng(0)
    fixed = pd.DataFrame({name: rng.integers(20, 80, PEOPLE)[PERSON] for name in ("age", "height", "weight")})
    frame = fixed.join(pd.DataFrame(rng.normal(size=(len(PERSON), 5))).add_prefix("x"))
    return frame.assign(y_true=frame.x0 + 2 * rng.normal(size=PEOPLE)[PERSON])


def recordings(people, each):
    rng, person = np.random.default_rng(0), np.repeat(np.arange(people), each)
    frame = pd.DataFrame(rng.normal(size=(people, 10))[person] + rng.normal(0, 0.35, (len(person), 10)))
    return frame.add_prefix("x").assign(y_true=rng.integers(2, size=people)[person]), person


def test_features_that_identify_a_patient_are_named():
    (finding,) = result_of(fitted(patients())).findings
    assert (finding.id, finding.severity) == ("hidden-groups", "critical")
    assert set(finding.columns) <= {"age", "height", "weight"}


def test_patients_kept_apart_or_of_no_use_to_know_raise_nothing():
    assert named(fitted(patients(), PERSON % 3 == 0)) == []
    assert named(fitted(patients().assign(y_true=lambda rows: rows.x0 + rows.age / 10))) == []


def test_an_age_that_moves_with_the_year_identifies_a_person_too():
    wave = np.tile(np.arange(VISITS), PEOPLE)
    panel = patients().assign(age=lambda rows: rows.age + wave, wave=wave + 1)
    panel = panel.assign(height=panel.height // 12, weight=panel.weight // 12)
    (finding,) = result_of(fitted(panel)).findings
    assert "“age” minus “wave”" in finding.title


@pytest.mark.parametrize(("people", "each"), [(120, 6), (25, 45)])
def test_rows_that_are_only_close_are_found_unless_kept_apart(people, each):
    frame, person = recordings(people, each)
    assert named(fitted(frame)) == ["hidden-groups"]
    assert named(fitted(frame, person % 3 == 0)) == []


def test_classes_that_are_clumps_are_not_groups():
    frame, person = recordings(60, 12)
    run = {name: rows.assign(y_true=person[rows.index].astype(str)) for name, rows in fitted(frame).items()}
    run = {name: rows.drop(columns="y_score").assign(y_pred=rows.y_true) for name, rows in run.items()}
    assert named(run, task="multiclass") == []


def test_a_named_group_is_left_to_its_own_check():
    run = {name: rows.assign(patient=PERSON[rows.index]) for name, rows in fitted(patients()).items()}
    assert raised(run, group="patient") == []


def test_a_fixed_column_is_tried_although_others_have_more_values():
    rng = np.random.default_rng(0)
    frame = patients().drop(columns=["height", "weight"]).round(2)
    frame = frame.assign(age=rng.uniform(20, 80, PEOPLE).round(2)[PERSON], sex=rng.integers(2, size=PEOPLE)[PERSON])
    assert "age" in result_of(fitted(frame)).findings[0].columns


def test_things_that_drift_from_year_to_year_are_found_unless_kept_apart():
    rng, state = np.random.default_rng(0), np.repeat(np.arange(50), 20)
    paths = rng.normal(size=(50, 1, 6)) + np.cumsum(rng.normal(0, 0.05, (50, 20, 6)), axis=1)
    frame = pd.DataFrame(paths.reshape(-1, 6)).add_prefix("x").assign(year=np.tile(np.arange(1990, 2010), 50))
    frame = frame.assign(y_true=rng.normal(size=50)[state] + rng.normal(0, 0.05, 1000))
    assert named(fitted(frame)) == ["hidden-groups"]
    assert named(fitted(frame, state % 3 == 0)) == []


def test_things_that_recur_in_later_rows_are_meant_to_be_known():
    day = np.tile(np.arange(VISITS), PEOPLE) * 30 + PERSON % 30
    assert named(fitted(patients().assign(day=day), day >= 180)) == []
