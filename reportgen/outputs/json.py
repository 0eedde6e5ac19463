"""The JSON report, as docs/report.schema.json describes it. Keys may be added; none may change within a format."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from typing import Any

from reportgen.core.blocks import Estimate, Share
from reportgen.core.plan import Step
from reportgen.core.report import Finding, Headline, Report, Section
from reportgen.version import __version__
from reportgen.wording import natural_order

FORMAT = 1


def render(report: Report) -> str:
    document = {
        "format": FORMAT,
        "version": __version__,
        "created": report.created,
        "title": report.title,
        "description": report.description,
        "task": report.task,
        "classes": sorted(report.classes, key=natural_order),
        "positive": report.positive,
        "verdict": report.verdict,
        "passed": report.passed,
        "headline": report.headline and _headline(report.headline),
        "splits": report.splits,
        "findings": [finding_entry(finding) for finding in report.findings],
        "plan": [_step(step) for step in report.plan.steps],
        "plan_tried": report.plan.tried,
        "plan_note": report.plan.note,
        "limits": report.limits,
        "gate_failures": report.gate_failures,
        "sections": {id: _section(section) for id, section in report.sections.items()},
        "assumptions": report.assumptions,
        "settings": report.settings,
        "inputs": report.inputs,
    }
    return json.dumps(plain(document), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _headline(headline: Headline) -> dict[str, Any]:
    return {
        "metric": headline.metric,
        "split": headline.split,
        **plain(headline.estimate),
        "trivial": headline.trivial,
        "expected": headline.expected and plain(headline.expected.estimate) | {"why": headline.expected.why},
        "naive": headline.naive,
    }


def finding_entry(finding: Finding) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(finding).items()
        if name not in ("explained_by", "effect", "heading", "closure")
    }


def _step(step: Step) -> dict[str, Any]:
    gain = step.gain
    return {
        "action": step.action,
        "title": step.title,
        "metric": gain and gain.metric,
        "gain": gain and gain.estimate,
        "share": gain and gain.share,
        "measured_on": gain and gain.rows,
        "test_gain": gain and gain.on_test,
        "held_on_test": gain and gain.held,
        # With code, the whole of it can be run: the sentence becomes a comment.
        "how": f"# {' '.join(step.how.split())}\n{step.code}" if step.code else step.how,
    }


def _section(section: Section) -> dict[str, Any]:
    told = {name: getattr(section, name) for name in ("title", "status", "outcome", "reason", "verdict", "next_step")}
    raised = [finding.id for finding in section.findings]
    return told | {"raised": raised, "values": {**section.values, **section.private_values}}


def plain(value: Any) -> Any:
    """Only what strict JSON can hold; an undefined figure is null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Share):
        return plain(value.value)
    if isinstance(value, Estimate):
        return {name: plain(item) for name, item in vars(value).items() if name != "reason" or item}
    if is_dataclass(value) and not isinstance(value, Mapping):
        value = vars(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, Iterable) else str(value)
