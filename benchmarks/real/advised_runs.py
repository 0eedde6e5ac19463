"""Weak and good ordinary models on each table's honest splits, and what a reference model makes of the same rows."""

from __future__ import annotations

import json
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.real.models import Splits, error_of, model_of, predictions_of
from benchmarks.real.splitting import honestly
from benchmarks.real.tables import Table

MODELS = ("shallow-tree", "deep-tree", "unscaled-neighbours", "neighbours", "linear", "forest", "boosting", "blend")
REFERENCES = ("extra-trees", "slow-boosting", "large-forest", "long-boosting", "kernel", "linear", "blend")
RESAMPLES = 200
GROUP = "group_id"  # tells the report which rows belong together; no model sees it


@dataclass(frozen=True)
class Advised:
    """Shares of the model's test error that the reference removes; it is chosen on validation."""

    table: str
    task: str
    model: str
    reference: str
    removed: float
    removed_at_least: float  # the lower end of a paired 95% bootstrap interval
    most_removed: float  # by any of the references

    @property
    def name(self) -> str:
        return f"{self.table}/{self.model}"


def pipeline_of(kind: str, task: str) -> Pipeline:
    if kind in ("neighbours", "linear", "forest", "boosting"):
        return model_of(kind, task)
    pipeline = model_of("neighbours", task)
    if kind == "unscaled-neighbours":
        return pipeline.set_params(columntransformer__pipeline__standardscaler="passthrough")
    return Pipeline([pipeline.steps[0], ("model", _estimator(kind, task == "regression"))])


def _estimator(kind: str, regresses: bool) -> object:
    if kind == "blend":
        parts = [(name, _estimator(name, regresses)) for name in ("extra-trees", "slow-boosting")]
        parts.append(("linear", model_of("linear", "regression" if regresses else "binary")[-1]))
        return ensemble.VotingRegressor(parts) if regresses else ensemble.VotingClassifier(parts, voting="soft")
    if kind == "kernel" and regresses:
        return TransformedTargetRegressor(svm.SVR(C=3), transformer=StandardScaler())
    trees = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
    classes, settings = {
        "shallow-tree": (trees, {"max_depth": 3}),
        "deep-tree": (trees, {}),
        "extra-trees": (
            (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
            {"n_estimators": 60, "min_samples_leaf": 3, "max_features": 0.5},
        ),
        "slow-boosting": (
            (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor),
            {"n_estimators": 120, "learning_rate": 0.07, "max_depth": 4, "subsample": 0.6, "max_features": 0.3},
        ),
        "large-forest": ((ensemble.RandomForestClassifier, ensemble.RandomForestRegressor), {"max_features": 0.4}),
        "long-boosting": (
            (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
            {"max_iter": 150, "learning_rate": 0.07, "max_leaf_nodes": 12, "min_samples_leaf": 10, "max_bins": 63},
        ),
        "kernel": ((svm.SVC, svm.SVR), {"probability": True}),
    }[kind]
    return classes[regresses](**settings, random_state=0)


def answered(model: Pipeline, splits: Splits, task: str) -> dict[str, pd.DataFrame]:
    return {
        name: X.join(pd.DataFrame({"y_true": y, **predictions_of(model, X, task)})) for name, (X, y) in splits.items()
    }


def advised_runs(table: Table, folder: Path) -> list[Advised]:
    """The run of each is in `folder / run.name`. Delete a table's folder to have it made again."""
    index = folder / table.name / "runs.json"
    if not index.exists():
        splits, task = honestly(table, table.X), table.task
        with warnings.catch_warnings(action="ignore"):
            kinds = dict.fromkeys(MODELS + REFERENCES)
            runs = {kind: answered(pipeline_of(kind, task).fit(*splits["train"]), splits, task) for kind in kinds}
        for model in MODELS:
            (folder / table.name / model).mkdir(parents=True, exist_ok=True)
            for split, frame in runs[model].items():
                frame = frame.assign(**{GROUP: table.groups}) if table.group else frame
                frame.to_parquet(folder / table.name / model / f"{split}.parquet", index=False)
        index.write_text(json.dumps([asdict(_judged(table, model, runs)) for model in MODELS]), encoding="utf-8")
    return [Advised(**entry) for entry in json.loads(index.read_text(encoding="utf-8"))]


def _judged(table: Table, model: str, runs: dict[str, dict[str, pd.DataFrame]]) -> Advised:
    def removed(reference: str, rows: np.ndarray) -> float:
        ours, theirs = (error_of(answers[kind].iloc[rows], table.task) for kind in (model, reference))
        return 1 - theirs / ours if ours else 0.0

    answers = {kind: run["test"].filter(regex="^(y_|proba_)") for kind, run in runs.items()}
    chosen = min(REFERENCES, key=lambda kind: error_of(runs[kind]["val"], table.task))
    test = answers[model]
    # A group's rows are drawn together.
    draws = list(test.groupby(table.groups[test.index] if table.group else test.index).indices.values())
    picks = np.random.default_rng(0).integers(len(draws), size=(RESAMPLES, len(draws)))
    resampled = [removed(chosen, np.concatenate([draws[place] for place in pick])) for pick in picks]
    shares = {kind: removed(kind, np.arange(len(test))) for kind in REFERENCES}
    at_least = float(np.nanquantile(resampled, 0.025))
    return Advised(table.name, table.task, model, chosen, shares[chosen], at_least, max(shares.values()))
