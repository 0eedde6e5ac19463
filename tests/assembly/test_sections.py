import threading

import pytest

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.assembly.sections import analyze
from reportgen.core.report import Finding
from tests.analyzers.failures.support import study_of
from tests.runs import frames


@pytest.mark.parametrize(("leaks", "given"), [(False, [[]]), (True, [[], ["target-leak"]])])
def test_a_reader_of_findings_starts_early_and_again_only_after_a_leak(leaks, given):
    has_started, seen = threading.Event(), []

    def check(study):
        assert has_started.wait(30)
        return Result("", findings=[Finding("target-leak", "critical", "A leak.", "")] * leaks)

    def read(study, findings):
        seen.append([finding.id for finding in findings])
        has_started.set()
        return Result(f"{len(findings)} found")

    analyzers = [
        Analyzer("first", "", "", lambda study: Result("")),
        Analyzer("check", "", "", check, leak="a leak"),
        Analyzer("read", "", "", read, reads_findings=True),
    ]
    told = []
    sections = analyze(study_of(frames(rows=300)), analyzers, told.append)
    assert seen == given
    assert [section.id for section in sections] == ["first", "check", "read"]
    assert [section.verdict for section in told if section.id == "read"] == [f"{int(leaks)} found"]
