"""Where the leading runs differ: the classes and slices that another wins, their common errors, and their average."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.comparing.candidate import Candidate
from reportgen.comparing.choosing.contest import Contender
from reportgen.comparing.choosing.decision import Decision
from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.paired import paired_test
from reportgen.comparing.slices import worse_slices
from reportgen.core.blocks import Estimate
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.intervals import p_of
from reportgen.stats.selection import MISSED
from reportgen.tasks.classification import has_probabilities
from reportgen.tasks.scored import Scored
from reportgen.wording import quote

RIVALS, MOST_REVERSALS, LISTED_ROWS = 5, 8, 10
WORST_SHARE = 0.1  # no number is simply wrong, so a regression's errors are its largest tenth


@dataclass(frozen=True)
class Reversal(Record):
    """Rows on which another run beats the recommended one by more than chance."""

    where: str
    rows: int
    run: str
    error: float  # the task's mean loss
    recommended_error: float


@dataclass(frozen=True)
class Average(Record):
    runs: int
    by_vote: bool
    score: Estimate
    difference: Estimate  # minus the best candidate
    is_better: bool


@dataclass(frozen=True)
class Disagreements:
    subject: Contender
    runs: int  # that the common errors are counted over
    reversals: list[Reversal]
    all_wrong: np.ndarray  # places in the shared rows
    own_errors: int  # the subject's
    listed: Scored  # a few of the common errors, as the subject answered them
    average: Average | None


def disagreements(decision: Decision) -> Disagreements | None:
    """Among the runs that can be trusted. None unless the recommended one is paired with another."""
    subject, paired = decision.recommended, [each for each in decision.trusted if each.rows]
    every = [rows for each in paired for rows in each.rows]
    if subject is None or not subject.rows or len(every) < 2:
        return None
    own = decision.lineup.rows[subject.typical]
    rivals = [each for each in paired if each is not subject][:RIVALS]
    reversals = [*_by_class(decision, subject, rivals), *_by_slice(decision, subject, rivals)]
    reversals.sort(key=lambda each: each.rows * (each.error - each.recommended_error))
    # The clearest winner of each class or slice.
    places = list(dict.fromkeys(each.where for each in reversals))[:MOST_REVERSALS]
    reversals = [next(each for each in reversals if each.where == place) for place in places]
    all_wrong = np.flatnonzero(np.logical_and.reduce([*map(_is_wrong, every)]))
    listed = own.take(all_wrong).sample(LISTED_ROWS)
    return Disagreements(
        subject, len(every), reversals, all_wrong, int(_is_wrong(own).sum()), listed, _average(decision)
    )


def _is_wrong(rows: Scored) -> np.ndarray:
    return rows.loss > (np.quantile(rows.loss, 1 - WORST_SHARE) if rows.task.has_quantity else 0)


def _candidate(entrant: Entrant) -> Candidate:
    assert isinstance(entrant.run, Candidate)  # as every paired run is
    return entrant.run


def _by_class(decision: Decision, subject: Contender, rivals: Sequence[Contender]) -> list[Reversal]:
    own, found = decision.lineup.rows[subject.typical], []
    if not own.task.has_classes:
        return []
    names, codes = _candidate(subject.typical).class_names, np.flatnonzero(own.class_rows >= MIN_NAMED_ROWS).tolist()
    for rival in rivals:
        theirs = decision.lineup.rows[rival.typical]
        gains = np.bincount(own.label, own.weight * (own.loss - theirs.loss), own.classes)
        for code in (code for code in codes if gains[code] > 0):
            ours, others = own.take(own.label == code), theirs.take(own.label == code)
            # Centred on zero, so that a few rows that happen to agree are not taken for certain.
            moves = ours.weight * (ours.loss - others.loss)
            if p_of(ours.clusters.spread(moves).z(moves.sum())) < MISSED / (len(codes) * len(rivals)):
                errors = others.mean(others.loss), ours.mean(ours.loss)
                found.append(Reversal(f"the class is {quote(names[code])}", len(ours), rival.name, *errors))
    return found


def _by_slice(decision: Decision, subject: Contender, rivals: Sequence[Contender]) -> list[Reversal]:
    lineup, found = decision.lineup, []
    for rival in rivals:
        # A run may lose on a column that only its rival has.
        pair = subject.typical, rival.typical
        host = max(pair, key=lambda each: len((sample := _candidate(each).study.sample).features + sample.context))
        own, theirs = (replace(lineup.rows[each], rows=lineup.rows[host].rows) for each in pair)
        for each in worse_slices(_candidate(host).study.sample, lineup.own_split[host], own, theirs):
            if each.confirmed:
                where = f"{quote(each.column)} {each.level}"
                found.append(Reversal(where, each.rows, rival.name, each.baseline_error, each.error))
    return found


def _average(decision: Decision) -> Average | None:
    members = [rows for each in decision.tied for rows in each.rows]
    if len(members) < 2 or not decision.leader.rows:
        return None
    first, metric = members[0], decision.metric
    by_vote = not first.task.has_quantity and not all(map(has_probabilities, members))
    if first.task.has_quantity:
        merged = replace(first, prediction=np.mean([rows.prediction for rows in members], axis=0))
    elif not by_vote:
        merged = _mean_probability(members)
    elif len(members) > 2:
        merged = replace(first, prediction=_majority(members), scores=None, confidence=None)
    else:
        return None
    if (score := metric.estimate(merged)).value is None:
        return None
    tested = paired_test(metric, merged, decision.lineup.rows[decision.leader.typical])
    gap = score.value - decision.leader.value
    shift = gap - tested.difference.figure  # from the middle seed to the seeds' mean
    low, high = (None if end is None else end + shift for end in (tested.difference.low, tested.difference.high))
    is_better = low is not None and high is not None and min(metric.sign * low, metric.sign * high) > 0
    return Average(len(members), by_vote, score, Estimate(gap, low, high), is_better)


def _mean_probability(members: Sequence[Scored]) -> Scored:
    first = members[0]
    scores = np.asarray(sum(rows.scores / len(members) for rows in members if rows.scores is not None))
    if not first.task.has_threshold:
        return replace(first, scores=scores, prediction=first.task.predict(scores, 0.5))
    # Calling as many rows positive as the runs do keeps the threshold out of the comparison.
    called = round(float(np.mean([np.count_nonzero(rows.prediction) for rows in members])))
    cut = np.sort(scores, axis=None)[-called] if called else np.inf
    return replace(first, scores=scores, prediction=first.task.predict(scores, cut))


def _majority(members: Sequence[Scored]) -> np.ndarray:
    """A tie goes to the better run."""
    weights = 1 + 1e-6 / np.arange(1, len(members) + 1)
    answers = np.array([rows.prediction for rows in members], dtype=np.intp)
    cells = answers.reshape(len(members), -1)
    # One count for each pair of a row and an answer that occurs, since rows times classes can be huge.
    pairs, pair = np.unique(np.arange(cells.shape[1]) * (cells.max() + 1) + cells, return_inverse=True)
    votes = np.bincount(pair.ravel(), np.repeat(weights, cells.shape[1]), len(pairs))[pair].reshape(cells.shape)
    chosen = cells[votes.argmax(axis=0), np.arange(cells.shape[1])]
    return chosen.reshape(answers.shape[1:]).astype(members[0].prediction.dtype)
