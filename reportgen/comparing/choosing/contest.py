"""Scores the candidates on one metric, and tests each against the best."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.comparing import tails
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.choosing.lineup import Lineup
from reportgen.comparing.contrast import cost_at_rates
from reportgen.comparing.paired import Tested, paired_test
from reportgen.core.blocks import Estimate
from reportgen.core.errors import InputError
from reportgen.core.settings import did_you_mean
from reportgen.stats import selection
from reportgen.stats.intervals import Z95, Difference, Spread, difference, symmetric_interval
from reportgen.tasks import task_named
from reportgen.tasks.binary import COST, RECALL, SPECIFICITY
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

# Taken strictly, two or three seeds show their variance so poorly that no gap, however wide, would be clear.
LEAST_SEED_DF = 5.0
POOLED = 4  # candidates whose seeds show the usual variance; poorer models tend to vary more


@dataclass(frozen=True, eq=False)
class Contender:
    """A run, or the runs that differ only by seed."""

    name: str
    metric: Metric
    scores: Mapping[Entrant, Estimate]  # without a value where it cannot be ranked
    rows: Sequence[Scored]  # a run's each; empty unless all are paired

    @cached_property
    def values(self) -> np.ndarray:
        return np.array([each.value for each in self.scores.values()], dtype=float)

    @property
    def value(self) -> float:
        return float(self.values.mean())

    @cached_property
    def typical(self) -> Entrant:
        """The middle seed, which stands for them all; the best would be luck."""
        return list(self.scores)[np.argsort(self.metric.sign * self.values, kind="stable")[(len(self.scores) - 1) // 2]]

    @cached_property
    def _influences(self) -> list[np.ndarray]:
        known = [moves for rows in self.rows if (moves := self.metric.influence(rows)) is not None]
        return known if len(known) == len(self.rows) else []

    @cached_property
    def influence(self) -> np.ndarray | None:
        return np.mean(self._influences, axis=0) if self._influences else None

    @cached_property
    def seed_variance(self) -> float:
        """Of the mean, from how the seeds differ beyond the row-by-row luck that `influence` already holds."""
        if (seeds := len(self.scores)) < 2:
            return 0.0
        luck = sum(self.rows[0].clusters.spread(own - self.influence).error ** 2 for own in self._influences)
        return max(float(self.values.var(ddof=1)) - luck / (seeds - 1), 0.0) / seeds

    @cached_property
    def score(self) -> Estimate:
        scores = list(self.scores.values())
        if len(scores) == 1 or math.isnan(self.value):
            return next((each for each in scores if each.value is None), scores[0])
        if math.isnan(error := float(np.mean([*map(_error, scores)]))):
            return Estimate(self.value)
        mean = symmetric_interval(self.value, _with_seeds(Spread(error, math.inf, math.inf), [self]))
        assert mean.low is not None and mean.high is not None
        return Estimate(self.value, max(mean.low, self.metric.bounds[0]), min(mean.high, self.metric.bounds[1]))


@dataclass(frozen=True)
class Place:
    gap: Estimate  # the candidate minus the best
    tied: bool

    def behind(self, metric: Metric) -> float:
        """The most that its interval allows."""
        end = self.gap.low if metric.sign > 0 else self.gap.high
        return math.inf if end is None else -metric.sign * end


def metric_for(lineup: Lineup, named: str | None) -> Metric:
    """The user's; else the cost where errors have prices; else the first headline that every run has."""
    runs = [each.run for each in lineup.own_split]
    studies = [run.study for run in runs if isinstance(run, Candidate)]
    stored = [run for run in runs if not isinstance(run, Candidate)]
    task = studies[0].task if studies else task_named(stored[0].task or "")
    known = {metric.name: metric for metric in (*task.metrics, *(studies[0].own_metrics if studies else ()))}
    known |= {study.headline.name: study.headline for study in studies if study.headline not in study.own_metrics}
    known = {name: metric for name, metric in known.items() if metric.higher_is_better is not None}

    def count(name: str) -> int:
        return sum(_own_score(each, known[name], lineup).value is not None for each in lineup.own_split)

    if named is not None:
        if named not in known or count(named) < 2:
            usable = [name for name in known if count(name) > 1]
            raise InputError(
                f"--metric names {named!r}, which fewer than two of the runs can be ranked by."
                f"{did_you_mean(named, usable)} Choose one of {', '.join(usable)}."
            )
        return known[named]
    headlines = [*(study.headline.name for study in studies), *(run.headline for run in stored)]
    preferred = [name for name in dict.fromkeys([COST.name, *headlines, *known]) if name in known]
    return known[next((name for name in preferred if count(name) == len(runs)), None) or max(preferred, key=count)]


