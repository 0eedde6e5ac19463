"""Ranks the sections' steps on one scale, and says what each is worth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from reportgen.core.plan import Gain, Plan, Step
from reportgen.core.report import Finding, Section
from reportgen.wording import capital, listing, show, whole_percent

MOST_STEPS = 5  # more than anyone does before the next report


def plan_of(sections: Sequence[Section], findings: Sequence[Finding], untried: Sequence[str] = ()) -> Plan:
    """`untried` are sentences on what to supply so that more can be tried."""
    steps = _ranked([step for section in sections for step in section.steps])[:MOST_STEPS]
    tried = [attempt for section in sections for attempt in section.tried]
    worded = [replace(step, worth=_worth(step.gain) + _why_later(step, steps)) for step in steps]
    return Plan(worded, tried, _note(steps, tried, findings, untried))


def _ranked(steps: list[Step]) -> list[Step]:
    waiting, ranked = sorted(steps, key=_standing), []
    while waiting:
        # A step that failed on test holds no other back.
        ahead = {step.action for step in waiting if not _failed(step)}
        ranked.append(next((step for step in waiting if ahead.isdisjoint(step.after)), waiting[0]))
        waiting.remove(ranked[-1])
    return ranked


def _failed(step: Step) -> bool:
    return step.gain is not None and step.gain.held is False


def _standing(step: Step) -> tuple[bool, bool, float]:
    """Measured steps by their share of the error; then those without a figure; then those that failed on test."""
    return _failed(step), step.gain is None, -step.gain.share if step.gain else 0.0


def _worth(gain: Gain | None) -> str:
    if gain is None:
        return "The gain cannot be measured from these files."
    said = f"{capital(gain.label)} improves by {show(gain.estimate)} on {gain.rows}, "
    said += f"or {whole_percent(gain.share)} of the {gain.of}"
    if gain.held is None or gain.on_test is None or gain.test_share is None:
        return f"{said}."
    if gain.held:
        return f"{said}. It held on test, at {whole_percent(gain.test_share)}."
    return f"{said}. It did not hold on test, where the gain is {show(gain.on_test)}."


def _why_later(step: Step, steps: Sequence[Step]) -> str:
    for place, other in enumerate(steps[: steps.index(step)], start=1):
        if other.action in step.after and _standing(step) < _standing(other):
            return f" Take step {place} first, which would change this."
    return ""


def _note(steps: Sequence[Step], tried: Sequence[str], findings: Sequence[Finding], untried: Sequence[str]) -> str:
    leaks = any(finding.stands and finding.effect == "inflates" for finding in findings)
    if steps:
        is_measured = any(step.gain for step in steps)
        return "Close the leak first: it voids these gains until they are measured again." * (leaks and is_measured)
    if not tried:
        return ""
    nothing = f"Nothing tried does clearly better: {listing(tried, len(tried))}."
    if leaks:
        return f"{nothing} A leak flatters this model, so close it and look again."
    return " ".join([nothing, *(untried or ["That is no proof that nothing would."])])
