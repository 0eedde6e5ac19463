"""Overfitting and underfitting, from the gap to validation and from what the challenger reaches."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.failures.fit_measures import Fit, Rival, measure_fit, rival_of
from reportgen.core.blocks import Bar, BarChart, Estimate, Rule
from reportgen.core.record import Record, inline, optional
from reportgen.core.report import Finding
from reportgen.stats.intervals import Z95, critical_z, p_of
from reportgen.study import Study
from reportgen.study.leftovers import are_metadata
from reportgen.study.remedies import own_setting
from reportgen.study.rivalry import LARGE_LEAD, WORTH_A_MODEL, rivalry_of
from reportgen.tasks.classification import BALANCED_ACCURACY, ROC_AUC
from reportgen.tasks.regression import R2
from reportgen.wording import alike, capital, listing, quote, show, split_name, whole_percent

# Per metric: the gap that is large, and the score above chance that is next to nothing.
LARGE_GAP = {ROC_AUC: 0.10, BALANCED_ACCURACY: 0.12, R2: 0.15}
LITTLE = {ROC_AUC: 0.13, BALANCED_ACCURACY: 0.10, R2: 0.10}
# Of the model's error. Where the rows cannot rule out such a lead, or the challenger falls that far behind, the check
# has shown nothing.
UNSETTLED = 0.3
MEMORISED = 0.5  # of the held-out error is absent in training: a large gap, however near both scores are to flawless
LEAST_LEAD = 0.015  # in the metric itself: a large share of next to no error is not worth a new model

LEAKS = ("target-leak", "suspect-feature", "encoding-leak", "group-overlap", "hidden-groups", "time-overlap")
COPIES = ("duplicate-rows", "near-duplicates", "synthetic-rows")
MISREAD = ("reversed-scores", "permuted-classes", "prediction-mismatch")
CONSTRAIN = "Constrain it with what it has (larger leaves, more neighbours, a penalty), and keep what helps validation."
BEATEN = "A better model exists"
SCALE = "The model is nearest neighbours on unscaled columns: standardise them."


@dataclass(frozen=True)
class ChallengerValues(Record):
    kind: str
    rows: int
    columns: int
    lead: Estimate


@dataclass(frozen=True)
class Values(Record):
    metric: str
    gap: Estimate
    probe: Estimate | None  # the challenger's score
    p_value: float | None
    by_split: dict[str, Estimate] = inline()
    challenger: ChallengerValues | None = optional()
    cause: str | None = optional()


def analyze(study: Study, leaks: Sequence[Finding]) -> Result:
    rival = rival_of(study, rivalry_of(study, leaks))
    if "train" not in study.scored and rival:
        return _by_challenger_alone(study, rival)
    if "train" not in study.scored or not study.held_out:
        raise Skipped("Supply a validation split, and the training split's labels with its features or predictions.")
    fit = measure_fit(study, rival)
    limits = fit.rival.challenger.limits if fit.rival else ""
    if finding := _beaten(study, fit) or _large_gap(study, fit) or _learned_little(study, fit):
        title = f"The model {finding.id}s" if finding.severity == "warning" else "The training score is far too kind"
        return Result(finding.title + limits, finding.advice, [_chart(title, fit)], [finding], _values(fit))
    doubt, next_step = _doubt(fit)
    title = doubt or "No sign of overfitting or underfitting"
    verdict = f"{title}: {_scores(fit)}, a gap of {show(fit.gap.estimate)}."
    if fit.rival:
        verdict += f" On the same rows, {_reaches(fit, fit.rival)}.{limits}"
    return Result(
        verdict, next_step, [_chart(title, fit)], values=_values(fit), outcome="unclear" if doubt else "passed"
    )


def _by_challenger_alone(study: Study, rival: Rival) -> Result:
    """Without training predictions, nothing says whether a beaten model is too simple or has memorised."""
    metric, split = study.task.skill_metric(study.fair), study.search_split
    held = study.estimate(split, metric)
    values = Values(metric.name, Estimate(None), rival.held, None, {split: held}, _challenger_values(rival))
    own, reached = alike(held, rival.held)
    scores = f"{metric.label} is {own} on {split_name(split)}, where {rival.challenger.name} reaches {reached}"
    limits = rival.challenger.limits
    if _wins(rival):
        title = f"{BEATEN}: {scores}{_less_error(rival)}."
        evidence, causes = replace(values, cause="beaten"), (*LEAKS, *COPIES, *MISREAD)
        advice = _switch(study, rival, "")
        finding = Finding("underfit", "warning", title, advice, (), evidence, causes, heading=BEATEN)
        return Result(title + limits, advice, findings=[finding], values=values)
    supply = "Supply the training predictions too, to see whether the model overfits."
    return Result(f"{capital(scores)}.{limits}", supply, values=values, outcome="unclear")


def _wins(rival: Rival, share: float = LARGE_LEAD) -> bool:
    """A gain that did not hold on test stays in the plan, last, but is no alarm."""
    return rival.gain is not None and rival.gain.share >= share and rival.gain.held is not False


def _less_error(rival: Rival) -> str:
    """Nothing where the plan has another figure, as it does in another metric, on other rows or allowing for luck."""
    share, gain = rival.removes(rival.lead.value), rival.planned or rival.gain
    if gain is None or not math.isclose(share, gain.share, rel_tol=1e-4):
        return ""
    return f", with {whole_percent(gain.share)} less error"


def _switch(study: Study, rival: Rival, fault: str) -> str:
    """What was measured comes first; then what suits this model, where the `fault` is known."""
    if rival.scaling_helps:
        return f"{SCALE} Or switch to {rival.challenger.name}."
    kind = rival.challenger.learner.kind
    model = "histogram boosting, or another non-linear model," if kind == "boosting" else rival.challenger.name
    return f"Switch to {model} on the same features. {fault and own_setting(study, fault, kind)}".strip()


def _constrain(study: Study) -> str:
    return own_setting(study, "overfit", None) or CONSTRAIN


def _beaten(study: Study, fit: Fit) -> Finding | None:
    """The challenger is clearly better, and the training rows say which way the model errs."""
    rival = fit.rival
    if rival is None or not _wins(rival):
        return None
    # A model that is too simple does not score far higher on its training rows than the challenger does on new ones.
    large = LARGE_GAP[fit.metric]
    memorised = fit.gap.value >= large and fit.gap.value - rival.lead.value >= large / 3
    if memorised or (fit.train_score > rival.train and fit.gap.z > Z95):
        return _overfit(study, fit, rival)
    scores = f"{_scores(fit)}, where {_reaches(fit, rival)}{_less_error(rival)}"
    # Above the challenger's held-out score, the training score no longer says which way the model errs.
    is_simple = rival.scaling_helps or rival.held.value is None or fit.train_score <= rival.held.value
    advice = _switch(study, rival, "underfit" * is_simple)
    if not study.run.features_declared:
        advice += " If the model did not see some of these columns, name them with --context."
    if not is_simple:
        return replace(_underfit(fit, f"{BEATEN}: {scores}.", advice, "beaten", (*LEAKS, *COPIES)), heading=BEATEN)
    fault = "makes poor use of its columns" if rival.scaling_helps else "is too simple"
    return _underfit(fit, f"The model {fault}: {scores}.", advice, "model too simple", (*LEAKS, *COPIES))


def _gap_is_large(fit: Fit) -> bool:
    return fit.gap.z > critical_z() and fit.gap.value >= LARGE_GAP[fit.metric]


def _leads_a_little(rival: Rival) -> bool:
    return rival.lead.z > Z95 and rival.lead.value >= LEAST_LEAD and rival.removes(rival.lead.value) >= WORTH_A_MODEL


def _may_do_better(rival: Rival) -> bool:
    return bool(rival.planned) or _leads_a_little(rival)


def _large_gap(study: Study, fit: Fit) -> Finding | None:
    rival = fit.rival
    is_beaten = rival is not None and _wins(rival, WORTH_A_MODEL)
    if rival and is_beaten and fit.gap.z > critical_z() and rival.removes(fit.gap.value) >= MEMORISED:
        return _overfit(study, fit, rival)
    if not _gap_is_large(fit):
        return None
    if rival is None or is_beaten:
        return _overfit(study, fit, rival)
    if _may_do_better(rival):
        title = f"{capital(_scores(fit))}; {_reaches(fit, rival)}, a lead that is short of proof."
        advice = _switch(study, rival, "overfit")
    else:
        reason = "does not clearly do better" if rival.is_fair else "cannot be compared until the leak is closed"
        title = f"{capital(_scores(fit))}, but {rival.challenger.name} {reason}."
        advice = "Quote only held-out scores. The gap alone does not show that regularising would help."
        advice = SCALE if rival.scaling_helps else advice
    return replace(_overfit(study, fit, None), severity="note", title=title, advice=advice, heading="")


def _overfit(study: Study, fit: Fit, better: Rival | None) -> Finding:
    causes = ["target-leak", *(["label-shift"] if fit.metric is R2 else [])]
    if better:
        title = f"The model overfits: {_scores(fit)}; {_reaches(fit, better)}."
        advice = _switch(study, better, "overfit")
    else:
        title = f"The model overfits: {_scores(fit)}."
        advice = _constrain(study)
        # Rows that differ from the training rows widen the gap of any model; only a better one rules that out.
        causes += ["feature-drift", *MISREAD]
    return Finding("overfit", "warning", title, advice, (), _values(fit), causes, heading="The model overfits")


def _learned_little(study: Study, fit: Fit) -> Finding | None:
    little = LITTLE[fit.metric]
    ceiling = fit.chance + little
    if fit.train.high is None or fit.train.high >= ceiling + little / 2:
        return None
    if fit.train_score >= ceiling or fit.held_score >= ceiling + little:
        return None
    causes = ("target-leak", "no-better-than-trivial")
    # Hard labels that hardly vary are explained by no column, not even the model's own.
    has_outputs = study.task.has_quantity or study.searched().scores is not None
    if fit.rival and not (_may_do_better(fit.rival) or fit.unseen or (has_outputs and are_metadata(study))):
        title = f"The features seem to carry little: {_scores(fit)}, and {_reaches(fit, fit.rival)}."
        advice = "Look for more informative features first, and check that the labels belong to their rows."
        return _underfit(fit, title, advice, "features carry little", causes)
    title = f"The model learns little even from its training rows: {_scores(fit)}."
    advice = "Add features or feature combinations, give it more capacity, or use a non-linear model."
    if fit.rival and fit.rival.planned:
        advice = _switch(study, fit.rival, "underfit")
    return _underfit(fit, title, advice, "unknown", causes)


def _underfit(fit: Fit, title: str, advice: str, cause: str, causes: tuple[str, ...]) -> Finding:
    evidence = replace(_values(fit), cause=cause)
    return Finding(
        "underfit", "warning", title, advice, (), evidence, (*causes, *MISREAD), heading="The model underfits"
    )


def _doubt(fit: Fit) -> tuple[str, str]:
    """Why the check has not passed, and what to do about it; empty where it has."""
    rival = fit.rival
    if rival and _may_do_better(rival):
        return "Another model may do better", f"Try {rival.challenger.name} on the same features."
    if fit.gap.value >= LARGE_GAP[fit.metric]:
        return "The gap is large, but overfitting is not proven", ""
    if fit.train_score < fit.chance + LITTLE[fit.metric]:
        return "The scores are low, but underfitting is not proven", ""
    if fit.unseen:
        names = listing([quote(name) for name in fit.unseen])
        use = f"The model does not seem to use {names}. Whatever is known at prediction time is worth adding."
        return "Some columns tell more than the model takes from them", use
    if rival is None:
        supply = "Supply the training and held-out features, and a challenger will show whether a better model exists."
        return "The gap is not large, and underfitting was not checked", supply
    if not rival.is_fair:
        return "The gap is not large, and a leak keeps the challenger from checking for underfitting", ""
    if rival.lead.z < -Z95 and rival.removes(rival.lead.value) <= -UNSETTLED and rival.lead.value <= -LEAST_LEAD:
        return "The gap is not large, and the challenger is too weak here to check for underfitting", ""
    at_most = rival.lead.estimate.high
    if at_most is None or (rival.removes(at_most) >= UNSETTLED and at_most >= 2 * LEAST_LEAD):
        return "These rows are too few to rule out a better model", ""
    return "", ""


def _scores(fit: Fit) -> str:
    train, held, _ = alike(fit.train, fit.held, fit.rival.held if fit.rival else None)
    return f"{fit.metric.label} is {train} on training rows and {held} on {split_name(fit.split)}"


def _reaches(fit: Fit, rival: Rival) -> str:
    return f"{rival.challenger.name} reaches {alike(fit.train, fit.held, rival.held)[-1]}"


def _values(fit: Fit) -> Values:
    values = Values(fit.metric.name, fit.gap.estimate, None, p_of(fit.gap.z), {"train": fit.train, fit.split: fit.held})
    if fit.rival is None:
        return values
    return replace(values, probe=fit.rival.held, challenger=_challenger_values(fit.rival))


def _challenger_values(rival: Rival) -> ChallengerValues:
    challenger = rival.challenger
    return ChallengerValues(challenger.learner.kind, challenger.rows, len(challenger.columns), rival.lead.estimate)


def _chart(title: str, fit: Fit) -> BarChart:
    held = split_name(fit.split)
    rows = [("Model, training", fit.train, "train"), (f"Model, {held}", fit.held, fit.split)]
    rows += [(f"Challenger, {held}", fit.rival.held, "challenger")] if fit.rival else []
    bars = [Bar(label, e.value, e.low, e.high, series) for label, e, series in rows if e.value is not None]
    return BarChart(title, capital(fit.metric.label), bars, "dots", [Rule("x", fit.chance, "chance")])


ANALYZER = Analyzer(
    "fit",
    "Overfitting and underfitting",
    "A model that scores far higher on its training rows has memorised them; one that scores low on both has "
    "learned too little. The challenger is the best of a few ordinary models, such as boosting and a linear one, "
    "fitted to the same rows and features. If it wins there is room to improve; if it loses there may still be.",
    analyze,
    raises=["overfit", "underfit"],
    needs=[needs.one_answer, needs.predictions],
    reads_findings=True,
)
