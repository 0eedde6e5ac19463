"""Attributions from a live model: exact if it is linear, native if it is a booster, else sampled Shapley values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from reportgen.core.run import Coefficients, Run
from reportgen.estimators import shapley
from reportgen.estimators.data import Data, class_names, is_text, row_count, take
from reportgen.estimators.predictor import Predictor, library_of
from reportgen.stats.hashing import smallest
from reportgen.study.attribution.design import Design
from reportgen.study.attribution.explainer import Attribution, Explainer, affordable_rows, contrast
from reportgen.study.attribution.linear import linear_explainer, rows_to_check, verify
from reportgen.study.attribution.links import best_match
from reportgen.study.lottery import draw_tickets
from reportgen.tasks import task_named
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task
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
    data: Mapping[str, Data]
    run: Run

    @property
    def task(self) -> Task:
        assert self.run.task
        return task_named(self.run.task)

    def _sample(self, split: str, most: int) -> np.ndarray:
        return smallest(draw_tickets(self.run.splits[split], sealed=False), most)

    def choose(self, split: str, scored: Scored) -> Explainer:
        first = take(self.data[split].X, np.arange(1))
        transformed = self.predictor.transform(first)
        # The components of an embedding mean nothing to a reader; the text's own words do.
        embedded = is_text(first) and not sparse.issparse(transformed)
        names = None if embedded else self.predictor.names_of(first, transformed)
        if (model := linear_model(self.predictor.final, names)) and (exact := self._linear(model, split, scored)):
            return exact
        if names and _has_tree_contributions(self.predictor.final):
            return self._native(names, split, scored)
        return self._sampled(split, scored)

    def _aligned(self, outputs: np.ndarray) -> np.ndarray | None:
        """The model's additive outputs (the last axis) as the run's; None if they are not one or one per class."""
        own, classes = self.predictor.classes or list(self.run.classes), self.run.classes
        if outputs.shape[-1] == 1:
            flipped = self.task.has_positive_class and self.predictor.classes[:1] == [classes[1]]
            return None if len(classes) > 2 else -outputs if flipped else outputs
        if outputs.shape[-1] != len(own) or not set(classes) <= set(own):
            return None
        ordered = outputs[..., [own.index(name) for name in classes]]
        return np.diff(ordered, axis=-1) if self.task.has_positive_class else ordered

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
            return self._aligned(_tree_contributions(self.predictor.final, self._transformed(split, rows.rows)))

        few = scored.sample(10)
        if (checked := values(few)) is None:
            return self._sampled(split, scored)
        match = best_match(checked.sum(axis=1), np.zeros(checked.shape[2]), few)

        def explain(rows: Scored) -> Attribution:
            per_class = values(rows)
            assert per_class is not None
            chosen = contrast(per_class, rows)
            return Attribution.dense(names, chosen[:, :-1], chosen[:, -1])

        library = "XGBoost" if library_of(self.predictor.final) == "xgboost" else "LightGBM"
        units = match.units if match.holds else "the booster's raw score"
        reference = "Contributions are measured from the booster's average raw score on its training rows."
        return Explainer(f"{library}'s own tree contributions", units, reference, explain)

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
        outputs, classes = self.predictor.outputs(self.predictor.transform(X)), self.run.classes
        scored = any(split.scores is not None for split in self.run.splits.values())
        if classes and not scored:
            outputs = np.asarray(class_names(outputs[:, 0]))[:, None] == np.array(classes, dtype=object)
        elif outputs.shape[1] == 1:
            aligned = self._aligned(outputs.astype(float))
            assert aligned is not None
            return aligned
        else:
            own = self.predictor.classes or [str(code) for code in range(outputs.shape[1])]
            padded = np.column_stack([outputs, np.zeros(len(outputs))])
            outputs = padded[:, [own.index(name) if name in own else -1 for name in classes]]
        return outputs[:, 1:].astype(float) if self.task.has_positive_class else outputs.astype(float)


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


def _has_tree_contributions(model: Any) -> bool:
    """Neither library has them for its linear boosters."""
    if library_of(model) == "lightgbm":
        return "is_linear=1" not in getattr(model, "booster_", model).model_to_string(num_iteration=2)
    return library_of(model) == "xgboost" and getattr(model, "booster", "") != "gblinear"


def _tree_contributions(model: Any, X: Any) -> np.ndarray:
    """Rows × (features + 1) × outputs, with the booster's reference last."""
    if library_of(model) == "xgboost":
        import xgboost

        booster, rounds = model, 0
        if hasattr(model, "get_booster"):  # which, unlike a bare booster, predicts with its best iteration
            booster, rounds = model.get_booster(), getattr(model, "best_iteration", -1) + 1
        matrix = xgboost.DMatrix(X, missing=getattr(model, "missing", np.nan), enable_categorical=True)
        values = booster.predict(matrix, pred_contribs=True, iteration_range=(0, rounds), validate_features=False)
    else:
        X = X.astype(float) if sparse.issparse(X) else X
        values = getattr(model, "booster_", model).predict(X, pred_contrib=True)
        if sparse.issparse(X):
            values = sparse.hstack(values if isinstance(values, list) else [values]).toarray()
    return np.asarray(values, dtype=float).reshape(row_count(X), -1, X.shape[1] + 1).transpose(0, 2, 1)
