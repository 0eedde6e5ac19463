"""Scores by training size: whether more data would help, and by how much."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Block, Estimate, Series, Text, XYChart
from reportgen.core.record import Record
from reportgen.core.records import LearningCurve
from reportgen.core.report import Finding
from reportgen.stats.extrapolation import BySize, by_size, doubling
from reportgen.stats.trends import ONE_SIDED_Z, headroom
from reportgen.study import Study
from reportgen.tasks import label_of
from reportgen.wording import capital, interval_of, number, value_of

USEFUL_GAIN = 0.03  # of the headroom
SMALLEST_GAIN = 0.003  # in a score between 0 and 1


@dataclass(frozen=True)
class Gain(Record):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class BySizeValues(Record):
    metric: str
    sizes: list[float]
    val_scores: list[float]
    gain_from_doubling: Gain | None = None


def analyze(study: Study) -> Result:
    curve = study.run.learning_curve
    if curve is not None and study.settings.seal_test and curve.notes and np.isnan(curve.val_scores).all():
        raise Skipped(curve.notes[0])
    if curve is None or not np.isfinite(curve.val_scores).any():
        raise Skipped(
            "Add a learning_curve table with train_size, train_score and val_score, "
            "or call from_estimator with refit=True."
        )
    sign, name = (1 if curve.higher_is_better else -1), label_of(curve.metric)
    val = by_size(curve.sizes, curve.val_scores)
    size, score = float(val.sizes[-1]), float(val.means[-1])
    values = BySizeValues(curve.metric, val.sizes.tolist(), val.means.tolist())
    outlook = doubling(by_size(curve.sizes, sign * curve.val_scores))
    if outlook is None:
        return Result(
            "The curve has too few points to say what more data would bring.",
            "Score at least four training sizes, each on several folds.",
            _blocks(f"{capital(name)} by training size", curve, val, []),
            values=values,
            outcome="unclear",
        )
    gain = _within_reach(outlook.gain, curve, score)
    estimate = Estimate(gain.value, gain.low, gain.high)
    useful = max(USEFUL_GAIN * headroom(score, curve.higher_is_better), SMALLEST_GAIN * _is_share(curve, score))
    twice = f"twice the training data ({_doubled(size)})"
    change = f"{value_of(estimate)} (95% interval {interval_of(estimate)})"
    findings, levelled = [], False
    if outlook.z >= ONE_SIDED_Z and gain.value >= useful and gain.low >= useful / 3:
        title = "The validation score is still improving with more data"
        verdict = f"More data would help: {twice} should improve validation {name} from {number(score)} by {change}."
        next_step = "Collect or label more rows like the present ones, if that gain is worth their price."
        findings.append(Finding("more-data", "note", verdict, next_step, evidence=gain))
    elif gain.high < 2 * useful:
        title, most = "The validation score has levelled off", f"{max(1.05 * gain.high, useful / 3):.2g}"
        verdict = f"More data is unlikely to help much: {twice} should improve validation {name} by under {most}."
        levelled = True
        next_step = ""
    else:
        title = "The curve does not settle whether more data would help"
        verdict = f"It is unclear whether more data would help: {twice} would improve validation {name} by {change}."
        next_step = "Score more training sizes and more folds to narrow the estimate."
    low, high = sorted(score + sign * bound for bound in (gain.low, gain.high))
    onward = Series(
        "extrapolated", [size, 2 * size], [score, score + sign * gain.value], "line", [score, low], [score, high]
    )
    blocks, values = _blocks(title, curve, val, [onward]), replace(values, gain_from_doubling=gain)
    return Result(verdict, next_step, blocks, findings, values, outcome="passed" if levelled else "unclear")


def _is_share(curve: LearningCurve, score: float) -> bool:
    return curve.higher_is_better and 0 <= score <= 1


def _within_reach(gain: Estimate, curve: LearningCurve, score: float) -> Gain:
    """No share passes 1, and no error passes 0."""
    bounded = _is_share(curve, score) or (score <= 0 if curve.higher_is_better else score >= 0)
    room = headroom(score, curve.higher_is_better) if bounded else np.inf
    assert gain.value is not None and gain.low is not None and gain.high is not None
    return Gain(min(gain.value, room), min(gain.low, room), min(gain.high, room))


def _doubled(size: float) -> str:
    """Names both sizes, since the curve often ends short of the whole training split."""
    return f"{2 * size:,.0f} rows in place of {size:,.0f}" if size > 1 else f"{2 * size:g} times the full set"


def _blocks(title: str, curve: LearningCurve, val: BySize, onward: list[Series]) -> list[Block]:
    series = [_series("val", val), *onward]
    if curve.train_scores is not None and np.isfinite(curve.train_scores).any():
        series.insert(0, _series("train", by_size(curve.sizes, curve.train_scores)))
    wide = val.sizes[-1] > 30 * val.sizes[0]
    chart = XYChart(title, "Training size", label_of(curve.metric), series, x_scale="log" if wide else "linear")
    return [chart, *map(Text, curve.notes)]


def _series(name: str, curve: BySize) -> Series:
    shown = np.unique(np.linspace(0, len(curve.sizes) - 1, 200).round().astype(int))
    means, errors = curve.means[shown], curve.errors[shown]
    band = [(means + sign * errors).tolist() if np.isfinite(errors).all() else None for sign in (-1, 1)]
    return Series(name, curve.sizes[shown].tolist(), means.tolist(), "dotted", band[0], band[1])


ANALYZER = Analyzer(
    "learning_curve",
    "Would more data help?",
    "The model was trained on more and more rows; bands are one standard error across folds. A validation line that "
    "is still improving means that more data would help. The last stretch extends a power law through the points to "
    "twice the data, with its 95% interval, and assumes that new rows are like the old.",
    analyze,
    raises=("more-data",),
)
