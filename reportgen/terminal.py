"""What the command prints."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from reportgen.core.blocks import Table
from reportgen.core.plan import Plan
from reportgen.core.report import Finding, Report
from reportgen.wording import listing, show

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, stream: TextIO | None = None) -> None:
    """Names from users' files must not act as terminal escapes."""
    print(_CONTROL.sub("?", text), file=stream)


def summary(report: Report, paths: Sequence[Path]) -> str:
    lines = [f"{report.verdict.title}.", report.verdict.text]
    if report.is_sampled:
        lines.append(f"{report.description}.")
    if report.comparison:
        lines.append(report.comparison.summary)
    if report.leaderboard:
        lines += ["", *_columns(report.leaderboard)]
    leaks, others = report.findings_around_plan()
    lines += [*_findings(report, leaks), *_plan(report.plan), *_findings(report, others)]
    lines.append("")
    lines += [f"CRASHED {section.id}: {section.reason}" for section in report.crashed]
    lines += [f"Gate failed: {failure}" for failure in report.gate_failures]
    if report.has_gate and report.passed:
        lines.append(f"Gate passed. {report.gate_remark}".strip())
    is_sampled = any((split.total_rows or 0) > split.rows for name, split in report.splits.items() if name != "train")
    rows = "the sampled held-out rows" if is_sampled else "every held-out row"
    remarks = {".csv": f", which holds the values of {rows}: share it as you would the data."}
    lines += [f"Wrote {path}{remarks.get(path.suffix.lower(), '')}" for path in paths]
    holders = {".html": "the page", ".json": "the JSON report", ".eml": "the email's attachment"}
    holding = dict.fromkeys(holders[path.suffix.lower()] for path in paths if path.suffix.lower() in holders)
    if holding and report.lists_rows:
        lines.append(f"Values from the single rows listed are in {listing(list(holding))}; --redact leaves them out.")
    return "\n".join(" ".join(line.splitlines()) for line in lines)


def _findings(report: Report, findings: Sequence[Finding]) -> list[str]:
    lines = []
    for finding in findings:
        status = " (accepted)" if finding.accepted else " (in the baseline too)" if finding.in_baseline else ""
        lines += ["", f"{finding.severity.upper()} {finding.id}{status}", f"  {finding.title}"]
        lines.append(f"  Next: {report.next_for(finding)}")
    return lines


def _plan(plan: Plan) -> list[str]:
    lines = ["", f"PLAN {plan.note}".strip()] if plan.steps or plan.note else []
    for place, step in enumerate(plan.steps, start=1):
        lines += [f"  {place}. {step.title}. {step.worth}", f"     {step.how}"]
    return lines


def _columns(table: Table) -> list[str]:
    rows = [table.columns, *([show(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
