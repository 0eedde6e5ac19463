"""Whether a search's scores, of which higher is better, are still rising at an end of a parameter's range."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.stats.intervals import Spread
from reportgen.stats.tuning import AdditiveFit, Parameter

FEWEST_VALUES = 3  # two values always rise towards one end
# A climb flattens as it goes, so once it is beyond doubt its last step needs less proof: one-sided p < 0.025.
LAST_STEP_Z = 1.96
# Without folds, a steady climb is its own proof. The fewer values it spans, the more times it must divide the error.
ERROR_DIVIDED_BY = {3: 3.0, 4: 2.0, 5: 1.25}
# A climb has levelled off unless its last step is this share of the step before and, without folds, of the error left.
LAST_STEP_SHARE = 0.125


@dataclass(frozen=True)
class Rise:
    """The score gained over the last stretch before an edge."""

    gain: float
    is_clear: bool  # beyond the trials' noise
    start: float  # the parameter's value where that stretch starts


@dataclass(frozen=True, eq=False)
class Landscape:
    parameters: Mapping[str, Parameter]
    scores: np.ndarray
    fold_scores: np.ndarray | None  # trials × folds
    errors: np.ndarray | None  # of each score

    def rise_at_edge(self, name: str, upper: bool, least_z: float) -> Rise | None:
        """None unless the best trial lies at this edge of the range."""
        parameter = self.parameters[name]
        if len(parameter.tried) < FEWEST_VALUES:
            return None
        position = parameter.position if upper else 1 - parameter.position
        if not position[np.argmax(self.scores)] >= (0.8 if parameter.is_continuous else 1):
            return None
        if parameter.is_continuous:
            return self._rise_along_range(name, position, least_z)
        return self._rise_along_grid(parameter, upper, least_z)

    def _rise_along_grid(self, parameter: Parameter, upper: bool, least_z: float) -> Rise | None:
        values = parameter.tried if upper else parameter.tried[::-1]
        leaders = np.array([np.where(parameter.numbers == value, self.scores, -np.inf).argmax() for value in values])
        profile = self.scores[leaders]
        gain, climb = float(profile[-1] - profile[-2]), float(profile[-1] - profile[-3])
        if climb < gain:
            return None
        noise = self._noise_in_folds or self._scatter
        last_z = noise.z(gain / math.sqrt(2))
        if self._noise_in_folds is None:
            # The best of many noisy trials at each value can line up by chance.
            stands_out = len(self.scores) < 2 * len(values) or noise.z(np.ptp(profile) / math.sqrt(2)) >= LAST_STEP_Z
            return Rise(gain, last_z >= least_z or (stands_out and _climbs_steadily(profile)), float(values[-2]))
        # Poor trials are often the noisier, so the last two also answer for themselves.
        own_noise = self._noise_of(leaders[-2:]) or noise
        is_real = max(last_z, own_noise.z(gain / math.sqrt(2))) >= LAST_STEP_Z
        goes_on = is_real and gain >= LAST_STEP_SHARE * (climb - gain)
        climbs = noise.z(climb / math.sqrt(2)) >= least_z or (_climbs_steadily(profile) and len(profile) > 3)
        return Rise(gain, last_z >= least_z or (climbs and goes_on), float(values[-2]))

    def _rise_along_range(self, name: str, position: np.ndarray, least_z: float) -> Rise | None:
        """The gain over the last quarter of the range, if a parabola through the outer half has not levelled off."""
        parameter, rows = self.parameters[name], np.flatnonzero(position >= 0.5)
        spent_on_others = self._basis_columns - parameter.basis.shape[1]
        df = len(rows) - 3 - math.ceil(spent_on_others * len(rows) / len(position))
        if len(np.unique(position[rows])) < 5 or df < 2:
            return None
        x, y = position[rows] - 1, (self._fit.residuals + self._fit.part(name))[rows]
        parabola = np.polyfit(x, y, 2)
        error = math.sqrt(float(((y - np.polyval(parabola, x)) ** 2).sum()) / df) + 1e-12
        slope, at_edge = float(np.polyfit(x, y, 1)[0]), float(parabola[1])
        edge_error = error * math.sqrt(np.linalg.inv(np.vander(x, 3).T @ np.vander(x, 3))[1, 1])
        if at_edge - edge_error < 0.25 * slope:
            return None
        start = parameter.numbers[np.nanargmin(np.abs(position - 0.75))]
        # The other parameters' terms use up trials, and so blur this one's slope.
        free_trials = len(x) * (1 - spent_on_others / len(position))
        z = Spread(error / math.sqrt(float(x.var()) * free_trials), df, df).z(slope)
        return Rise(min(slope, at_edge) / 4, z >= least_z, float(start))

    @cached_property
    def _basis_columns(self) -> int:
        return sum(parameter.basis.shape[1] for parameter in self.parameters.values())

    @cached_property
    def _without_disasters(self) -> np.ndarray:
        middle = float(np.median(self.scores))
        return np.maximum(self.scores, middle - 3 * (self.scores.max() - middle))

    @cached_property
    def _fit(self) -> AdditiveFit:
        return AdditiveFit({name: each.basis for name, each in self.parameters.items()}, self._without_disasters)

    @cached_property
    def _noise_in_folds(self) -> Spread | None:
        """Of the better half of the trials."""
        return self._noise_of(np.argsort(-self.scores, kind="stable")[: max(3, len(self.scores) // 2)])

    def _noise_of(self, trials: np.ndarray) -> Spread | None:
        """The noise in one of these trials' scores; where folds are given, without what a fold adds to them all."""
        if self.fold_scores is not None and np.isfinite(folds := self.fold_scores[trials]).all():
            residuals = folds - folds.mean(axis=0) - folds.mean(axis=1)[:, None] + folds.mean()
            df = (folds.shape[0] - 1) * (folds.shape[1] - 1)
            return Spread(math.sqrt(float((residuals**2).sum()) / df / folds.shape[1]) + 1e-12, df, df)
        if self.errors is not None and np.isfinite(errors := self.errors[trials]).all():
            return Spread(math.sqrt(float((errors**2).mean())) + 1e-12, 4 * len(trials), 4 * len(trials))
        return None

    @cached_property
    def _scatter(self) -> Spread:
        """Without folds, noise is what a smooth additive model leaves over. A repeated trial counts once."""
        settings = np.column_stack([each.codes for each in self.parameters.values()])
        rows = np.unique(settings, axis=0, return_index=True)[1]
        alone = len(self.parameters) == 1  # a level each would leave nothing over
        bases = {
            name: (np.vander(each.codes.astype(float), 3) if alone else each.basis)[rows]
            for name, each in self.parameters.items()
        }
        fit = AdditiveFit(bases, self._without_disasters[rows])
        return Spread(math.sqrt(fit.misfit / fit.df) + 1e-12 if fit.df else 0.0, max(fit.df, 1), max(fit.df, 1))


def _climbs_steadily(profile: np.ndarray) -> bool:
    """Whether the scores end in an unbroken rise that is too long or too large for chance, and has not levelled off."""
    steps = np.diff(profile)
    start = int(np.flatnonzero(steps <= 0).max(initial=-1)) + 1
    span = len(profile) - start
    flawless = next((score for score in (0, 1, 100) if profile[-1] <= score), None)  # a negated loss, a share, percent
    if span < FEWEST_VALUES or flawless is None:
        return False
    errors = flawless - profile
    is_large = errors[start] >= ERROR_DIVIDED_BY.get(span, 1.0) * errors[-1]
    return bool(is_large and steps[-1] >= LAST_STEP_SHARE * max(steps[-2], errors[-2]))
