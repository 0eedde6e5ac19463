"""What two runs' analyses concluded, and which findings the runs share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from reportgen.assembly.findings import rank_findings
from reportgen.core.report import SEVERITIES, Finding, Section
from reportgen.study import Study


@dataclass(frozen=True)
class Checks:
    """A run's own findings: those of its comparison with an earlier run are not among them."""

    listed: Sequence[Finding] = ()  # each with its section
    folded: Sequence[Finding] = ()  # into their cause
    folded_ids: Collection[str] = ()  # all that a JSON report keeps of those
    checked: Collection[str] = ()  # the sections that ran
    sealed: bool = False
    scored_test: bool = False


def checks_of(study: Study, sections: Sequence[Section]) -> Checks:
    listed = rank_findings(sections, ())
    titles = {finding.title for finding in listed}
    folded = [finding for section in sections for finding in section.findings if finding.title not in titles]
    return Checks(
        listed,
        folded,
        folded_ids={finding.id for finding in folded},
        checked={section.id for section in sections if section.status == "ran"},
        sealed="test" in study.run.splits and study.is_sealed("test"),
        scored_test="test" in study.scored,
    )


def only_in(one: Checks, other: Checks) -> list[str]:
    """The findings of one run that the other was checked for and does not have."""
    if one.scored_test and other.sealed:
        return []  # any of them may rest on test scores
    raised = {*(finding.id for finding in other.listed), *other.folded_ids}
    found = (finding.id for finding in one.listed if finding.id not in raised and finding.section in other.checked)
    return list(dict.fromkeys(found))


def marked(study: Study, sections: Sequence[Section], earlier: Checks) -> list[Section]:
    """The sections, with `in_baseline` set on each finding that the earlier run has too."""
    folded = {finding.title for finding in checks_of(study, sections).folded}

    def mark(finding: Finding) -> Finding:
        return replace(finding, in_baseline=_had(earlier, finding, study, is_folded=finding.title in folded))

    return [replace(section, findings=[*map(mark, section.findings)]) for section in sections]


def _had(earlier: Checks, finding: Finding, study: Study, is_folded: bool) -> bool:
    if is_folded and finding.id in earlier.folded_ids and not earlier.folded:
        return True  # its severity and columns were not stored, so it follows its cause
    as_severe = SEVERITIES[: SEVERITIES.index(finding.severity) + 1]
    alike = [old for old in (*earlier.listed, *earlier.folded) if old.id == finding.id and old.severity in as_severe]
    known = {column for old in alike for column in old.columns}
    return bool(alike) and all(column in known or study.accepts(finding.id, column) for column in finding.columns)
