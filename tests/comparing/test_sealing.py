"""Under --seal-test nothing may depend on the baseline's test predictions, wherever they stand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.comparing.sealing import sealed_run
from tests.comparing.runs import run_of
from tests.sharing import document_of, predictions

BARE = ["id", "a", "b", "c", "region"]


def sealed(baseline, task="binary", drop=()):
    run = {
        name: predictions(task, 300, data=data).drop(columns=list(drop)) for data, name in enumerate(("val", "test"))
    }
    return reportgen.build(run, baseline=baseline, seal_test=True, fail_on="critical")


def saved(frame, folder):
    frame.to_csv(folder / "old.csv", index=False)
    return folder / "old.csv"


@pytest.mark.parametrize(
    ("task", "drop", "rows"),
    [
        ("binary", [], slice(None)),
        ("binary", BARE[1:], slice(5)),
        ("binary", ["id"], slice(100)),
        ("binary", BARE, slice(None, None, -1)),
        ("multiclass", BARE, slice(2, None)),
        ("regression", BARE, slice(100)),
    ],
)
def test_a_table_of_test_rows_is_not_compared(tmp_path, task, drop, rows):
    report = sealed(saved(predictions(task, 300, data=1, model=1).drop(columns=drop)[rows], tmp_path), task)
    assert report.comparison is None and "sealed test rows" in report.sections["comparison"].reason
    assert not report.passed


@pytest.mark.parametrize(("drop", "data", "rows"), [([], 0, 300), (BARE, 0, 300), (["id"], 5, 400), (BARE, 5, 310)])
def test_other_rows_are_still_compared(tmp_path, drop, data, rows):
    assert (
        sealed(saved(predictions(rows=rows, data=data, model=1).drop(columns=drop), tmp_path)).comparison.split == "val"
    )


def test_row_numbers_that_restart_in_each_split_are_told_apart_by_their_labels(tmp_path):
    run = {name: predictions(rows=300, data=data).assign(id=range(300)) for data, name in enumerate(("val", "test"))}
    for name, frame in run.items():
        report = reportgen.build(run, baseline=saved(frame, tmp_path), seal_test=True)
        assert (report.comparison is None) == (name == "test")


def test_a_table_of_both_splits_is_compared_on_validation_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    documents = []
    for noise in (0.1, 9):
        both = pd.concat([predictions(rows=300, model=1), predictions(rows=300, data=1, noise=noise)])
        documents.append(document_of(sealed(saved(both, tmp_path))))
    assert documents[0] == documents[1] and documents[0]["sections"]["comparison"]["values"]["paired"]


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize("data", [0, 1])
def test_a_report_on_the_test_rows_is_not_compared(tmp_path, task, data):
    reportgen.build(predictions(task, 300, data=data, model=1)).save(tmp_path / "old.json")
    assert (sealed(tmp_path / "old.json", task).comparison is None) == (data == 1)


def test_the_findings_of_an_unsealed_report_are_not_used(tmp_path):
    val, test = (predictions(rows=600, data=data) for data in (0, 1))
    run = {"val": val.assign(y_score=val.y_score**6), "test": test}
    reportgen.build(run).save(tmp_path / "old.json")
    for seal_test in (False, True):
        report = reportgen.build(run, baseline=tmp_path / "old.json", seal_test=seal_test)
        assert {finding.in_baseline for finding in report.findings} == {not seal_test}


def holds_test_rows(test, earlier):
    """Each is the label and the other arrays of a lone split."""
    run, baseline = (run_of(label, **arrays) for label, arrays in (test, earlier))
    return not sealed_run(baseline, replace(run, splits={"test": replace(run.splits["val"], name="test")})).splits


@pytest.mark.parametrize(("relabelled", "held"), [(10, True), (11, False)])
def test_how_many_labels_must_agree_under_equal_ids(relabelled, held):
    ids = np.arange(100)
    assert holds_test_rows(((ids >= 50) * 1, {"ids": ids}), ((ids >= 50 - relabelled) * 1, {"ids": ids})) == held


@pytest.mark.parametrize(("extra", "held"), [(10, True), (11, False)])
def test_how_many_labels_may_be_unmatched(extra, held):
    assert holds_test_rows((np.arange(1000) % 2, {}), (np.arange(1000 + extra) % 2, {})) == held


@pytest.mark.parametrize(("distinct", "shared", "held"), [(95, 15, True), (95, 14, False), (94, 15, False)])
def test_how_many_rows_must_be_recognised(distinct, shared, held):
    test, earlier = np.arange(100.0) % distinct, np.arange(200.0) + distinct - shared
    splits = [(np.arange(len(x)) % 2, {"features": pd.DataFrame({"x": x})}) for x in (test, earlier)]
    assert holds_test_rows(*splits) == held
