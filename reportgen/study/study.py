"""The splits as scored, the operating point and the headline metric, each decided once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.analyzers.analyzer import NotApplicable, Skipped
from reportgen.core.blocks import Estimate
from reportgen.core.errors import InputError
from reportgen.core.run import Run, Split, is_present, weights_of
from reportgen.core.settings import did_you_mean
from reportgen.stats.sweep import Sweep, rank
from reportgen.study.identity import RowKeys, identify_rows
from reportgen.study.once import once
from reportgen.study.rare_classes import rare_classes, renamed
from reportgen.study.sample import FeatureSample
from reportgen.tasks import metrics
from reportgen.tasks.scored import Scored

RARE_POSITIVES = 0.1


@dataclass(frozen=True)
class OperatingPoint:
    source: Literal["option", "prediction", "half", "youden"]
    threshold: float | None  # None where no known threshold gives the prediction column


class Study:
    """A sealed test split is absent from `scored`, so no analyzer can report its performance by accident."""

    def __init__(self, run: Run, custom_metrics: Mapping[str, Callable[[Scored], Estimate]] | None = None) -> None:
        self.given_classes, self.rare_classes = run.classes, rare_classes(run)
        self.run = renamed(run, self.rare_classes) if run.settings.redact else run
        self.settings = run.settings
        self.custom_metrics = custom_metrics or {}
        self._estimates: dict[tuple[str, str], Estimate] = {}
        self._usable = {
            name: rows
            for name, split in run.splits.items()
            if not self.is_sealed(name) and len(rows := _usable_rows(split))
        }
        # Choices are made on `search_split`; the headline is read from `final_split`.
        self.search_split = next((name for name in ("val", "test", "train") if name in self._usable), "")
        self.final_split = next((name for name in ("test", "val", "train") if name in self._usable), "")
        self.operating_point = self._operating_point()
        self.scored = {name: self._score(run.splits[name], rows) for name, rows in self._usable.items()}
        self.held_out = [name for name in self.scored if name != "train"]
        self.metric = self._headline_metric()

    def is_sealed(self, split: str) -> bool:
        return split == "test" and self.settings.seal_test

    def searched(self, *tasks: str) -> Scored:
        """The rows that choices are made on. Skips the analysis if there are none, or the task is not in `tasks`."""
        if tasks and self.run.task and self.run.task not in tasks:
            raise NotApplicable(f"It does not apply to a {self.run.task} run.")
        if not self.search_split:
            raise Skipped("Supply a validation split with labels and predictions.")
        return self.scored[self.search_split]

    def estimate(self, split: str, metric: str) -> Estimate:
        if (split, metric) not in self._estimates:
            self._estimates[split, metric] = self.measure(self.scored[split], metric)
        return self._estimates[split, metric]

    def measure(self, scored: Scored, metric: str) -> Estimate:
        """A built-in or custom metric on any rows."""
        custom = self.custom_metrics.get(metric)
        return custom(scored) if custom else metrics.estimate(metric, scored)

    def metric_names(self, split: str) -> list[str]:
        return [*metrics.available(self.scored[split]), *self.custom_metrics]

    @once
    def trivial(self) -> dict[str, dict[str, float | None]]:
        """Per split, the metrics of always predicting that split's majority class or mean."""
        return {
            name: metrics.trivial(rows, rows.prevalence if rows.classes else rows.mean(rows.label))
            for name, rows in self.scored.items()
        }

    @once
    def class_shares(self) -> dict[str, np.ndarray]:
        """Weighted, for every split with labels, whether or not it has predictions or is sealed."""
        shares = {}
        for name, split in self.run.splits.items():
            if self.run.classes and split.label is not None:
                totals = np.bincount(split.label + np.intp(1), weights_of(split), len(self.run.classes) + 1)[1:]
                if totals.any():
                    shares[name] = totals / totals.sum()
        return shares

    @once
    def fair_metric(self) -> str:
        """The metric for comparing sets of rows whose class shares may differ."""
        if self.run.task == "regression":
            return "mae" if self.metric == "mae" else "rmse"
        if self.run.task == "binary" and all(rows.scores is not None for rows in self.scored.values()):
            return "roc_auc"
        return "balanced_accuracy"

    @once
    def sample(self) -> FeatureSample:
        return FeatureSample(self.run)

    def sampled(self, split: str) -> tuple[Scored, np.ndarray]:
        """The scored rows that are in the feature sample, and their positions in it."""
        scored, rows = self.scored[split], self.sample.splits[split].rows
        found = np.minimum(np.searchsorted(scored.rows, rows), len(scored) - 1)
        positions = np.flatnonzero(scored.rows[found] == rows)
        return scored if len(positions) == len(scored) else scored.take(found[positions]), positions

    @once
    def row_keys(self) -> list[RowKeys]:
        return identify_rows(self.run)

    def _operating_point(self) -> OperatingPoint | None:
        split = self.run.splits.get(self.search_split)
        if split is None:
            return None
        has_scores = self.run.task == "binary" and split.scores is not None
        if self.settings.threshold is not None:
            if not has_scores:
                raise InputError(
                    "--threshold needs a binary run with scores, and this run has none. "
                    "Name the score column with --score, or drop the option."
                )
            return OperatingPoint("option", self.settings.threshold)
        if self.run.task != "binary":
            return None
        rows = self._usable[split.name]
        if split.prediction is not None:
            cut_at_half = (
                split.scores is not None
                and self.run.probabilities
                and np.array_equal(split.prediction[rows] == 1, split.scores[rows] >= 0.5)
            )
            return OperatingPoint("prediction", 0.5 if cut_at_half else None)
        return OperatingPoint("half" if self.run.probabilities else "youden", self._default_threshold)

    @once
    def _default_threshold(self) -> float:
        if self.run.probabilities:
            return 0.5
        names = [self.search_split, *self._usable]
        split = next(self.run.splits[name] for name in names if self.run.splits[name].scores is not None)
        rows = self._usable[split.name]
        assert split.scores is not None and split.label is not None
        sweep = Sweep(rank(split.scores[rows]), split.label[rows] == 1, weights_of(split, rows))
        return sweep.youden_threshold()

    def _score(self, split: Split, rows: np.ndarray) -> Scored:
        assert self.run.task and split.label is not None
        scored = Scored(
            self.run.task,
            len(self.run.classes),
            rows=np.arange(split.rows),
            label=split.label,
            prediction=self._prediction(split),
            weight=weights_of(split),
            scores=split.scores,
            probabilities=self.run.probabilities,
            confidence=split.confidence,
            group=split.group,
        )
        if split.confidence is not None and np.isnan(split.confidence[rows]).any():
            scored = replace(scored, confidence=None)
        return scored if len(rows) == split.rows else scored.take(rows)

    def _prediction(self, split: Split) -> np.ndarray:
        threshold = self.settings.threshold
        if split.scores is None or (split.prediction is not None and threshold is None):
            assert split.prediction is not None
            return split.prediction
        if split.scores.ndim == 2:
            return split.scores.argmax(axis=1)
        # As float64, so that a float32 score meets the threshold exactly as it does in the sweep.
        cut = np.float64(self._default_threshold if threshold is None else threshold)
        return (split.scores >= cut).astype(np.int8)

    def _headline_metric(self) -> str:
        if not self.scored:
            return ""
        names = self.metric_names(self.final_split)
        if chosen := self.settings.metric:
            if chosen not in names:
                raise InputError(
                    f"--metric is {chosen!r}, which this run does not have.{did_you_mean(chosen, names)} "
                    f"Choose one of {', '.join(names)}."
                )
            return chosen
        if self.run.task != "binary":
            return "rmse" if self.run.task == "regression" else "macro_f1"
        if not self.scored[self.final_split].prevalence.all():
            return "accuracy"
        if "roc_auc" not in names:
            return "balanced_accuracy"
        return "average_precision" if self.searched().prevalence[1] < RARE_POSITIVES else "roc_auc"


def _usable_rows(split: Split) -> np.ndarray:
    predicted = [array for array in (split.prediction, split.scores) if array is not None]
    if split.label is None or not predicted:
        return np.arange(0)
    usable = np.logical_and.reduce([is_present(array) for array in (split.label, *predicted)])
    return np.flatnonzero(usable if split.weight is None else usable & (split.weight > 0))
