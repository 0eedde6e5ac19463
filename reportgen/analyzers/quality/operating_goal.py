"""What the threshold chosen by --operate-at gives, where it was chosen and on rows that had no part in that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Estimate, Table
from reportgen.core.goal import Goal
from reportgen.core.record import Record, inline
from reportgen.study import Study
from reportgen.study.cuts import written_cut
from reportgen.tasks.binary import PRECISION, RECALL, SPECIFICITY
from reportgen.tasks.classification import share_of
from reportgen.wording import capital, listing, percent, plural, show, split_name


@dataclass(frozen=True)
class Operation(Record):
    recall: Estimate
    precision: Estimate
    specificity: Estimate
    alert_rate: Estimate
    alerts: int


@dataclass(frozen=True)
class Operated(Record):
    goal: str
    splits: Mapping[str, Operation] = inline()


def operated(study: Study, goal: Goal) -> Operated:
    splits = dict.fromkeys([study.search_split, study.final_split])
    return Operated(str(goal), {split: _operation(study, split) for split in splits})


def _operation(study: Study, split: str) -> Operation:
    rows = study.scored[split]
    recall, precision, specificity = (study.estimate(split, metric) for metric in (RECALL, PRECISION, SPECIFICITY))
    alert_rate = share_of(rows, rows.prediction == 1)
    alerts = int(np.count_nonzero(rows.prediction))
    if total := study.run.splits[split].total_rows:  # among all the rows, and not among the sample's
        alerts = round(total * rows.mean(rows.prediction == 1))
    return Operation(recall, precision, specificity, alert_rate, alerts)


def goal_table(found: Operated) -> Table:
    return Table(
        f"Operating at {found.goal}, with 95% intervals",
        ["Split", "Recall", "Precision", "Specificity", "Share alerted", "Alerts"],
        [[capital(split_name(split)), *figures.values()] for split, figures in found.splits.items()],
    )


def goal_verdict(study: Study, found: Operated, threshold: float) -> str:
    final = found.splits[study.final_split]
    chosen = f"A threshold of {written_cut(study, threshold)} meets {found.goal} on {split_name(study.search_split)}."
    rates = [f"{name} is {show(final[name])}" for name in ("recall", "precision") if final[name].value is not None]
    gives = listing([*rates, f"the model raises {plural(final.alerts, 'alert')}"])
    if study.final_split == study.search_split:
        return f"{chosen} There, {gives}; that is optimistic, as the same rows chose it."
    return f"{chosen} On test, {gives}."


def shortfall(study: Study, goal: Goal, found: Operated) -> str:
    """The next step, where the test rows clearly miss the goal."""
    final = found.splits[study.final_split]
    if goal.name == "alerts":
        rows = study.run.splits[study.search_split].total_rows or len(study.searched())
        figure, wanted = final.alert_rate, goal.value / rows if goal.is_count else goal.value
        is_missed = figure.low is not None and figure.low > max(wanted, _chosen_rate(study, found))
    else:
        figure = final[goal.name]
        is_missed = figure.high is not None and figure.high < goal.value
    if not is_missed:
        return ""
    subject = "share alerted" if goal.name == "alerts" else goal.name
    return (
        f"Ask for a margin, or add validation rows: on test the {subject} of {percent(figure.value)} misses the goal."
    )


def _chosen_rate(study: Study, found: Operated) -> float:
    """A count of alerts is of rows, while their share is weighted."""
    rate = found.splits[study.search_split].alert_rate.value
    assert rate is not None
    return rate
