"""Each row's ticket, and the step that its ticket is held to. Only an outsized row's step depends on a prediction."""

from __future__ import annotations

import math

import numpy as np

from reportgen.inputs.sampling.bundles import Batch
from reportgen.inputs.sampling.forecasts import STRETCHES, forecast_unit, times_of
from reportgen.inputs.sampling.keys import ABSENT, buckets, fractions, scrambled
from reportgen.inputs.sampling.shares import FEWEST_UNITS, rare_steps, size_limits, split_steps
from reportgen.inputs.sampling.sizes import sizes_in
from reportgen.inputs.sampling.survey import SPLITS, Survey


class Design:
    def __init__(self, survey: Survey, budget: int) -> None:
        self.survey, self.budget = survey, budget
        self.forecast_unit = _forecast_unit(survey, budget)
        self.steps = split_steps(survey.sizes, budget)
        self.wanted = {**survey.keyed, "label": survey.roles.label}
        self._crowded = {key: survey.tallies[key].crowded(budget / FEWEST_UNITS) for key in survey.keyed}
        if self.forecast_unit == "series":  # the same series in every split, so that each keeps its past
            self.steps = dict.fromkeys(survey.sizes, math.ceil(survey.sizes.total() / budget))
            self.wanted["series"] = survey.roles.series
        elif self.forecast_unit == "time":
            self.wanted["time"] = survey.roles.fields("time")
        self.rare = {name: rare_steps(counts, self.steps[name]) for name, counts in survey.classes.items()}
        self.size_limits = size_limits(survey.total_size, survey.largest_size, survey.sizes, self.steps)
        if self.size_limits:
            self.wanted |= survey.roles.sizing
        self.units: set[str] = set()  # what the tickets so far were drawn for

    @property
    def favoured(self) -> tuple[bool, bool]:
        """Whether the sample has more than their share of rare classes, and of outsized rows."""
        return any(self.rare.values()), bool(self.size_limits)

    def whole_groups(self, batch: Batch) -> np.ndarray:
        """Each row's group, where that is small enough to be kept whole."""
        return self._usable("group", batch.keys("group"))

    def tickets(self, batch: Batch, splits: np.ndarray) -> np.ndarray:
        """By the first key that the row has, and does not share with too many others."""
        tickets = np.full(batch.rows, np.nan)
        for unit in (*filter(None, [self.forecast_unit]), *self.survey.keyed, "position"):
            if not (waiting := np.isnan(tickets)).any():
                break
            if unit == "position" or batch.columns[unit]:
                tickets = np.where(waiting, self._tickets_by(unit, batch, splits), tickets)
                if not np.isnan(tickets[waiting]).all():
                    self.units.add(unit)
        return tickets

    def steps_in(self, batch: Batch, splits: np.ndarray) -> np.ndarray:
        steps = np.array([self.steps.get(name, 1) for name in SPLITS])[splits]
        labels = batch.keys("label") if any(self.rare.values()) else None
        for name, rare in self.rare.items():
            if labels is not None and rare:
                known = np.array(sorted(rare), dtype=np.uint64)
                place = np.searchsorted(known, labels).clip(max=len(known) - 1)
                own = (known[place] == labels) & (splits == SPLITS.index(name))
                steps[own] = np.array([rare[label] for label in sorted(rare)])[place[own]]
        if self.size_limits:
            most = np.array([self.size_limits.get(name, np.inf) for name in SPLITS])[splits]
            with np.errstate(divide="ignore", over="ignore"):
                steps = np.clip(most / sizes_in(batch), 1, steps).astype(steps.dtype)
        return steps

    def _tickets_by(self, unit: str, batch: Batch, splits: np.ndarray) -> np.ndarray:
        if unit == "position":
            return fractions(scrambled(np.arange(batch.start, batch.start + batch.rows)))
        if unit == "time":  # counted back from the end, so that the last training periods lead into the held-out ones
            first, last = np.array([self.survey.spans.get(name, (np.nan, np.nan)) for name in SPLITS])[splits].T
            with np.errstate(invalid="ignore"):
                return np.modf((last - times_of(*batch.columns["time"][0])) / (last - first) * (STRETCHES - 1e-9))[0]
        keys = self._usable(unit, batch.keys(unit))
        return np.where(keys == ABSENT, np.nan, fractions(keys))

    def _usable(self, unit: str, keys: np.ndarray) -> np.ndarray:
        return np.where(self._crowded[unit][buckets(keys)], ABSENT, keys) if unit in self._crowded else keys


def _forecast_unit(survey: Survey, budget: int) -> str | None:
    if not survey.spans:
        return None
    series, periods = survey.tallies["series"], survey.tallies["time"].levels
    return forecast_unit(
        survey.roles, survey.sizes.total(), series.levels, series.largest, periods, survey.spans, budget
    )
