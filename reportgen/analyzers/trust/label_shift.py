"""Whether the labels are distributed differently in the held-out splits, and what correcting for it recovers."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Estimate
from reportgen.core.report import Finding
from reportgen.core.run import Split, is_present, weights_of
from reportgen.stats.intervals import Clusters, critical_z, difference, p_of, symmetric_interval, wilson
from reportgen.stats.shares import distribution_z, effective_rows, moved_share, share_z
from reportgen.study import Study
from reportgen.tasks import metrics
from reportgen.tasks.calibration import prior_corrected
from reportgen.wording import alike, capital, metric_name, number, percent, quote, split_name

LARGE_CHANGE, LARGE_RATIO, SMALLEST_CHANGE = 0.05, 1.5, 0.005
LARGE_MOVE = 0.25  # of a regression label's standard deviation
MOST_CLASSES_DRAWN = 6


@dataclass(frozen=True)
class Labels:
    split: str
    mean: Estimate  # regression only, as is `deviation`
    deviation: float = 0.0
    shares: np.ndarray = field(default_factory=lambda: np.zeros(0))
    rows: float = 0.0  # worth of independent rows


@dataclass(frozen=True)
class Shift:
    source: Labels
    target: Labels
    z: float
    real: bool
    code: int = 0  # the class that moved most clearly


def analyze(study: Study) -> Result:
    labels = [found for split in study.run.splits.values() if (found := _labels(study, split))]
    if len(labels) < 2:
        raise Skipped("Supply labels for two splits.")
    compare = _class_shift if study.run.classes else _mean_shift
    shifts = [compare(labels[0], target) for target in labels[1:]]
    shift = max(shifts, key=lambda shift: (shift.real, shift.z))
    values: dict[str, object] = {
        found.split: dict(zip(study.run.classes, found.shares.tolist(), strict=True)) or found.mean for found in labels
    }
    if not shift.real:
        verdict = f"The labels are distributed alike, as far as these rows show: {_contrast(study, shift)}."
        return Result(verdict, "No correction is needed.", [_chart(study, labels, shift)], values=values)
    finding = _finding(study, shift)
    chart = _chart(study, labels, shift)
    return Result(finding.title, finding.advice, [chart], [finding], values | dict(finding.evidence))


def _labels(study: Study, split: Split) -> Labels | None:
    if split.label is None:
        return None
    weight = weights_of(split)
    kept = is_present(split.label) & (weight > 0)
    if np.count_nonzero(kept) < 2:
        return None
    scored, label = study.scored.get(split.name), split.label[kept]
    if scored is not None and len(scored) == len(label):
        clusters = scored.clusters
    else:
        clusters = Clusters(None if split.group is None else split.group[kept], weight[kept])
    if not study.run.classes:
        mean, spread = clusters.spread_of_mean(label)
        deviation = math.sqrt(np.average((label - mean) ** 2, weights=clusters.weight))
        return Labels(split.name, symmetric_interval(mean, spread), deviation)
    shares = study.class_shares[split.name]
    return Labels(split.name, Estimate(None), shares=shares, rows=effective_rows(clusters, label == shares.argmax()))


def _class_shift(source: Labels, target: Labels) -> Shift:
    both = (source.shares, source.rows, target.shares, target.rows)
    z, change = np.abs(share_z(*both)), np.abs(target.shares - source.shares)
    smaller = np.minimum(source.shares, target.shares)
    large = (change >= LARGE_CHANGE) | ((change >= (LARGE_RATIO - 1) * smaller) & (change >= SMALLEST_CHANGE))
    if len(z) == 2:
        return Shift(source, target, float(z[1]), bool(z[1] > critical_z(2) and large.any()), code=1)
    one_class = (z > critical_z(4 * len(z))) & large
    overall = distribution_z(*both)
    real = one_class.any() or (overall > critical_z(4) and moved_share(*both) >= LARGE_CHANGE)
    return Shift(source, target, max(overall, float(z.max())), bool(real), int(np.argmax(z + 100 * one_class)))


def _mean_shift(source: Labels, target: Labels) -> Shift:
    move = difference(target.mean, source.mean)
    real = abs(move.z) > critical_z(2) and abs(move.value) >= LARGE_MOVE * source.deviation
    return Shift(source, target, abs(move.z), real)


def _contrast(study: Study, shift: Shift) -> str:
    source, target = (split_name(labels.split) for labels in (shift.source, shift.target))
    if not study.run.classes:
        before, after = alike(shift.source.mean, shift.target.mean)
        return f"the mean label is {before} in {source} and {after} in {target}"
    before, after = (percent(labels.shares[shift.code]) for labels in (shift.source, shift.target))
    return f"{quote(study.run.classes[shift.code])} is {before} of {source} rows and {after} of {target} rows"


def _finding(study: Study, shift: Shift) -> Finding:
    correction, step = (_class_correction if study.run.classes else _mean_correction)(study, shift)
    evidence: dict[str, object] = {"split": shift.target.split, "p_value": p_of(shift.z), "correction": correction}
    recovered, follows = _recovered(study, shift), _model_follows(study, shift)
    gain = ""
    if recovered:
        evidence["recovered"] = recovered
        name, (before, after) = next(iter(recovered.items()))
        gain = f", which takes {metric_name(name)} from {number(before)} to {number(after)}"
        if follows and after > 0.99 * before:
            step, gain = "train on some too (the predictions moved with the labels, so need no correction)", ""
    column = study.run.columns.get("label")
    return Finding(
        "label-shift",
        "warning",
        f"{'The class mix' if study.run.classes else 'The label'} has shifted: {_contrast(study, shift)}.",
        f"If the {split_name(shift.target.split)} rows are like future ones, {step}{gain}; if not, split anew.",
        [column] if column else [],
        evidence,
        explained_by=["feature-drift"] if follows else [],
    )


def _class_correction(study: Study, shift: Shift) -> tuple[object, str]:
    with np.errstate(divide="ignore", invalid="ignore"):
        offsets = np.log(shift.target.shares / shift.source.shares)
    if not np.isfinite(offsets).all():
        return None, "gather rows of every class for both splits"
    if study.run.task == "binary":
        offset = float(offsets[1] - offsets[0])
        return offset, f"add {offset:+.2f} to the model's bias term (in log-odds)"
    by_class = dict(zip(study.run.classes, offsets.tolist(), strict=True))
    example = f"{offsets[shift.code]:+.2f} for {quote(study.run.classes[shift.code])}"
    return by_class, f"add the log of new over old share to each class's bias term ({example})"


def _mean_correction(study: Study, shift: Shift) -> tuple[object, str]:
    if (scored := study.scored.get(shift.target.split)) is None:
        return None, "retrain on rows like them"
    offset = scored.mean(scored.label - scored.prediction)
    return offset, f"add {number(offset)} to the model's intercept"


def _recovered(study: Study, shift: Shift) -> dict[str, tuple[float, float]]:
    """Metric → its value before and after the correction."""
    scored = study.scored.get(shift.target.split)
    if scored is None:
        return {}
    if not scored.classes:
        corrected = replace(scored, prediction=scored.prediction + scored.mean(scored.label - scored.prediction))
    elif scored.probabilities and scored.scores is not None and shift.source.shares.all() and scored.prevalence.all():
        corrected = prior_corrected(scored, shift.source.shares)
    else:
        return {}
    names = ("log_loss", "accuracy") if scored.classes else ("rmse",)
    return {name: (metrics.point(name, scored), metrics.point(name, corrected)) for name in names}


def _model_follows(study: Study, shift: Shift) -> bool:
    """Whether the predictions moved with the labels, as they do when the features are what changed."""
    scored = study.scored.get(shift.target.split)
    if scored is None:
        return False
    if not scored.classes:
        missed, moved = (
            scored.mean(scored.label - scored.prediction),
            difference(shift.target.mean, shift.source.mean).value,
        )
    elif scored.probabilities and scored.scores is not None:
        stated = scored.scores if scored.task == "binary" else scored.scores[:, shift.code]
        missed = shift.target.shares[shift.code] - scored.mean(stated)
        moved = shift.target.shares[shift.code] - shift.source.shares[shift.code]
    else:
        return False
    large = LARGE_CHANGE if scored.classes else LARGE_MOVE * shift.source.deviation
    return abs(missed) < min(abs(moved) / 3, large)


def _chart(study: Study, labels: list[Labels], shift: Shift) -> BarChart:
    title = capital(_contrast(study, shift)) if shift.real else "The labels are distributed alike"
    if not study.run.classes:
        means = [
            Bar(capital(split_name(f.split)), f.mean.value or 0.0, f.mean.low, f.mean.high, f.split) for f in labels
        ]
        return BarChart(title, "Mean label", means, "dots")
    moved = np.argsort(-np.abs(shift.target.shares - shift.source.shares), kind="stable")[:MOST_CLASSES_DRAWN]
    bars = []
    for code in [1] if study.run.task == "binary" else moved:
        for found in labels:
            share = wilson(float(found.shares[code]), found.rows)
            bars.append(Bar(study.run.classes[code], share.value or 0.0, share.low, share.high, found.split))
    return BarChart(title, "Share of rows", bars, percent=True)


ANALYZER = Analyzer(
    "label_shift",
    "Label shift",
    "A model learns how common each label is. Where that changes, its ranking of rows survives, but its "
    "probabilities and thresholds do not, and a constant added to its bias term puts them right.",
    analyze,
    raises=["label-shift"],
)
