"""The splits as scored, the operating point and the headline metric, each decided once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.errors import InputError
from reportgen.core.run import MISSING, Run, is_present, weights_of
from reportgen.core.settings import did_you_mean
from reportgen.study.identity import RowKeys, identify_rows
from reportgen.study.lottery import draw_tickets
from reportgen.study.once import once
from reportgen.study.ranges import with_ranges
from reportgen.study.rare_classes import rare_classes, renamed
from reportgen.study.remembered import per_study
from reportgen.study.sample import FeatureSample
from reportgen.study.scoring import Coverage, coverage_of, operating_point, scored_rows
from reportgen.study.timeline import Timeline, timeline_of
from reportgen.tasks import task_named
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task


class Study:
    """A sealed test split is absent from `scored`, so no analyzer can report its performance by accident."""

    def __init__(self, run: Run, own_metrics: Sequence[Metric] = ()) -> None:
        self.given_classes, self.rare_classes = run.classes, rare_classes(run)
        self.run = renamed(run, self.rare_classes) if run.settings.redact else run
        self.settings = run.settings
        self.own_metrics = own_metrics
        self._estimates: dict[tuple[str, Metric], Estimate] = {}
        self.tickets = {name: draw_tickets(split, self.is_sealed(name)) for name, split in run.splits.items()}
        # Every unsealed split that has labels and a prediction column, however many of its predictions are missing.
        self.coverage: dict[str, Coverage] = {
            name: coverage
            for name, split in run.splits.items()
            if not self.is_sealed(name) and (coverage := coverage_of(split))
        }
        usable = {name: coverage.usable for name, coverage in self.coverage.items() if len(coverage.usable)}
        # Choices are made on `search_split`; the headline is read from `final_split`.
        self.search_split = next((name for name in ("val", "test", "train") if name in usable), "")
        self.final_split = next((name for name in ("test", "val", "train") if name in usable), "")
        self.operating_point = operating_point(run, usable, self.search_split)
        self._in_time = timeline_of(run) if run.task and self.task.has_quantity else None
        self.scored = {name: self.rows_at(name, rows) for name, rows in usable.items()}
        self.held_out = [name for name in self.scored if name != "train"]
        if self.scored:
            self.headline, self.headline_reason = self._headline()
            self._check_own_names()

    @property
    def task(self) -> Task:
        """Of a run that has splits."""
        assert self.run.task
        return task_named(self.run.task)

    def rows_at(self, split: str, positions: np.ndarray) -> Scored:
        rows = scored_rows(self.run, split, positions, self.operating_point, self.tickets[split])
        rows = with_ranges(self.run, split, replace(rows, invalid_class=self.run.invalid_class))
        return self._in_time.placed(split, rows) if self._in_time else rows

    @property
    def timeline(self) -> Timeline | None:
        """Only a forecast has one."""
        return self._in_time if self._in_time and self._in_time.calendar else None

    @property
    def continues_series(self) -> bool:
        """Whether this is a forecast whose held-out rows carry the training series on in time."""
        return self.timeline is not None and self.timeline.follows_training

    def is_sealed(self, split: str) -> bool:
        return split == "test" and self.settings.seal_test

    def searched(self) -> Scored:
        """The rows that choices are made on. An analyzer that asks for them needs `predictions`."""
        return self.scored[self.search_split]

    def metrics_of(self, split: str) -> list[Metric]:
        """A user's metric takes the place of a built-in one with its name."""
        every = [*self.task.metrics_for(self.scored[split]), *self.own_metrics]
        return list({metric.name: metric for metric in every}.values())

    def metric_named(self, name: str, split: str, option: str) -> Metric:
        """The metric that an option names."""
        metrics = {metric.name: metric for metric in self.metrics_of(split)}
        if name not in metrics:
            raise InputError(
                f"{option} names {name!r}, which this run does not have.{did_you_mean(name, metrics)} "
                f"Choose one of {', '.join(metrics)}."
            )
        return metrics[name]

    def estimate(self, split: str, metric: Metric) -> Estimate:
        if (split, metric) not in self._estimates:
            self._estimates[split, metric] = metric.estimate(self.scored[split])
        return self._estimates[split, metric]

    def least_change(self, metric: Metric, value: float, usual: float | None = None) -> float:
        """The smallest drop from `value` that matters: the user's own, else the check's `usual` one or the metric's."""
        return self.settings.min_change.get(metric.name, metric.least_change(value) if usual is None else usual)

    def accepts(self, finding: str, column: str) -> bool:
        """Whether --ignore accepts the finding for this column, so that a finding should lead with another."""
        return f"{finding}:{column}" in self.settings.ignore

    @once
    def fair(self) -> Metric:
        """The metric for comparing sets of rows whose labels may be mixed differently."""
        return self.task.fair_metric(self.headline if self.scored else self.task.metrics[0], [*self.scored.values()])

    @once
    def trivial(self) -> dict[str, dict[str, float | None]]:
        """Per split and metric's name, the score of the task's trivial model."""
        own = {metric.name for metric in self.own_metrics}
        scores = {split: self.task.trivial_scores(rows) for split, rows in self.scored.items()}
        return {split: {name: each[name] for name in each if name not in own} for split, each in scores.items()}

    @once
    def class_shares(self) -> dict[str, np.ndarray]:
        """Weighted, for every split with labels, whether or not it has predictions or is sealed."""
        shares = {}
        for name, split in self.run.splits.items():
            if self.run.classes and split.label is not None:
                labelled = is_present(split.label)
                if (weight := weights_of(split)[labelled]).any():
                    shares[name] = self.task.label_shares(split.label[labelled], weight, len(self.run.classes))
        return shares

    @once
    def sample(self) -> FeatureSample:
        return FeatureSample(self.run, self.tickets)

    @per_study
    def sampled(self, split: str) -> tuple[Scored, np.ndarray]:
        """The scored rows that are in the feature sample, in its order, and their positions in it."""
        scored, rows = self.scored[split], self.sample.splits[split].rows
        place = np.full(self.run.splits[split].rows, MISSING, np.int32)
        place[scored.rows] = np.arange(len(scored), dtype=np.int32)
        positions = np.flatnonzero((found := place[rows]) >= 0)
        return scored.take(found[positions]), positions

    @once
    def row_keys(self) -> list[RowKeys]:
        return identify_rows(self.run)

    def _check_own_names(self) -> None:
        for own in self.own_metrics:
            if any(own is not needed and own.name == needed.name for needed in (self.headline, self.fair)):
                raise InputError(
                    f"A function in metrics is called {own.name!r}, a name already in use. "
                    'Name it with metrics={"my_name": function}.'
                )

    def _headline(self) -> tuple[Metric, str]:
        if not self.settings.metric:
            return self.task.headline(self.scored[self.final_split], self.searched())
        metric = self.metric_named(self.settings.metric, self.final_split, "--metric")
        if metric.higher_is_better is None:
            raise InputError(
                f"metric is {metric.name!r}, but nothing says which way it improves. "
                "Wrap the function in reportgen.maximize(...) or reportgen.minimize(...)."
            )
        return metric, ""
