"""What the command prints."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from reportgen.core.report import Report
from reportgen.wording import listing

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, stream: TextIO | None = None) -> None:
    """Names from users' files must not act as terminal escapes."""
    print(_CONTROL.sub("?", text), file=stream)


def progress(step: str) -> None:
    """Replaces the previous step; an empty one clears the line."""
    if sys.stderr.isatty():
        print(f"\r{step:<60}\r", end="", file=sys.stderr, flush=True)


def summary(report: Report, paths: Sequence[Path]) -> str:
    lines = [f"{report.verdict.title}.", report.verdict.text]
    if report.comparison:
        lines.append(report.comparison.summary)
    for finding in report.findings:
        status = " (accepted)" if finding.accepted else " (in the baseline too)" if finding.in_baseline else ""
        lines += ["", f"{finding.severity.upper()} {finding.id}{status}", f"  {finding.title}"]
        lines.append(f"  Next: {finding.advice}")
    lines.append("")
    lines += [f"CRASHED {section.id}: {section.reason}" for section in report.crashed]
    lines += [f"Gate failed: {failure}" for failure in report.gate_failures]
    if report.has_gate and report.passed:
        lines.append(f"Gate passed. {report.gate_remark}".strip())
    lines += [f"Wrote {path}" for path in paths]
    holders = {".html": "the page", ".json": "the JSON report", ".eml": "the email's attachment"}
    holding = dict.fromkeys(holders[path.suffix.lower()] for path in paths if path.suffix.lower() in holders)
    if holding and report.lists_rows:
        lines.append(f"Values from the single rows listed are in {listing(list(holding))}; --redact leaves them out.")
    return "\n".join(" ".join(line.splitlines()) for line in lines)
