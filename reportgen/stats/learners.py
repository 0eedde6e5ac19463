"""Histogram boosting, a regularised linear model and their average, tuned and compared on the training rows alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import softmax

from reportgen.stats.encoding import Encoding
from reportgen.stats.ridge import fit_discriminant, fit_ridge
from reportgen.stats.sklearn_models import fit

Kind = Literal["boosting", "linear", "average"]

MOST_CLASSES = 30  # with more, only the closed-form linear model is fitted
# Each class costs a tree a round, and each tree reads every cell. With too few rounds, boosting is not tried.
MOST_TREES, MOST_CELL_READS, FEWEST_ROUNDS = 600, 200_000_000, 20
FEW_ROWS = 2_000  # below this, smaller steps are affordable, and one set of held-back rows is too noisy to choose by
MOST_AVERAGED = 3_000  # rows; averaging cancels the noise of two fits, and with more rows there is little of that
HELD_BACK, FEWEST_GROUPS = 5, 10  # one row in five; whole groups, where there are this many
REACHES = (7, 14, 24)  # rounds times the learning rate, tried in turn
LUCKY_ROUND = 0.01  # of the loss: about what boosting gains by having its best round picked on the same rows
STILL_LEARNING = 0.015  # the share of its loss that the last quarter of the rounds removed


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows in random order. `classes` is 0 where the label is a number."""

    table: np.ndarray  # numbers and category codes; NaN where missing
    categorical: np.ndarray  # per column
    label: np.ndarray
    weight: np.ndarray
    classes: int
    group: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Examples:
        group = None if self.group is None else self.group[rows]
        return replace(self, table=self.table[rows], label=self.label[rows], weight=self.weight[rows], group=group)


Trial = tuple[Examples, Examples]  # the rows to fit, and those held back


@dataclass(frozen=True, eq=False)
class Learner:
    kind: Kind
    estimator: str  # the scikit-learn class that it is, or is nearest to
    parameters: Mapping[str, Any]  # of that class; a linear model's are for standardised numbers and one-hot levels
    predict: Callable[[np.ndarray], np.ndarray]  # a table → numbers, or rows × classes of probabilities
    parts: tuple[Learner, ...] = ()  # of an average

    def refit(self, rows: Examples) -> Learner:
        """The same kind on other rows, without tuning the rounds again. The label must vary."""
        if self.parts:
            return _average(rows, *(part.refit(rows) for part in self.parts))
        if self.kind == "linear":
            return learn(rows, "linear")
        rows = replace(rows, weight=rows.weight / rows.weight.mean())
        return _boosting(rows, Encoding.of(rows.table, rows.categorical), self.parameters["max_iter"])


def fold_codes(keys: np.ndarray, count: int) -> np.ndarray:
    """Deals rows that are in random order into folds, equal keys together. A negative or NaN key is a row alone."""
    alone = ~(keys >= 0)
    return pd.factorize(np.where(alone, -1.0 - np.arange(len(keys)), keys))[0] % count


def learn(rows: Examples, kind: Kind | None = None) -> Learner:
    """The given kind if it is affordable, else the best on training rows held back. The label must vary."""
    rows = replace(rows, weight=rows.weight / rows.weight.mean())
    encoding, trials = Encoding.of(rows.table, rows.categorical), list(_trials(rows))
    if kind == "linear" or not trials or _most_rounds(rows) < FEWEST_ROUNDS:
        return _linear(rows, encoding)
    rounds, boosted = _best_round(rows, encoding, trials)
    kind = kind or _best_kind(rows, encoding, trials, boosted)
    if kind == "linear":
        return _linear(rows, encoding)
    boosting = _boosting(rows, encoding, rounds)
    return boosting if kind == "boosting" else _average(rows, boosting, _linear(rows, encoding))


def _best_kind(rows: Examples, encoding: Encoding, trials: list[Trial], boosted: list[np.ndarray]) -> Kind:
    """`boosted` is what boosting predicts for each trial's held-back rows."""
    linear = [_linear(fitted, encoding).predict(held.table) for fitted, held in trials]

    def loss(boosting_share: float) -> float:
        mixed = (
            boosting_share * own + (1 - boosting_share) * other for own, other in zip(boosted, linear, strict=True)
        )
        total = sum(_loss(held, predicted) for (_, held), predicted in zip(trials, mixed, strict=True))
        return (1 + LUCKY_ROUND * boosting_share) * total

    losses: dict[Kind, float] = {"linear": loss(0), "boosting": loss(1)}
    # The plan's code could not fit an average to weighted rows: scikit-learn's voting passes no weights to pipelines.
    if len(rows.label) <= MOST_AVERAGED and not np.ptp(rows.weight):
        losses["average"] = loss(0.5)
    return min(losses, key=losses.__getitem__)


def _average(rows: Examples, *parts: Learner) -> Learner:
    estimator = "VotingClassifier" if rows.classes else "VotingRegressor"
    return Learner("average", estimator, {}, lambda table: np.mean([p.predict(table) for p in parts], axis=0), parts)


def _trials(rows: Examples) -> Iterator[Trial]:
    grouped = rows.group is not None and len(np.unique(rows.group)) >= FEWEST_GROUPS
    folds = fold_codes(rows.group if grouped and rows.group is not None else np.arange(len(rows.label)), HELD_BACK)
    for fold in range(2 if len(rows.label) < FEW_ROWS / 2 else 1):
        fitted = rows.take(folds != fold)
        if np.ptp(fitted.label):
            yield fitted, rows.take(folds == fold)


