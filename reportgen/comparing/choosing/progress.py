"""The runs in their order: how the score moved, what changed, and which findings came and went."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.comparing.checks import only_in
from reportgen.comparing.choosing.contest import Contender
from reportgen.comparing.choosing.decision import Decision
from reportgen.comparing.choosing.seeds import without_seed
from reportgen.comparing.differences import differences
from reportgen.core.blocks import Block, Cell, Series, Table, XYChart
from reportgen.core.record import Record
from reportgen.core.report import Section
from reportgen.wording import alike, capital, listing, quote, short_name

ALL_SHOWN = 15  # with more runs, only the steps to a new best are in the open table
HOW_TO_READ = (
    "The runs stand in the order in which they were given, or in that of their names. Each is set against the one "
    "before it. A finding is new or gone only if the same check ran on both."
)


@dataclass(frozen=True)
class Step(Record):
    name: str
    changes: Sequence[str]
    new_findings: Sequence[str]
    gone_findings: Sequence[str]


@dataclass(frozen=True)
class Values(Record):
    steps: Sequence[Step]


def steps_of(decision: Decision) -> dict[Contender, Step]:
    first, checks = decision.contenders[0], decision.examiner.checks
    steps = {first: Step(first.name, [], [], [])}
    for earlier, each in zip(decision.contenders, decision.contenders[1:], strict=False):
        now, before = each.typical, earlier.typical
        recipes = [now.run.recipe, before.run.recipe]
        changes = differences(*(map(without_seed, recipes) if len(each.scores) + len(earlier.scores) > 2 else recipes))
        steps[each] = Step(
            each.name, changes, only_in(checks[now], checks[before]), only_in(checks[before], checks[now])
        )
    return steps


def progress_section(decision: Decision, steps: dict[Contender, Step]) -> Section | None:
    if len(steps) < 2 or all(each.typical.from_table for each in steps):
        return None
    records = _records(decision)
    blocks: list[Block] = [_chart(decision, records)] if len(decision.trusted) > 2 else []
    if any(_told(step) for step in steps.values()):
        every = _table(decision, steps, list(steps), "What changed from run to run")
        if len(steps) > ALL_SHOWN:
            blocks.append(_table(decision, steps, records[-ALL_SHOWN:], "The runs that set a new best"))
        blocks.append(replace(every, folded=len(steps) > ALL_SHOWN))
    verdict = " ".join(filter(None, [_course(decision, records), _findings(list(steps.values()))]))
    values = Values(list(steps.values()))
    return Section("progress", "Progress", verdict, "", HOW_TO_READ, blocks, values=values, outcome="informs")


def _records(decision: Decision) -> list[Contender]:
    """The runs that scored better than all before them."""
    records: list[Contender] = []
    for each in decision.contenders:
        if each in decision.trusted and (not records or decision.metric.sign * (each.value - records[-1].value) > 0):
            records.append(each)
    return records


def _course(decision: Decision, records: Sequence[Contender]) -> str:
    if not records:
        return "No run's score can be trusted."
    first, settled = records[0], next(each for each in decision.contenders if each in decision.tied)
    later = len(decision.contenders) - 1 - decision.contenders.index(settled)
    since = f"No run after {quote(settled.name)} has clearly beaten it." if later else ""
    if settled is first:
        return since or f"Only the last run, {quote(first.name)}, can be trusted."
    start, end = alike(first.score, decision.leader.score)
    moved = f"went from {start} in {quote(first.name)} to {end} in {quote(decision.leader.name)}"
    return f"{capital(decision.metric.label)} {moved}. {since}".strip()


def _findings(steps: Sequence[Step]) -> str:
    came = list(dict.fromkeys(id for step in steps for id in step.new_findings))
    went = list(dict.fromkeys(id for step in steps for id in step.gone_findings))
    kinds = {
        "came and went": [id for id in came if id in went],
        "came": [id for id in came if id not in went],
        "went": [id for id in went if id not in came],
    }
    return " ".join(f"Findings that {kind}: {listing(ids)}." for kind, ids in kinds.items() if ids)


def _told(step: Step) -> str:
    findings = {"New": step.new_findings, "Gone": step.gone_findings}
    return " ".join([*step.changes, *(f"{kind}: {', '.join(ids)}." for kind, ids in findings.items() if ids)])


def _table(decision: Decision, steps: dict[Contender, Step], listed: Sequence[Contender], title: str) -> Table:
    numbers = {each: number for number, each in enumerate(steps, start=1)}
    rows: list[list[Cell]] = [
        [numbers[each], short_name(each.name), _told(steps[each]) or None, each.score.value] for each in listed
    ]
    return Table(title, ["No.", "Run", "Since the run before", capital(decision.metric.label)], rows)


def _chart(decision: Decision, records: Sequence[Contender]) -> XYChart:
    scores = {number: each for number, each in enumerate(decision.contenders, start=1) if each in decision.trusted}
    best, so_far = records[0], []
    for each in scores.values():
        best = each if each in records else best
        so_far.append(best.value)
    series = [
        Series("each run", list(scores), [each.value for each in scores.values()], "points"),
        Series("best so far", list(scores), so_far, "line"),
    ]
    title = f"The best score came with run {decision.contenders.index(best) + 1:,} of {len(decision.contenders):,}"
    return XYChart(title, "Run, in order", capital(decision.metric.label), series)
