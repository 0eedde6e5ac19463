"""What a metric is: its name, direction, range and needs, and how its value and interval are worked out."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Difference, Spread, symmetric_interval
from reportgen.tasks import margins
from reportgen.tasks.formulas import Linearised, Undefined
from reportgen.tasks.scored import Scored

# The smallest change that matters: in a score, in a score near either end of its scale, and as a share of a loss.
LEAST_CHANGE, LEAST_CHANGE_NEAR_AN_END, LEAST_RELATIVE_CHANGE = 0.01, 0.002, 0.02


@dataclass(frozen=True, eq=False)
class Metric:
    name: str  # in options and in the JSON report
    label: str  # inside a sentence
    formula: Callable[[Scored], Linearised]
    _: KW_ONLY
    higher_is_better: bool | None = True  # None for a user's function that was given no direction
    bounds: tuple[float, float] = (0, 1)
    needs: Callable[[Scored], bool] = lambda rows: True
    interval: Callable[[Linearised, Spread], Estimate] = margins.bounded
    transform: Callable[[float], float] = float  # monotone, from the formula's value to the metric
    is_loss: bool = False  # an average error, whose changes are judged in proportion to it
    shows_skill: bool = True  # False where a constant answer can score well, as on recall
    is_key: bool = False  # shown where there is room for only a few
    is_listed: bool = True  # False where a section of its own shows it, so the table of metrics does not

    @property
    def sign(self) -> int:
        """Times a change, it gives the gain."""
        return -1 if self.higher_is_better is False else 1

    def least_change(self, value: float) -> float:
        """The smallest move away from `value` that matters."""
        if self.is_loss or math.isinf(self.bounds[1]):
            return LEAST_RELATIVE_CHANGE * abs(value)
        if self.sign < 0:
            return LEAST_CHANGE
        # From 0.998 to 0.994 is three times the errors, so the bar is lower near either end of the scale.
        room = min(abs(value), abs(self.bounds[1] - value))
        return min(LEAST_CHANGE, max(LEAST_CHANGE_NEAR_AN_END, room / 5))

    def figure(self, rows: Scored) -> Linearised:
        if not rows.total > 0:
            raise Undefined("there are no rows with any weight")
        if not self.needs(rows):
            raise Undefined("these rows lack the scores that it needs")
        return self.formula(rows)

    def point(self, rows: Scored) -> float:
        """The value alone; NaN where it is undefined."""
        try:
            return self.transform(self.figure(rows).value)
        except Undefined:
            return math.nan

    def estimate(self, rows: Scored) -> Estimate:
        try:
            figure = self.figure(rows)
        except Undefined as reason:
            return Estimate(None, reason=str(reason))
        if figure.slope is None or len(rows) < 2:
            return Estimate(self.transform(figure.value))
        if self.formula not in rows.spreads:
            influence = rows.weight * figure.slope()
            rows.spreads[self.formula] = rows.clusters.spread(influence, figure.unseen_variance, figure.least_variance)
        return margins.mapped(self.interval(figure, rows.spreads[self.formula]), self.transform)

    def influence(self, rows: Scored) -> np.ndarray | None:
        """How much each row moves the metric; None where that is not known."""
        try:
            figure = self.figure(rows)
        except Undefined:
            return None
        if figure.slope is None:
            return None
        step = 1e-6 * abs(figure.value) or 1e-6
        stretch = (self.transform(figure.value + step) - self.transform(figure.value)) / step
        return rows.weight * figure.slope() * stretch

    def difference(self, first: Scored, second: Scored) -> Difference:
        """First minus second, for two models on the same rows."""
        gap = self.point(first) - self.point(second)
        moves = self.influence(first), self.influence(second)
        if moves[0] is None or moves[1] is None:
            return Difference(Estimate(None if math.isnan(gap) else gap), 0.0)
        spread = first.clusters.spread(moves[0] - moves[1])
        return Difference(symmetric_interval(gap, spread), spread.z(gap))


loss_metric = partial(Metric, higher_is_better=False, bounds=(0, math.inf), interval=margins.positive, is_loss=True)
