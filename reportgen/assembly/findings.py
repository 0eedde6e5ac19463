"""Turns the sections' findings into one ranked list that names each root cause once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from reportgen.core.report import EFFECTS, SEVERITIES, Finding, Section


def raised_in(sections: Sequence[Section], ignored: Collection[str]) -> list[Finding]:
    """Every finding, causes and consequences alike."""
    return [
        replace(finding, section=section.id, accepted=_is_accepted(finding, ignored))
        for section in sections
        for finding in section.findings
    ]


def rank_findings(sections: Sequence[Section], ignored: Collection[str]) -> list[Finding]:
    raised = raised_in(sections, ignored)
    raised.sort(key=lambda finding: (finding.accepted, *_gravity(finding)))
    roots = [_root_of(finding, raised) for finding in raised]
    return [
        replace(finding, consequences=[f.title for f, r in zip(raised, roots, strict=True) if r is finding is not f])
        for finding, root in zip(raised, roots, strict=True)
        if root is finding
    ]


def _is_accepted(finding: Finding, ignored: Collection[str]) -> bool:
    by_column = [f"{finding.id}:{column}" in ignored for column in finding.columns]
    return finding.id in ignored or (bool(by_column) and all(by_column))


def _gravity(finding: Finding) -> tuple[int, int]:
    """Lower is graver."""
    return SEVERITIES.index(finding.severity), EFFECTS.index(finding.effect)


def _root_of(finding: Finding, raised: list[Finding]) -> Finding:
    others = [other for other in raised if other is not finding]
    cause = next((other for other in others if _absorbs(other, finding)), None)
    return finding if cause is None else _root_of(cause, others)


def _absorbs(cause: Finding, finding: Finding) -> bool:
    """A consequence shares its cause's fate at the gate, so it never hides under a milder or an older one."""
    as_grave = all(ours <= theirs for ours, theirs in zip(_gravity(cause), _gravity(finding), strict=True))
    return cause.id in finding.explained_by and as_grave and (finding.in_baseline or not cause.in_baseline)
