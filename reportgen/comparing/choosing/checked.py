"""The section on what was checked for which run, and why some were set aside."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from reportgen.comparing.choosing.decision import Decision
from reportgen.core.blocks import Cell, Table
from reportgen.core.report import Section
from reportgen.wording import listing, plural, quote, short_name

ID = "checks"
OPEN_ROWS = 5


def checks_section(decision: Decision) -> Section:
    """It raises the recommended run's findings as its own."""
    choice, examiner = decision.recommended, decision.examiner
    findings = [replace(each, section=ID) for each in examiner.findings(choice.typical)] if choice else []
    rows: list[list[Cell]] = [
        [short_name(each.name), critical[0].title or critical[0].id, critical[0].advice]
        for each in decision.overall
        if (critical := decision.critical(each))
    ]
    title = f"{plural(len(rows), 'run')} set aside"
    blocks = [Table(title, ["Run", "Critical finding", "Next"], rows, folded=len(rows) > OPEN_ROWS)] if rows else []
    next_step = (
        f"Run reportgen build on {quote(choice.typical.name)} for its evidence and what to try." if choice else ""
    )
    return Section(
        ID,
        "What was checked",
        " ".join(_depths(decision)),
        next_step,
        "",
        blocks,
        findings,
        outcome="flagged" if findings else "informs",
    )


def _depths(decision: Decision) -> Iterator[str]:
    examiner = decision.examiner
    names: dict[str, list[str]] = {"full": [], "screened": [], "stored": []}
    for entrant in examiner.checks:
        names[examiner.depth(entrant)].append(quote(entrant.name))
    if names["full"]:
        yield f"Analysed in full: {listing(names['full'], 6) if names['screened'] or names['stored'] else 'every run'}."
    if names["screened"]:
        ran = [s for each in examiner.checks if examiner.depth(each) == "screened" for s in examiner.sections(each)]
        leaks = list(dict.fromkeys(section.leak for section in ran if section.leak and section.status == "ran"))
        of_data = f", and their data for {listing(leaks, len(leaks))}" if leaks else ""
        yield (
            f"{plural(len(names['screened']), 'run was', 'runs were')} only screened, so may hide more: their "
            f"predictions were checked without the features{of_data}."
        )
    if names["stored"]:
        yield f"The findings of {listing(names['stored'])} are as a JSON report gave them."
    if crashed := [quote(each.name) for each in examiner.checks if examiner.crashed(each)]:
        yield f"A check crashed on {listing(crashed)}."
    if decision.recommended and (sections := examiner.sections(decision.recommended.typical)):
        leaks = [section.leak for section in sections if section.leak and section.outcome == "passed"]
        name = quote(decision.recommended.typical.name)
        found = f"Looked for and not found in {name}: {listing(leaks, len(leaks))}."
        yield found if leaks else f"No leak could be ruled out in {name} with this input."
