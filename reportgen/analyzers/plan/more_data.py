"""Twice the training rows: by the model's learning curve or, without one, by the challenger's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.plan import trial
from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain, Step
from reportgen.core.records import LearningCurve
from reportgen.core.report import Finding
from reportgen.stats.trends import headroom
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.gains import error_left, gain_of, is_clear, matters, metrics_for_gain
from reportgen.study.rivalry import Rivalry, against, fair_challenger, rivalry_of
from reportgen.tasks import label_of
from reportgen.wording import split_name

# Error that falls with the square root of the rows gains this much from a doubling, for each unit that the last gained.
# Curves differ, so the interval runs from a quarter of the last gain to all of it.
NEXT_DOUBLING, AT_LEAST = 2**-0.5, 0.25
WORTH_COLLECTING = 0.08  # of the error
FAR_BEHIND = 0.1  # of the model's error; such a challenger's curve says little about the model's
REFIT_NOISE = 5  # the interval covers the scored rows and not the luck of a refit, so it is judged as one of five tries
TITLE = "Collect twice the training rows"
AFTER = (*trial.NEW_MODEL, "add-column", "move-threshold", "use-checkpoint")  # rows have a price, and these do not


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    curve = study.run.learning_curve
    if curve is None or not np.isfinite(curve.val_scores).any():
        return _BY_CHALLENGER.analyze(study, findings)
    if not (finding := trial.raised(findings, "more-data")):
        return trial.NOTHING
    how = "Collect or label rows like the present ones, if the gain is worth their price."
    return trial.listed(
        Step("more-data", TITLE, how, _extrapolated(curve, finding), answers=["more-data"], after=AFTER)
    )


def _extrapolated(curve: LearningCurve, finding: Finding) -> Gain:
    gain = Estimate(**finding.evidence)
    scored = np.isfinite(curve.val_scores)
    score = float(curve.val_scores[scored & (curve.sizes == curve.sizes[scored].max())].mean())
    left = headroom(score, curve.higher_is_better)
    share = finding.evidence["value"] / left if left else 0.0
    return Gain(curve.metric, label_of(curve.metric), gain, share, "the learning curve, extended")


def _by_challenger(study: Study, findings: Sequence[Finding]) -> Result:
    if (
        not study.search_split
        or not (rivalry := rivalry_of(study, findings))
        or not _has_a_telling_curve(study, rivalry)
    ):
        return trial.NOTHING
    whole = rivalry.challenger
    half = fair_challenger(study, rivalry.closures, most_rows=whole.rows // 2, kind=whole.learner.kind)
    if not half or not (halved := against(rivalry.held, half, study.search_split)):
        return trial.NOTHING
    rows = Paired(halved.challenger, halved.model)
    for metric in metrics_for_gain(study, rows):
        where = f"the challenger's learning curve ({split_name(study.search_split)})"
        if not is_clear(last := gain_of(metric, rows, where, None), REFIT_NOISE):
            continue
        if matters(study, metric, gain := _next(last, error_left(metric, rows.challenger)), WORTH_COLLECTING):
            how = (
                f"The figure is the challenger's, not your model's: what {whole.name} gained from {half.rows:,} to "
                f"{whole.rows:,} rows, less three tenths as returns diminish. Supply a learning curve for your own."
            )
            return trial.listed(Step("more-data", f"{TITLE}, going by the challenger", how, gain, after=AFTER))
    return trial.in_vain("more rows for the challenger")


def _has_a_telling_curve(study: Study, rivalry: Rivalry) -> bool:
    """It needs all the rows, to be near the model or ahead, and a gap to close: more rows only narrow the gap."""
    challenger, metric = rivalry.challenger, study.fair
    if not rivalry.is_fair or rivalry.is_refitted or challenger.rows < len(study.sample.labelled("train").label):
        return False
    own, theirs = (error_left(metric, rows) for rows in (rivalry.held.challenger, rivalry.held.model))
    if not own <= (1 + FAR_BEHIND) * theirs:
        return False
    train = challenger.paired("train")
    return train is None or error_left(metric, train.challenger) < (1 - WORTH_COLLECTING) * own


def _next(last: Gain, left: float) -> Gain:
    """From what the last doubling gained, and the error that it left."""
    value, low, high = last.estimate.value, last.estimate.low, last.estimate.high
    assert value is not None and low is not None and high is not None
    estimate = Estimate(min(NEXT_DOUBLING * value, left), min(AT_LEAST * low, left), min(high, left))
    return replace(last, estimate=estimate, share=min(NEXT_DOUBLING * value / left, 1.0) if left else 0.0)


_BY_CHALLENGER = trial.measuring("plan_data", "The plan: more data", _by_challenger)
ANALYZER = Analyzer(_BY_CHALLENGER.id, _BY_CHALLENGER.title, "", analyze, reads_findings=True)
