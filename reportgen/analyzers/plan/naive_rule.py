"""Falling back on a forecast's naive rule, where the model loses to it."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.core.plan import Step
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.gains import gain_of, is_clear, matters, metrics_for_gain
from reportgen.study.naive import NaiveRule, best_naive
from reportgen.wording import split_name

RULES = 3  # the last value and a season or two, of which the best is taken


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    split = study.search_split
    if not (rule := best_naive(study, split)):
        return trial.NOTHING
    held, test = _beside(study, split, rule), None
    if trial.other_split(study, split) is not None and (its := best_naive(study, "test")) and its.name == rule.name:
        test = _beside(study, "test", its)
    for metric in metrics_for_gain(study, held):
        gain = gain_of(metric, held, split_name(split), test)
        if is_clear(gain, RULES) and matters(study, metric, gain):
            how = f"Forecast by {rule.name}. Then give the model that value as a feature, or let it predict the change."
            return trial.listed(Step("use-naive-rule", "Fall back on the naive forecast", how, gain))
    return trial.NOTHING if trial.raised(findings, "no-better-than-trivial") else trial.in_vain(rule.name)


def _beside(study: Study, split: str, rule: NaiveRule) -> Paired:
    return Paired(study.scored[split].take(rule.answered), rule.rows)


ANALYZER = trial.measuring("plan_naive", "The plan: a naive forecast", analyze)
