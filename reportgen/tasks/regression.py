"""A number for each row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from types import MappingProxyType

import numpy as np

from reportgen.core.blocks import Cell
from reportgen.tasks import formulas, margins
from reportgen.tasks.metric import Metric, loss_metric
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task

RMSE = loss_metric("rmse", "RMSE", formulas.mse, transform=math.sqrt, is_key=True)
MAE = loss_metric("mae", "MAE", formulas.mae, is_key=True)
R2 = Metric(
    "r2",
    "R²",
    formulas.unexplained_variance,
    bounds=(-math.inf, 1),
    interval=margins.positive,
    transform=lambda value: 1 - value,
    is_key=True,
)
WAPE = loss_metric("wape", "WAPE", formulas.wape, needs=lambda rows: rows.moment is not None)
MASE = loss_metric("mase", "MASE", formulas.mase, needs=lambda rows: rows.scale is not None)
# The trivial model states no range, so neither of these can show that it is beaten.
COVERAGE = Metric(
    "coverage", "coverage", formulas.coverage, needs=lambda rows: rows.bounds is not None, shows_skill=False
)
PINBALL_LOSS = loss_metric(
    "pinball_loss", "pinball loss", formulas.pinball_loss, needs=lambda rows: bool(rows.levels), shows_skill=False
)


class Regression(Task):
    name = "regression"
    metrics = (RMSE, MAE, R2, WAPE, MASE, COVERAGE, PINBALL_LOSS)
    fold_metrics = (RMSE, MAE, R2)
    has_quantity = True
    trivial_answer = "the mean"
    loss_name = "mean absolute error"
    loss_moves = ("further", "closer")
    error_kinds = MappingProxyType({1: "too high", -1: "too low"})

    def headline(self, final: Scored, searched: Scored) -> tuple[Metric, str]:
        return RMSE, ""

    def fair_metric(self, headline: Metric, splits: Sequence[Scored]) -> Metric:
        return MAE if headline in (MAE, WAPE, MASE, PINBALL_LOSS) else RMSE

    def skill_metric(self, fair: Metric) -> Metric:
        return R2

    def loss(self, rows: Scored) -> np.ndarray:
        return np.abs(rows.prediction - rows.label)

    def loss_cell(self, mean_loss: float) -> Cell:
        return mean_loss

    def trivial(self, rows: Scored) -> Scored:
        return rows.with_answers(np.full(len(rows), rows.mean(rows.label)))

    def wrongness(self, errors: Scored, rows: Scored) -> tuple[np.ndarray, str]:
        return errors.loss, "Largest error first."

    def towards(self, classes: Sequence[str]) -> str:
        return "a higher prediction"

    def written(self, answer: np.ndarray, classes: Sequence[str]) -> float:
        return float(answer)

    def describe(self, target: str, classes: Sequence[str]) -> str:
        return f"Regression model{target}"


REGRESSION = Regression()
