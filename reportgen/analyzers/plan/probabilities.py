"""Recalibrating the probabilities, or correcting them for another mix of classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.core.plan import Gain, Step
from reportgen.core.report import Finding
from reportgen.stats.corrections import class_offsets, softmax_coefficients
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.gains import LEAST_SHARE, gain_of, is_clear
from reportgen.tasks.classification import LOG_LOSS, has_probabilities
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, quote, split_name

MOSTLY_THE_PRIOR = 0.8  # of what recalibrating gains; the simpler correction is then the one to make
ASKED_FOR = 0.005  # of the log loss: enough where a finding already says that the probabilities are off
MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Correction:
    """The log-probabilities times `slope`, plus each class's offset."""

    slope: float
    offsets: np.ndarray
    floor: float

    def applied(self, rows: Scored) -> Scored:
        return trial.with_logs(rows, self.slope * trial.logs_of(rows, self.floor) + self.offsets)


Fit = Callable[[Scored, float], Correction]


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    split, shift = study.search_split, trial.raised(findings, "label-shift")
    if not has_probabilities(study.searched()) or np.count_nonzero(study.searched().prevalence) < 2:
        return trial.NOTHING
    alarm = shift or trial.raised(findings, "miscalibrated")
    least = ASKED_FOR if alarm else LEAST_SHARE
    scaled, moved = _tried(study, split, _rescaled, least), _tried(study, split, _moved, least)
    if shift and not moved and shift.evidence["split"] in study.held_out:
        moved = _tried(study, shift.evidence["split"], _moved, least)
    if moved and (not scaled or (shift and moved[1].share >= MOSTLY_THE_PRIOR * scaled[1].share)):
        return trial.listed(_prior_step(study, *moved))
    if scaled:
        return trial.listed(_recalibration_step(study, *scaled))
    return trial.NOTHING if alarm or len(study.searched()) < trial.FEWEST_ROWS else trial.in_vain("recalibrating")


def _rescaled(rows: Scored, floor: float) -> Correction:
    """Platt scaling for two classes, and a temperature for more."""
    logs = trial.logs_of(rows, floor)
    if not rows.task.has_positive_class:
        (slope,) = softmax_coefficients(logs[None], rows.label, rows.weight)
        return Correction(1 / trial.rounded(1 / max(slope, 1e-3)), np.zeros(rows.classes), floor)
    terms = np.array([logs, np.broadcast_to([0.0, 1.0], logs.shape)])
    slope, offset = softmax_coefficients(terms, rows.label, rows.weight)
    return Correction(trial.rounded(slope), np.array([0.0, round(offset, 2)]), floor)


def _moved(rows: Scored, floor: float) -> Correction:
    offsets = class_offsets(trial.logs_of(rows, floor), rows.label, rows.weight)
    level = offsets[0] if rows.task.has_positive_class else offsets.mean()
    return Correction(1.0, (offsets - level).round(2) + 0.0, floor)


def _tried(study: Study, split: str, fit: Fit, least: float) -> tuple[Correction, Gain] | None:
    rows = trial.sample_of(study, split)
    if len(rows) < trial.FEWEST_ROWS or not has_probabilities(rows):
        return None
    floor = trial.floor_of(rows)
    whole = fit(rows, floor)
    # What gains too little on the rows that fitted it will not gain more on others.
    if whole.slope <= 0 or LOG_LOSS.point(whole.applied(rows)) > (1 - least) * LOG_LOSS.point(rows):
        return None
    held = trial.cross_fitted(rows, lambda fitted, scored: fit(rows.take(fitted), floor).applied(rows.take(scored)))
    if held is None:
        return None
    test = None
    if (other := trial.other_split(study, split)) is not None and has_probabilities(other):
        other = trial.sample_of(study, "test")
        test = Paired(other, whole.applied(other))
    gain = gain_of(LOG_LOSS, held, split_name(split), test)
    return (whole, gain) if is_clear(gain) and gain.share >= least else None


def _recalibration_step(study: Study, correction: Correction, gain: Gain) -> Step:
    if study.task.has_positive_class:
        slope, offset = correction.slope, correction.offsets[1]
        title = "Recalibrate the probabilities"
        how = f"Multiply the log-odds by {slope:g} and add {offset:+.2f} (Platt scaling). Then review the threshold."
        code = _binary_code(correction)
    else:
        temperature = trial.rounded(1 / correction.slope)
        title = f"Recalibrate with a temperature of {temperature:g}"
        how = f"Divide the logits by a temperature of {temperature:g} before the softmax. No prediction changes."
        code = _classes_code(correction, f"/ {temperature:g}")
    return Step("recalibrate", title, how, gain, code, answers=["miscalibrated"], after=trial.NEW_MODEL)


def _prior_step(study: Study, correction: Correction, gain: Gain) -> Step:
    offsets, classes = correction.offsets, study.run.classes
    if study.task.has_positive_class:
        change, code = f"add {offsets[1]:+.2f} to the log-odds of {quote(classes[1])}", _binary_code(correction)
    else:
        # A class of a few rows is not named where the report is shared, so neither is its offset.
        shown = [
            code for code in np.argsort(-np.abs(offsets), kind="stable") if classes[code] not in study.rare_classes
        ]
        named = [f"{offsets[code]:+.2f} for {quote(classes[code])}" for code in shown]
        change = f"add to each class's logit: {listing(named, MOST_NAMED)}"
        by_class = {classes[code]: float(offsets[code]) for code in sorted(shown)}
        code = _classes_code(correction, "+ [offsets.get(str(name), 0) for name in classes]", f"offsets = {by_class}\n")
    how = f"If future rows are like the {gain.rows} rows, {change}."
    answers = ["label-shift", "miscalibrated"]
    return Step(
        "correct-prior", "Correct the probabilities for the class mix", how, gain, code, answers, trial.NEW_MODEL
    )


def _binary_code(correction: Correction) -> str:
    scaled = "" if correction.slope == 1 else f"{correction.slope:g} * "
    offset = correction.offsets[1]
    return (
        "from scipy.special import expit, logit\n"
        f"p = p.clip({correction.floor:g}, 1 - {correction.floor:g})\n"
        f"p = expit({scaled}logit(p) {'-' if offset < 0 else '+'} {abs(offset):.2f})"
    )


def _classes_code(correction: Correction, change: str, setup: str = "") -> str:
    return (
        f"import numpy as np\nfrom scipy.special import softmax\n{setup}"
        f"p = softmax(np.log(p.clip({correction.floor:g})) {change}, axis=1)"
    )


ANALYZER = trial.measuring("plan_probabilities", "The plan: recalibrating", analyze)
