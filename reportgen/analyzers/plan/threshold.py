"""Moving a binary model's threshold to where its errors cost least."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.core.plan import Step
from reportgen.core.report import Finding
from reportgen.stats.binning import plain
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.cut_steps import steps_of
from reportgen.study.cuts import written_cut
from reportgen.study.gains import improvement, is_clear
from reportgen.study.moved_threshold import WORTH_MOVING, at_cheapest, cross_fitted, saving_of
from reportgen.tasks.binary import COST
from reportgen.tasks.classification import BALANCED_ACCURACY

CROWDED = 1e-6


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    rows = study.searched()
    if not study.task.has_positive_class or rows.scores is None or not rows.prevalence.all():
        return trial.NOTHING
    is_priced = rows.prices is not None
    if not is_priced and not _was_left_at_half(study):
        return trial.NOTHING
    threshold = steps_of(study).chosen.cheapest
    # Between scores that crowd at 0 or 1, no threshold can be written down.
    if float(plain(threshold)) != threshold and min(abs(threshold), abs(1 - threshold)) < CROWDED:
        return trial.NOTHING
    if len(rows) < trial.FEWEST_ROWS:
        return trial.NOTHING
    at_best = at_cheapest(study, study.search_split)
    may_save = COST.point(at_best.challenger) < (1 - WORTH_MOVING / 2) * COST.point(at_best.model)
    held = cross_fitted(study) if may_save else None
    if held and (is_priced or _suits_both_classes(study, held)):
        gain = saving_of(study)
        if gain and is_clear(gain) and gain.share >= WORTH_MOVING:
            shown = written_cut(study, threshold)
            how = f"Cut the scores at {shown} where the model is used, and pass --threshold {shown}"
            how += " in place of --operate-at." if study.settings.goal else "."
            how += "" if is_priced else " This takes both errors to cost 1; if not, set --cost-fp and --cost-fn."
            # Only the user's own costs make a threshold worth moving before the model is replaced.
            after = () if is_priced else (*trial.NEW_MODEL, "recalibrate", "correct-prior")
            title = f"Move the threshold to {shown}"
            return trial.listed(Step("move-threshold", title, how, gain, answers=["costly-threshold"], after=after))
    return trial.NOTHING if trial.raised(findings, "costly-threshold") else trial.in_vain("moving the threshold")


def _was_left_at_half(study: Study) -> bool:
    """Any other threshold was chosen for a goal, which only costs can outweigh."""
    point = study.operating_point
    return point is not None and point.source in ("half", "prediction") and point.threshold == 0.5


def _suits_both_classes(study: Study, held: Paired) -> bool:
    """Without costs, the fewest errors often means giving up on the rare class, which nobody asked for."""
    return not any(improvement(metric, held).value < 0 for metric in (BALANCED_ACCURACY, study.headline))


ANALYZER = trial.measuring("plan_threshold", "The plan: moving the threshold", analyze)
