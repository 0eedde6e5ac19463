"""What each threshold costs. Thresholds are chosen on validation and only scored on test."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.quality.costly_threshold import costly_threshold
from reportgen.analyzers.quality.operating_goal import Operated, goal_table, goal_verdict, operated, shortfall
from reportgen.analyzers.quality.threshold_blocks import cost_chart, explorer, prices_in_words
from reportgen.core.blocks import Block, Cell, Share, Table
from reportgen.core.record import Record, inline, optional
from reportgen.study import Study
from reportgen.study.cut_steps import steps_of
from reportgen.study.cuts import (
    Chosen,
    chosen_on,
    cut_in_use,
    known_cuts,
    priced_sweep,
    shown_cut,
    shown_sweep,
    written_cut,
)
from reportgen.study.moved_threshold import WORTH_MOVING
from reportgen.study.scoring import own_points
from reportgen.tasks.binary import row_costs
from reportgen.tasks.scored import Scored
from reportgen.wording import amount, capital, number, split_name

ENOUGH_ERRORS = 20  # with fewer, even a threshold that mended half of them could not be proven better


@dataclass(frozen=True)
class Confusion(Record):
    tp: float
    fp: float
    tn: float
    fn: float


@dataclass(frozen=True)
class Priced:
    threshold: float | None  # None where no known threshold gives the prediction column
    confusion: Confusion
    cost: float


@dataclass(frozen=True)
class Rules:
    """One split under each way of setting the threshold."""

    in_use: Priced
    cheapest: Priced | None = None
    youden: Priced | None = None


@dataclass(frozen=True)
class Costs(Record):
    confusion: Confusion
    cost: float
    best_cost: float | None
    youden_cost: float | None


@dataclass(frozen=True)
class Values(Record):
    split: str
    threshold: float | None
    best_cost_threshold: float | None
    youden_threshold: float | None
    searched: Costs = inline()
    other_splits: Mapping[str, Costs] = inline()
    operate_at: Operated | None = optional()


def analyze(study: Study) -> Result:
    scored, split, point, goal = study.searched(), study.search_split, study.operating_point, study.settings.goal
    assert point
    in_use = cut_in_use(study, scored) if point.source == "youden" and scored.scores is not None else point.threshold
    sweep = shown_sweep(study, split) if scored.scores is not None and scored.prevalence.all() else None
    exact = chosen_on(scored, sweep) if sweep else None
    values = _values(study, in_use if study.settings.redact else point.threshold, exact)
    if sweep is None or exact is None:
        results = _results(study, in_use, None)
        cause = "The predictions are hard labels" if scored.scores is None else "Only one class occurs"
        verdict = f"Errors cost {number(results[split].in_use.cost)} on {split_name(split)}. "
        verdict += f"{cause}, so the cheapest threshold is unknown."
        advice = "Supply scores for rows of both classes to find the cheapest."
        return Result(verdict, advice, [_table(study, results)], values=values)

    steps = steps_of(study)
    chosen, results = steps.chosen, _results(study, in_use, steps.chosen)
    blocks: list[Block] = [cost_chart(study, steps, in_use), _table(study, results), explorer(study, steps)]
    verdict, missed = _verdict(study, results, chosen), ""
    if goal and values.operate_at:
        operating = goal_verdict(study, values.operate_at, point.fallback)
        missed = shortfall(study, goal, values.operate_at)
        if scored.prices is None:  # the goal is what matters, and costs of 1 are nobody's
            blocks = [goal_table(values.operate_at), blocks[-1]]
            return Result(operating, missed, blocks, values=values, outcome="unclear" if missed else "informs")
        verdict = f"{operating} {verdict}"
        blocks.insert(1, goal_table(values.operate_at))
    if finding := costly_threshold(study):
        return Result(verdict, finding.advice, blocks, [finding], values)
    if scored.prices is None:
        if advice := _possible_saving(study, results[split], chosen):
            return Result(verdict, advice, blocks, values=values, outcome="unclear")
        advice = "If one error is dearer than the other, set --cost-fp and --cost-fn."
        return Result(verdict, advice, blocks, values=values)
    could_tell = bool(study.held_out) and np.count_nonzero(scored.loss) >= ENOUGH_ERRORS
    is_settled = could_tell and not missed and not _is_worth_moving(results[split])
    return Result(verdict, missed, blocks, values=values, outcome="passed" if is_settled else "unclear")


def _values(study: Study, in_use: float | None, exact: Chosen | None) -> Values:
    """With the exact optima, where the page has short thresholds that do as well."""
    results, split, goal = _results(study, in_use, exact), study.search_split, study.settings.goal
    return Values(
        split,
        None if in_use is None else shown_cut(study, in_use),
        own_points(study.run, exact.cheapest) if exact else None,
        own_points(study.run, exact.youden) if exact else None,
        _costs(results[split]),
        {name: _costs(rules) for name, rules in results.items() if name != split},
        operated(study, goal) if goal else None,
    )


def _results(study: Study, in_use: float | None, chosen: Chosen | None) -> dict[str, Rules]:
    return {
        name: _rules(study, name, in_use, chosen) for name in dict.fromkeys([study.search_split, study.final_split])
    }


def _rules(study: Study, split: str, in_use: float | None, chosen: Chosen | None) -> Rules:
    rows = study.scored[split]
    as_predicted = Priced(in_use, _confusion(rows, *rows.confusion[::-1, 1]), amount(row_costs(rows) @ rows.weight))
    if chosen is None or rows.scores is None:
        return Rules(as_predicted)
    # On another split, a chosen threshold may happen to fall a few rows from the one in use.
    allowed = known_cuts(study, split) if study.settings.redact and split != study.search_split else None
    priced = priced_sweep(rows, rows.sweep)
    cheapest, youden = (
        Priced(cut, _confusion(rows, *rows.sweep.counts_at(cut)), amount(float(priced.errors_at(cut))))
        if allowed is None or cut in allowed
        else None
        for cut in (chosen.cheapest, chosen.youden)
    )
    return Rules(as_predicted, cheapest, youden)


def _confusion(rows: Scored, tp: np.ndarray, fp: np.ndarray) -> Confusion:
    negatives, positives = rows.confusion.sum(axis=1)
    return Confusion(*(amount(float(count)) for count in (tp, fp, negatives - fp, positives - tp)))


def _costs(rules: Rules) -> Costs:
    best, youden = (each.cost if each else None for each in (rules.cheapest, rules.youden))
    return Costs(rules.in_use.confusion, rules.in_use.cost, best, youden)


def _table(study: Study, results: Mapping[str, Rules]) -> Table:
    rows: list[list[Cell]] = []
    for split, rules in results.items():
        for rule, priced in {"In use": rules.in_use, "Cheapest": rules.cheapest, "Youden": rules.youden}.items():
            if priced:
                tp, fp, _, fn = priced.confusion.values()
                cut = "as predicted" if priced.threshold is None else written_cut(study, priced.threshold)
                rates = [Share(tp / (tp + other) if tp + other else None) for other in (fp, fn)]
                rows.append([rule, capital(split_name(split)), cut, fp, fn, *rates, priced.cost])
    note = "A false positive costs {} and a false negative {}. ".format(*prices_in_words(study))
    note += "Scores at or below the threshold are positive. " * study.settings.lower_is_positive
    note += "Figures on the split where a threshold was chosen are optimistic."
    return Table(
        f"Thresholds chosen on {split_name(study.search_split)}",
        ["Rule", "Split", "Threshold", "False positives", "False negatives", "Precision", "Recall", "Cost"],
        rows,
        note=note + " For redaction, only thresholds at least ten rows apart are shown." * study.settings.redact,
        folded=bool(study.settings.goal),
    )


def _verdict(study: Study, results: Mapping[str, Rules], chosen: Chosen) -> str:
    sentences = []
    for split, rules in results.items():
        if rules.cheapest is None:
            continue
        now, best, where = number(rules.in_use.cost), number(rules.cheapest.cost), split_name(split)
        if split == study.search_split:
            cheapest = (
                f"the cheapest threshold{' shown' * study.settings.redact}, {written_cut(study, chosen.cheapest)}"
            )
            sentences.append(f"Errors cost {now} on {where}; {cheapest}, costs {best}.")
        else:
            sentences.append(f"On {where} that threshold costs {best}, against {now}.")
    return " ".join(sentences)


def _is_worth_moving(rules: Rules) -> bool:
    assert rules.cheapest
    return rules.in_use.cost - rules.cheapest.cost > WORTH_MOVING * rules.in_use.cost


def _balance(confusion: Confusion) -> float:
    return confusion.tp / (confusion.tp + confusion.fn) + confusion.tn / (confusion.tn + confusion.fp)


def _possible_saving(study: Study, rules: Rules, chosen: Chosen) -> str:
    """The next step where no costs were given, and another threshold makes clearly fewer errors."""
    assert rules.cheapest
    now, best, cheapest = rules.in_use.cost, rules.cheapest.cost, written_cut(study, chosen.cheapest)
    # With rare positives, the fewest errors often come from flagging almost nothing.
    neglects_a_class = _balance(rules.cheapest.confusion) < _balance(rules.in_use.confusion)
    if study.settings.threshold is not None or neglects_a_class or not _is_worth_moving(rules):
        return ""
    # Choosing the minimum of a noisy curve saves about this much on its own.
    luck = math.sqrt(now * study.searched().weight.mean())
    if now - best <= luck:
        return ""
    # The plan gives the saving, on rows that did not choose the threshold.
    return f"If both errors cost the same, move the threshold to {cheapest}. If not, set --cost-fp and --cost-fn."


ANALYZER = Analyzer(
    "thresholds",
    "Thresholds and cost",
    "A row is called positive when its score reaches the threshold. The total cost adds the price of every error. "
    "Youden's threshold ignores prices and maximises the true positive rate minus the false positive rate.",
    analyze,
    raises=["costly-threshold"],
    needs=[needs.positive_class, needs.predictions],
)