def contender(name: str, entrants: Sequence[Entrant], lineup: Lineup, metric: Metric) -> Contender:
    rows = [lineup.rows[each] for each in entrants if each in lineup.rows]
    scores = {
        each: metric.estimate(lineup.rows[each]) if each in lineup.rows else _own_score(each, metric, lineup)
        for each in entrants
    }
    return Contender(name, metric, scores, rows if len(rows) == len(entrants) else [])


def _own_score(entrant: Entrant, metric: Metric, lineup: Lineup) -> Estimate:
    if (split := lineup.own_split.get(entrant)) is None:
        return Estimate(None, reason="it lacks these rows")
    run = entrant.run
    if isinstance(run, Candidate):
        return metric.estimate(run.with_failures_wrong(split))
    score = run.estimate(split, metric)
    priced = ((each.run, own) for each, own in lineup.own_split.items() if isinstance(each.run, Candidate))
    for other, own in priced if metric is COST else ():  # a JSON report's own cost may rest on other prices
        if other.scored[own].prices is not None and not other.study.settings.cost_columns:
            return cost_at_rates(other.scored[own], run.estimate(split, SPECIFICITY), run.estimate(split, RECALL))
    return score if score.value is not None else Estimate(None, reason=f"its report has no {metric.label}")


def best_first(contenders: Sequence[Contender]) -> list[Contender]:
    """Those that have a score."""
    return sorted((each for each in contenders if not math.isnan(each.value)), key=lambda c: -c.metric.sign * c.value)


def places(ranked: Sequence[Contender]) -> dict[Contender, Place]:
    # Two or three seeds may agree by luck, so none is taken to vary less than the leading candidates do on average.
    variances = [each.seed_variance * len(each.scores) for each in ranked if len(each.scores) > 1][:POOLED]
    usual = float(np.mean(variances)) if variances else 0.0
    tests = {each: _against(each, ranked[0], usual) for each in ranked[1:]}
    return {ranked[0]: Place(Estimate(0.0, 0.0, 0.0), True)} | {
        each: Place(test.difference, selection.is_tied(test.p_value, len(ranked))) for each, test in tests.items()
    }


def _against(one: Contender, best: Contender, usual: float) -> Tested:
    if len(one.rows) == len(best.rows) == 1:
        tested = paired_test(one.metric, one.rows[0], best.rows[0])
        # A few huge errors widen the interval of their own mean so far that it would excuse them.
        if wild := tails.wild_errors(one.rows[0], best.rows[0]):
            return replace(tested, p_value=min(wild.p_value, 1.0 if tested.p_value is None else tested.p_value))
        return tested
    if one.influence is None or best.influence is None:
        return Tested.of(difference(one.score, best.score), "unpaired")
    spread = _with_seeds(one.rows[0].clusters.spread(one.influence - best.influence), [one, best], usual)
    gap = one.value - best.value
    return Tested.of(Difference(symmetric_interval(gap, spread), spread.z(gap)), "delta method")


def _with_seeds(of_rows: Spread, contenders: Sequence[Contender], usual: float = 0.0) -> Spread:
    """With Satterthwaite's degrees of freedom, since a few seeds show their own variance poorly."""
    seeded = [(each.seed_variance, len(each.scores)) for each in contenders if len(each.scores) > 1]
    parts = [(max(own, usual / seeds), max(seeds - 1.0, LEAST_SEED_DF)) for own, seeds in seeded if own or usual]
    if not parts:
        return of_rows
    parts.append((of_rows.error**2, of_rows.df))
    variance = sum(part for part, _ in parts)
    df = variance**2 / sum(part**2 / own_df for part, own_df in parts)
    return Spread(math.sqrt(variance), df, df)


def optimism_of(standing: Mapping[Contender, Place]) -> float:
    """How much the best score owes to being picked. Only those tied with it could have won."""
    tied = [each for each, place in standing.items() if place.tied]
    paired = {place: each.influence for place, each in enumerate(tied) if each.influence is not None}
    # Without influences, half the variance of a difference is taken for each side's own.
    errors = np.nan_to_num([_error(standing[each].gap) / math.sqrt(2) for each in tied])
    errors[0] = np.median(errors[1:]) if len(tied) > 1 else 0.0
    covariance = np.diag(errors**2)
    if len(paired) == len(tied):
        codes = tied[0].rows[0].clusters.codes
        draws = np.array([np.bincount(codes, moves) for moves in paired.values()])
        covariance = draws @ draws.T + np.diag([each.seed_variance for each in tied])
    return selection.optimism(np.array([each.metric.sign * each.value for each in tied]), covariance)


def _error(estimate: Estimate) -> float:
    return math.nan if estimate.low is None or estimate.high is None else (estimate.high - estimate.low) / 2 / Z95
