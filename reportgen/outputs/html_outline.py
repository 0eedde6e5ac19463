"""The page's chapters, which sections start open, and what each has left to say after the summary."""

from __future__ import annotations

import re
from dataclasses import dataclass

from reportgen.core.blocks import Examples
from reportgen.core.report import Chapter, Finding, Report, Section

TITLES: dict[Chapter, str] = {
    "comparison": "How it compares",
    "quality": "How good it is",
    "trust": "Whether to trust it",
    "failures": "Where it fails",
    "training": "How it was trained",
    "other": "Other analyses",
}
_ALARMS = ("failed", "critical", "warning")  # the marks that a chapter takes from its sections, gravest first
_FIRST_SENTENCE = re.compile(r"(?:“[^”]*”|[^“])*?\.(?= [A-Z0-9“])")


@dataclass(frozen=True)
class Entry:
    """A section, as the page presents it."""

    section: Section
    findings: list[Finding]  # those in the summary that it raised, or whose consequence it found
    mark: str  # a severity, "accepted", "failed", or the outcome of a section without findings
    is_open: bool
    verdict: str
    next_step: str

    @property
    def is_consequence(self) -> bool:
        """Whether a finding of another section explains all that it found."""
        return bool(self.findings) and all(finding.section != self.section.id for finding in self.findings)

    @property
    def line(self) -> tuple[str, str]:
        """The verdict's first sentence, and the rest."""
        first = match[0] if (match := _FIRST_SENTENCE.match(self.verdict)) else self.verdict
        return first, self.verdict.removeprefix(first)


@dataclass(frozen=True)
class Part:
    """A chapter that has sections."""

    id: Chapter
    title: str
    entries: list[Entry]

    @property
    def mark(self) -> str | None:
        return next((mark for mark in _ALARMS if any(entry.mark == mark for entry in self.entries)), None)


def outline(report: Report) -> list[Part]:
    sections = [section for section in report.sections.values() if section.status != "skipped"]
    seen = next((section for section in sections if section.chapter == "failures" and _shows_inputs(section)), None)
    # Without a score, the page is a few sections on a log, a search or a ranking, and those are what it is read for.
    entries = [_entry(report, section, section is seen or report.headline is None) for section in sections]
    parts = [Part(id, title, [e for e in entries if e.section.chapter == id]) for id, title in TITLES.items()]
    return [part for part in parts if part.entries]


def unsaid(text: str, said: list[str]) -> str:
    """Without the sentences that stand elsewhere on the page."""
    for sentences in sorted(filter(None, said), key=len, reverse=True):
        text = re.sub(rf"(?:^|(?<=\. )){re.escape(sentences)}(?: |$)", "", text)
    return text.strip()


def _entry(report: Report, section: Section, is_wanted: bool) -> Entry:
    titles = {finding.title for finding in section.findings}
    own = [finding for finding in report.findings if finding.section == section.id]
    causes = [finding for finding in report.findings if finding not in own and titles & set(finding.consequences)]
    said = [text for finding in own + causes for text in (finding.title, finding.advice, *finding.consequences)]
    said += [report.comparison.summary] if report.comparison else []
    is_planned = any(report.plan.place_of(finding.id) for finding in own + causes)
    return Entry(
        section,
        own + causes,
        _mark(section, own + causes),
        is_open=is_wanted or section.featured or bool(section.findings) or section.status == "failed",
        verdict=unsaid(section.verdict, said),
        next_step="" if is_planned else unsaid(section.next_step, said),
    )


def _mark(section: Section, findings: list[Finding]) -> str:
    if section.status == "failed":
        return "failed"
    if findings:
        return next((finding.severity for finding in findings if not finding.accepted), "accepted")
    return section.outcome or "informs"


def _shows_inputs(section: Section) -> bool:
    """Whether it lists rows as the texts or pictures that they are."""
    examples = (row for block in section.blocks if isinstance(block, Examples) for row in block.rows)
    return any(example.text or example.picture for example in examples)
