"""Moving a binary model's threshold to where its errors cost least."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.core.plan import Step
from reportgen.core.report import Finding
from reportgen.stats.binning import plain
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.cut_steps import steps_of
from reportgen.study.cuts import chosen_on, known_cuts, written_cut
from reportgen.study.gains import gain_of, improvement, is_clear
from reportgen.tasks.binary import COST
from reportgen.tasks.classification import BALANCED_ACCURACY
from reportgen.tasks.scored import Scored
from reportgen.wording import split_name

WORTH_MOVING = 0.05  # of the cost in use; less is within what next month's rows would change
CROWDED = 1e-6


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    rows, split = study.searched(), study.search_split
    if not study.task.has_positive_class or rows.scores is None or not rows.prevalence.all():
        return trial.NOTHING
    is_priced = rows.prices is not None
    if not is_priced and not _was_left_at_half(study):
        return trial.NOTHING
    rows = _priced(rows)
    threshold = steps_of(study).chosen.cheapest
    # Between scores that crowd at 0 or 1, no threshold can be written down.
    if float(plain(threshold)) != threshold and min(abs(threshold), abs(1 - threshold)) < CROWDED:
        return trial.NOTHING
    held = None
    if COST.point(_cut(rows, threshold)) < (1 - WORTH_MOVING / 2) * COST.point(rows):
        held = trial.cross_fitted(rows, lambda fitted, scored: _cut(rows.take(scored), _cheapest(study, fitted)))
    if held and (is_priced or _suits_both_classes(study, held)):
        gain = replace(gain_of(COST, held, split_name(split), _on_test(study, threshold)), of="cost")
        if is_clear(gain) and gain.share >= WORTH_MOVING:
            shown = written_cut(study, threshold)
            how = f"Cut the scores at {shown} where the model is used, and pass --threshold {shown}"
            how += " in place of --operate-at." if study.settings.goal else "."
            how += "" if is_priced else " This takes both errors to cost 1; if not, set --cost-fp and --cost-fn."
            # Only the user's own costs make a threshold worth moving before the model is replaced.
            after = () if is_priced else (*trial.NEW_MODEL, "recalibrate", "correct-prior")
            title = f"Move the threshold to {shown}"
            return trial.listed(Step("move-threshold", title, how, gain, answers=["costly-threshold"], after=after))
    is_moot = trial.raised(findings, "costly-threshold") or len(rows) < trial.FEWEST_ROWS
    return trial.NOTHING if is_moot else trial.in_vain("moving the threshold")


def _was_left_at_half(study: Study) -> bool:
    """Any other threshold was chosen for a goal, which only costs can outweigh."""
    point = study.operating_point
    return point is not None and point.source in ("half", "prediction") and point.threshold == 0.5


def _priced(rows: Scored) -> Scored:
    return rows if rows.prices is not None else replace(rows, prices=np.broadcast_to(1.0, (len(rows), 2)))


def _cut(rows: Scored, threshold: float) -> Scored:
    assert rows.scores is not None
    return replace(rows, prediction=rows.task.predict(rows.scores, threshold))


def _cheapest(study: Study, among: np.ndarray) -> float:
    rows = study.searched()
    return chosen_on(rows, rows.reweighted(rows.weight * among).sweep).cheapest


def _suits_both_classes(study: Study, held: Paired) -> bool:
    """Without costs, the fewest errors often means giving up on the rare class, which nobody asked for."""
    return not any(improvement(metric, held).value < 0 for metric in (BALANCED_ACCURACY, study.headline))


def _on_test(study: Study, threshold: float) -> Paired | None:
    rows = trial.other_split(study, study.search_split)
    if rows is None or rows.scores is None:
        return None
    # Beside the cost in use, the cost at a threshold a few rows away would give those rows' labels away.
    if study.settings.redact and threshold not in known_cuts(study, "test"):
        return None
    rows = _priced(rows)
    return Paired(rows, _cut(rows, threshold))


ANALYZER = trial.measuring("plan_threshold", "The plan: moving the threshold", analyze)
