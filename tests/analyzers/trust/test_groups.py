"""Groups that the model was trained on."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reportgen.analyzers.trust.groups import analyze
from tests.analyzers.failures.support import study_of
from tests.analyzers.trust.kin.support import fitted
from tests.analyzers.trust.kin.test_hidden_groups import PERSON, patients
from tests.analyzers.trust.support import binary, memorised, regression
from tests.runs import alarms, build, finding, frames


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


@pytest.mark.parametrize(("rows", "outcome"), [(29, "unclear"), (30, "passed")])
def test_a_handful_of_rows_cannot_pass(rows, outcome):
    run = {
        "train": binary(200).assign(user_id=np.arange(200) // 2),
        "val": binary(rows).assign(user_id=999 + np.arange(rows) // 2),
    }
    assert build(run).sections["groups"].outcome == outcome


def test_held_out_splits_that_were_compared_only_with_each_other_do_not_pass():
    run = frames()
    assert build(run).sections["groups"].outcome == "passed"
    assert build({"val": run["val"], "test": run["test"]}).sections["groups"].outcome == "unclear"


@pytest.mark.parametrize(("shared", "found"), [(9, False), (10, True)])
def test_overlap_counts_from_one_row_in_a_hundred(shared, found):
    users = np.arange(1000) // 2
    run = {
        "train": binary(1000).assign(user_id=users),
        "val": binary(1000, seed=1).assign(user_id=users + 999 * (np.arange(1000) >= shared)),
    }
    assert bool(finding(build(run), "group-overlap")) == found


@pytest.mark.parametrize(("error", "severity"), [(0.955, "warning"), (0.945, "critical")])
def test_an_error_is_inflated_from_a_twentieth(error, severity):
    users = np.arange(1000) // 2
    val = regression(1000, np.where(users < 250, error, 1), seed=1).assign(user_id=users + 999 * (users >= 250))
    report = build({"train": regression(1000).assign(user_id=users), "val": val})
    assert finding(report, "group-overlap").severity == severity


def test_a_refit_measures_the_damage_where_every_group_was_seen():
    run = {name: rows.assign(patient=PERSON[rows.index]) for name, rows in fitted(patients()).items()}
    (found,) = analyze(study_of(run, True, group="patient")).findings
    assert (found.evidence["share"], found.severity) == (1, "critical")
    assert "would be about" in found.title