def _loss(rows: Examples, predicted: np.ndarray) -> float:
    if not rows.classes:
        return float(rows.weight @ (predicted - rows.label) ** 2)
    return float(rows.weight @ -np.log(np.maximum(predicted[np.arange(len(predicted)), rows.label], 1e-6)))


def _widened(probabilities: np.ndarray, known: np.ndarray, classes: int) -> np.ndarray:
    """With a column of zeros for each class that the training rows lacked."""
    if len(known) == classes:
        return probabilities
    wide = np.zeros((len(probabilities), classes), probabilities.dtype)
    wide[:, known] = probabilities
    return wide


def _linear(rows: Examples, encoding: Encoding) -> Learner:
    terms = encoding.terms(rows.table)
    if not rows.classes:
        ridge = fit_ridge(terms, rows.label[:, None], rows.weight)
        alpha = {"alpha": ridge.penalty * len(terms)}
        return Learner("linear", "Ridge", alpha, lambda table: ridge.predict(encoding.terms(table))[:, 0])
    known, dense, counts = np.unique(rows.label, return_inverse=True, return_counts=True)
    if len(known) > MOST_CLASSES:
        slopes, intercepts = fit_discriminant(terms, dense, rows.weight, len(known))

        def predict(table: np.ndarray) -> np.ndarray:
            margins = encoding.terms(table).astype(np.float32) @ slopes + intercepts
            return _widened(softmax(margins, axis=1), known, rows.classes)

        return Learner("linear", "LinearDiscriminantAnalysis", {"solver": "lsqr", "shrinkage": "auto"}, predict)
    # Least squares finds the penalty without a search. The log loss curves by p(1 − p) where the squared one does by 1.
    is_class = (dense[:, None] == np.argsort(-counts, kind="stable")[:5]).astype(float)
    penalty = fit_ridge(terms, is_class, rows.weight).penalty * len(terms) * float(is_class.var(axis=0).mean())
    parameters = {"C": float(f"{min(2 / penalty, 10):.1g}"), "max_iter": 1000}
    model = fit(
        "linear_model.LogisticRegression", parameters | {"tol": 3e-4}, terms, rows.label, sample_weight=rows.weight
    )
    return Learner(
        "linear",
        "LogisticRegression",
        parameters,
        lambda table: _widened(model.answer("predict_proba", encoding.terms(table)), known, rows.classes),
    )


def _most_rounds(rows: Examples) -> int:
    trees = min(MOST_TREES, MOST_CELL_READS // rows.table.size)
    return trees // (len(np.unique(rows.label)) if rows.classes > 2 else 1)


def _settings(rows: Examples) -> dict[str, Any]:
    count = len(rows.label)
    return {
        "learning_rate": 0.12 if count < FEW_ROWS and rows.classes <= 2 else 0.2,
        "max_leaf_nodes": int(np.clip(count // 200, 6, 31)),
        "min_samples_leaf": int(np.clip(count // 50, 3, 20)),
        "l2_regularization": 1.0,
        "early_stopping": False,
        "random_state": 0,
    }


@dataclass(eq=False)
class _Booster:
    rows: Examples
    encoding: Encoding
    settings: Mapping[str, Any]
    model: Any = None

    def grow_to(self, rounds: int) -> None:
        rows = self.rows
        # Gradients are kept in single precision, and the smallest gain worth a split is absolute.
        label = rows.label if rows.classes else (rows.label - rows.label.mean()) / rows.label.std()
        weight = rows.weight if np.ptp(rows.weight) else None
        model = self.model or f"ensemble.HistGradientBoosting{'Classifier' if rows.classes else 'Regressor'}"
        categorical = rows.categorical if rows.categorical.any() else None
        parameters = {**self.settings, "categorical_features": categorical, "warm_start": True, "max_iter": rounds}
        self.model = fit(model, parameters, self.encoding.bins(rows.table), label, sample_weight=weight)

    def predict(self, table: np.ndarray) -> np.ndarray:
        method = "predict_proba" if self.rows.classes else "predict"
        return self._restored(self.model.answer(method, self.encoding.bins(table)))

    def stages(self, held: Examples) -> list[np.ndarray]:
        method = "staged_predict_proba" if self.rows.classes else "staged_predict"
        return [self._restored(stage) for stage in self.model.answer(method, self.encoding.bins(held.table))]

    def _restored(self, output: np.ndarray) -> np.ndarray:
        if self.rows.classes:
            return _widened(output, self.model.classes, self.rows.classes)
        return output * self.rows.label.std() + self.rows.label.mean()


def _best_round(rows: Examples, encoding: Encoding, trials: list[Trial]) -> tuple[int, list[np.ndarray]]:
    """And what boosting then predicts for each trial's held-back rows."""
    settings = _settings(rows)
    boosters = [(_Booster(fitted, encoding, settings), held) for fitted, held in trials]
    most_rounds = _most_rounds(rows)
    for reach in REACHES:
        rounds = min(round(reach / settings["learning_rate"]), most_rounds)
        for booster, _ in boosters:
            booster.grow_to(rounds)
        staged = [(held, booster.stages(held)) for booster, held in boosters]
        losses = np.sum([[_loss(held, stage) for stage in stages] for held, stages in staged], axis=0)
        if rounds == most_rounds or losses[-1] >= (1 - STILL_LEARNING) * losses[rounds * 3 // 4 - 1]:
            break
    best = int(losses.argmin())
    return best + 1, [stages[best] for _, stages in staged]


def _boosting(rows: Examples, encoding: Encoding, rounds: int) -> Learner:
    booster = _Booster(rows, encoding, _settings(rows))
    booster.grow_to(rounds)
    return Learner("boosting", booster.model.name, _settings(rows) | {"max_iter": rounds}, booster.predict)
