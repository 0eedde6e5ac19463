"""Whether the labels are distributed differently in the held-out splits, and what correcting for it recovers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.offset import proven_offset
from reportgen.analyzers.trust.overlap import FEWEST_TO_PASS
from reportgen.core.blocks import Bar, BarChart, Estimate
from reportgen.core.record import Record, inline, optional
from reportgen.core.report import Finding
from reportgen.core.run import Split, is_present, weights_of
from reportgen.stats.intervals import Clusters, critical_z, difference, p_of, symmetric_interval, wilson
from reportgen.stats.shares import distribution_z, effective_rows, moved_share, share_z
from reportgen.study import Study
from reportgen.study.naive import best_naive
from reportgen.tasks.calibration import prior_corrected
from reportgen.tasks.classification import ACCURACY, LOG_LOSS
from reportgen.tasks.metric import Metric
from reportgen.wording import alike, capital, number, percent, quote, split_name

# A share must move by five points, or by half of itself and half a point, to put a threshold or a probability off.
LARGE_CHANGE, LARGE_RATIO, SMALLEST_CHANGE = 0.05, 1.5, 0.005
LARGE_MOVE = 0.25  # of a regression label's standard deviation
MOST_CLASSES_DRAWN = 6
LEFT_BEHIND_Z = 2.5  # for a forecast's bias, once the label's own move is proven
FAR_BEHIND = 3.0  # times the naive rule's error; a bias that keeps growing is one long streak, which no test can prove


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
    sign: bool  # large, and nearly proven
    code: int = 0  # the class that moved most clearly


class Remedy(NamedTuple):
    correction: float | Mapping[str, float] | None
    step: str
    recovered: Mapping[Metric, tuple[float, float]]  # before and after
    tried_on: str = ""  # a phrase, where those scores are not of all the shifted rows


@dataclass(frozen=True)
class ShiftEvidence(Record):
    split: str
    p_value: float
    correction: float | Mapping[str, float] | None
    recovered: Mapping[str, tuple[float, float]] | None = optional()


@dataclass(frozen=True)
class ShiftValues(Record):
    by_split: Mapping[str, Mapping[str, float] | Estimate] = inline()  # each class's share, or the mean
    shift: Mapping[str, object] | None = inline()


def analyze(study: Study) -> Result:
    labels = [found for split in study.run.splits.values() if (found := _labels(study, split))]
    if len(labels) < 2:
        raise Skipped("Supply labels for two splits.")
    shifts = [_shift(study, labels[0], target) for target in labels[1:]]
    shift = max(
        shifts, key=lambda shift: (shift.real and not _is_expected(study, shift), shift.real, shift.sign, shift.z)
    )
    values = ShiftValues(
        {
            found.split: dict(zip(study.run.classes, found.shares.tolist(), strict=True)) or found.mean
            for found in labels
        }
    )
    contrast = _contrast(study, shift)
    if (shift.real or shift.sign) and _is_expected(study, shift):
        return _moved_as_series_do(study, shift, contrast, values)
    if shift.real:
        finding = _finding(study, shift)
        chart = _chart(study, labels, shift, capital(contrast))
        return Result(finding.title, finding.advice, [chart], [finding], replace(values, shift=finding.evidence))
    if shift.sign or min(found.rows for found in labels) < FEWEST_TO_PASS:
        verdict = f"There are too few rows to say whether the labels have shifted: {contrast}."
        return Result(verdict, "", [_chart(study, labels, shift, capital(contrast))], values=values, outcome="unclear")
    verdict = f"The labels are distributed alike, as far as these rows show: {contrast}."
    chart = _chart(study, labels, shift, "The labels are distributed alike")
    return Result(verdict, "", [chart], values=values, outcome="passed")


def _is_expected(study: Study, shift: Shift) -> bool:
    """A forecast's level is meant to move, so that is a fault only where the model is clearly left behind."""
    if not study.continues_series:
        return False
    if (rows := study.scored.get(shift.target.split)) is None or _model_follows(study, shift):
        return True
    missed, spread = rows.clusters.spread_of_mean(rows.label - rows.prediction)
    if (rule := best_naive(study, shift.target.split)) and abs(missed) > FAR_BEHIND * rule.rows.mean(rule.rows.loss):
        return False
    return bool(spread.error) and abs(spread.z(missed)) < LEFT_BEHIND_Z


