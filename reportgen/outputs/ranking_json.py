"""A comparison of runs as JSON, as docs/comparison.schema.json describes it."""

from __future__ import annotations

import json

from reportgen.core.ranking import Ranking
from reportgen.outputs.json import FORMAT, finding_entry, plain
from reportgen.version import __version__


def render(report: Ranking) -> str:
    expected = report.expected
    document = {
        "format": FORMAT,
        "kind": "comparison",
        "version": __version__,
        "created": report.created,
        "title": report.title,
        "task": report.task,
        "verdict": report.verdict,
        "passed": report.passed,
        "metric": report.metric,
        "split": report.split,
        "best": report.best,
        "recommended": report.recommended,
        "expected": expected and plain(expected.estimate) | {"why": expected.why},
        "optimism": report.optimism,
        "candidates": report.candidates,
        "findings": [finding_entry(finding) for finding in report.findings],
        "limits": report.limits,
        "gate_failures": report.gate_failures,
        "sections": {
            id: {
                "title": section.title,
                "verdict": section.verdict,
                "values": {**section.values, **section.private_values},
            }
            for id, section in report.sections.items()
        },
        "assumptions": report.assumptions,
        "settings": report.settings,
        "inputs": report.inputs,
    }
    return json.dumps(plain(document), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
