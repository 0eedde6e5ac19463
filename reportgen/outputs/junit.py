"""JUnit XML: a test case for each finding, for each check without one, for each limit and for each gap."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reportgen.core.report import Finding, Report, Section

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def render(report: Report) -> str:
    cases = [case for section in report.sections.values() for case in _section_cases(report, section)]
    cases += [_case("limits", each.name, None if each.passed else "failure", each.message) for each in report.limits]
    cases += [_case("verdict", gap.title, "failure", gap.text) for gap in report.gaps]
    totals = {"tests": str(len(cases))} | {
        total: str(sum(case.find(result) is not None for case in cases))
        for total, result in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped"))
    }
    root = Element("testsuites", name="reportgen", attrib=totals)
    suite = SubElement(root, "testsuite", {"name": report.title, **totals, "timestamp": report.created[:-1]})
    suite.extend(cases)
    SubElement(suite, "system-out").text = report.description
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"


def _section_cases(report: Report, section: Section) -> Iterator[Element]:
    findings = [finding for finding in report.findings if finding.section == section.id]
    for id in dict.fromkeys(finding.id for finding in findings):
        yield _finding_case(report, [finding for finding in findings if finding.id == id])
    if section.status == "ran" and not findings:
        # A section whose finding is listed under its cause did not pass either.
        result = "skipped" if section.outcome in ("unclear", "flagged") else None
        yield _case(section.id, section.title, result, section.verdict)
    elif section.status != "ran" and section.applicable:
        result = "error" if section.status == "failed" else "skipped"
        yield _case(section.id, section.title, result, section.shareable_reason)


def _finding_case(report: Report, alike: Sequence[Finding]) -> Element:
    """Viewers merge cases of one name, so findings of one id share a case."""
    worst = alike[0]
    details = "\n\n".join("\n".join([each.title, *each.consequences, f"Next: {each.advice}"]) for each in alike)
    if worst.accepted:
        return _case(worst.section, worst.id, "skipped", f"Accepted: {worst.title}", details)
    # Without a gate, a warning still must not look like a pass.
    fails = any(map(report.trips_gate, alike)) if report.settings.get("fail_on") else worst.stands
    message = f"{worst.severity}: {worst.title}"
    return _case(worst.section, worst.id, "failure" if fails else None, message, details)


def _case(group: str, name: str, result: str | None, message: str, details: str = "") -> Element:
    case = Element("testcase", classname=f"reportgen.{group}", name=name)
    told = SubElement(case, result, message=message) if result else SubElement(case, "system-out")
    told.text = details or message
    return case
