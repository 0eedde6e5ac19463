"""Boosting, a linear model, their average and, for many classes, a forest: compared on the training rows alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import softmax

from reportgen.stats.boosting import Booster, best_round, most_rounds, settings_for
from reportgen.stats.encoding import Encoding
from reportgen.stats.ridge import fit_discriminant, fit_ridge
from reportgen.stats.sklearn_models import Fitted, fit

Kind = Literal["boosting", "linear", "average", "forest"]

MOST_CLASSES = 30  # with more, the linear model is a closed-form one
FEWEST_ROUNDS = 20  # with fewer to spend, boosting is not tried
# Averaging cancels the noise of two fits. With more rows there is little of that, and each fit is worth avoiding.
SMALL_TABLE = 3_000
HELD_BACK, FEWEST_GROUPS = 5, 10  # one row in five; whole groups, where there are this many
ONE_TRIAL = 1_000  # with fewer rows, one set held back is too noisy to choose by
LUCKY_ROUND = 0.01  # of the loss: about what boosting gains by having its best round picked on the same rows
SCREENING_ROUNDS, BENDS_Z = 5, 1.5  # z was over 2 on every real table where boosting removed over a twentieth more
TELLING_CLASSES = 5  # the commonest stand for all, in screening and in choosing a penalty
# A forest's trees serve all classes at once. It rivals boosting from the first number, and replaces it from the second.
SEVERAL_CLASSES, MANY_CLASSES = 8, 15
TREES, MOST_FOREST_CELLS, WIDE = 40, 200_000, 50  # rows times classes, as each node keeps a share of each; and columns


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

    def loss(self, predicted: np.ndarray) -> float:
        if not self.classes:
            return float(self.weight @ (predicted - self.label) ** 2)
        return float(self.weight @ -np.log(np.maximum(predicted[np.arange(len(predicted)), self.label], 1e-6)))

    def widened(self, probabilities: np.ndarray, known: np.ndarray) -> np.ndarray:
        """With a column of zeros for each class that is not `known`."""
        if len(known) == self.classes:
            return probabilities
        wide = np.zeros((len(probabilities), self.classes), probabilities.dtype)
        wide[:, known] = probabilities
        return wide


Trial = tuple[Examples, Examples]  # the rows to fit, and those held back


@dataclass(frozen=True, eq=False)
class Learner:
    kind: Kind
    estimator: str  # the scikit-learn class that it is, or is nearest to
    parameters: Mapping[str, Any]  # of that class; a linear model's are for standardised numbers and one-hot levels
    predict: Callable[[np.ndarray], np.ndarray]  # a table → numbers, or rows × classes of probabilities
    parts: tuple[Learner, ...] = ()  # of an average


def fold_codes(keys: np.ndarray, count: int) -> np.ndarray:
    """Deals rows that are in random order into folds, equal keys together. A negative or NaN key is a row alone."""
    alone = ~(keys >= 0)
    return pd.factorize(np.where(alone, -1.0 - np.arange(len(keys)), keys))[0] % count


def learn(rows: Examples, kind: Kind | None = None) -> Learner:
    """The given kind if it is affordable, else the best on training rows held back. The label must vary."""
    rows = replace(rows, weight=rows.weight / rows.weight.mean())
    encoding = Encoding.of(rows.table, rows.categorical)
    if kind == "linear" or not (trials := list(_trials(rows))):
        return _linear(rows, encoding)
    rounds = 0
    boosted: list[np.ndarray] = []
    if kind != "forest" and most_rounds(rows) >= FEWEST_ROUNDS and (kind or _may_boost(rows, encoding, trials[0])):
        rounds, boosted = best_round(rows, encoding, trials)
    kind = kind or _best_kind(rows, encoding, trials, boosted)
    if kind == "forest":
        return _forest(rows, encoding)
    if kind == "linear" or not rounds:
        return _linear(rows, encoding)
    boosting = _boosting(rows, encoding, rounds)
    return boosting if kind == "boosting" else _average(rows, boosting, _linear(rows, encoding))


def _trials(rows: Examples) -> Iterator[Trial]:
    grouped = rows.group is not None and len(np.unique(rows.group)) >= FEWEST_GROUPS
    folds = fold_codes(rows.group if grouped and rows.group is not None else np.arange(len(rows.label)), HELD_BACK)
    for fold in range(2 if len(rows.label) < ONE_TRIAL else 1):
        fitted = rows.take(folds != fold)
        if np.ptp(fitted.label):
            yield fitted, rows.take(folds == fold)


def _may_boost(rows: Examples, encoding: Encoding, trial: Trial) -> bool:
    if rows.classes >= MANY_CLASSES and _suits_a_forest(rows):
        return False
    return len(rows.label) <= SMALL_TABLE or _bends(encoding, *trial)


def _suits_a_forest(rows: Examples) -> bool:
    fewest = SEVERAL_CLASSES if len(rows.label) <= SMALL_TABLE else MANY_CLASSES
    return fewest <= rows.classes <= MOST_FOREST_CELLS / len(rows.label)


def _bends(encoding: Encoding, fitted: Examples, held: Examples) -> bool:
    """Whether a few trees can foresee the linear model's errors."""
    linear = _linear(fitted, encoding)
    codes = _commonest(fitted.label)[: 1 if fitted.classes == 2 else None] if fitted.classes else None

    def errors(rows: Examples) -> np.ndarray:
        predicted = linear.predict(rows.table)
        return (rows.label - predicted)[None] if codes is None else (rows.label == codes[:, None]) - predicted.T[codes]

    agreement = np.zeros(len(held.label))
    for known, new in zip(errors(fitted), errors(held), strict=True):
        if np.ptp(known):
            booster = Booster(replace(fitted, label=known, classes=0), encoding, settings_for(fitted))
            booster.grow_to(SCREENING_ROUNDS)
            agreement += held.weight * (booster.predict(held.table) - known.mean()) * new
    return bool(agreement.sum() > BENDS_Z * np.linalg.norm(agreement))


