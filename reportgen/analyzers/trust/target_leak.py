"""Features that give the label away, and leftover columns that would if the model had seen them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.echoes import echo_finding, flawless_remark
from reportgen.analyzers.trust.encoding_leak import traces_of
from reportgen.analyzers.trust.shortcuts import has_enough_text, shortcut_finding
from reportgen.analyzers.trust.suspect_feature import suspect_finding
from reportgen.core.blocks import Bar, BarChart, Estimate, Rule
from reportgen.core.record import Record, optional
from reportgen.core.report import SEVERITIES, Finding, Severity
from reportgen.study import Study
from reportgen.study.challenger import challenge
from reportgen.study.closure import Closure
from reportgen.study.giveaways import Giveaway, Giveaways, giveaways
from reportgen.study.label_giveaways import label_giveaways
from reportgen.study.leak_cost import is_material
from reportgen.study.power import FEWEST_ROWS, NEARLY, PERFECT, STRONG_PEER
from reportgen.wording import alike, listing, number, percent, quote

MOST_TERMS_SHOWN = 4
CHECK_SOURCE = "Confirm that the predictions come from the model, and that it never saw these labels."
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
    measured = label_giveaways(study) if study.run.task and study.task.has_label_sets else giveaways(study)
    result = None if measured is None else _of_columns(study, measured)
    findings = _with_shortcut(study, list(result.findings) if result else [])
    if not any(finding.severity == "critical" for finding in findings):
        findings += filter(None, [echo_finding(study)])
    if findings:
        findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
        note = study.sample.note(study.sample.described) if result else ""
        verdict = " ".join(finding.title for finding in findings) + note
        return replace(result or Result(""), verdict=verdict, next_step=findings[0].advice, findings=findings)
    if flawless := flawless_remark(study):
        return replace(result or Result(""), verdict=flawless, next_step=CHECK_SOURCE, outcome="unclear")
    if result:
        return result
    if has_enough_text(study):
        return Result("No tag or stock phrase in the text gives the label away.", outcome="passed")
    raise Skipped(f"Supply the features, with at least {FEWEST_ROWS} rows whose labels vary.")


def _with_shortcut(study: Study, findings: list[Finding]) -> list[Finding]:
    """A vectoriser makes a column of each of a phrase's words. That is one leak, which those columns can close."""
    if (shortcut := shortcut_finding(study)) is None:
        return findings
    for place, finding in enumerate(findings):
        words = set(finding.columns) <= set(study.run.sparse_names)
        if words and finding.id == shortcut.id and all(name in shortcut.evidence["phrase"] for name in finding.columns):
            named = replace(finding, title=shortcut.title, advice=shortcut.advice)
            return [*findings[:place], named, *findings[place + 1 :]]
    return [*findings, shortcut]


def _of_columns(study: Study, measured: Giveaways) -> Result:
    split, powers = study.sample.described, measured.powers
    values, note = Powers(split, {power.column: power.value for power in powers}), study.sample.note(split)
    leaks = [each for each in measured.found if each.used is not False]
    unused = [each for each in measured.found if each.used is False]
    findings = [judge(study, found) for judge, found in ((_leak_finding, leaks), (_unused_note, unused)) if found]
    known = [*_columns(measured.found), *(trace.column for trace in traces_of(study))]
    findings += filter(None, [suspect_finding(study, known)])
    alone = [each.power.column for each in measured.found if each.power]
    classes = 2 if study.task.has_label_sets else len(study.run.classes)
    chart = BarChart(
        f"{quote(alone[0])} gives the label away" if alone else "No single feature gives the label away",
        f"{'Balanced accuracy' if classes else 'R²'} of the column alone",
        [Bar(power.column, max(power.value, 0.0)) for power in powers],
        rules=[Rule("x", 1 / classes, "chance")] if classes else [],
        percent=bool(classes),
    )
    if findings:
        return Result("", blocks=[chart] if measured.found else [], findings=findings, values=values)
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
    return f"{percent(power)} balanced accuracy" if study.run.classes else f"an R² of {number(power, 3)}"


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
    severity: Severity = "critical" if any(leak.used for leak in leaks) else "warning"
    rival = challenge(study, without=columns) if study.scored else None
    if rival and (paired := rival.paired(study.search_split)):
        model, honest = study.fair.estimate(paired.model), study.fair.estimate(paired.challenger)
        if model.value is not None and honest.value is not None:
            claim += f"; {study.fair.label} is {', and '.join(alike(model, honest))} for a challenger without {them}"
            evidence = replace(evidence, metric=study.fair.name, model=model, probe_without=honest)
            # On an easy problem one honest column can be all but enough, and the others do as well without it.
            falls_short = all(leak.power and leak.power.value < PERFECT and not leak.power.by_missing for leak in leaks)
            if falls_short and not is_material(study.fair, study.fair.sign * (model.value - honest.value), honest):
                severity = "note"
    advice = f"Unless {they_are} truly known before the label, remove {listing(list(map(quote, columns)))} and retrain."
    if not study.run.features_declared:
        advice += f" If the model never saw {them}, pass --drop."
    # Where it is known how the columns came by the label, that is the cause to name.
    is_traced = set(columns) <= {trace.column for trace in traces_of(study)}
    causes = ["encoding-leak"] if is_traced and "encoding-leak" not in study.settings.ignore else []
    return Finding(
        "target-leak", severity, f"{claim}.", advice, columns, evidence, causes, "inflates", closure=Closure(columns)
    )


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
    "recorded after the label or computed from it, and will not be there when the model is used. "
    "So, perhaps, was a value or a phrase that marks part of one class and nothing else.",
    analyze,
    raises=["target-leak", "suspect-feature", "unused-outcome-column"],
    leak="a feature that gives the label away",
)