def _moved_as_series_do(study: Study, shift: Shift, contrast: str, values: ShiftValues) -> Result:
    if shift.target.split not in study.scored:
        return Result(f"The level has moved, as a series' does: {contrast}.", values=values)
    if _model_follows(study, shift):
        return Result(f"The level has moved and the forecasts follow it: {contrast}.", values=values, outcome="passed")
    verdict = f"The level has moved, and the forecasts may not keep up: {contrast}."
    return Result(verdict, values=values, outcome="unclear")


def _labels(study: Study, split: Split) -> Labels | None:
    if split.label is None:
        return None
    weight = weights_of(split)
    kept = is_present(split.label) & (weight > 0)
    if np.count_nonzero(kept) < 2:
        return None
    scored, label = study.scored.get(split.name), split.label[kept]
    if scored is not None and len(scored) == len(label) and scored.moment is None:
        clusters = scored.clusters
    else:
        # A forecast's series are the same on both sides, so their different sizes add no doubt.
        clusters = Clusters(None if split.group is None or study.continues_series else split.group[kept], weight[kept])
    if study.task.has_quantity:
        mean, spread = clusters.spread_of_mean(label)
        deviation = math.sqrt(np.average((label - mean) ** 2, weights=clusters.weight))
        return Labels(split.name, symmetric_interval(mean, spread), deviation, rows=clusters.count)
    shares = study.class_shares[split.name]
    in_commonest = label[:, shares.argmax()] if study.task.has_label_sets else label == shares.argmax()
    return Labels(split.name, Estimate(None), shares=shares, rows=effective_rows(clusters, in_commonest))


def _shift(study: Study, source: Labels, target: Labels) -> Shift:
    if study.task.has_quantity:
        return _mean_shift(source, target)
    both = (source.shares, source.rows, target.shares, target.rows)
    z, change = np.abs(share_z(*both)), np.abs(target.shares - source.shares)
    smaller = np.minimum(source.shares, target.shares)
    large = (change >= LARGE_CHANGE) | ((change >= (LARGE_RATIO - 1) * smaller) & (change >= SMALLEST_CHANGE))
    if study.task.has_positive_class:
        return _judged(source, target, float(z[1]), bool(large.any()), code=1)
    bar = critical_z(4 * len(z))
    one_class = (z > bar) & large
    # A row can have several labels, so their shares are no distribution.
    overall = distribution_z(*both) if study.task.has_classes else 0.0
    real = one_class.any() or (overall > critical_z(4) and moved_share(*both) >= LARGE_CHANGE)
    sign, code = ((z > bar - 1) & large).any(), int(np.argmax(z + z.max() * one_class))
    return Shift(source, target, max(overall, float(z.max())), bool(real), bool(sign), code)


def _mean_shift(source: Labels, target: Labels) -> Shift:
    move = difference(target.mean, source.mean)
    return _judged(source, target, abs(move.z), abs(move.value) >= LARGE_MOVE * source.deviation)


def _judged(source: Labels, target: Labels, z: float, large: bool, code: int = 0) -> Shift:
    bar = critical_z(2)
    return Shift(source, target, z, real=large and z > bar, sign=large and z > bar - 1, code=code)


def _contrast(study: Study, shift: Shift) -> str:
    source, target = (split_name(labels.split) for labels in (shift.source, shift.target))
    if study.task.has_quantity:
        before, after = alike(shift.source.mean, shift.target.mean)
        return f"the mean label is {before} in {source} and {after} in {target}"
    before, after = (percent(labels.shares[shift.code]) for labels in (shift.source, shift.target))
    return f"{quote(study.run.classes[shift.code])} is {before} of {source} rows and {after} of {target} rows"


def _finding(study: Study, shift: Shift) -> Finding:
    correction, step, recovered, tried_on = (_class_remedy if study.run.classes else _mean_remedy)(study, shift)
    follows, gain = _model_follows(study, shift), ""
    if recovered:
        metric, (before, after) = next(iter(recovered.items()))
        gain = f", which takes {metric.label} from {number(before)} to {number(after)}{tried_on}"
    if follows and (not recovered or after > 0.99 * before):
        step, gain = "train on some too (the predictions moved with the labels, so need no correction)", ""
    column = study.run.columns.get("label")
    by_name = {metric.name: scores for metric, scores in recovered.items()}
    advice = f"If the {split_name(shift.target.split)} rows are like future ones, {step}{gain}; if not, split anew."
    if study.continues_series:
        advice = "The forecasts do not keep up: give the model the recent level as a feature, or predict the change."
        advice += f" Until then, {step}{gain}." if recovered else ""
    return Finding(
        "label-shift",
        "warning",
        f"{'The label' if study.task.has_quantity else 'The class mix'} has shifted: {_contrast(study, shift)}.",
        advice,
        [column] if column else [],
        ShiftEvidence(shift.target.split, p_of(shift.z), correction, by_name or None),
        explained_by=["feature-drift"] if follows else [],
    )


