"""Turns the sections' findings into one ranked list that names each root cause once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from reportgen.core.report import SEVERITIES, Finding, Section

# Within a severity: what inflates the scores, then what harms the model, then the rest.
_FIRST = (
    "target-leak",
    "group-overlap",
    "duplicate-rows",
    "time-overlap",
    "worse-than-baseline",
    "preprocessing-leak",
    "reversed-scores",
    "misleading-accuracy",
    "label-shift",
    "overfit",
    "underfit",
)


def rank_findings(sections: Sequence[Section], ignored: Collection[str]) -> list[Finding]:
    raised = [
        replace(finding, section=section.id, accepted=finding.id in ignored)
        for section in sections
        for finding in section.findings
    ]
    raised.sort(key=_rank)
    roots = [_root_of(finding, raised) for finding in raised]
    return [
        replace(finding, consequences=[f.title for f, r in zip(raised, roots, strict=True) if r is finding is not f])
        for finding, root in zip(raised, roots, strict=True)
        if root is finding
    ]


def _rank(finding: Finding) -> tuple[bool, int, int]:
    place = _FIRST.index(finding.id) if finding.id in _FIRST else len(_FIRST)
    return finding.accepted, SEVERITIES.index(finding.severity), place


def _root_of(finding: Finding, raised: list[Finding]) -> Finding:
    """Only a cause that is at least as severe absorbs a finding; accepting it accepts its consequences too."""
    others = [other for other in raised if other is not finding]
    for cause in others:
        as_severe = SEVERITIES.index(cause.severity) <= SEVERITIES.index(finding.severity)
        if cause.id in finding.explained_by and as_severe:
            return _root_of(cause, others)
    return finding
