import pandas as pd
import pytest

import reportgen
from reportgen.outputs import html, json


def prompted(strays, rows=400, classes=("joy", "fear", "anger")):
    expected = [classes[row % len(classes)] for row in range(rows)]
    output = [*strays, *expected[len(strays) :]]
    return pd.DataFrame(
        {"input": [f"what a day it was, day {row}" for row in range(rows)], "expected": expected, "output": output}
    )


def finding_of(report):
    return next((finding for finding in report.findings if finding.id == "invalid-answers"), None)


@pytest.mark.parametrize("classes", [("joy", "fear", "anger"), ("yes", "no")])
def test_the_rate_and_the_commonest_answers(classes):
    report = reportgen.build(prompted(["I cannot say"] * 12 + ["bliss"] * 8, classes=classes))
    assert finding_of(report).evidence["rate"] == 0.05
    assert report.splits["val"].metrics["accuracy"].value == pytest.approx(0.95)
    commonest = report.sections["answers"].private_values["commonest"]
    assert [(each.answer, each.rows) for each in commonest] == [("I cannot say", 12), ("bliss", 8)]


@pytest.mark.parametrize(("strays", "severity"), [(3, "note"), (4, "warning")])
def test_severity(strays, severity):
    assert finding_of(reportgen.build(prompted(["bliss"] * strays))).severity == severity


def test_a_run_without_stray_answers_has_no_such_section():
    assert not reportgen.build(prompted([])).sections["answers"].applicable


def test_redact_hides_the_answers():
    report = reportgen.build(prompted(["bliss"] * 12), redact=True)
    assert finding_of(report) and "bliss" not in json.render(report) + html.render(report, static=True)


@pytest.mark.parametrize(("prompt", "macro_f1", "strays"), [("v1", 0.5580, 0), ("v2", 0.3045, 6), ("v3", 0.4605, 32)])
def test_real_prompts(real_data, prompt, macro_f1, strays):
    """From scikit-learn, over the four true classes. One answer to v2 is "fear.", which counts as "fear"."""
    report = reportgen.build(real_data / "run_prompts" / "emotion.jsonl", model=prompt)
    assert report.headline.estimate.value == pytest.approx(macro_f1, abs=5e-5)
    assert (finding.evidence["invalid"] if (finding := finding_of(report)) else 0) == strays
