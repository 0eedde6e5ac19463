"""The gate: what trips it, what it accepts, and that every format gives the same answer."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import InputError, terminal
from reportgen.core.report import Finding
from tests.runs import build
from tests.sharing import SUFFIXES, email_of, predictions, write_run


def rows(**spec):
    return predictions(**{"rows": 600, "noise": 0.2} | spec)[["id", "y_true", "y_score"]]


def crash(splits):
    raise KeyError("a cell")


def raising(*findings):
    return {"own": lambda splits: list(findings)}


def written(report, folder):
    report.save(*(folder / f"report{suffix}" for suffix in SUFFIXES))
    texts = {suffix: (folder / f"report{suffix}").read_text(encoding="utf-8") for suffix in SUFFIXES}
    message = email_of(folder / "report.eml")
    return texts | {".eml": message["Subject"] + message.get_body(("plain",)).get_content()}


BROKEN = {
    "a failed limit": ({"val": rows()}, {"min": {"roc_auc": 0.99}}, "is below the minimum of 0.99"),
    "only training rows": ({"train": rows()}, {"fail_on": "critical"}, "only training rows were scored"),
    "a crash": ({"val": rows()}, {"fail_on": "critical", "analyzers": [crash]}, "crashed"),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_every_format_gives_the_same_answer_and_names_what_tripped_the_gate(kind, tmp_path):
    run, options, reason = BROKEN[kind]
    report = reportgen.build(run, static=True, **options)
    assert not report.passed and report.verdict.level != "clear"
    texts = written(report, tmp_path) | {"terminal": terminal.summary(report, [])}
    suite = ElementTree.fromstring(texts.pop(".xml"))
    assert int(suite.get("failures")) + int(suite.get("errors")) > 0
    assert json.loads(texts[".json"])["passed"] is False
    for text in texts.values():
        assert report.verdict.title in text and reason in text and "No problem found" not in text


def test_a_crash_does_not_pass_even_without_a_gate():
    assert not reportgen.build(rows(), analyzers=[crash]).passed


def test_a_limit_never_falls_back_on_the_training_score():
    report = build({"train": rows(), "val": rows(data=1)[["id", "y_true"]]}, min={"roc_auc": 0.6})
    assert [limit.passed for limit in report.limits] == [False]
    assert report.verdict.title == "Only training rows were scored"


@pytest.mark.parametrize("test", [rows(data=1).assign(y_score=np.nan), rows(data=1)[["id", "y_true"]]])
def test_a_limit_does_not_fall_back_on_validation_when_test_has_labels_but_no_predictions(test):
    report = build({"val": rows(), "test": test}, min={"roc_auc": 0.6})
    assert not report.passed and "val.roc_auc" in report.limits[0].message
    assert "test split was not scored" in report.verdict.text
    assert build({"val": rows(), "test": test}, min={"roc_auc": 0.6}, seal_test=True).passed


def test_a_test_split_without_labels_leaves_the_limit_to_validation():
    assert build({"val": rows(), "test": rows(data=1)[["id", "y_score"]]}, min={"roc_auc": 0.6}).passed


def test_no_limit_is_met_while_the_scores_leave_rows_out():
    voiding = raising(Finding("gaps", "warning", "Rows are missing.", "", effect="voids"))
    assert not build(rows(), min={"roc_auc": 0.6}, analyzers=voiding).passed
    assert build(rows(), min={"roc_auc": 0.6}, analyzers=voiding, ignore="gaps").passed


def test_a_baseline_that_cannot_be_compared_fails_a_gate_and_leads_the_verdict_without_one(tmp_path):
    baseline = write_run(tmp_path / "earlier", test=rows(data=2))
    ungated = build({"val": rows()}, baseline=baseline, seal_test=True)
    assert ungated.passed and ungated.verdict.title == "Not compared with the baseline"
    assert not build({"val": rows()}, baseline=baseline, seal_test=True, fail_on="critical").passed


def test_a_log_alone_can_pass_but_an_unranked_search_cannot():
    loss = 0.3 + np.exp(-np.arange(40) / 3)
    assert build({"history": pd.DataFrame({"epoch": range(40), "val_loss": loss})}, fail_on="warning").passed
    trials = pd.DataFrame({"number": range(4), "value": [3, 1, 2, 4], "params_d": [4, 2, 1, 3], "state": "COMPLETE"})
    assert not build({"search": trials}, fail_on="warning").passed


def test_a_finding_is_accepted_only_once_all_its_columns_are():
    drift = raising(Finding("drift", "warning", "They drift.", "", ["age", "a:b"]))
    assert not build(rows(), fail_on="warning", analyzers=drift, ignore="drift:age").passed
    assert build(rows(), fail_on="warning", analyzers=drift, ignore=["drift:age", "drift:a:b"]).passed
    nameless = raising(Finding("drift", "warning", "It drifts.", ""))
    assert not build(rows(), fail_on="warning", analyzers=nameless, ignore="drift:age").passed


def test_only_new_lets_through_what_the_baseline_has_too(tmp_path):
    flawed = rows(rows=2000).assign(y_score=lambda frame: frame.y_score**4)
    options = {"fail_on": "warning", "baseline": write_run(tmp_path / "flawed", val=flawed)}
    assert not build(flawed, **options).passed
    excused = build(flawed, only_new=True, **options)
    assert excused.passed and "miscalibrated" in excused.gate_remark
    assert not build(
        flawed, only_new=True, fail_on="warning", baseline=write_run(tmp_path / "sound", val=rows(rows=2000))
    ).passed


@pytest.mark.parametrize("options", [{"ignore": "overfitt:age"}, {"min_change": {"roc_aux": 0.1}}])
def test_a_misspelt_name_is_refused(options):
    with pytest.raises(InputError, match="Did you mean"):
        build(rows(), **options)
