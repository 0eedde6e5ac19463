"""Where a binary run's scores may be cut in an output that is shared.

Two cuts a few rows apart give those rows away wherever each is shown, so every curve, slider and table of a redacted
report takes its cuts from here.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.sweep import Sweep
from reportgen.study import Study
from reportgen.tasks.scored import Scored


@dataclass(frozen=True)
class Chosen:
    cheapest: float
    youden: float


def chosen_on(study: Study, sweep: Sweep) -> Chosen:
    return Chosen(sweep.cheapest_threshold(study.settings.cost_fp, study.settings.cost_fn), sweep.youden_threshold())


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
        chosen = chosen_on(study, shareable_sweep(study, study.search_split))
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
        return same_cut(study, point.fallback)
    flagged = np.count_nonzero(rows.prediction)
    if point.threshold is not None and ranking.rows_above[ranking.reached(point.threshold)] == flagged:
        return point.threshold
    levels = int(np.searchsorted(ranking.rows_above, flagged))
    return ranking.round_between(*ranking.gap(ranking.thresholds[levels - 1] if levels else np.inf))


def same_cut(study: Study, threshold: float) -> float:
    """The roundest number that makes the same predictions on every split and is no row's score."""
    rankings = [rows.ranking for rows in study.scored.values() if rows.scores is not None]
    below, above = zip(*(ranking.gap(threshold) for ranking in rankings), strict=True)
    return rankings[0].round_between(max(below), min(above))
