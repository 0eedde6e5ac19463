"""Which findings the baseline has too."""

import numpy as np
import pytest

import reportgen
from reportgen.comparing.checks import checks_of, marked
from reportgen.core.report import Finding, Section
from reportgen.study import Study
from tests.comparing.runs import finding_of, run_of
from tests.sharing import predictions


def sections(severity, *columns, id="leak"):
    return [Section("check", "", findings=[Finding(id, severity, "A title.", "", columns)])]


@pytest.mark.parametrize(
    ("now", "old"),
    [
        (sections("warning", "a", "b"), True),
        (sections("note", "a"), True),
        (sections("warning", "a", "accepted"), True),
        (sections("critical", "a"), False),
        (sections("warning", "a", "c"), False),
        (sections("warning", "a", id="other"), False),
    ],
)
def test_a_finding_is_old_on_the_same_columns_and_no_more_severe(now, old):
    study = Study(run_of(np.arange(4) % 2, {"ignore": ("leak:accepted",)}))
    (section,) = marked(study, now, checks_of(study, sections("warning", "a", "b")))
    assert section.findings[0].in_baseline == old


@pytest.mark.parametrize("baseline", ["before", "before.json"])
def test_only_new_lets_an_old_finding_through_and_never_a_regression(tmp_path, baseline):
    def run(noise):
        frame = predictions(noise=noise)
        return {"val": frame.assign(y_score=frame.y_score**2)}

    earlier = reportgen.build(run(0.5), fail_on="warning")
    earlier.save_run(tmp_path / "before")
    earlier.save(tmp_path / "before.json")
    options = {"baseline": tmp_path / baseline, "fail_on": "warning", "only_new": True}
    assert not earlier.passed and reportgen.build(run(0.5), **options).passed
    worse = reportgen.build(run(2), **options)
    worse.save(tmp_path / "worse.json")
    assert not worse.passed
    again = reportgen.build(run(9), **options | {"baseline": tmp_path / "worse.json"})
    assert not finding_of(again).in_baseline and not again.passed