def _class_remedy(study: Study, shift: Shift) -> Remedy:
    return Remedy(*_class_correction(study, shift), _recovered(study, shift))


def _class_correction(study: Study, shift: Shift) -> tuple[float | dict[str, float] | None, str]:
    if study.task.has_label_sets:
        return _label_set_correction(study, shift)
    with np.errstate(divide="ignore", invalid="ignore"):
        offsets = np.log(shift.target.shares / shift.source.shares)
    if not np.isfinite(offsets).all():
        return None, "gather rows of every class for both splits"
    if study.task.has_positive_class:
        offset = float(offsets[1] - offsets[0])
        return offset, f"add {offset:+.2f} to the model's bias term (in log-odds)"
    by_class = dict(zip(study.run.classes, offsets.tolist(), strict=True))
    example = f"{offsets[shift.code]:+.2f} for {quote(study.run.classes[shift.code])}"
    return by_class, f"add the log of new over old share to each class's bias term ({example})"


def _label_set_correction(study: Study, shift: Shift) -> tuple[dict[str, float] | None, str]:
    with np.errstate(invalid="ignore"):
        offsets = logit(shift.target.shares) - logit(shift.source.shares)
    if not np.isfinite(offsets[shift.code]):
        return None, "gather rows of every label for both splits"
    example = f"{offsets[shift.code]:+.2f} for {quote(study.run.classes[shift.code])}"
    by_label = dict(zip(study.run.classes, offsets.tolist(), strict=True))
    return by_label, f"add the change in each label's log-odds to its bias term ({example})"


def _mean_remedy(study: Study, shift: Shift) -> Remedy:
    if offset := proven_offset(study, shift.target.split):
        step = f"add {number(offset.value)} to the model's intercept"
        return Remedy(offset.value, step, offset.scores, f" when tried on {offset.tried_on}")
    return Remedy(None, "retrain on rows like them", {})


def _recovered(study: Study, shift: Shift) -> dict[Metric, tuple[float, float]]:
    """Metric → its value before and after the correction."""
    scored = study.scored.get(shift.target.split)
    if scored is None or study.task.has_label_sets:
        return {}
    if not (
        scored.probabilities and scored.scores is not None and shift.source.shares.all() and scored.prevalence.all()
    ):
        return {}
    corrected = prior_corrected(scored, shift.source.shares)
    return {metric: (metric.point(scored), metric.point(corrected)) for metric in (LOG_LOSS, ACCURACY)}


def _model_follows(study: Study, shift: Shift) -> bool:
    """Whether the predictions moved with the labels, as they do when the features are what changed."""
    scored = study.scored.get(shift.target.split)
    if scored is None:
        return False
    if study.task.has_quantity:
        missed, moved = (
            scored.mean(scored.label - scored.prediction),
            difference(shift.target.mean, shift.source.mean).value,
        )
    elif scored.probabilities and scored.scores is not None:
        stated = scored.scores if study.task.has_positive_class else scored.scores[:, shift.code]
        missed = shift.target.shares[shift.code] - scored.mean(stated)
        moved = shift.target.shares[shift.code] - shift.source.shares[shift.code]
    else:
        return False
    large = LARGE_CHANGE if scored.classes else LARGE_MOVE * shift.source.deviation
    return abs(missed) < min(abs(moved) / 3, math.inf if study.continues_series else large)


def _chart(study: Study, labels: list[Labels], shift: Shift, title: str) -> BarChart:
    if study.task.has_quantity:
        means = [Bar(capital(split_name(f.split)), f.mean.figure, f.mean.low, f.mean.high, f.split) for f in labels]
        return BarChart(title, "Mean label", means, "dots")
    moved = np.argsort(-np.abs(shift.target.shares - shift.source.shares), kind="stable")[:MOST_CLASSES_DRAWN]
    bars = []
    for code in [1] if study.task.has_positive_class else moved:
        for found in labels:
            share = wilson(float(found.shares[code]), found.rows)
            bars.append(Bar(study.run.classes[code], share.figure, share.low, share.high, found.split))
    return BarChart(title, "Share of rows", bars, percent=True)


ANALYZER = Analyzer(
    "label_shift",
    "Label shift",
    "A model learns how common each label is. Where that changes, its ranking of rows survives, but its "
    "probabilities and thresholds do not, and a constant added to its bias term puts them right.",
    analyze,
    raises=["label-shift"],
)
