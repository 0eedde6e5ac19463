"""What each threshold costs. Thresholds are chosen on validation and only scored on test."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.quality.costly_threshold import WORTH_MOVING, costly_threshold
from reportgen.analyzers.quality.cuts import Chosen, chosen_on, cut_in_use, known_cuts, same_cut, shown_sweep
from reportgen.core.blocks import Block, Cell, Rule, Series, Share, Table, ThresholdExplorer, XYChart
from reportgen.core.record import Record, inline
from reportgen.stats.binning import plain
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import amount, capital, number, percent, split_name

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


def analyze(study: Study) -> Result:
    scored, split, point = study.searched(), study.search_split, study.operating_point
    assert point
    in_use = cut_in_use(study, scored) if point.source == "youden" and scored.scores is not None else point.threshold
    sweep = shown_sweep(study, split) if scored.scores is not None and scored.prevalence.all() else None
    chosen = stated = chosen_on(study, sweep) if sweep else None
    if chosen and not study.settings.redact:
        chosen = Chosen(same_cut(study, chosen.cheapest), same_cut(study, chosen.youden))
    results = {name: _rules(study, name, in_use, chosen) for name in dict.fromkeys([split, study.final_split])}
    values = Values(
        split,
        in_use if study.settings.redact else point.threshold,
        stated.cheapest if stated else None,
        stated.youden if stated else None,
        _costs(results[split]),
        {name: _costs(rules) for name, rules in results.items() if name != split},
    )
    table = _table(study, results)
    if sweep is None or chosen is None:
        cause = "The predictions are hard labels" if scored.scores is None else "Only one class occurs"
        verdict = f"Errors cost {number(results[split].in_use.cost)} on {split_name(split)}. "
        verdict += f"{cause}, so no threshold is chosen."
        return Result(verdict, "Supply scores for rows of both classes to find the cheapest.", [table], values=values)

    start = cut_in_use(study, scored)
    offered = sweep.ranking.thresholds[::-1] if study.settings.redact else _offered(study, chosen, start)
    blocks: list[Block] = [_cost_chart(study, offered, in_use, chosen), table, _explorer(study, offered, start)]
    verdict = _verdict(study, results, chosen)
    if finding := costly_threshold(study):
        return Result(verdict, finding.advice, blocks, [finding], values)
    if advice := _possible_saving(study, results[split], chosen):
        return Result(verdict, advice, blocks, values=values, outcome="unclear")
    if scored.prices is None:
        advice = "If one error is dearer than the other, set --cost-fp and --cost-fn."
        return Result(verdict, advice, blocks, values=values)
    could_tell = bool(study.held_out) and np.count_nonzero(scored.loss) >= ENOUGH_ERRORS
    return Result(verdict, "", blocks, values=values, outcome="passed" if could_tell else "unclear")


def _rules(study: Study, split: str, in_use: float | None, chosen: Chosen | None) -> Rules:
    rows = study.scored[split]
    as_predicted = _priced(study, rows, in_use, *rows.confusion[::-1, 1])
    if chosen is None or rows.scores is None:
        return Rules(as_predicted)
    # On another split, a chosen threshold may happen to fall a few rows from the one in use.
    allowed = known_cuts(study, split) if study.settings.redact and split != study.search_split else None
    cheapest, youden = (
        _priced(study, rows, cut, *rows.sweep.counts_at(cut)) if allowed is None or cut in allowed else None
        for cut in (chosen.cheapest, chosen.youden)
    )
    return Rules(as_predicted, cheapest, youden)


def _priced(study: Study, rows: Scored, threshold: float | None, tp: np.ndarray, fp: np.ndarray) -> Priced:
    negatives, positives = rows.confusion.sum(axis=1)
    confusion = Confusion(*(amount(float(count)) for count in (tp, fp, negatives - fp, positives - tp)))
    cost = study.settings.cost_fp * confusion.fp + study.settings.cost_fn * confusion.fn
    return Priced(threshold, confusion, amount(cost))


def _costs(rules: Rules) -> Costs:
    best, youden = (each.cost if each else None for each in (rules.cheapest, rules.youden))
    return Costs(rules.in_use.confusion, rules.in_use.cost, best, youden)


def _table(study: Study, results: Mapping[str, Rules]) -> Table:
    rows: list[list[Cell]] = []
    for split, rules in results.items():
        for rule, priced in {"In use": rules.in_use, "Cheapest": rules.cheapest, "Youden": rules.youden}.items():
            if priced:
                tp, fp, _, fn = priced.confusion.values()
                cut = "as predicted" if priced.threshold is None else plain(priced.threshold)
                rates = [Share(tp / (tp + other) if tp + other else None) for other in (fp, fn)]
                rows.append([rule, capital(split_name(split)), cut, fp, fn, *rates, priced.cost])
    note = (
        f"A false positive costs {plain(study.settings.cost_fp)} and a false negative "
        f"{plain(study.settings.cost_fn)}. Figures on the split where a threshold was chosen are optimistic."
    )
    return Table(
        f"Thresholds chosen on {split_name(study.search_split)}",
        ["Rule", "Split", "Threshold", "False positives", "False negatives", "Precision", "Recall", "Cost"],
        rows,
        note=note + " For redaction, only thresholds at least ten rows apart are shown." * study.settings.redact,
    )


def _offered(study: Study, chosen: Chosen, in_use: float) -> np.ndarray:
    """Round thresholds, closer together where the scores crowd, and the chosen ones."""
    sweep = study.searched().sweep
    crowded = sweep.ranking.thresholds[sweep.outline(60)]
    even: np.ndarray
    if study.run.probabilities:
        even, nearer_end = np.arange(101) / 100, np.minimum(crowded, 1 - crowded)
        decimals = np.clip(1 - np.floor(np.log10(nearer_end + 1e-9)), 2, 6)
    else:
        low, high = crowded[-1], crowded[0]
        digits = 2 - math.floor(math.log10(high - low or 1.0))
        even = np.round(np.linspace(low - 10.0**-digits, high + 10.0**-digits, 101), digits)
        decimals = np.full(len(crowded), digits + 1)
    rounded = [round(score, int(places)) for score, places in zip(crowded.tolist(), decimals, strict=True)]
    return np.unique(np.r_[even, rounded, chosen.cheapest, chosen.youden, in_use])


def _cost_chart(study: Study, offered: np.ndarray, in_use: float | None, chosen: Chosen) -> XYChart:
    costs = study.searched().sweep.cost_at(offered, study.settings.cost_fp, study.settings.cost_fn)
    marked = {"in use": in_use, "cheapest": chosen.cheapest}
    return XYChart(
        f"Errors cost least at a threshold of {plain(chosen.cheapest)}",
        "Threshold",
        "Total cost",
        [Series(study.search_split, offered.tolist(), costs.tolist())],
        [Rule("x", cut, rule) for rule, cut in marked.items() if cut is not None],
    )


def _explorer(study: Study, offered: np.ndarray, in_use: float) -> ThresholdExplorer:
    sweep = study.searched().sweep
    tp, fp = sweep.counts_at(offered)
    return ThresholdExplorer(
        study.search_split,
        offered.tolist(),
        tp.tolist(),
        fp.tolist(),
        sweep.positives,
        sweep.negatives,
        int(np.abs(offered - in_use).argmin()),
        study.settings.cost_fp,
        study.settings.cost_fn,
    )


def _verdict(study: Study, results: Mapping[str, Rules], chosen: Chosen) -> str:
    sentences = []
    for split, rules in results.items():
        if rules.cheapest is None:
            continue
        now, best, where = number(rules.in_use.cost), number(rules.cheapest.cost), split_name(split)
        if split == study.search_split:
            cheapest = f"the cheapest threshold{' shown' * study.settings.redact}, {plain(chosen.cheapest)}"
            sentences.append(f"Errors cost {now} on {where}; {cheapest}, costs {best}.")
        else:
            sentences.append(f"On {where} that threshold costs {best}, against {now}.")
    return " ".join(sentences)


def _possible_saving(study: Study, rules: Rules, chosen: Chosen) -> str:
    """The next step where the cheapest threshold looks worth moving to, short of a finding."""
    assert rules.cheapest
    now, best, cheapest = rules.in_use.cost, rules.cheapest.cost, plain(chosen.cheapest)
    if now - best <= WORTH_MOVING * now:
        return ""
    if study.searched().prices is not None:
        return f"Confirm on more rows before moving the threshold to {cheapest}: the saving could be luck."
    # Choosing the minimum of a noisy curve saves about this much on its own.
    luck = math.sqrt(now * study.searched().weight.mean())
    if now - best <= luck:
        return ""
    return (
        f"If both errors cost the same, move the threshold to {cheapest}: it saves {percent(1 - best / now)} on "
        f"{split_name(study.search_split)}. If they do not, set --cost-fp and --cost-fn."
    )


ANALYZER = Analyzer(
    "thresholds",
    "Thresholds and cost",
    "A row is called positive when its score is at least the threshold. The total cost adds the price of every "
    "error. Youden's threshold ignores prices and maximises the true positive rate minus the false positive rate.",
    analyze,
    raises=["costly-threshold"],
    needs=[needs.positive_class, needs.predictions],
)
