"""The section on where the runs differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.comparing.candidate import Candidate
from reportgen.comparing.choosing.decision import Decision
from reportgen.comparing.choosing.disagreements import RIVALS, Average, Disagreements, Reversal, disagreements
from reportgen.core.blocks import Block, Cell, Table
from reportgen.core.record import Record
from reportgen.core.report import Section
from reportgen.core.run import Split
from reportgen.outputs.written import signed
from reportgen.study.examples import as_given, whereabouts
from reportgen.wording import capital, interval_of, percent, plural, quote, show, split_name, value_of

HOW_TO_READ = (
    f"The recommended run is set against the {RIVALS} best others. A class or slice is listed only where another run "
    "does better by more than chance, allowing for all that were tried. Runs with a critical finding are left out."
)


@dataclass(frozen=True)
class Values(Record):
    reversals: Sequence[Reversal]
    all_wrong: int
    average: Average | None


def differences_section(decision: Decision) -> Section | None:
    if (found := disagreements(decision)) is None:
        return None
    shows_rows = len(found.listed) > 0 and not decision.settings.redact
    blocks: list[Block] = [_reversals_table(found)] if found.reversals else []
    return Section(
        "differences",
        "Where they differ",
        " ".join(filter(None, [_order(decision, found), _common_errors(found), _average(decision, found.average)])),
        _next_step(found, shows_rows),
        HOW_TO_READ,
        [*blocks, *([_rows_table(decision, found)] if shows_rows else [])],
        values=Values(found.reversals, len(found.all_wrong), found.average),
        private_values={
            "all_wrong_rows": [*map(_own_split(decision, found).input_row, found.listed.rows)] if shows_rows else []
        },
        outcome="informs",
    )


def _order(decision: Decision, found: Disagreements) -> str:
    name = quote(found.subject.name)
    if not found.reversals:
        return f"No class or slice was found on which another run clearly beats {name}." * (len(decision.trusted) > 1)
    first, task = found.reversals[0], found.listed.task
    theirs, ours = (show(task.loss_cell(error)) for error in (first.error, first.recommended_error))
    rows = f"the {first.rows:,} rows where {first.where}"
    return f"{quote(first.run)} beats {name} on {rows}: its {task.loss_name} is {theirs}, against {ours}."


def _common_errors(found: Disagreements) -> str:
    runs, count = "both runs" if found.runs == 2 else f"all {found.runs:,} runs", len(found.all_wrong)
    fate = f"among the largest tenth of the errors in {runs}" if found.listed.task.has_quantity else f"wrong in {runs}"
    if not count:
        return f"No row is {fate}."
    share = f"{percent(count / found.own_errors)} of the errors of {quote(found.subject.name)}"
    return f"{plural(count, 'row is', 'rows are')} {fate}: {share}."


def _average(decision: Decision, average: Average | None) -> str:
    if average is None:
        return ""
    how = "A majority vote of" if average.by_vote else "Averaging"
    interval = interval_of(average.difference)
    gain = f"{signed(average.difference)}{interval and f' ({interval})'} against {quote(decision.leader.name)}"
    return f"{how} the {average.runs:,} tied runs would score {value_of(average.score)}, which is {gain}."


def _next_step(found: Disagreements, shows_rows: bool) -> str:
    if found.average and found.average.is_better:
        return f"If you can afford to serve {found.average.runs:,} models, combine them."
    if 2 * len(found.all_wrong) > found.own_errors:
        read = ", starting with the rows listed" * shows_rows
        return f"Most errors are common to all the runs, so look to the labels and features before tuning more{read}."
    return ""


def _reversals_table(found: Disagreements) -> Table:
    task = found.listed.task
    return Table(
        "Where the order changes",
        ["Where", "Rows", "Better run", f"Its {task.loss_name}", f"That of {quote(found.subject.name)}"],
        [
            [capital(each.where), each.rows, each.run, *map(task.loss_cell, (each.error, each.recommended_error))]
            for each in found.reversals
        ],
    )


def _own_split(decision: Decision, found: Disagreements) -> Split:
    """The one that the listed rows are in."""
    entrant = found.subject.typical
    assert isinstance(entrant.run, Candidate)
    return entrant.run.study.run.splits[decision.lineup.own_split[entrant]]


def _rows_table(decision: Decision, found: Disagreements) -> Table:
    entrant, rows = found.subject.typical, found.listed
    run = entrant.run
    assert isinstance(run, Candidate)
    split = _own_split(decision, found)

    def shown(answers: np.ndarray) -> Sequence[Cell]:
        return [as_given(rows.task.written(answer, run.class_names)) for answer in answers]

    columns = {
        f"Where in {quote(entrant.name)}": [whereabouts(split, row) for row in rows.rows.tolist()],
        **({} if split.text is None else {"Text": [*map(str, split.text.iloc[rows.rows])]}),
        "Label": shown(rows.label),
        f"Prediction of {quote(entrant.name)}": shown(rows.prediction),
    }
    title = f"{plural(len(rows), f'{split_name(decision.lineup.split)} row')} that every run gets wrong"
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)), folded=True, private=True)
