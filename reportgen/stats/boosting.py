"""Histogram boosting with settings that suit the number of rows, and the number of rounds that does best."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.stats.encoding import Encoding
from reportgen.stats.sklearn_models import fit

if TYPE_CHECKING:
    from reportgen.stats.learners import Examples, Trial

MOST_TREES, MOST_CELL_READS = 600, 200_000_000  # each class costs a tree a round, and each tree reads every cell
FEW_ROWS = 2_000  # below this, smaller steps are affordable
REACHES = (7, 14, 24)  # rounds times the learning rate, tried in turn
STILL_LEARNING = 0.015  # the share of its loss that the last quarter of the rounds removed


def most_rounds(rows: Examples) -> int:
    trees = min(MOST_TREES, MOST_CELL_READS // rows.table.size)
    return trees // (len(np.unique(rows.label)) if rows.classes > 2 else 1)


def settings_for(rows: Examples) -> dict[str, Any]:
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
class Booster:
    rows: Examples
    encoding: Encoding
    settings: dict[str, Any]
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
            return self.rows.widened(output, self.model.classes)
        return output * self.rows.label.std() + self.rows.label.mean()


def best_round(rows: Examples, encoding: Encoding, trials: Sequence[Trial]) -> tuple[int, list[np.ndarray]]:
    """And what boosting then predicts for each trial's held-back rows."""
    settings, most = settings_for(rows), most_rounds(rows)
    boosters = [(Booster(fitted, encoding, settings), held) for fitted, held in trials]
    for reach in REACHES:
        rounds = min(round(reach / settings["learning_rate"]), most)
        for booster, _ in boosters:
            booster.grow_to(rounds)
        staged = [(held, booster.stages(held)) for booster, held in boosters]
        losses = np.sum([[held.loss(stage) for stage in stages] for held, stages in staged], axis=0)
        if rounds == most or losses[-1] >= (1 - STILL_LEARNING) * losses[rounds * 3 // 4 - 1]:
            break
    best = int(losses.argmin())
    return best + 1, [stages[best] for _, stages in staged]
