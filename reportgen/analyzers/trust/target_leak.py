"""Features that give the label away, and leftover columns that would if the model had seen them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Estimate, Rule
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding, Severity
from reportgen.study import Study
from reportgen.study.challenger import challenge
from reportgen.study.closure import Closure
from reportgen.study.giveaways import Giveaway, giveaways
from reportgen.study.power import FEWEST_ROWS, NEARLY, STRONG_PEER
from reportgen.wording import alike, listing, number, percent, quote

MOST_TERMS_SHOWN = 4
CONFIRM = "Confirm that the strongest features are known at the moment of prediction."


@dataclass(frozen=True)
class Powers(Record):
    split: str
    power: Mapping[str, float]


@dataclass(frozen=True)
class LeakEvidence(Record):
    power: float | None = optional()
    coefficients: Mapping[str, float] | None = optional()
    metric: str | None = optional()
    model: Estimate | None = optional()
    probe_without: Estimate | None = optional()
    model_power: float | None = optional()


def analyze(study: Study) -> Result:
    if (measured := giveaways(study)) is None:
        raise Skipped(f"Supply the features, with at least {FEWEST_ROWS} rows whose labels vary.")
    split, powers = study.sample.described, measured.powers
    values, note = Powers(split, {power.column: power.value for power in powers}), study.sample.note(split)
    leaks = [each for each in measured.found if each.used is not False]
    unused = [each for each in measured.found if each.used is False]
    findings = [judge(study, found) for judge, found in ((_leak_finding, leaks), (_unused_note, unused)) if found]
    alone = [each.power.column for each in measured.found if each.power]
    classes = len(study.run.classes)
    chart = BarChart(
        f"{quote(alone[0])} gives the label away" if alone else "No single feature gives the label away",
        f"{'Balanced accuracy' if classes else 'R²'} of the column alone",
        [Bar(power.column, max(power.value, 0.0)) for power in powers],
        rules=[Rule("x", 1 / classes, "chance")] if classes else [],
        percent=bool(classes),
    )
    if findings:
        return Result(" ".join(f.title for f in findings) + note, findings[0].advice, [chart], findings, values)
    if powers[0].value >= NEARLY:
        verdict = (
            f"{quote(powers[0].column)} alone reaches {_strength(study, powers[0].value)}. That may be an easy problem "
            f"or luck, and no leak.{note}"
        )
        strong = replace(chart, title=f"{quote(powers[0].column)} all but predicts the label alone")
        return Result(verdict, CONFIRM, [strong], values=values, outcome="unclear")
    is_strong = powers[0].value >= STRONG_PEER
    return Result(
        f"No feature gives the label away. The strongest alone, {quote(powers[0].column)}, reaches "
        f"{_strength(study, max(powers[0].value, 0))}.{note}",
        CONFIRM if is_strong else "",
        [chart] if is_strong else [],
        values=values,
        outcome="passed",
    )


def _strength(study: Study, power: float) -> str:
    return f"{percent(power)} balanced accuracy" if study.task.has_classes else f"an R² of {number(power, 3)}"


def _claim(study: Study, found: list[Giveaway]) -> tuple[str, LeakEvidence]:
    if (power := found[0].power) is None:
        terms = found[0].terms
        formula = " + ".join(
            quote(name) if abs(slope - 1) < 1e-3 else f"{slope:.3g} × {quote(name)}" for name, slope in terms.items()
        )
        if len(terms) > MOST_TERMS_SHOWN:
            formula = f"a weighted sum of {listing([quote(name) for name in terms])}"
        return f"The label follows exactly from {formula}", LeakEvidence(coefficients=terms)
    how = "one alone" if len(found) > 1 else "whether it is missing" if power.by_missing else "alone it"
    told = "it" if power.only_class is None else quote(study.run.classes[power.only_class])
    subject = f"{listing([quote(name) for name in _columns(found)])} give{'s' * (len(found) == 1)}"
    claim = f"{subject} the label away: {how} predicts {told} with {_strength(study, power.value)}"
    return claim, LeakEvidence(power=power.value)


def _columns(found: list[Giveaway]) -> list[str]:
    return [name for each in found for name in each.columns]


def _leak_finding(study: Study, leaks: list[Giveaway]) -> Finding:
    leaks = sorted(leaks, key=lambda leak: study.accepts("target-leak", leak.columns[0]))
    (claim, evidence), columns = _claim(study, leaks), _columns(leaks)
    them, they_are = ("it", "it is") if len(columns) == 1 else ("them", "they are")
    rival = challenge(study, without=columns) if study.scored else None
    if rival and (paired := rival.paired(study.search_split)):
        model, honest = study.fair.estimate(paired.model), study.fair.estimate(paired.challenger)
        if model.value is not None and honest.value is not None:
            claim += f"; {study.fair.label} is {', and '.join(alike(model, honest))} for a challenger without {them}"
            evidence = replace(evidence, metric=study.fair.name, model=model, probe_without=honest)
    advice = f"Unless {they_are} truly known before the label, remove {listing(list(map(quote, columns)))} and retrain."
    if not study.run.features_declared:
        advice += f" If the model never saw {them}, pass --drop."
    severity: Severity = "critical" if any(leak.used for leak in leaks) else "warning"
    closure = Closure(columns)
    return Finding("target-leak", severity, f"{claim}.", advice, columns, evidence, effect="inflates", closure=closure)


def _unused_note(study: Study, unused: list[Giveaway]) -> Finding:
    (claim, evidence), columns, reached = _claim(study, unused), _columns(unused), unused[0].model_power
    assert reached is not None
    them = "it" if len(columns) == 1 else "them"
    return Finding(
        "unused-outcome-column",
        "note",
        f"{claim}. The model reaches only {_strength(study, max(reached, 0))}, so presumably never saw {them}.",
        f"Pass --drop for {listing(list(map(quote, columns)))}. If the model did see {them}, retrain without {them}.",
        columns,
        replace(evidence, model_power=reached),
    )


ANALYZER = Analyzer(
    "target_leak",
    "Target leak",
    "Each of the strongest features is scored as a model of its own. One that is all but perfect was probably "
    "recorded after the label or computed from it, and will not be there when the model is used.",
    analyze,
    raises=["target-leak", "unused-outcome-column"],
    needs=[needs.one_answer],
    leak="a feature that gives the label away",
)
