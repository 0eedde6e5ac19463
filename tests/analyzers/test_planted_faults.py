"""Every planted fault is named, alone; clean runs are quiet; missing input skips."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from benchmarks.runs import ALSO_TRUE, FAULTS, TASKS, Spec, tasks_of
from reportgen.analyzers.registry import ANALYZERS
from tests.analyzers.trust.support import cut
from tests.runs import alarms, build, finding, frames, planted
from tests.sharing import ROOT

PLANTED = [(f, task) for f in FAULTS for task in tasks_of(f)]


@pytest.mark.parametrize(("fault", "task"), PLANTED)
def test_a_clear_fault_is_named_and_nothing_else(fault, task):
    report = build(frames(fault=fault, task=task), **Spec(fault=fault).options)
    assert alarms(report) - ALSO_TRUE.get(fault, set()) == {FAULTS[fault][0]}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("rows", [300, 3000, 40_000])
def test_a_clean_run_raises_no_alarm(task, rows):
    report = planted(task=task, rows=rows)
    assert alarms(report) == set()
    assert report.verdict.level == "clear"


def test_under_hard_labels_rows_that_are_only_somewhat_harder_are_no_weak_slice():
    assert alarms(planted(rows=30_000, family="forest", hard_labels=True, seed=18)) == set()
    assert alarms(planted("weak-slice", rows=30_000, family="forest", hard_labels=True, seed=18)) == {"weak-slice"}


def test_round_values_that_happen_to_average_zero_were_not_standardised():
    assert alarms(planted(task="regression", rows=300, family="network", seed=303)) == set()


def test_the_other_classes_score_is_one_finding_and_is_not_flipped():
    report = build({name: rows.assign(y_score=1 - rows.y_score) for name, rows in frames().items()}, context="region")
    assert report.findings[0].id == "reversed-scores"
    assert not alarms(report) & {"miscalibrated", "underfit", "weak-slice"}
    assert report.splits["val"].metrics["roc_auc"].value < 0.2


def test_backward_scores_on_too_few_rows_for_an_alarm_still_get_the_hint():
    report = build(pd.DataFrame({"y_true": [0, 1] * 10, "y_score": [0.7, 0.3] * 8 + [0.5, 0.6, 0.6, 0.5]})[8:])
    assert "reversed-scores" not in alarms(report)
    assert "--positive" in report.sections["curves"].next_step


def test_outliers_do_not_hide_an_overfitted_regression():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(3000, 3))).add_prefix("x")
    run = cut(rows.assign(y_true=rows.x0 + rng.normal(size=3000)))
    run["train"].iloc[:2, -1] = 40
    model = DecisionTreeRegressor(random_state=0).fit(run["train"].filter(like="x"), run["train"].y_true)
    run = {name: frame.assign(y_pred=model.predict(frame.filter(like="x"))) for name, frame in run.items()}
    run["val"].iloc[0, -1] = 80
    assert finding(build(run), "overfit").severity == "warning"


def test_checks_without_their_input_are_skipped_and_say_what_to_supply():
    report = build(pd.DataFrame({"y_true": [0, 1] * 20, "y_pred": [0, 1, 1, 1] * 10}))
    ran = {"metrics", "curves", "thresholds", "design", "errors", "coverage", "class_mapping"}
    for section in report.sections.values():
        assert section.status == ("ran" if section.id in ran else "skipped"), section.id
        if section.status == "skipped" and section.applicable:
            assert re.search("supply|name|pass|give|add", section.reason, re.IGNORECASE), section.id


def test_every_finding_has_an_entry_in_the_docs():
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "findings").glob("*.md"))
    raised = {"worse-than-baseline", *(id for analyzer in ANALYZERS for id in analyzer.raises)}
    assert set(re.findall(r"^## `(.+)`$", docs, re.MULTILINE)) == raised
