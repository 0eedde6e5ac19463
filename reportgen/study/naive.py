"""A forecast's naive rules: the last value, or the same period a season ago, as known at the time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import plural

LEAST_ANSWERED = 0.5  # a rule that can answer a smaller share of the rows says little about them


@dataclass(frozen=True, eq=False)
class NaiveRule:
    name: str  # such as "repeating the last value"
    season: int  # 1 for the last value
    answered: np.ndarray  # a mask of the scored rows: the first of a series have nothing to repeat
    rows: Scored  # those rows, with the rule's answers

    def among(self, kept: np.ndarray) -> NaiveRule:
        """For the scored rows that a mask keeps."""
        return replace(self, answered=self.answered[kept], rows=self.rows.take(kept[self.answered]))


@per_study
def best_naive(study: Study, split: str) -> NaiveRule | None:
    """None unless the run is a forecast, with enough history for some rule."""
    line = study.timeline
    if line is None or line.calendar is None or split not in line.places:
        return None
    rows = study.scored[split].with_answers(study.scored[split].prediction)
    place = line.places[split][rows.rows]
    metric = study.headline if study.headline in rows.task.metrics_for(rows) else study.fair

    def answers(season: int) -> np.ndarray:
        return np.where(
            place < 0, np.nan, line.past.latest(line.series[place], line.period[place], line.horizon, season)
        )

    last, best, best_lead = answers(1), None, -np.inf
    seasons = [int(study.settings.season)] if study.settings.season else line.calendar.seasons
    for season in dict.fromkeys([1, *seasons]):
        repeated = last if season == 1 else answers(season)
        answered = ~np.isnan(repeated)
        if answered.sum() < max(LEAST_ANSWERED * len(rows), 2):
            continue
        # Rules answer different rows, so each is measured against the last value on its own.
        ruled = rows.with_answers(repeated).take(answered)
        lead = metric.sign * (metric.point(ruled) - metric.point(replace(ruled, prediction=last[answered])))
        if best is None or lead > best_lead:
            best, best_lead = NaiveRule(_name(season, line.horizon, line.calendar.unit), season, answered, ruled), lead
    return best


def _name(season: int, horizon: int, unit: str) -> str:
    if season == 1 and horizon == 1:
        return "repeating the last value"
    back = plural(-(-horizon // season) * season, unit)
    if season == 1:
        return f"repeating the last value known {back} earlier"
    return f"repeating the value a season ago ({back} earlier)"
