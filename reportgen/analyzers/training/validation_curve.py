"""The score of refitted clones against one parameter, and the bias-variance trade-off behind it."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Block, Estimate, Series, Table, XYChart
from reportgen.core.paths import PathHider
from reportgen.core.record import Record
from reportgen.core.refits import ValidationCurve
from reportgen.stats.fold_means import mean_over_folds
from reportgen.study import Study
from reportgen.tasks.metric import Metric
from reportgen.wording import capital, listing, percent, short_name, show


@dataclass(frozen=True)
class ByValue(Record):
    parameter: str
    values_: list[str]
    best: str
    metric: str
    train: list[float]
    val: list[float]
    bias: list[float]
    variance: list[float]


def analyze(study: Study) -> Result:
    if study.run.explain is None:
        raise NotApplicable("It needs the estimator itself.")
    if study.run.refits is None:
        raise Skipped('Pass refit=True and a parameter, such as vary="max_depth", to from_estimator.')
    if isinstance(curve := study.run.refits.validation_curve, str):
        raise Skipped(curve)
    metric = next(each for each in (*study.task.metrics, *study.own_metrics) if each.name == curve.metric)
    train, val = (
        [mean_over_folds(row, *metric.bounds) for row in scores] for scores in (curve.train_scores, curve.val_scores)
    )
    hide = PathHider()
    labels = [f"{value:g}" if isinstance(value, float) else short_name(hide(str(value))) for value in curve.values]
    best = int(np.nanargmax(metric.sign * _means(val)))
    setting = f"{curve.parameter} = {labels[best]}"
    verdict = f"{capital(metric.label)} is best at {setting}: {show(val[best])} on {study.run.refits.folds}."
    if curve.val_scores.shape[1] < study.run.refits.fold_count:
        verdict += f" The time budget allowed {curve.val_scores.shape[1]} of them."
    if failed := [label for label, score in zip(labels, val, strict=True) if score.value is None]:
        verdict += f" No refit could be scored at {listing(failed)}."
    blocks = [_chart(f"Best at {setting}", capital(metric.label), curve, labels, {"train": train, "val": val})]
    if (total := curve.bias[best] + curve.variance[best]) > 0:
        split = f"At {setting}, variance makes {percent(curve.variance[best] / total)} of the squared error"
        parts = {"bias² + noise": curve.bias, "variance": curve.variance, "total": curve.bias + curve.variance}
        lines = {name: list(map(Estimate, part.tolist())) for name, part in parts.items()}
        blocks.append(_chart(split, f"Squared error over {curve.bootstraps} bootstrap refits", curve, labels, lines))
        verdict += f" {split}."
    columns = (curve.parameter, "Training", "Held out", "Bias² + noise", "Variance")
    rows = list(zip(labels, train, val, curve.bias.tolist(), curve.variance.tolist(), strict=True))
    figures = (array.tolist() for array in (_means(train), _means(val), curve.bias, curve.variance))
    return Result(
        verdict,
        _next_step(curve, metric, best, setting),
        [*blocks, Table("Scores by value", columns, rows, folded=True)],
        values=ByValue(curve.parameter, labels, labels[best], metric.name, *figures),
    )


def _means(estimates: list[Estimate]) -> np.ndarray:
    return np.array([estimate.value for estimate in estimates], dtype=float)


def _is_numeric(curve: ValidationCurve) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in curve.values)


def _next_step(curve: ValidationCurve, metric: Metric, best: int, setting: str) -> str:
    leads = [mean_over_folds(metric.sign * (curve.val_scores[best] - row)) for row in curve.val_scores]
    beaten = [lead.low is not None and lead.low > 0 for lead in leads]
    if not any(beaten):
        return (
            f"No value is clearly better than another on these folds, so tuning {curve.parameter} is unlikely to pay."
        )
    if _is_numeric(curve) and best in (0, len(leads) - 1) and beaten[1 if best == 0 else -2]:
        return f"The score is still improving at {setting}, the end of the range. Try values beyond it."
    return f"Use {setting}, or a simpler value whose score is within its interval."


def _chart(
    title: str, label: str, curve: ValidationCurve, labels: list[str], lines: dict[str, list[Estimate]]
) -> Block:
    known = {name: np.flatnonzero(np.isfinite(_means(line))) for name, line in lines.items()}
    if not _is_numeric(curve):
        bars = [
            Bar(labels[i], float(_means(line)[i]), line[i].low, line[i].high, name)
            for name, line in lines.items()
            for i in known[name]
        ]
        return BarChart(title, label, bars, "dots")
    x = np.array(curve.values, dtype=float)
    series = [_series(name, x[known[name]], [line[i] for i in known[name]]) for name, line in lines.items()]
    return XYChart(title, curve.parameter, label, series, x_scale="log" if 0 < 30 * x.min() <= x.max() else "linear")


def _series(name: str, x: np.ndarray, line: list[Estimate]) -> Series:
    ends = np.array([[each.low for each in line], [each.high for each in line]], dtype=float)
    low, high = ends.tolist() if np.isfinite(ends).all() else (None, None)
    return Series(name, x.tolist(), _means(line).tolist(), "dotted", low, high)


ANALYZER = Analyzer(
    "validation_curve",
    "Validation curve",
    "Clones of the model were refitted at each value; bands are 95% intervals over the folds. "
    "Too simple a model errs the same way on every resample of the "
    "data (bias); too flexible a model errs differently each time (variance). No model removes the noise.",
    analyze,
)
