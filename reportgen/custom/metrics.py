"""A user's function as one more Metric, with a bootstrap in place of a formula for its interval."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.blocks import Estimate
from reportgen.core.run import Run
from reportgen.custom import USER_CODE, Directed, Function, named
from reportgen.custom.answers import in_users_terms
from reportgen.stats.intervals import Difference, Spread, symmetric_interval
from reportgen.tasks.formulas import Linearised, Undefined
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

RESAMPLES, RESAMPLED_ROWS = 200, 3_000
SCORE_PARAMETERS = {"y_score", "y_prob", "y_proba", "y_pred_proba", "scores"}


@dataclass(frozen=True, eq=False)
class CustomMetric(Metric):
    def estimate(self, rows: Scored) -> Estimate:
        plain = super().estimate(rows)
        if plain.value is None or not len(moves := _bootstrap(lambda places: self.point(rows.take(places)), rows)):
            return plain
        below, above = np.quantile(moves, [0.025, 0.975], method="weibull").tolist()
        return Estimate(plain.value, plain.value + min(below, 0), plain.value + max(above, 0))

    def difference(self, first: Scored, second: Scored) -> Difference:
        def gap_at(places: np.ndarray) -> float:
            return self.point(first.take(places)) - self.point(second.take(places))

        plain = super().difference(first, second)
        if plain.estimate.value is None or not len(moves := _bootstrap(gap_at, first)):
            return plain
        df = min(first.clusters.count, RESAMPLES) - 1
        spread = Spread(float(moves.std(ddof=1)), df, df)
        return Difference(symmetric_interval(plain.estimate.value, spread), spread.z(plain.estimate.value))


def custom_metrics(functions: Any, run: Run) -> list[Metric]:
    return [_metric(name, function, run) for name, function in named("metrics", functions, taken=()).items()]


def _metric(name: str, given: Function, run: Run) -> Metric:
    function, direction = (given.func, given.higher_is_better) if isinstance(given, Directed) else (given, None)
    formula = partial(_figure, function, run)
    unbounded = (-math.inf, math.inf)
    return CustomMetric(
        name, name.replace("_", " "), formula, higher_is_better=direction, bounds=unbounded, shows_skill=False
    )


def _figure(function: Function, run: Run, rows: Scored) -> Linearised:
    try:
        value = _call(function, run, rows)
    except Undefined:
        raise
    except Exception as error:
        # The message may quote a row, so it stays out of the report.
        raise Undefined(f"the function raised {type(error).__name__}") from None
    if not math.isfinite(value):
        raise Undefined("the function gave no finite number")
    return Linearised(value)


def _call(function: Function, run: Run, rows: Scored) -> float:
    parameters = inspect.signature(function).parameters
    wants_scores = any(name in SCORE_PARAMETERS for name in list(parameters)[1:2])
    if wants_scores and rows.scores is None:
        raise Undefined("it needs scores, and these rows have none")
    options: dict[str, Any] = {}
    if np.ptp(rows.weight):
        if "sample_weight" not in parameters:
            raise Undefined("the rows are weighted, and the function takes no sample_weight")
        options["sample_weight"] = rows.weight.copy()
    takes_positive = "pos_label" in parameters and "pos_label" not in getattr(function, "keywords", {})
    if takes_positive and rows.task.has_positive_class:
        options["pos_label"] = in_users_terms(run, np.array(1)).item()
    predicted = np.array(rows.scores) if wants_scores else in_users_terms(run, rows.prediction)
    with USER_CODE:
        return float(function(in_users_terms(run, rows.label), predicted, **options))


def _bootstrap(measure: Callable[[np.ndarray], float], rows: Scored) -> np.ndarray:
    """How far a figure of the rows at some places moves between resamples of whole groups; empty if unknown."""
    total = rows.clusters.count
    count = min(total, max(total * RESAMPLED_ROWS // len(rows), 30))
    order = rows.drawn(len(rows))
    # Groups are numbered, and then shuffled, in an order that does not depend on the file's.
    random, numbered = np.random.default_rng(0), pd.factorize(rows.clusters.codes[order])[0]
    draw = random.permutation(total)[numbered]
    places, draw = order[draw < count], draw[draw < count]
    repeats = random.multinomial(count, np.full(count, 1 / count), RESAMPLES)
    moves = np.array([measure(np.repeat(places, each[draw])) for each in repeats]) - measure(places)
    return moves * math.sqrt(count / total) if np.isfinite(moves).all() and np.ptp(moves) else np.empty(0)
