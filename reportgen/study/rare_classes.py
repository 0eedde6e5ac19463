"""Keeps the name of a class that only a few rows have out of whatever may be shared."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from reportgen.core.blocks import Chart
from reportgen.core.report import MIN_NAMED_ROWS, Section
from reportgen.core.run import Run, is_present
from reportgen.tasks import task_named
from reportgen.wording import quote


def rare_classes(run: Run) -> list[str]:
    """A binary run's two classes say what the task is, so they are always named."""
    if not run.task or not run.classes or (task := task_named(run.task)).has_positive_class:
        return []
    rows = np.zeros(len(run.classes))
    for split in run.splits.values():
        if split.label is not None and len(label := split.label[is_present(split.label)]):
            rows += (task.label_shares(label, np.ones(len(label)), len(rows)) * len(label)).round()
    if run.invalid_class is not None:
        rows[run.invalid_class] = MIN_NAMED_ROWS  # our own name for stray answers, which no label has
    return [name for name, count in zip(run.classes, rows, strict=True) if count < MIN_NAMED_ROWS]


def renamed(run: Run, rare: list[str]) -> Run:
    """For --redact: no analysis gets to see the names."""
    if not rare:
        return run
    aliases = {name: f"(rare class {number})" for number, name in enumerate(rare, start=1)}
    classes = tuple(aliases.get(name, name) for name in run.classes)
    # A class's name is also part of its columns' names, such as proba_NAME.
    named = re.compile("|".join(map(_within_names, rare)), re.IGNORECASE)

    def unnamed(quoted: re.Match[str]) -> str:
        return "(a rare class)" if named.search(quoted[0]) else quoted[0]

    return replace(
        run,
        classes=classes,
        assumptions=tuple(re.sub("“.*?”", unnamed, _unnamed(text, rare)) for text in run.assumptions),
        left_out={column: why for column, why in run.left_out.items() if not named.search(column)},
    )


def _within_names(name: str) -> str:
    """As a whole word; or by either end, since quoting cuts the middle out of a long name."""
    if len(name) > 20:
        return f"{re.escape(name[:20])}|{re.escape(name[-20:])}"
    return rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"


def unnamed_in(section: Section, rare: list[str]) -> Section:
    """The sentences lose the names; a chart that has one stays on the page, and out of the email."""
    if not rare:
        return section
    findings = [replace(f, title=_unnamed(f.title, rare), advice=_unnamed(f.advice, rare)) for f in section.findings]
    return replace(
        section,
        verdict=_unnamed(section.verdict, rare),
        next_step=_unnamed(section.next_step, rare),
        findings=findings,
        blocks=[replace(b, private=True) if isinstance(b, Chart) and _shows(b, rare) else b for b in section.blocks],
    )


def _unnamed(text: str, rare: list[str]) -> str:
    for name in rare:
        text = text.replace(quote(name), "(a rare class)")
    return text


def _shows(chart: Chart, rare: list[str]) -> bool:
    contents = repr(chart)
    return any(mark in contents for name in rare for mark in (repr(name), quote(name), f"→ {name}"))
