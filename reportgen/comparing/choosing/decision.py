"""Which run to ship, and what to expect of it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.assembly.summary import headline_of
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.choosing.contest import (
    Contender,
    Place,
    best_first,
    contender,
    metric_for,
    optimism_of,
    places,
)
from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.choosing.lineup import Lineup, line_up_all
from reportgen.comparing.choosing.screening import Examiner
from reportgen.comparing.choosing.seeds import by_seed
from reportgen.core.blocks import Estimate
from reportgen.core.errors import InputError
from reportgen.core.params import words_of
from reportgen.core.report import Expected, Finding
from reportgen.core.settings import Settings
from reportgen.tasks.metric import Metric
from reportgen.wording import split_name

UNFIT = ("voids", "inflates", "breaks")  # the effects of a finding that should keep a model from being shipped
# Settings of which less is a smaller model.
_SIZE = re.compile(
    r"(^|_)((n|num)_(estimators|trees|leaves|layers|hidden_layers|params|parameters|boost_round|components)"
    r"|depth|layers|width|hidden_(size|dim|units)|max_leaf_nodes|degree)$"
)


@dataclass(frozen=True)
class Decision:
    settings: Settings
    lineup: Lineup
    metric: Metric
    examiner: Examiner
    contenders: Sequence[Contender]  # in the order of the runs
    overall: Mapping[Contender, Place]  # all that have a score, best first
    trusted: Mapping[Contender, Place]  # the same among those without a critical finding
    recommended: Contender | None
    optimism: float | None

    @property
    def leader(self) -> Contender:
        """The best that can be trusted, if any can."""
        return next(iter(self.trusted or self.overall))

    @property
    def tied(self) -> list[Contender]:
        return [each for each, place in self.trusted.items() if place.tied]

    def findings(self, each: Contender) -> list[Finding]:
        return [finding for entrant in each.scores for finding in self.examiner.findings(entrant)]

    def critical(self, each: Contender) -> list[Finding]:
        return _critical(each, self.examiner)


def decide(entrants: Sequence[Entrant], settings: Settings, examiner: Examiner) -> Decision:
    lineup = line_up_all(entrants, settings.seal_test)
    metric = metric_for(lineup, settings.metric)
    contenders = [contender(name, group, lineup, metric) for name, group in by_seed(entrants).items()]
    if not (ranked := best_first(contenders)):
        raise InputError(f"No candidate has a {metric.label} for all its seeds. Leave out the runs that lack one.")
    examiner.screen(entrants)

    def passes(each: Contender) -> bool:
        examiner.examine(each.typical)
        return not _critical(each, examiner)

    overall, trusted, recommended = places(ranked), dict[Contender, Place](), None
    while recommended is None and (left := [each for each in ranked if not _critical(each, examiner)]):
        if passes(left[0]):
            trusted = overall if left == ranked else places(left)
            good = [each for each, place in trusted.items() if _is_good_enough(each, place, settings)]
            choice = _preferred(good, examiner)
            recommended = choice if passes(choice) else None
    if recommended is None:
        return Decision(settings, lineup, metric, examiner, contenders, overall, {}, None, None)
    return Decision(settings, lineup, metric, examiner, contenders, overall, trusted, recommended, optimism_of(trusted))


def _critical(each: Contender, examiner: Examiner) -> list[Finding]:
    found = (finding for entrant in each.scores for finding in examiner.findings(entrant))
    return [finding for finding in found if finding.severity == "critical" and finding.stands]


def unfit(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.stands and finding.effect in UNFIT]


def _is_good_enough(each: Contender, place: Place, settings: Settings) -> bool:
    metric, gap = each.metric, place.gap
    if metric.name in settings.min_change and place.behind(metric) < settings.min_change[metric.name]:
        return True
    # Among many runs a tie is easily had. It does not excuse a gap that matters and whose own interval misses zero.
    is_behind = gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high
    return place.tied and not (is_behind and abs(gap.figure) >= metric.least_change(each.value))


def _preferred(tied: Sequence[Contender], examiner: Examiner) -> Contender:
    """The simplest of those that are fit to ship, and of equally simple ones the best."""
    fit = [each for each in tied if not unfit(examiner.screened_findings(each.typical))] or tied
    choice = fit[0]
    for each in fit[1:]:
        # An unpaired tie may only mean that the test is too weak to see the difference.
        if simpler(each, choice) and bool(each.rows) >= bool(choice.rows):
            choice = each
    return choice


def feature_count(each: Contender) -> int | None:
    recipe = each.typical.run.recipe
    return (len(recipe.features) + len(recipe.sparse_features) or None) if recipe.all_features else None


def simpler(one: Contender, other: Contender) -> str:
    """A clause on how the first is simpler; empty if the files do not show that it is."""
    counts = feature_count(one), feature_count(other)
    if counts[0] and counts[1] and counts[0] != counts[1]:
        return f"on {counts[0]:,} feature{'s' * (counts[0] > 1)} instead of {counts[1]:,}" * (counts[0] < counts[1])
    own, others = _sizes(one), _sizes(other)
    differing = [name for name in own if name in others and own[name] != others[name]]
    if not differing or any(own[name] > others[name] for name in differing):
        return ""
    return f"with {differing[0]} at {own[differing[0]]:,} instead of {others[differing[0]]:,}"


def _sizes(each: Contender) -> dict[str, int]:
    params = each.typical.run.recipe.params
    # Zero and -1 stand for no limit.
    return {name: v for name, v in params.items() if _SIZE.search(words_of(name)) and type(v) is int and v > 0}


def expected_of(decision: Decision) -> Expected | None:
    if (choice := decision.recommended) is None:
        return None
    metric, lineup = decision.metric, decision.lineup
    if isinstance(run := choice.typical.run, Candidate) and run.study.headline.name == metric.name:
        headline = headline_of(run.study, decision.examiner.sections(choice.typical))
        if headline and headline.expected:  # it allows for a leak
            return headline.expected
    if lineup.split != "test" and all("test" in each.run.held_out for each in choice.scores):
        on_test = Lineup("test", dict.fromkeys(choice.scores, "test"))
        if (score := contender(choice.name, list(choice.scores), on_test, metric).score).value is not None:
            return Expected(score, "That is its score on the test rows, which played no part in the choice.")
    # No run can be expected to do better than the winner without its luck.
    luck = metric.sign * (choice.value - decision.leader.value) + (decision.optimism or 0.0)
    shift, score = -metric.sign * max(luck, 0.0), choice.score
    low, high = (None if f is None else float(np.clip(f + shift, *metric.bounds)) for f in (score.low, score.high))
    less = ", less the luck of being picked" if shift else ""
    return Expected(Estimate(choice.value + shift, low, high), f"That is its {split_name(lineup.split)} score{less}.")
