"""Whether a search's score was still improving at an end of the range that it tried."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from scipy.special import ndtri

from reportgen.analyzers.training.search_trials import Trials
from reportgen.core.record import Record
from reportgen.stats.edges import Landscape
from reportgen.stats.intervals import ALPHA
from reportgen.stats.trends import headroom

# A gain matters from the larger of these:
USEFUL_GAIN = 0.02  # of the headroom
SMALLEST_GAIN = 0.002  # in a score between 0 and 1
USUAL_PARAMETERS = 10  # more give chance more edges to rise at, so each needs stronger evidence
_COUNT = r"^(n|num|min|max)_|depth|lea(f|ves)|neighbou?rs|layers|degree|units|size|^[kp]$|epochs|iter"
_SHARE = r"sample|ratio|fraction|features|_df$|dropout|momentum|share|percent|prob|rsm|^nu$|^rho$|gamma|beta"
_STARTS_AT_TWO = r"min_samples_split|num_leaves|max_leaf_nodes|n_clusters|bins?$"


@dataclass(frozen=True)
class Edge(Record):
    side: Literal["upper", "lower"]
    edge: float
    from_: float
    gain: float


def rising_edges(trials: Trials) -> tuple[dict[str, Edge], dict[str, Edge]]:
    """By parameter, the open edges with a gain that matters: those beyond the trials' noise, and the others."""
    objective, rows = trials.objective, trials.compared
    higher = bool(objective.higher_is_better)
    useful = max(
        USEFUL_GAIN * headroom(trials.top_score, higher),
        SMALLEST_GAIN * (higher and 0 <= trials.top_score <= 1),
        trials.top_error or 0.0,
    )
    folds, errors = (None if array is None else array[rows] for array in (objective.fold_scores, objective.errors))
    landscape = Landscape(trials.parameters, trials.gains, folds, errors)
    least_z = float(-ndtri(ALPHA / max(1, len(trials.parameters) / USUAL_PARAMETERS)))
    clear: dict[str, Edge] = {}
    unproven: dict[str, Edge] = {}
    for name, parameter in trials.parameters.items():
        for upper in (False, True):
            rise = landscape.rise_at_edge(name, upper, least_z)
            if rise and rise.gain > useful and _is_open(trials, name, upper):
                edge = float(parameter.tried[-1 if upper else 0])
                found = clear if rise.is_clear else unproven
                found[name] = Edge("upper" if upper else "lower", edge, rise.start, rise.gain)
    return clear, unproven


def _is_open(trials: Trials, name: str, upper: bool) -> bool:
    """Whether there is anything beyond this edge that could be tried, and has not been."""
    everything, tried = trials.all_parameters[name], trials.parameters[name].tried
    edge, word = tried[-1 if upper else 0], name.lower().rpartition("__")[2]
    chosen = everything.numbers[trials.top]
    if re.search("seed|random_state", word) or edge != everything.tried[-1 if upper else 0]:  # trials beyond it failed
        return False
    if trials.search.rounds is not None and not trials.parameters[name].is_continuous and chosen != edge:
        return False
    whole = bool((tried % 1 == 0).all())
    if upper:
        unlimited = word.startswith("max_") and (None in everything.levels or tried[0] == -1)
        is_share = tried[0] >= 0 and 0.98 <= edge <= 1 and re.search(_SHARE, word) and (word != "gamma" or edge < 1)
        return not (unlimited or is_share)
    if edge == 0 or (edge == -1 and tried[1] > 0 and whole):
        return False
    # Random draws from a range that starts at zero come close to it, but never reach it.
    if not trials.parameters[name].is_logarithmic and 0 < edge < 3 * tried[-1] / len(tried) and not whole:
        return not trials.parameters[name].is_continuous
    floor = 2 if re.search(_STARTS_AT_TWO, word) else 1
    return not (whole and edge == floor and (floor == 2 or re.search(_COUNT, word) or tried[1] == 2))
