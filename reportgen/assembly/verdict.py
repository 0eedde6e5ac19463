"""The one answer that leads every format. It claims no more than was checked."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.core.report import Finding, Report, Section, Verdict
from reportgen.wording import beside, capital, interval_of, listing, plural, show, split_name, value_of


def verdict_of(report: Report) -> Verdict:
    standing = [finding for finding in report.findings if finding.stands]
    critical = [finding for finding in standing if finding.severity == "critical"]
    unmet = [limit for limit in report.limits if not limit.passed]
    opening = [_score(report) or _conclusions(report, standing), *(gap.text for gap in report.gaps)]
    if report.crashed:
        opening.append(f"{plural(len(report.crashed), 'check')} crashed, so a fault may have gone unseen.")
    opening += _about_the_test_split(report)
    if critical:
        first = "the critical finding" if len(critical) == 1 else "the critical findings"
        advice = f"Fix {first} first: new data is likely to score worse."
        return Verdict("critical", "Do not trust these scores", _joined(*opening, advice))
    problems = f"{plural(len(standing), 'problem')} to act on" if standing else ""
    if report.crashed or report.gaps:
        title = "The checks are incomplete" if report.crashed else report.gaps[0].title
        return Verdict("incomplete", title, _joined(*opening, problems and f"{problems}."))
    title = _heading(standing)
    if unmet and not title:
        title = "A limit is not met" if len(unmet) == 1 else f"{len(unmet):,} limits are not met"
    if title or problems:
        count = f"{problems}." if title and problems else ""
        return Verdict("warning", title or problems, _joined(*opening, count, _leaks(report)))
    return Verdict("clear", _clear_title(report), _joined(*opening, _leaks(report), _unsettled(report)))


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _heading(standing: Sequence[Finding]) -> str:
    if not standing:
        return ""
    if standing[0].heading:
        return standing[0].heading
    return "These scores may be optimistic" if standing[0].effect in ("voids", "inflates") else ""


def _clear_title(report: Report) -> str:
    if any(finding.accepted and finding.severity != "note" for finding in report.findings):
        return "No problem beyond those accepted"
    if any(finding.effect == "blurs" for finding in report.findings):
        return "No problem found, but on few rows"
    return "No problem found"


def _score(report: Report) -> str:
    if (headline := report.headline) is None:
        return ""
    estimate = headline.estimate
    subject = f"{capital(split_name(headline.split))} {report.metric_label(headline.metric)} is"
    if estimate.value is None:
        return f"{subject} undefined: {estimate.reason}."
    sentence = f"{subject} {value_of(estimate)}"
    if interval := interval_of(estimate):
        sentence += f" (95% interval {interval})"
    to_beat, rival = headline.rival
    if to_beat is not None:
        sentence += f", against {beside(to_beat, estimate)} for {rival}"
    if headline.expected is None:
        return f"{sentence}."
    return f"{sentence}. On new data, expect about {show(headline.expected.estimate)}."


def _conclusions(report: Report, standing: Sequence[Finding]) -> str:
    """For a log, a search or annotations alone, whose own conclusion is the news."""
    if standing:
        return standing[0].title
    ran = [] if report.splits else [section for section in report.sections.values() if section.status == "ran"]
    return _joined(*(_conclusion(section) for section in ran[:2]))


def _conclusion(section: Section) -> str:
    return _joined(section.verdict, section.next_step) if section.outcome == "unclear" else section.verdict


def _about_the_test_split(report: Report) -> list[str]:
    test = report.splits.get("test")
    if test is None and report.settings.get("seal_test"):
        return ["Nothing was sealed: the run has no split called test."]
    if test is not None and not test.sealed and not test.metrics and report.headline and not report.gaps:
        return ["The test split was not scored."]
    return []


def _leaks(report: Report) -> str:
    checks = [section for section in report.sections.values() if section.leak]
    if not report.splits or any(finding.effect == "inflates" for finding in report.findings):
        return ""
    if passed := [section.leak for section in checks if section.outcome == "passed"]:
        return f"Looked for and not found: {listing(passed, len(passed))}."
    return "No leak could be ruled out with this input."


def _unsettled(report: Report) -> str:
    unclear = [section.title for section in report.sections.values() if section.outcome == "unclear"]
    if not unclear or not report.splits:
        return ""
    return f"{plural(len(unclear), 'check is', 'checks are')} not settled: {'; '.join(unclear)}."
