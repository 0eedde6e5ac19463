"""Overfitting and underfitting, from the gap to validation and from what a probe model reaches."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Estimate, Rule
from reportgen.core.report import Finding
from reportgen.stats.intervals import Difference, critical_z, difference, p_of
from reportgen.study import Study
from reportgen.study.probing import MOST_ROWS, run_probe
from reportgen.tasks import label_of
from reportgen.tasks.regression import MAE, RMSE
from reportgen.wording import alike, capital, show, split_name

# Per metric: the gap that is large, and the score above chance that is next to nothing.
LARGE_GAP = {"roc_auc": 0.10, "balanced_accuracy": 0.12, "r2": 0.15}
LITTLE = {"roc_auc": 0.13, "balanced_accuracy": 0.10, "r2": 0.10}
LARGE_MAE_GAP = 0.2  # as a share of the held-out MAE
# As shares of a large gap: how much higher the probe must score to confirm overfitting, and to show underfitting.
PROBE_HIGHER, PROBE_MUCH_HIGHER = 0.15, 0.5

REGULARISE = "Use fewer features, add L1 or L2 regularisation or early stopping, or gather more training data."


@dataclass(frozen=True)
class Fit:
    metric: str
    split: str
    chance: float
    train: Estimate
    held: Estimate
    gap: Difference
    probe: Estimate | None
    probe_lead: Difference | None
    needs_bends: bool

    def probe_leads_by(self, share_of_large_gap: float, z: float) -> bool:
        lead = self.probe_lead
        return lead is not None and lead.z > z and lead.value >= share_of_large_gap * LARGE_GAP[self.metric]

    @property
    def scores(self) -> str:
        train, held, _ = alike(self.train, self.held, self.probe)
        return f"{label_of(self.metric)} is {train} on training rows and {held} on {split_name(self.split)}"

    @property
    def probe_score(self) -> str:
        return alike(self.train, self.held, self.probe)[-1]

    @property
    def evidence(self) -> dict[str, object]:
        figures = {"train": self.train, self.split: self.held, "gap": self.gap.estimate, "probe": self.probe}
        return {"metric": self.metric, **figures, "p_value": p_of(self.gap.z)}


def analyze(study: Study) -> Result:
    if "train" not in study.scored or not study.held_out:
        raise Skipped("Supply labels and predictions for both the training and the validation split.")
    fit = _measure(study)
    finding = _overfit(study, fit) or _underfit(fit)
    if finding:
        title = "The model overfits" if finding.id == "overfit" else "The model underfits"
        verdict, next_step = finding.title, finding.advice
    else:
        title = "No clear sign of overfitting or underfitting"
        verdict = f"{title}: {fit.scores}, a gap of {show(fit.gap.estimate)}."
        verdict += f" A probe model on the same features scores {fit.probe_score}." if fit.probe else ""
        if fit.probe is None:
            next_step = "Supply the features, and a probe model will show whether they hold more than this model takes."
        elif fit.probe_leads_by(PROBE_HIGHER, z=2):
            next_step = "The probe does somewhat better, so tuning or another kind of model may gain a little."
        else:
            next_step = "Look to new features or cleaner labels for the next gain."
    if fit.probe and study.run.splits["train"].rows > MOST_ROWS:
        verdict += f" The probe was fitted on a seeded sample of at most {MOST_ROWS:,} rows."
    return Result(verdict, next_step, [_chart(title, fit)], [finding] if finding else [], fit.evidence)


def _measure(study: Study) -> Fit:
    split, skill = study.search_split, study.task.skill_metric(study.fair)
    metric, train, held = skill.name, study.estimate("train", skill), study.estimate(split, skill)
    if train.value is None or held.value is None:
        raise Skipped(f"{capital(label_of(metric))} is undefined: {train.reason or held.reason}. Split at random.")
    chance = 1 / int(np.count_nonzero(study.class_shares["train"])) if study.run.classes else 0.0
    gap, probe = difference(train, held), run_probe(study, skill)
    if metric == "r2":
        errors = [study.estimate(name, MAE) for name in (split, "train")]
        gap = _proven_by_mae(gap, difference(*errors), errors[0])
    probe_score = skill.estimate(probe.probe) if probe else None
    if probe is None or probe_score is None or probe_score.value is None:
        return Fit(metric, split, chance, train, held, gap, None, None, False)
    lead = skill.difference(probe.probe, probe.model)
    if metric == "r2":
        lead = _proven_by_mae(lead, MAE.difference(probe.model, probe.probe), errors[0])
    return Fit(metric, split, chance, train, held, gap, probe_score, lead, probe.needs_bends)


def _proven_by_mae(gap: Difference, in_mae: Difference, mae: Estimate) -> Difference:
    """A few extreme labels can make R² too uncertain to prove a gap that the typical error shows plainly."""
    return replace(gap, z=max(gap.z, in_mae.z)) if in_mae.value >= LARGE_MAE_GAP * (mae.value or 0) else gap


def _gap_is_large(study: Study, fit: Fit) -> bool:
    if fit.gap.z <= critical_z():
        return False
    if fit.metric == "r2":
        # R² also falls where the labels merely vary less, so the error itself must have grown.
        train, held = (study.estimate(split, RMSE).value or 0.0 for split in ("train", fit.split))
        if held < 1.1 * train:
            return False
    shown_to_matter = fit.probe_leads_by(PROBE_MUCH_HIGHER, critical_z()) and not _trains_below_probe(fit)
    return fit.gap.value >= LARGE_GAP[fit.metric] * (0.5 if shown_to_matter else 1)


def _trains_below_probe(fit: Fit) -> bool:
    return fit.probe is not None and (fit.train.value or 0) < (fit.probe.value or 0)


def _overfit(study: Study, fit: Fit) -> Finding | None:
    if not _gap_is_large(study, fit):
        return None
    confirmed = fit.probe is None or fit.probe_leads_by(PROBE_HIGHER, z=2)
    if confirmed:
        probe = f"; a well-regularised probe reaches {fit.probe_score}" if fit.probe else ""
        title, advice = f"The model overfits: {fit.scores}{probe}.", REGULARISE
    else:
        title = f"{capital(fit.scores)}, but a well-regularised probe does not clearly do better."
        advice = "Quote only held-out scores. More training data is likelier to help than more regularisation."
    # Rows that differ from the training rows widen the gap of any model; only a better probe rules that out.
    causes = ["target-leak"] if fit.probe and confirmed else ["target-leak", "feature-drift"]
    if fit.metric == "r2":
        causes.append("label-shift")
    return Finding(
        "overfit", "warning" if confirmed else "note", title, advice, evidence=fit.evidence, explained_by=causes
    )


def _underfit(fit: Fit) -> Finding | None:
    ceiling = fit.chance + LITTLE[fit.metric]
    learned_little = (fit.train.value or 0) < ceiling and (fit.train.high or 1) < ceiling + LITTLE[fit.metric] / 2
    learned_little &= (fit.held.value or 0) < ceiling + LITTLE[fit.metric]
    if fit.probe and fit.probe_leads_by(PROBE_MUCH_HIGHER, critical_z(2)) and _trains_below_probe(fit):
        title = f"The model is too simple: {fit.scores}, where a small probe model reaches {fit.probe_score}."
        advice = (
            "Use a non-linear model or add feature combinations: the probe needed bends and interactions."
            if fit.needs_bends
            else "Give it more capacity, less regularisation or longer training: even a linear probe does better."
        )
        cause = "model too simple"
    elif learned_little and fit.probe and not fit.probe_leads_by(PROBE_MUCH_HIGHER, z=2):
        title = f"The features carry little: {fit.scores}, and a probe model reaches only {fit.probe_score}."
        advice = "Add more informative features and check the labels; a larger model is unlikely to help."
        cause = "features carry little"
    elif learned_little:
        title = f"The model learns little even from its training rows: {fit.scores}."
        advice = "Add features or feature combinations, give it more capacity, or use a non-linear model."
        cause = "unknown"
    else:
        return None
    evidence = fit.evidence | {"cause": cause}
    return Finding(
        "underfit", "warning", title, advice, evidence=evidence, explained_by=["target-leak", "reversed-scores"]
    )


def _chart(title: str, fit: Fit) -> BarChart:
    held = split_name(fit.split)
    rows = [("Model, training", fit.train, "train"), (f"Model, {held}", fit.held, fit.split)]
    rows += [(f"Probe, {held}", fit.probe, "probe")] if fit.probe else []
    bars = [Bar(label, e.value or 0.0, e.low, e.high, series) for label, e, series in rows]
    return BarChart(title, capital(label_of(fit.metric)), bars, "dots", [Rule("x", fit.chance, "chance")])


ANALYZER = Analyzer(
    "fit",
    "Overfitting and underfitting",
    "A model that scores far higher on its training rows has memorised them; one that scores low on both has "
    "learned too little. The probe is a small regularised model fitted to the same features, as a second opinion.",
    analyze,
    raises=["overfit", "underfit"],
    needs=[needs.one_answer, needs.predictions],
)
