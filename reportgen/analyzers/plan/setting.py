"""Changing the parameter that a validation curve varied."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.plan import trial
from reportgen.core.params import shareable, written
from reportgen.core.plan import Gain, Step
from reportgen.stats.fold_means import mean_over_folds
from reportgen.stats.trends import headroom
from reportgen.study import Study
from reportgen.study.gains import LEAST_SHARE, is_clear

FEWEST_FOLDS = 3  # two to choose on, and one to score


def analyze(study: Study) -> Result:
    refits = study.run.refits
    if refits is None or isinstance(curve := refits.validation_curve, str) or curve.current is None:
        return trial.NOTHING
    metric = next(each for each in (*study.task.metrics, *study.own_metrics) if each.name == curve.metric)
    own = curve.val_scores[curve.current]
    leads = metric.sign * (curve.val_scores - own)
    if len(own) < FEWEST_FOLDS or not np.isfinite(own).all():
        return trial.NOTHING
    # Each fold scores the value that the other folds found best.
    chosen = np.nanargmax(leads.sum(axis=1, keepdims=True) - leads, axis=0)
    estimate = mean_over_folds(leads[chosen, np.arange(len(own))])
    left, best = headroom(float(own.mean()), metric.sign > 0), int(np.nanargmax(leads.sum(axis=1)))
    share = estimate.value / left if estimate.value is not None and left else 0.0
    gain = Gain(metric.name, metric.label, estimate, share, "folds of the training rows")
    setting = shareable({curve.parameter: curve.values[best]})
    if not (setting and is_clear(gain) and share >= LEAST_SHARE):
        return trial.in_vain(f"other values of {curve.parameter}")
    value = written(setting[curve.parameter])
    how = f"Keep the model, set {curve.parameter} to {value}, and fit it again."
    return trial.listed(Step("change-setting", f"Set {curve.parameter} to {value}", how, gain))


ANALYZER = Analyzer("plan_setting", "The plan: another setting", "", analyze)
