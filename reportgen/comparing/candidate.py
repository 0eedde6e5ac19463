"""An evaluated run, as a comparison needs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.comparing.checks import Checks, checks_of
from reportgen.comparing.differences import Recipe, recipe_of
from reportgen.comparing.recoding import recoded, shared_classes
from reportgen.core.blocks import Estimate
from reportgen.core.report import Section
from reportgen.study import Study
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored


@dataclass(frozen=True, eq=False)
class Asked:
    """A split's labelled rows, whether or not the model answered them."""

    rows: Scored  # an unanswered row's prediction and scores mean nothing
    answered: np.ndarray
    stands_for: np.ndarray  # rows of the input; 1 unless the run was sampled

    def take(self, places: np.ndarray) -> Asked:
        return Asked(self.rows.take(places), self.answered[places], self.stands_for[places])

    @property
    def given_weight(self) -> np.ndarray:
        """The user's own, without the sample's."""
        return self.rows.weight / self.stands_for

    @property
    def answered_loss(self) -> np.ndarray:
        return np.where(self.answered, self.rows.loss, 0)


@dataclass(frozen=True, eq=False)
class Candidate:
    """Offers what a StoredReport does, and the rows as well, in the class codes that all the candidates share."""

    study: Study
    classes: tuple[str, ...]
    scored: dict[str, Scored]  # per held-out split
    checks: Checks
    recipe: Recipe

    @classmethod
    def of(cls, study: Study, sections: Sequence[Section], classes: Sequence[str]) -> Candidate:
        scored = {name: recoded(study.scored[name], study.given_classes, classes) for name in study.held_out}
        return cls(study, tuple(classes), scored, checks_of(study, sections), recipe_of(study))

    @property
    def held_out(self) -> list[str]:
        return list(self.scored)

    @property
    def class_names(self) -> tuple[str, ...]:
        """By code. They are as given, so only private blocks may show them."""
        return shared_classes(self.study.given_classes, self.classes)

    def estimate(self, split: str, metric: Metric) -> Estimate:
        if self.scored[split] is self.study.scored[split]:
            return self.study.estimate(split, metric)
        return metric.estimate(self.scored[split])

    def trivial(self, split: str, metric: Metric) -> float | None:
        return self.study.task.trivial_scores(self.scored[split]).get(metric.name)

    def unanswered(self, split: str) -> tuple[int, int]:
        """The rows without a usable prediction, and all the labelled rows."""
        coverage = self.study.coverage[split]
        return len(coverage.unanswered), len(coverage.unanswered) + len(coverage.usable)

    def asked(self, split: str) -> Asked:
        study, coverage = self.study, self.study.coverage[split]
        rows_behind = study.run.splits[split].rows_behind
        if not len(coverage.unanswered):
            return Asked(self.scored[split], np.ones(len(coverage.usable), dtype=bool), rows_behind(coverage.usable))
        positions = np.union1d(coverage.usable, coverage.unanswered)
        rows = recoded(study.rows_at(split, positions), study.given_classes, self.classes)
        return Asked(rows, np.isin(positions, coverage.usable), rows_behind(positions))

    def with_failures_wrong(self, split: str) -> Scored:
        asked = self.asked(split)
        return counted_wrong(asked, asked.answered_loss)


def counted_wrong(asked: Asked, rival_loss: np.ndarray) -> Scored:
    """Each unanswered row gets a wrong answer, at the most confident score that the model gave to any row."""
    rows, failed = asked.rows, ~asked.answered
    if not failed.any():
        return rows
    prediction = rows.prediction.copy()
    prediction[failed] = _wrong_answers(rows, rival_loss)[failed]
    if rows.scores is None:
        return replace(rows, prediction=prediction)
    chosen = prediction[failed]
    if rows.scores.ndim > chosen.ndim:
        chosen = chosen[:, None] == np.arange(rows.classes)
    scores, given = rows.scores.copy(), rows.scores[asked.answered]
    scores[failed] = np.where(chosen, given.max(), given.min())
    return replace(rows, prediction=prediction, scores=scores)


def _wrong_answers(rows: Scored, rival_loss: np.ndarray) -> np.ndarray:
    if rows.task.has_classes:
        return (rows.label + 1) % rows.classes
    if rows.task.has_label_sets:
        answers = np.zeros_like(rows.label)
        answers[:, 0] = ~rows.label.any(axis=1)  # giving no label would be right for these
        return answers
    # No number is simply wrong, so the row misses by as much as the mean does, or as the rival if that is more.
    return rows.label + np.maximum(rows.task.trivial(rows).loss, rival_loss)
