"""Features that give the label away: alone, by being missing, or in an exact sum."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Rule
from reportgen.core.report import Finding
from reportgen.stats import association
from reportgen.stats.binning import OTHER, is_numeric
from reportgen.stats.intervals import wilson
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.study.probing import run_probe
from reportgen.tasks import metrics
from reportgen.wording import alike, listing, metric_name, number, percent, quote

# A feature's power is the balanced accuracy or the R² of the best rule that uses it alone.
PERFECT, NEARLY, BY_MISSING = 0.995, 0.97, 0.9
STRONG_PEER = {"classes": 0.85, "regression": 0.7}
CANDIDATES, MOST_COMBINED, FEWEST_ROWS = 8, 150, 30


@dataclass(frozen=True)
class Power:
    column: str
    value: float
    low: float  # what it is at least, given how many rows show it
    continuous: bool = False
    by_missing: bool = False
    only_class: int | None = None  # where the power is that of telling one class from the rest


def analyze(study: Study) -> Result:
    sample = study.sample
    split = sample.described
    if not sample.strongest or len((rows := sample.labelled(split)).label) < FEWEST_ROWS or np.ptp(rows.label) == 0:
        raise Skipped(f"Supply the features, with at least {FEWEST_ROWS} rows whose labels vary.")
    columns = {name: sample.splits[split].columns[name].take(rows.positions) for name in _combined(study)}
    classes = len(study.run.classes)
    powers = [_power(name, columns[name], rows.label, classes) for name in _candidates(study, columns)]
    powers.sort(key=lambda power: -power.value)
    measure = "balanced accuracy" if classes else "R²"

    def strength(power: float) -> str:
        return f"{percent(power)} {measure}" if classes else f"an {measure} of {number(power, 3)}"

    leaks = _leaks(powers, STRONG_PEER["classes" if classes else "regression"], len(sample.strongest))
    finding: Finding | None
    if leaks:
        how = "Whether it is missing" if leaks[0].by_missing else "Alone it"
        subject = listing([quote(leak.column) for leak in leaks])
        claim = f"{subject} give{'s' * (len(leaks) == 1)} the label away: "
        told = "it" if (code := leaks[0].only_class) is None else quote(study.run.classes[code])
        claim += f"{how.lower() if len(leaks) == 1 else 'one alone'} predicts {told} with {strength(leaks[0].value)}"
        finding = _finding(study, claim, [leak.column for leak in leaks], {"power": leaks[0].value})
    else:
        finding = _formula_finding(study, columns, rows.label)
    title = f"{quote(powers[0].column)} gives the label away" if leaks else "No single feature gives the label away"
    bars = [Bar(power.column, max(power.value, 0.0)) for power in powers]
    rules = [Rule("x", 1 / classes, "chance")] if classes else []
    chart = BarChart(title, f"{measure.capitalize()} of the feature alone", bars, rules=rules, percent=bool(classes))
    values = {"split": split, "power": {power.column: power.value for power in powers}}
    if finding:
        return Result(finding.title + sample.note(split), finding.advice, [chart], [finding], values)
    return Result(
        f"No feature gives the label away. The strongest alone, {quote(powers[0].column)}, reaches "
        f"{strength(max(powers[0].value, 0))}.{sample.note(split)}",
        "Confirm that the strongest features are known at the moment of prediction.",
        [chart] if powers[0].value >= STRONG_PEER["classes"] else [],
        values=values,
    )


def _combined(study: Study) -> list[str]:
    return list(study.sample.strongest)[:MOST_COMBINED]


def _candidates(study: Study, columns: dict[str, pd.Series]) -> list[str]:
    """The most associated features, and those with more levels than the association could see."""
    many_levels = [name for name, c in columns.items() if not is_numeric(c) and len(c.cat.categories) > OTHER]
    return list(dict.fromkeys([*list(columns)[:CANDIDATES], *many_levels[:CANDIDATES]]))


def _power(name: str, column: pd.Series, label: np.ndarray, classes: int) -> Power:
    missing = column.isna().to_numpy()
    levels = pd.factorize(column)[0] + 1
    numeric = is_numeric(column) and not missing.all()
    continuous = numeric and levels.max() > max(10, classes)
    values = column.to_numpy()[~missing] if numeric else levels
    if not classes:
        value = association.explained_by_level(levels, label)
        if numeric:
            value = max(value, association.explained_by_trend(values, label[~missing]) * (1 - missing.mean()))
        return Power(name, value, value - 2 * (1 - value) * np.sqrt(8 / len(label)), continuous)
    votes = [association.vote_by_level(missing, label, classes), association.vote_by_level(levels, label, classes)]
    if numeric:
        votes.append(votes[0].copy())
        votes[-1][~missing] = association.vote_by_cuts(values, label[~missing])
    counts = np.bincount(label)
    scores = [float((np.bincount(label, right)[counts > 0] / counts[counts > 0]).mean()) for right in votes]
    if scores[0] < BY_MISSING and (marked := _class_marked(name, missing, label)):
        return marked
    rows = np.count_nonzero(counts) ** 2 / float((1 / counts[counts > 0]).sum())
    return Power(name, max(scores), wilson(max(scores), rows).low or 0.0, continuous, scores[0] >= BY_MISSING)


def _class_marked(name: str, missing: np.ndarray, label: np.ndarray) -> Power | None:
    """A column that is filled in for one class of several, as a cancellation date is, or for all but one."""
    rows, gaps = np.bincount(label), np.bincount(label, missing)
    apart = np.abs(ratio(gaps, rows) - ratio(gaps.sum() - gaps, len(label) - rows)) * (rows >= FEWEST_ROWS)
    code = int(apart.argmax())
    if (value := (1 + float(apart[code])) / 2) < PERFECT:
        return None
    return Power(name, value, wilson(value, rows[code]).low or 0.0, by_missing=True, only_class=code)


def _leaks(powers: list[Power], strong_peer: float, features: int) -> list[Power]:
    """A feature that is merely strong has peers that are nearly as strong; a leak is perfect or stands alone."""
    suspects = [power for power in powers if power.value >= NEARLY and power.low >= 0.9]
    perfect = [power for power in suspects if power.value >= PERFECT and power.low >= 0.95]
    has_peer = any(power.value >= strong_peer for power in powers if power not in suspects)
    measurements = sum(power.continuous for power in suspects)
    # Several measurements that each separate the classes make an easy problem, as setosa is among irises.
    easy = (measurements > 1 and has_peer) or (measurements == features) or measurements > max(2, features / 2)
    chosen = perfect if has_peer else suspects
    return [
        power
        for power in powers
        if (power.by_missing and power.low >= 0.8) or (power in chosen and not (easy and power.continuous))
    ]


def _formula_finding(study: Study, columns: dict[str, pd.Series], label: np.ndarray) -> Finding | None:
    names = [name for name, column in columns.items() if is_numeric(column) and column.isna().mean() <= 0.05]
    names = names[: max(len(label) // 2, 1)]
    if not names:
        return None
    matrix = np.array([columns[name].to_numpy()[:: len(label) // 5000 + 1] for name in names], float).T
    label, complete = label[:: len(label) // 5000 + 1], ~np.isnan(matrix).any(axis=1)
    slopes = association.exact_combination(matrix[complete], label[complete].astype(float)) if complete.any() else {}
    if not slopes:
        return None
    terms = {names[column]: slope for column, slope in slopes.items()}
    formula = " + ".join(
        quote(name) if abs(slope - 1) < 1e-3 else f"{slope:.3g} × {quote(name)}" for name, slope in terms.items()
    )
    formula = formula if len(terms) <= 4 else f"a weighted sum of {listing([quote(name) for name in terms])}"
    return _finding(study, f"The label follows exactly from {formula}", list(terms), {"coefficients": terms})


def _finding(study: Study, claim: str, columns: list[str], evidence: dict[str, object]) -> Finding:
    metric, them = study.fair_metric if study.scored else "", "it" if len(columns) == 1 else "them"
    if metric and (probe := run_probe(study, metric, without=columns)):
        model, honest = (metrics.estimate(metric, rows) for rows in (probe.model, probe.probe))
        if model.value is not None and honest.value is not None:
            claim += f"; {metric_name(metric)} is {', and '.join(alike(model, honest))} for a probe without {them}"
            evidence |= {"metric": metric, "model": model, "probe_without": honest}
    unseen = "" if study.run.features_declared else f" If the model never saw {them}, pass --drop."
    subject = "it is" if len(columns) == 1 else "they are"
    advice = f"Unless {subject} truly known before the label, remove {listing(list(map(quote, columns)))} and retrain."
    return Finding("target-leak", "critical", f"{claim}.", advice + unseen, columns, evidence)


ANALYZER = Analyzer(
    "target_leak",
    "Target leak",
    "Each of the strongest features is scored as a model of its own. One that is all but perfect was probably "
    "recorded after the label or computed from it, and will not be there when the model is used.",
    analyze,
    raises=["target-leak"],
)
