"""Attributions from a live model: exact if it is linear, native if it is a booster, else sampled Shapley values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from reportgen.core.run import Coefficients, Run
from reportgen.estimators import shapley
from reportgen.estimators.data import Data, is_text, row_count, take
from reportgen.estimators.meaning import Meaning
from reportgen.estimators.predictor import Predictor
from reportgen.stats.hashing import smallest
from reportgen.study.attribution.design import Design
from reportgen.study.attribution.explainer import Attribution, Explainer, affordable_rows, contrast
from reportgen.study.attribution.linear import linear_explainer, rows_to_check, verify
from reportgen.study.attribution.links import best_match
from reportgen.study.lottery import draw_tickets
from reportgen.tasks.scored import Scored
from reportgen.wording import split_name

MEAN_ROWS, GROUPED_ROWS = 20_000, 5_000
MOST_STARTS = 100
NEARLY_FULL = 0.95  # a sparse column this full is a dense feature that a column transformer stacked with sparse ones


def linear_model(final: Any, names: list[str] | None) -> Coefficients | None:
    """The final estimator's weights, a column per output in its own order; None if it has none."""
    if names is None:
        return None
    if type(final).__name__ == "MultinomialNB":
        weights, intercept = final.feature_log_prob_, final.class_log_prior_
    elif hasattr(final, "coef_"):
        weights, intercept = final.coef_, getattr(final, "intercept_", 0.0)
    else:
        return None
    weights = np.atleast_2d(weights.toarray() if sparse.issparse(weights) else weights).astype(float).T
    if len(weights) != len(names) or np.size(intercept) not in (1, weights.shape[1]):
        return None
    return Coefficients(tuple(names), weights, np.zeros(weights.shape[1]) + np.ravel(intercept))


