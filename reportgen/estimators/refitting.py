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
from reportgen.custom.metrics import custom_metrics
from reportgen.estimators.cloning import fitted_part, fresh, weight_keyword
from reportgen.estimators.data import Data, take
from reportgen.estimators.fitting import Failure, Job, fit_and_predict, run_jobs, search_and_score
from reportgen.estimators.folds import Folds
from reportgen.estimators.loading import Loaded
from reportgen.estimators.meaning import Meaning
from reportgen.estimators.parameter import place_of, varied
from reportgen.estimators.predictor import Answer, Predictor, is_search, thawed
from reportgen.study import Study
from reportgen.tasks.scored import Scored

SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
BOOTSTRAPS_PER_FOLD, SCORED_ROWS = 2, 10_000


def with_refits(loaded: Loaded, model: Any, metrics: Any, vary: Any, seconds: float) -> Run:
    """`metrics` are the user's own, of which one may be the headline."""
    run, train, model = loaded.run, loaded.data.get("train"), thawed(model)
    study = Study(run, custom_metrics(metrics, run))
    if train is None or "train" not in study.scored:
        raise InputError("refit=True needs the training rows with their labels. Pass train=(X, y).")
    if not hasattr(model, "get_params"):
        raise InputError(f"refit=True cannot copy a {type(model).__name__}. Use a scikit-learn style estimator.")
    if part := fitted_part(model):
        why = (
            f"A {part} in the model stays as it was fitted, so a refit would be scored on rows that it has seen. "
            "For refits, pass a model without frozen or prefitted parts."
        )
        notes = [f"There is no learning curve. {why}"]
        return replace(run, refits=Refits("", 0, why, why), assumptions=(*run.assumptions, *notes))
    plan = _Plan(study, model, loaded.meaning, train, vary)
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

    def __init__(self, study: Study, model: Any, meaning: Meaning, train: Data, vary: Any) -> None:
        assert train.y is not None
        self.run, self.scored, self.metric = study.run, study.scored["train"], study.headline
        self.X, self.y = take(train.X, self.scored.rows), train.y[self.scored.rows]
        self.meaning = meaning
        self.search = model if is_search(model) else None
        self.model = fresh(Predictor(model).model)
        self.weighted, keyword = bool(np.ptp(self.scored.weight)), weight_keyword(self.model)
        self.per_row = {keyword: self.scored.weight} if self.weighted and keyword else {}
        self.parameter, self.values = ("", []) if vary is None else varied(self.model, vary)
        self._operating_point = study.operating_point
        self.folds = Folds.of(self.scored, self.run.splits["train"].time)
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
        search, table = fresh(self.search), self.search.cv_results_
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
        return [self._scored(rows, classes, answer) for rows, answer in zip(self._asked[key], answers, strict=True)]

    def _scored(self, rows: np.ndarray, classes: list[Any], answer: Answer) -> Scored:
        known, meaning = self.scored.take(rows), self.meaning
        if classes and meaning.task.has_classes:  # a small subset can miss a class altogether
            meaning = replace(meaning, scored=meaning.names.of(classes))
        scores = meaning.run_scores(answer.outputs) if meaning.has_scores else None
        prediction, point = meaning.prediction(answer), self._operating_point
        threshold = point.fallback if point and point.replaces_predictions else None
        if scores is not None and (prediction is None or threshold is not None):
            prediction = meaning.task.predict(scores, 0.5 if threshold is None else threshold)
        assert prediction is not None
        return replace(known, prediction=prediction, scores=scores)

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
        current = place_of(self.model.get_params()[self.parameter], self.values)
        return ValidationCurve(
            self.parameter, self.values, self.metric.name, train, val, bias, variance, bootstraps, current
        )

    def nested(self, results: dict[Hashable, Any]) -> NestedScores | str:
        if self.search is None:
            return "Pass a fitted search as the model."
        if callable(self.search.refit) and "mean_test_score" not in self.search.cv_results_:
            return "The search picks its winner with a function of several scores, so it has no one score to check."
        scores = [score for fold in range(FOLDS) if isinstance(score := results.get(("nested", fold)), float)]
        if np.isfinite(scores).sum() < 2:
            return _why_not(results, "nested")
        names = [name for name in (self.search.refit, self.search.scoring) if isinstance(name, str)]
        # A search that picks its winner with a function has no `best_score_`.
        table = self.search.cv_results_
        means = table.get(f"mean_test_{self.search.refit}", table.get("mean_test_score"))
        best = self.search.best_score_ if hasattr(self.search, "best_score_") else means[self.search.best_index_]
        return NestedScores(names[0] if names else "score", float(best), np.array(scores))


def bias_and_variance(answers: list[Scored]) -> tuple[float, float]:
    """Squared error on the same rows, split into the part that refits share and the part in which they differ."""
    if len(answers) < 2:
        return np.nan, np.nan
    rows = answers[0]

    def encoded(values: np.ndarray) -> np.ndarray:
        one_of_many = rows.task.has_classes and not rows.task.has_positive_class
        return np.eye(rows.classes)[values] if one_of_many else values.astype(float)

    stated = rows.probabilities and rows.scores is not None
    outputs = np.array([each.scores if stated else encoded(each.prediction) for each in answers])
    error, variance = ((outputs - encoded(rows.label)) ** 2).mean(axis=0), outputs.var(axis=0, ddof=1)
    total, varying = (rows.mean(part.reshape(len(rows), -1).sum(axis=1)) for part in (error, variance))
    return max(total - varying, 0.0), varying
