"""Ranking findings, and naming each cause once."""

import pandas as pd

from reportgen.assembly.findings import rank_findings
from reportgen.core.report import Finding, Section
from tests.runs import build


def ranked(*findings, ignored=()):
    return rank_findings([Section("any", "Any", findings=findings)], ignored)


def test_a_consequence_is_listed_under_its_cause():
    cause = Finding("label-shift", "warning", "shifted", "")
    (only,) = ranked(Finding("miscalibrated", "warning", "off", "", explained_by=["label-shift"]), cause)
    assert (only.id, only.consequences) == ("label-shift", ["off"])


def test_a_note_never_hides_a_warning():
    consequence = Finding("miscalibrated", "warning", "off", "", explained_by=["overfit"])
    assert [f.id for f in ranked(Finding("overfit", "note", "gap", ""), consequence)] == ["miscalibrated", "overfit"]


def test_a_search_without_a_direction_does_not_pass_for_checked():
    trials = pd.DataFrame(
        {"number": range(4), "value": [3, 1, 2, 4], "params_depth": [4, 2, 1, 3], "state": "COMPLETE"}
    )
    assert build({"search": trials}).verdict.title == "Nothing could be judged"
    assert "--direction" in build({"search": trials}).verdict.text
    assert build({"search": trials}, direction="minimize").verdict.title == "No problem found"


def test_a_broken_model_is_not_listed_under_a_milder_cause():
    broken = Finding("worse-on-test", "warning", "worse", "", explained_by=["feature-drift"], effect="breaks")
    found = ranked(Finding("feature-drift", "warning", "drifts", ""), broken, ignored=["feature-drift"])
    assert [(finding.id, finding.stands) for finding in found] == [("worse-on-test", True), ("feature-drift", False)]


def test_a_new_finding_is_not_listed_under_one_that_the_baseline_has():
    old = Finding("label-shift", "warning", "shifted", "", in_baseline=True)
    assert len(ranked(old, Finding("miscalibrated", "warning", "off", "", explained_by=["label-shift"]))) == 2