def _commonest(label: np.ndarray) -> np.ndarray:
    return np.argsort(-np.bincount(label), kind="stable")[:TELLING_CLASSES]


def _best_kind(rows: Examples, encoding: Encoding, trials: list[Trial], boosted: list[np.ndarray]) -> Kind:
    """`boosted` is what boosting predicts for each trial's held-back rows; empty where it was not tried."""
    if not boosted and not _suits_a_forest(rows):
        return "linear"

    def tried(fitting: Callable[[Examples, Encoding], Learner]) -> np.ndarray:
        return np.concatenate([fitting(fitted, encoding).predict(held.table) for fitted, held in trials])

    label, weight = (np.concatenate([getattr(held, part) for _, held in trials]) for part in ("label", "weight"))
    held, linear = replace(rows, label=label, weight=weight), tried(_linear)
    shares: dict[Kind, float] = {"linear": 0, "boosting": 1} if boosted else {"linear": 0}
    # The plan's code could not fit an average to weighted rows: scikit-learn's voting passes no weights to pipelines.
    if boosted and len(rows.label) <= SMALL_TABLE and not np.ptp(rows.weight):
        shares["average"] = 0.5
    towards_boosting = np.concatenate(boosted) - linear if boosted else 0
    answers = {kind: linear + share * towards_boosting for kind, share in shares.items()}
    best = min(shares, key=lambda kind: (1 + LUCKY_ROUND * shares[kind]) * held.loss(answers[kind]))
    if not _suits_a_forest(rows):
        return best
    # A forest spreads its votes too thinly for the log loss, so it is judged by the rows that it gets right.
    its, theirs = (weight @ (each.argmax(axis=1) == label) for each in (tried(_forest), answers[best]))
    return "forest" if its > theirs else best


def _average(rows: Examples, *parts: Learner) -> Learner:
    estimator = "VotingClassifier" if rows.classes else "VotingRegressor"
    return Learner("average", estimator, {}, lambda table: np.mean([p.predict(table) for p in parts], axis=0), parts)


def _boosting(rows: Examples, encoding: Encoding, rounds: int) -> Learner:
    booster = Booster(rows, encoding, settings_for(rows))
    booster.grow_to(rounds)
    return Learner("boosting", booster.model.name, booster.settings | {"max_iter": rounds}, booster.predict)


def _forest(rows: Examples, encoding: Encoding) -> Learner:
    terms = encoding.terms(rows.table)
    tried_a_split = 0.33 if terms.shape[1] <= WIDE else "sqrt"
    parameters = {"n_estimators": TREES, "min_samples_leaf": 2, "max_features": tried_a_split, "random_state": 0}
    model = fit("ensemble.ExtraTreesClassifier", parameters, terms, rows.label, sample_weight=rows.weight)
    return Learner("forest", model.name, parameters, _probabilities(model, rows, encoding))


def _linear(rows: Examples, encoding: Encoding) -> Learner:
    terms = encoding.terms(rows.table)
    if not rows.classes:
        ridge = fit_ridge(terms, rows.label[:, None], rows.weight)
        alpha = {"alpha": ridge.penalty * len(terms)}
        return Learner("linear", "Ridge", alpha, lambda table: ridge.predict(encoding.terms(table))[:, 0])
    known, dense = np.unique(rows.label, return_inverse=True)
    if len(known) > MOST_CLASSES:
        slopes, intercepts = fit_discriminant(terms, dense, rows.weight, len(known))

        def predict(table: np.ndarray) -> np.ndarray:
            margins = encoding.terms(table).astype(np.float32) @ slopes + intercepts
            return rows.widened(softmax(margins, axis=1), known)

        return Learner("linear", "LinearDiscriminantAnalysis", {"solver": "lsqr", "shrinkage": "auto"}, predict)
    # Least squares finds the penalty without a search. The log loss curves by p(1 − p) where the squared one does by 1.
    is_class = (dense[:, None] == _commonest(dense)).astype(float)
    penalty = fit_ridge(terms, is_class, rows.weight).penalty * len(terms) * float(is_class.var(axis=0).mean())
    parameters = {"C": float(f"{min(2 / penalty, 10):.1g}"), "max_iter": 1000}
    model = fit(
        "linear_model.LogisticRegression", parameters | {"tol": 3e-4}, terms, rows.label, sample_weight=rows.weight
    )
    return Learner("linear", model.name, parameters, _probabilities(model, rows, encoding))


def _probabilities(model: Fitted, rows: Examples, encoding: Encoding) -> Callable[[np.ndarray], np.ndarray]:
    return lambda table: rows.widened(model.answer("predict_proba", encoding.terms(table)), model.classes)