@dataclass(frozen=True, eq=False)
class ModelExplainer:
    predictor: Predictor
    meaning: Meaning
    data: Mapping[str, Data]
    run: Run

    def _sample(self, split: str, most: int) -> np.ndarray:
        return smallest(draw_tickets(self.run.splits[split], sealed=True), most)

    def choose(self, split: str, scored: Scored) -> Explainer:
        first = take(self.data[split].X, np.arange(1))
        transformed = self.predictor.transform(first)
        # The components of an embedding mean nothing to a reader; the text's own words do.
        embedded = is_text(first) and not sparse.issparse(transformed)
        names = None if embedded else self.predictor.names_of(first, transformed)
        if (model := linear_model(self.predictor.final, names)) and (exact := self._linear(model, split, scored)):
            return exact
        if names and self.predictor.adapter.has_contributions():
            return self._native(names, split, scored)
        return self._sampled(split, scored)

    def _aligned(self, outputs: np.ndarray) -> np.ndarray | None:
        """The model's additive outputs (the last axis) as the run's; None if they are not one or one per class."""
        own, classes, task = self.meaning.scored, self.meaning.classes, self.meaning.task
        if outputs.shape[-1] == 1:
            if task.has_positive_class:
                return -outputs if own == classes[::-1] else outputs
            return None if task.has_classes else outputs
        if outputs.shape[-1] != len(own) or not set(classes) <= set(own):
            return None
        ordered = outputs[..., [own.index(name) for name in classes]]
        return np.diff(ordered, axis=-1) if task.has_positive_class else ordered

    def _transformed(self, split: str, rows: np.ndarray) -> Any:
        return self.predictor.transform(take(self.data[split].X, rows))

    def _training(self, split: str) -> str:
        return "train" if "train" in self.data else split

    def _linear(self, own: Coefficients, split: str, scored: Scored) -> Explainer | None:
        assert own.intercept is not None
        weights = self._aligned(own.weights)
        if weights is None:
            return None
        model, base = Coefficients(own.names, weights, self._aligned(own.intercept)), self._training(split)
        sample = self._transformed(base, self._sample(base, 500))
        dense = np.arange(len(own.names))
        if sparse.issparse(sample):
            filled = np.bincount(sample.tocsr().indices, minlength=len(dense)) / row_count(sample)
            dense = dense[:0] if not self.predictor.steps or is_text(self.data[base].X) else dense[filled > NEARLY_FULL]

        def design(name: str, rows: np.ndarray) -> Design:
            return _design(self._transformed(name, rows), dense)

        slots = _design(sample, dense).slots
        rows = rows_to_check(scored, slots * weights.shape[1])
        match = verify(model, design(split, rows.rows), rows, np.arange(len(rows)))
        if match is None or not match.holds:
            return None
        centres = design(base, self._sample(base, MEAN_ROWS)).centres() if len(dense) else {}
        return linear_explainer(
            model,
            match,
            lambda positions: design(split, positions).terms(np.arange(len(positions))),
            centres,
            split_name(base),
            min(affordable_rows(slots), GROUPED_ROWS),
        )

    def _native(self, names: list[str], split: str, scored: Scored) -> Explainer:
        def values(rows: Scored) -> np.ndarray | None:
            given = self.predictor.adapter.contributions(self._transformed(split, rows.rows))
            by_output = np.asarray(given, dtype=float).reshape(len(rows), -1, len(names) + 1)
            return self._aligned(by_output.transpose(0, 2, 1))

        few = scored.sample(10)
        if (checked := values(few)) is None:
            return self._sampled(split, scored)
        match = best_match(checked.sum(axis=1), np.zeros(checked.shape[2]), few)

        def explain(rows: Scored) -> Attribution:
            per_class = values(rows)
            assert per_class is not None
            chosen = contrast(per_class, rows)
            return Attribution.dense(names, chosen[:, :-1], chosen[:, -1])

        units = match.units if match.holds else "the booster's raw score"
        reference = "Contributions are measured from the booster's average raw score on its training rows."
        return Explainer(f"{self.predictor.adapter.name}'s own tree contributions", units, reference, explain)

    def _sampled(self, split: str, scored: Scored) -> Explainer:
        X, base = self.data[split].X, self.data[self._training(split)]
        names = [] if is_text(X) else self.predictor.input_names(X)
        # Kernel and neighbour models slow down as their training data grows, so large runs get fewer questions.
        questions = int(np.clip(5e8 / base.rows, 5_000, 60_000))
        picks = self._sample(self._training(split), MOST_STARTS)
        background = take(base.X, picks)

        def explain(rows: Scored) -> Attribution:
            games = [shapley.game_of(X, row, background, names) for row in rows.rows]
            starts = int(np.clip(questions / sum(2 * len(game.names) + 2 for game in games), 1, len(picks)))
            values = shapley.shapley_values(games, self._score, starts)
            listed = list(dict.fromkeys(name for game in games for name in game.names)) or [""]
            place = {name: index for index, name in enumerate(listed)}
            table = np.zeros((len(rows), 1 + len(listed), values[0].shape[1]))
            for row, game, value in zip(table, games, values, strict=True):
                row[[0, *(1 + place[name] for name in game.names)]] = value
            chosen = contrast(table, rows)
            return Attribution.dense(listed, chosen[:, 1:], chosen[:, 0])

        start = f"the average score of a seeded sample of {split_name(self._training(split))} rows"
        start = "the text without its words" if is_text(X) else "a row of zeros" if sparse.issparse(X) else start
        reference = f"Contributions are measured from {start}."
        return Explainer("sampled Shapley values", _units(scored), reference, explain)

    def _score(self, X: Any) -> np.ndarray:
        """Rows × the run's outputs: its score, a score per class, or for hard labels a 1 for the predicted class."""
        outputs, meaning = self.predictor.outputs(self.predictor.transform(X)), self.meaning
        if meaning.has_scores:
            return meaning.run_scores(outputs).reshape(len(outputs), -1)
        if meaning.task.has_quantity:
            return outputs.astype(float)
        marks = (meaning.coded(outputs)[:, None] == np.arange(len(meaning.classes))).astype(float)
        return marks[:, 1:] if meaning.task.has_positive_class else marks


def _units(scored: Scored) -> str:
    if scored.task.has_quantity:
        return "the target's units"
    if scored.scores is None:
        return "shares of the predicted label"
    return "probability" if scored.probabilities else "score units"


def _design(matrix: Any, dense: np.ndarray) -> Design:
    if not sparse.issparse(matrix):
        return Design(dict(enumerate(np.asarray(matrix, dtype=float).T)))
    matrix, features = sparse.csr_array(matrix), np.arange(matrix.shape[1])
    features[dense] = -1
    return Design(dict(zip(dense.tolist(), matrix[:, dense].toarray().T, strict=True)), (), matrix, features)
