"""Switching to the challenger, and scaling the columns of nearest neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.analyzers.plan.recipes import call_of, recipe_for, recipe_of
from reportgen.core.plan import Gain, Step
from reportgen.core.report import Finding
from reportgen.stats.encoding import FURTHEST
from reportgen.stats.learners import Learner
from reportgen.study import Study
from reportgen.study.gains import improvement
from reportgen.study.lead import ALLOWING
from reportgen.study.remedies import own_setting, scaling_gain
from reportgen.study.rivalry import Rivalry, closures_of, fair_challenger, rivalry_of
from reportgen.study.unscaled import Neighbours
from reportgen.wording import quote, show, split_name

FIT = ("overfit", "underfit")
# Worth naming in a sentence.
TUNED = ("learning_rate", "max_iter", "max_leaf_nodes", "n_estimators", "min_samples_leaf", "C", "alpha")


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    rivalry = rivalry_of(study, findings)
    if rivalry is None and fair_challenger(study, closures_of(study, findings)):
        return Result("", "To try a stronger model, supply its inputs: these columns do not explain its answers.")
    if rivalry is None:
        return Result("", "To try a stronger model, supply the features of the training and the held-out rows.")
    if not rivalry.is_fair:
        return trial.NOTHING
    steps = [_switch(study, rivalry, gain, trial.raised(findings, *FIT))] if (gain := rivalry.gain()) else []
    if scaling := scaling_gain(study, rivalry):
        steps.append(_scale(study, *scaling))
    # A lead that the fit section proved in its own metric was not tried in vain, whatever the headline shows.
    if steps or any(each.id in FIT and each.stands and rivalry.challenger.name in each.advice for each in findings):
        return trial.listed(*steps)
    seen = rivalry.challenger.seen
    return trial.in_vain(rivalry.challenger.name + (f" (on {seen})" if seen else ""))


def _switch(study: Study, rivalry: Rivalry, gain: Gain, fault: Finding | None) -> Step:
    challenger, learner = rivalry.challenger, rivalry.challenger.learner
    fits = " and ".join(map(_described, learner.parts or [learner]))
    how = f"Fit {fits}{', and average their outputs' * bool(learner.parts)}.{challenger.limits}"
    if study.task.has_positive_class and _rests_on_threshold(study, gain):
        how += " Set its threshold to call as many rows positive as now."
    if gain.rows.endswith(ALLOWING):
        metric = study.metric_named(gain.metric, study.search_split, "The plan")
        plain = show(improvement(metric, rivalry.held).estimate)
        how += f" Without the allowance for luck, it gains {plain} on {split_name(study.search_split)}."
    if not study.run.features_declared:
        how += " If your model could not use some of these columns, name them with --context."
    if fault and (setting := own_setting(study, fault.id, learner.kind)):
        how += f" {setting}"
    return Step("stronger-model", f"Switch to {challenger.name}", how, gain, recipe_for(challenger), answers=FIT)


def _described(learner: Learner) -> str:
    named = {name: value for name, value in learner.parameters.items() if name in TUNED}
    columns = f"standardised features clipped to ±{FURTHEST}" if learner.kind == "linear" else "the same features"
    return f"{call_of(learner.estimator, named)} on {columns}"


def _rests_on_threshold(study: Study, gain: Gain) -> bool:
    metric = study.metric_named(gain.metric, study.search_split, "The plan")
    return metric.needs(replace(study.searched(), scores=None))


def _scale(study: Study, neighbours: Neighbours, gain: Gain) -> Step:
    how = (
        f"The predictions are those of {neighbours.count} nearest neighbours on unscaled columns, where "
        f"{quote(neighbours.widest)} rules the distance. Put a StandardScaler before the model."
    )
    estimator = "KNeighborsRegressor" if study.task.has_quantity else "KNeighborsClassifier"
    code = recipe_of(study, estimator, {"n_neighbors": neighbours.count}, neighbours.columns)
    return Step("scale-features", "Keep the neighbours, and scale their features", how, gain, code, answers=FIT)


ANALYZER = trial.measuring("plan_model", "The plan: a stronger model", analyze)
