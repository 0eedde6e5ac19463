"""Plans the refits on the training split, and turns their answers into scores."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.records import LearningCurve
from reportgen.core.refits import FOLDS, NestedScores, Refits, ValidationCurve
from reportgen.core.run import Run
from reportgen.estimators.data import Data, class_names, take
from reportgen.estimators.fitting import (
    Failure,
    Job,
    fit_and_predict,
    fresh,
    run_jobs,
    search_and_score,
    weight_keyword,
)
from reportgen.estimators.folds import Folds
from reportgen.estimators.parameter import varied
from reportgen.estimators.predictor import Predictor, is_search
from reportgen.study import Study
from reportgen.tasks.scored import Scored

SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
BOOTSTRAPS_PER_FOLD, SCORED_ROWS = 2, 10_000


def with_refits(run: Run, model: Any, train: Data | None, vary: Any, seconds: float) -> Run:
    study = Study(run)
    if train is None or "train" not in study.scored:
        raise InputError("refit=True needs the training rows with their labels. Pass train=(X, y).")
    if not hasattr(model, "get_params"):
        raise InputError(f"refit=True cannot copy a {type(model).__name__}. Use a scikit-learn style estimator.")
    plan = _Plan(study, model, train, vary)
    results = run_jobs(dict(plan.jobs()), seconds)
    curve = plan.learning_curve(results)
    notes = [] if curve else [f"There is no learning curve. {_why_not(results, 'size')}"]
    if plan.weighted:
        how = "with the training weights" if plan.per_row else "without weights, which the model's fit does not take"
        notes.append(f"Clones were refitted {how}.")
    refits = Refits(plan.folds.describe(), len(plan.folds.pairs), plan.validation_curve(results), plan.nested(results))
    return replace(run, learning_curve=curve, refits=refits, assumptions=(*run.assumptions, *notes))


def _why_not(results: dict[Hashable, Any], kind: str) -> str:
    own = [result for key, result in results.items() if isinstance(key, tuple) and key[0] == kind]
    if errors := [result.error for result in own if isinstance(result, Failure)]:
        return f"{len(errors)} of {len(own)} refits failed with {errors[0]}. Check that a clone fits on (X, y) alone."
    return "The time budget ran out first. Raise refit_seconds, or run in parallel with joblib.parallel_config."


class _Plan:
    """Rows are positions among the training split's scored rows."""

    def __init__(self, study: Study, model: Any, train: Data, vary: Any) -> None:
        assert train.y is not None
        self.run, self.scored, self.metric = study.run, study.scored["train"], study.headline
        self.X, self.y = take(train.X, self.scored.rows), train.y[self.scored.rows]
        predictor, time = Predictor(model), self.run.splits["train"].time
        self.search = model if is_search(model) else None
        self.model = fresh(predictor.model, predictor.final)
        self.weighted, keyword = bool(np.ptp(self.scored.weight)), weight_keyword(self.model)
        self.per_row = {keyword: self.scored.weight} if self.weighted and keyword else {}
        self.parameter, self.values = ("", []) if vary is None else varied(self.model, vary)
        self.folds = Folds(
            self.scored.clusters.codes,
            self.scored.label if self.run.classes else None,
            None if time is None else time[self.scored.rows],
        )
        largest = min(len(rows) for rows, _ in self.folds.pairs)
        self.sizes = sorted({max(round(share * largest), min(largest, 10)) for share in SHARES})
        self._asked: dict[Hashable, list[np.ndarray]] = {}

    def jobs(self) -> Iterator[tuple[Hashable, Job]]:
        """Fold by fold, so that every analysis has something to show when time runs out."""
        pool, probe = self.folds.pairs[-1]
        for fold, (train, held) in enumerate(self.folds.pairs):
            for size in self.sizes:
                subset = self.folds.subset(train, size, fold)
                yield self._fit(("size", size, fold), {}, subset, [subset, held])
            if self.search is not None:
                yield ("nested", fold), self._search_job(train, held)
            for place, value in enumerate(self.values):
                yield self._fit(("value", place, fold), {self.parameter: value}, train, [train, held])
            for draw in range(fold * BOOTSTRAPS_PER_FOLD, (fold + 1) * BOOTSTRAPS_PER_FOLD):
                rows = self.folds.bootstrap(pool, draw)
                for place, value in enumerate(self.values):
                    yield self._fit(("bootstrap", place, draw), {self.parameter: value}, rows, [probe])

    def _fit(
        self, key: Hashable, parameters: dict[str, Any], train: np.ndarray, asked: list[np.ndarray]
    ) -> tuple[Hashable, Job]:
        self._asked[key] = [rows[self.scored.take(rows).drawn(SCORED_ROWS)] for rows in asked]
        return key, Job(
            fit_and_predict, (self.model, self.X, self.y, self.per_row, parameters, train, self._asked[key])
        )

    def _search_job(self, train: np.ndarray, held: np.ndarray) -> Job:
        assert self.search is not None
        search, table = fresh(self.search, None), self.search.cv_results_
        if hasattr(search.cv, "test_fold") or not (hasattr(search.cv, "split") or np.isscalar(search.cv or 0)):
            # Folds given as row numbers belong to the whole split, so cut this part as the outer folds are cut.
            folds = self.folds
            label, time = (None if array is None else array[train] for array in (folds.label, folds.time))
            search.cv = Folds(np.unique(folds.unit[train], return_inverse=True)[1], label, time).pairs
        groups = {"groups": self.folds.unit} if "Group" in type(search.cv).__name__ else {}
        seconds = float(np.nansum(table["mean_fit_time"])) * self.search.n_splits_ * len(train) / len(self.y)
        return Job(search_and_score, (search, self.X, self.y, self.per_row | groups, train, held), seconds)

    def _answers(self, results: dict[Hashable, Any], key: Hashable) -> list[Scored]:
        """The rows asked, as the refitted clone scored them; none if it failed or never ran."""
        if isinstance(result := results.get(key, Failure("")), Failure):
            return []
        classes, answers = result
        return [self._scored(rows, classes, *answer) for rows, answer in zip(self._asked[key], answers, strict=True)]

    def _scored(self, rows: np.ndarray, own: list[str], labels: np.ndarray | None, outputs: np.ndarray) -> Scored:
        known, classes = self.scored.take(rows), self.run.classes
        if not classes:
            return replace(known, prediction=outputs[:, 0].astype(float))
        if known.scores is None:
            return replace(known, prediction=class_names(outputs[:, 0]).set_categories(classes).codes)
        if outputs.shape[1] == 1:
            outputs = np.hstack([known.probabilities - outputs, outputs])
        # A small subset can miss a class altogether.
        padded = np.column_stack([outputs, np.full(len(rows), 0 if known.probabilities else outputs.min())])
        own = own or sorted(classes)
        scores = padded[:, [own.index(name) if name in own else -1 for name in classes]]
        prediction = scores.argmax(axis=1) if labels is None else class_names(labels).set_categories(classes).codes
        if (threshold := self.run.settings.threshold) is not None:
            prediction = (scores[:, 1] >= threshold).astype(np.int8)
        return replace(known, prediction=prediction, scores=scores[:, 1] if known.task.has_positive_class else scores)

    def _scores(self, results: dict[Hashable, Any], kind: str, points: list[int]) -> np.ndarray:
        """(Training, held-out) × points × folds, without folds that time cut short."""
        folds = [fold for fold in range(FOLDS) if all((kind, point, fold) in results for point in points)]
        scores = np.full((2, len(points), len(folds)), np.nan)
        for (i, j), _ in np.ndenumerate(scores[0]):
            if answers := self._answers(results, (kind, points[i], folds[j])):
                scores[:, i, j] = [self.metric.point(rows) for rows in answers]
        return scores

    def learning_curve(self, results: dict[Hashable, Any]) -> LearningCurve | None:
        train, val = self._scores(results, "size", self.sizes)
        if np.isfinite(val).any(axis=1).sum() < 2:
            return None
        note = f"Clones of the model were refitted on {self.folds.describe()}."
        if val.shape[1] < len(self.folds.pairs):
            note += f" The time budget allowed {val.shape[1]} of them."
        sizes = np.repeat(self.sizes, val.shape[1]).astype(float)
        return LearningCurve(sizes, val.ravel(), train.ravel(), self.metric.name, self.metric.sign > 0, (note,))

    def validation_curve(self, results: dict[Hashable, Any]) -> ValidationCurve | str:
        if not self.values:
            return 'Name a parameter to vary, such as vary="max_depth".'
        train, val = self._scores(results, "value", list(range(len(self.values))))
        if np.isfinite(val).any(axis=1).sum() < 2:
            return _why_not(results, "value")
        draws = range(FOLDS * BOOTSTRAPS_PER_FOLD)
        refitted = [
            [rows for draw in draws for rows in self._answers(results, ("bootstrap", place, draw))]
            for place in range(len(self.values))
        ]
        bias, variance = np.array([bias_and_variance(answers) for answers in refitted]).T
        bootstraps = max(map(len, refitted))
        return ValidationCurve(self.parameter, self.values, self.metric.name, train, val, bias, variance, bootstraps)

    def nested(self, results: dict[Hashable, Any]) -> NestedScores | str:
        if self.search is None:
            return "Pass a fitted search as the model."
        scores = [score for fold in range(FOLDS) if isinstance(score := results.get(("nested", fold)), float)]
        if np.isfinite(scores).sum() < 2:
            return _why_not(results, "nested")
        if not hasattr(self.search, "best_score_"):
            return "The search picks its winner with a function, so it reports no best score to check."
        names = [name for name in (self.search.refit, self.search.scoring) if isinstance(name, str)]
        return NestedScores(names[0] if names else "score", float(self.search.best_score_), np.array(scores))


def bias_and_variance(answers: list[Scored]) -> tuple[float, float]:
    """Squared error on the same rows, split into the part that refits share and the part in which they differ."""
    if len(answers) < 2:
        return np.nan, np.nan
    rows = answers[0]

    def encoded(values: np.ndarray) -> np.ndarray:
        return (
            np.eye(rows.classes)[values]
            if rows.task.has_classes and not rows.task.has_positive_class
            else values.astype(float)
        )

    stated = rows.probabilities and rows.scores is not None
    outputs = np.array([each.scores if stated else encoded(each.prediction) for each in answers])
    error, variance = ((outputs - encoded(rows.label)) ** 2).mean(axis=0), outputs.var(axis=0, ddof=1)
    total, varying = (rows.mean(part.reshape(len(rows), -1).sum(axis=1)) for part in (error, variance))
    return max(total - varying, 0.0), varying
