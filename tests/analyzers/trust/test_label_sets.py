"""The trust checks on multilabel runs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests.analyzers.trust.support import cut, multilabel
from tests.runs import alarms, build, finding


def run_of(**changes):
    run = {}
    for place, name in enumerate(["train", "val"]):
        rows = np.arange(1500) + 1500 * place
        when = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows, unit="h")
        run[name] = multilabel(1500, seed=place).assign(user_id=rows // 3, timestamp=when)
    return run | {"val": run["val"].assign(**changes)}


def test_a_clean_run_passes_every_check():
    report = build(run_of())
    assert (report.task, alarms(report)) == ("multilabel", set())
    for id in ("groups", "duplicates", "time", "label_shift", "drift", "design"):
        assert report.sections[id].outcome == "passed", id


def test_one_labels_shift_is_found_and_is_no_drift():
    run = run_of()
    run["val"] = run["val"][(run["val"].fear == 1) | (run["val"].index % 4 == 0)]
    report = build(run)
    before, after = (logit(rows.fear.mean()) for rows in run.values())
    assert finding(report, "label-shift").evidence["correction"]["fear"] == pytest.approx(after - before)
    assert not finding(report, "feature-drift")


@pytest.mark.parametrize(
    ("id", "changes"),
    [
        ("feature-drift", {"x0": lambda rows: rows.x0 + 1}),
        ("group-overlap", {"user_id": lambda rows: rows.user_id - 250}),
        ("time-overlap", {"timestamp": lambda rows: rows.timestamp - pd.Timedelta(days=20)}),
    ],
)
def test_each_fault_is_named(id, changes):
    assert alarms(build(run_of(**changes))) == {id}


def test_rows_copied_before_the_split_are_found():
    rows = multilabel(1500)
    assert "duplicate-rows" in alarms(build(cut(pd.concat([rows, rows]))))


def test_rows_cut_while_sorted_are_noted():
    rows = multilabel(600).sort_values(["anger", "joy", "fear"])
    assert finding(build({"train": rows[:400], "val": rows[400:]}), "unshuffled-split")
