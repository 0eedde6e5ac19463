"""A search seen through the objective that ranks it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.core.records import UNUSED, Objective, ParameterValue, Search
from reportgen.stats.intervals import ALPHA
from reportgen.stats.tuning import Effect, Parameter, effects, parameter_of
from reportgen.tasks import label_of
from reportgen.wording import short_name

MATTERS = 0.05  # of the differences between trials


def setting_text(value: object) -> str:
    return (
        f"{value:.4g}" if isinstance(value, float) and abs(value) < 1e4 else short_name(str(value).removesuffix(".0"))
    )


@dataclass(frozen=True)
class Trials:
    """Trials are rows of the search. At least one has a score."""

    search: Search
    objective: Objective

    @property
    def name(self) -> str:
        return short_name(label_of(self.objective.name))

    @property
    def sign(self) -> int:
        return -1 if self.objective.higher_is_better is False else 1

    def _scored_in(self, last: bool) -> np.ndarray:
        rows, rounds = np.flatnonzero(~np.isnan(self.objective.scores)), self.search.rounds
        return rows if rounds is None else rows[rounds[rows] == (rounds[rows].max() if last else rounds[rows].min())]

    @cached_property
    def compared(self) -> np.ndarray:
        """The trials that show the parameters' effects; in halving, the first round, which every candidate ran."""
        return self._scored_in(last=False)

    @cached_property
    def finalists(self) -> np.ndarray:
        """The trials that can win, best first, and the earlier first on ties."""
        rows = self._scored_in(last=True)
        return rows[np.lexsort((self.search.trials[rows], -self.sign * self.objective.scores[rows]))]

    @cached_property
    def gains(self) -> np.ndarray:
        """The compared trials' scores, turned so that higher is better."""
        return self.sign * self.objective.scores[self.compared]

    @property
    def top(self) -> int:
        return int(self.finalists[0])

    @property
    def top_score(self) -> float:
        return float(self.objective.scores[self.top])

    @property
    def top_error(self) -> float | None:
        errors = self.objective.errors
        return None if errors is None or np.isnan(errors[self.top]) else float(errors[self.top])

    @property
    def best(self) -> int:
        """The trial that the search chose, where it says; else the top one."""
        chosen = self.search.chosen
        return self.top if chosen is None or np.isnan(self.objective.scores[chosen]) else chosen

    @property
    def best_score(self) -> float:
        return float(self.objective.scores[self.best])

    @cached_property
    def close(self) -> np.ndarray | None:
        """The trials within one standard error of the top; None where the table has no folds."""
        if self.top_error is None:
            return None
        return self.finalists[np.abs(self.objective.scores[self.finalists] - self.top_score) <= self.top_error]

    def settings_of(self, row: int) -> dict[str, ParameterValue]:
        return {name: values[row] for name, values in self.search.parameters.items() if values[row] is not UNUSED}

    @cached_property
    def all_parameters(self) -> dict[str, Parameter]:
        return {name: parameter_of(values) for name, values in self.search.parameters.items()}

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Those that vary among the compared trials."""
        compared = self.all_parameters
        if len(self.compared) < len(self.search.trials):
            rows = self.compared.tolist()
            compared = {
                name: parameter_of([values[i] for i in rows]) for name, values in self.search.parameters.items()
            }
        return {name: parameter for name, parameter in compared.items() if len(parameter.levels) > 1}

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """The largest first."""
        found = effects(self.parameters, self.gains) if len(self.parameters) > 1 else {}
        return dict(sorted(found.items(), key=lambda pair: -pair[1].share))

    @property
    def influential(self) -> list[str]:
        return [
            name for name, effect in self.effects.items() if effect.share >= MATTERS and effect.p_value < 10 * ALPHA
        ]
