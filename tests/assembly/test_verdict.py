"""The verdict claims no more than was checked."""

import numpy as np

from reportgen.core.report import Finding
from tests.runs import build, frames, planted

VAL = frames()["val"][["y_true", "y_score"]]


def test_the_title_says_how_much_is_wrong():
    assert build(VAL).verdict.title == "No problem found"
    assert build(VAL.assign(y_score=VAL.y_score**4)).verdict.title == "1 problem to act on"
    shuffled = build(VAL.assign(y_score=np.random.default_rng(0).normal(size=len(VAL)))).verdict
    assert shuffled.level == "warning" and "guessing" in shuffled.title
    assert build({"test": VAL}, seal_test=True).verdict.level == "incomplete"


def test_it_names_the_leaks_that_were_looked_for():
    assert "No leak could be ruled out" in build(VAL).verdict.text
    report = planted()
    named = report.verdict.text.partition("Looked for and not found")[2]
    checks = [section for section in report.sections.values() if section.leak]
    assert sum(section.outcome == "passed" for section in checks) >= 3
    assert all((section.leak in named) == (section.outcome == "passed") for section in checks)


def test_an_accepted_leak_is_not_called_absent():
    leak = Finding("leak", "critical", "It leaks.", "", effect="inflates")
    verdict = build(frames(), context="region", analyzers={"own": lambda splits: leak}, ignore="leak").verdict
    assert verdict.title == "No problem beyond those accepted" and "not found" not in verdict.text


def test_it_says_when_nothing_was_sealed():
    assert "Nothing was sealed" in build(VAL, seal_test=True).verdict.text
    assert "Nothing was sealed" not in build({"val": VAL, "test": VAL}, seal_test=True).verdict.text


def test_every_section_that_ran_has_an_outcome():
    for section in planted("drift").sections.values():
        assert (section.outcome is not None) == (section.status == "ran")
        assert (section.outcome == "flagged") == bool(section.findings)
