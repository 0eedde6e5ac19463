"""What each threshold costs. Thresholds are chosen on validation and only scored on test."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.core.blocks import Block, Cell, Rule, Series, Share, Table, ThresholdExplorer, XYChart
from reportgen.stats.binning import plain
from reportgen.stats.sweep import Sweep
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import amount, capital, number, percent, split_name

WORTH_MOVING = 0.05  # of the cost in use


def analyze(study: Study) -> Result:
    scored, split = study.searched("binary"), study.search_split
    assert study.operating_point
    exact: dict[str, float | None] = {"In use": study.operating_point.threshold}
    if scored.scores is not None and scored.prevalence.all():
        exact["Cheapest"] = scored.sweep.cheapest_threshold(study.settings.cost_fp, study.settings.cost_fn)
        exact["Youden"] = scored.sweep.youden_threshold()
    given = () if study.operating_point.source == "youden" else ("In use",)
    chosen = {rule: cut if cut is None or rule in given else _short(study, cut) for rule, cut in exact.items()}
    in_use, stated = chosen["In use"], chosen if study.settings.redact else exact
    results = {
        name: {
            rule: _result(study, rows, None if rule == "In use" else threshold)
            for rule, threshold in chosen.items()
            if rule == "In use" or rows.scores is not None
        }
        for name, rows in _reported(study).items()
    }
    values = {"split": split, "threshold": stated["In use"], **_values(results[split])}
    values |= {"best_cost_threshold": stated.get("Cheapest"), "youden_threshold": stated.get("Youden")}
    values |= {name: _values(by_rule) for name, by_rule in results.items() if name != split}
    blocks: list[Block] = [_table(study, chosen, results)]
    if "Cheapest" not in chosen:
        cause = "The predictions are hard labels" if scored.scores is None else "Only one class occurs"
        verdict = f"Errors cost {number(values['cost'])} on {split_name(split)}. {cause}, so no threshold is chosen."
        return Result(verdict, "Supply scores for rows of both classes to find the cheapest.", blocks, values=values)
    marked = [threshold for threshold in chosen.values() if threshold is not None]
    if in_use is None and scored.scores is not None and scored.prediction.any():
        marked.append(_short(study, float(scored.scores[scored.prediction == 1].min())))
    offered = _offered(scored.sweep, study.run.probabilities, marked)
    blocks = [_cost_chart(study, offered, chosen), *blocks, _explorer(study, offered, in_use)]
    return Result(*_judge(study, chosen, results), blocks, values=values)


Results = dict[str, dict[str, dict[str, Any]]]  # split → rule → confusion and cost


def _result(study: Study, scored: Scored, threshold: float | None) -> dict[str, Any]:
    negatives, positives = scored.confusion.sum(axis=1)
    tp, fp = scored.confusion[::-1, 1] if threshold is None else scored.sweep.counts_at(threshold)
    counts = {"tp": tp, "fp": fp, "tn": negatives - fp, "fn": positives - tp}
    cost = study.settings.cost_fp * counts["fp"] + study.settings.cost_fn * counts["fn"]
    return {"confusion": {name: amount(count) for name, count in counts.items()}, "cost": amount(cost)}


def _values(by_rule: dict[str, dict[str, Any]]) -> dict[str, Any]:
    costs = {"best_cost": "Cheapest", "youden_cost": "Youden"}
    return by_rule["In use"] | {key: by_rule.get(rule, {}).get("cost") for key, rule in costs.items()}


def _reported(study: Study) -> dict[str, Scored]:
    return {name: rows for name, rows in study.scored.items() if name in (study.search_split, study.final_split)}


def _short(study: Study, threshold: float) -> float:
    """The shortest number that makes the same predictions, so that it can be copied and need not be a row's score."""
    sweeps = [rows.sweep for rows in _reported(study).values() if rows.scores is not None]
    candidates = (
        float(f"{threshold + shift * abs(threshold) * 10.0**-digits:.{digits}g}")
        for digits in range(1, 17)
        for shift in (0, -1, 1)
    )
    same = (value for value in candidates if all(s.counts_at(value) == s.counts_at(threshold) for s in sweeps))
    return next((value for value in same if not (study.settings.redact and value == threshold)), threshold)


