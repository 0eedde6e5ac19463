"""Where a binary run's scores may be cut in an output that is shared.

Two cuts a few rows apart give those rows away wherever each is shown, so every curve, slider and table of a redacted
report takes its cuts from here.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import plain
from reportgen.stats.sweep import Sweep
from reportgen.study.scoring import own_points
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored


@dataclass(frozen=True)
class Chosen:
    cheapest: float
    youden: float


def priced_sweep(rows: Scored, sweep: Sweep) -> Sweep:
    """The same steps, with each row weighted by what it would cost to get wrong."""
    if rows.prices is None:
        return sweep
    return replace(sweep, weight=sweep.weight * np.where(sweep.positive, rows.prices[:, 1], rows.prices[:, 0]))


def chosen_on(rows: Scored, sweep: Sweep) -> Chosen:
    return Chosen(priced_sweep(rows, sweep).cheapest_threshold(1, 1), sweep.youden_threshold())


def shown_cut(study: Study, threshold: float) -> float:
    """In the user's own points."""
    return float(f"{own_points(study.run, threshold):.15g}") if study.settings.lower_is_positive else threshold


def written_cut(study: Study, threshold: float) -> str:
    return plain(shown_cut(study, threshold))


def shown_sweep(study: Study, split: str) -> Sweep:
    """The sweep to draw for a split with a single score: exact, or coarse under --redact."""
    return shareable_sweep(study, split) if study.settings.redact else study.scored[split].sweep


def shareable_sweep(study: Study, split: str) -> Sweep:
    rows = study.scored[split]
    return rows.sweep.coarse(MIN_NAMED_ROWS, known_cuts(study, split), _flagged_off_the_curve(study, rows))


def known_cuts(study: Study, split: str) -> list[float]:
    """The threshold in use and, on the split where they are scored again, the chosen ones that keep clear of it."""
    rows, searched = study.scored[split], study.searched()
    flagged, ranking = _flagged_off_the_curve(study, rows), rows.ranking
    cuts = [cut_in_use(study, rows)] if flagged is None else []
    if split == study.final_split != study.search_split and searched.scores is not None:
        chosen = chosen_on(searched, shareable_sweep(study, study.search_split))
        for threshold in (chosen.cheapest, chosen.youden):
            called = ranking.rows_above[ranking.reached(threshold)]
            is_clear = flagged is None or abs(called - flagged) >= MIN_NAMED_ROWS
            if is_clear and ranking.keeps_apart(threshold, cuts, MIN_NAMED_ROWS):
                cuts.append(threshold)
    return cuts


def _flagged_off_the_curve(study: Study, rows: Scored) -> int | None:
    """The rows predicted positive, where no threshold gives the predictions, as when the scores were rounded."""
    assert rows.scores is not None
    is_a_cut = np.array_equal(rows.task.predict(rows.scores, cut_in_use(study, rows)), rows.prediction)
    return None if is_a_cut else int(np.count_nonzero(rows.prediction))


def cut_in_use(study: Study, rows: Scored) -> float:
    """A threshold that is no row's score, and calls as many rows positive as the model does."""
    point, ranking = study.operating_point, rows.ranking
    assert point
    if point.source == "youden":
        return same_cut(study, point.fallback, study.scored if study.settings.redact else ())
    flagged = np.count_nonzero(rows.prediction)
    if point.threshold is not None and ranking.rows_above[ranking.reached(point.threshold)] == flagged:
        return point.threshold
    levels = int(np.searchsorted(ranking.rows_above, flagged))
    return ranking.round_between(*ranking.gap(ranking.thresholds[levels - 1] if levels else np.inf))


def same_cut(study: Study, threshold: float, also: Iterable[str] = ()) -> float:
    """The roundest number that is no row's score, and predicts the same on the held-out splits and `also` those."""
    splits = [study.scored[name] for name in (study.search_split, study.final_split, *also)]
    rankings = [rows.ranking for rows in splits if rows.scores is not None]
    below, above = zip(*(ranking.gap(threshold) for ranking in rankings), strict=True)
    return rankings[0].round_between(max(below), min(above))