def _table(study: Study, chosen: dict[str, float | None], results: Results) -> Table:
    rows: list[list[Cell]] = []
    for split, by_rule in results.items():
        for rule, result in by_rule.items():
            tp, fp, _, fn = result["confusion"].values()
            threshold = chosen[rule]
            cut = "as predicted" if threshold is None else plain(threshold)
            rates = [Share(tp / (tp + other) if tp + other else None) for other in (fp, fn)]
            rows.append([rule, capital(split_name(split)), cut, fp, fn, *rates, result["cost"]])
    return Table(
        f"Thresholds chosen on {split_name(study.search_split)}",
        ["Rule", "Split", "Threshold", "False positives", "False negatives", "Precision", "Recall", "Cost"],
        rows,
        note=f"A false positive costs {plain(study.settings.cost_fp)} and a false negative "
        f"{plain(study.settings.cost_fn)}. Figures on the split where a threshold was chosen are optimistic.",
    )


def _offered(sweep: Sweep, probabilities: bool, chosen: list[float]) -> np.ndarray:
    """Round thresholds, closer together where the scores crowd, and the chosen ones."""
    crowded = sweep.ranking.thresholds[sweep.outline(60)]
    even: np.ndarray
    if probabilities:
        even, nearer_end = np.arange(101) / 100, np.minimum(crowded, 1 - crowded)
        decimals = np.clip(1 - np.floor(np.log10(nearer_end + 1e-9)), 2, 6)
    else:
        low, high = crowded[-1], crowded[0]
        digits = 2 - math.floor(math.log10(high - low or 1.0))
        even = np.round(np.linspace(low - 10.0**-digits, high + 10.0**-digits, 101), digits)
        decimals = np.full(len(crowded), digits + 1)
    rounded = [round(score, int(places)) for score, places in zip(crowded.tolist(), decimals, strict=True)]
    return np.unique(np.r_[even, rounded, chosen])


def _cost_chart(study: Study, offered: np.ndarray, chosen: dict[str, float | None]) -> XYChart:
    costs = study.searched().sweep.cost_at(offered, study.settings.cost_fp, study.settings.cost_fn)
    cheapest = chosen["Cheapest"]
    assert cheapest is not None
    return XYChart(
        f"Errors cost least at a threshold of {plain(cheapest)}",
        "Threshold",
        "Total cost",
        [Series(study.search_split, offered.tolist(), costs.tolist())],
        [Rule("x", cut, rule.lower()) for rule in ("In use", "Cheapest") if (cut := chosen[rule]) is not None],
    )


def _explorer(study: Study, offered: np.ndarray, in_use: float | None) -> ThresholdExplorer:
    scored = study.searched()
    tp, fp = scored.sweep.counts_at(offered)
    distance = np.abs(tp + fp - scored.confusion[:, 1].sum()) if in_use is None else np.abs(offered - in_use)
    return ThresholdExplorer(
        study.search_split,
        offered.tolist(),
        tp.tolist(),
        fp.tolist(),
        scored.sweep.positives,
        scored.sweep.negatives,
        int(distance.argmin()),
        study.settings.cost_fp,
        study.settings.cost_fn,
    )


def _judge(study: Study, chosen: dict[str, float | None], results: Results) -> tuple[str, str]:
    assert chosen["Cheapest"] is not None
    costs = [(split, r["In use"]["cost"], r["Cheapest"]["cost"]) for split, r in results.items() if "Cheapest" in r]
    (split, now, best), cheapest = costs[0], plain(chosen["Cheapest"])
    verdict = (
        f"Errors cost {number(now)} on {split_name(split)}; the cheapest threshold, {cheapest}, costs {number(best)}."
    )
    for other, other_now, other_best in costs[1:]:
        verdict += f" On {split_name(other)} that threshold costs {number(other_best)}, against {number(other_now)}."
    # Choosing the minimum of a noisy curve saves about this much on its own.
    luck = math.sqrt(now * max(study.settings.cost_fp, study.settings.cost_fn) * study.searched().weight.mean())
    if now - best > max(WORTH_MOVING * now, luck):
        return verdict, f"Move the threshold to {cheapest}: it saves {percent(1 - best / now)} on {split_name(split)}."
    if now - best > WORTH_MOVING * now:
        return verdict, f"Confirm on more rows before moving the threshold to {cheapest}: the saving could be luck."
    unpriced = " If one error is dearer than the other, set --cost-fp and --cost-fn."
    return verdict, "Keep the threshold." + (unpriced if study.settings.cost_fp == study.settings.cost_fn else "")


ANALYZER = Analyzer(
    "thresholds",
    "Thresholds and cost",
    "A row is called positive when its score is at least the threshold. The total cost adds the price of every "
    "error. Youden's threshold ignores prices and maximises the true positive rate minus the false positive rate.",
    analyze,
)
