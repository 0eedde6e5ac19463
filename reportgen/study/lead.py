"""The challenger's lead over the model. Where validation leaves it in doubt, other rows confirm or contradict it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.stats.intervals import Z95, Difference, difference
from reportgen.stats.learners import fold_codes
from reportgen.stats.trends import ONE_SIDED_Z
from reportgen.study.challenger import Challenger, Paired, can_learn, examples_of, matched
from reportgen.study.gains import error_left, gain_of, improvement, pooled
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.tasks.metric import Metric
from reportgen.wording import split_name

HALF_PROVEN_Z = 1.0  # a lead on validation that other rows may go on to confirm
SURE_Z = 4.0  # below this, a few dozen validation rows can have flattered the challenger
WIDE_LEAD = 0.15  # of the error; unlike rows are compared too roughly to confirm less
TRAINING_FOLDS, MOST_TRAINING_ROWS = 3, 4_000  # more rows than this have settled it on validation alone


@dataclass(frozen=True)
class Lead:
    gain: Difference  # on the fewest splits that show it clearly
    rows: str  # which those are
    z: float  # the strongest evidence for it; no more than HALF_PROVEN_Z where other rows contradict it
    is_disputed: bool = False  # it was in doubt and did not hold on test: the plan may say so, but it is no alarm


def lead_of(challenger: Challenger, metric: Metric, held: Paired, test: Paired | None, has_leak: bool) -> Lead:
    """No row is scored by a challenger that was fitted to it."""
    study = challenger.study
    own, where = improvement(metric, held), split_name(study.search_split)
    if own.estimate.high is None or not HALF_PROVEN_Z < own.z <= SURE_Z:
        return Lead(own, where, own.z)
    # Folds that mix times or leaking rows flatter the challenger, so they cannot speak for it.
    may_confirm = own.z <= ONE_SIDED_Z and not has_leak and study.run.splits["train"].time is None
    leads, parts = {where: own}, [(own, len(held.model))]
    if may_confirm and (training := _on_training_rows(challenger, metric, held)):
        gain = improvement(metric, training)
        # Far more than validation shows would be the challenger's memory of related rows.
        if gain.estimate.high is not None and 0 < gain.value <= own.estimate.high:
            leads[f"{where} and training folds"] = pooled([*parts, (gain, len(training.model))])
    if test and (gain := improvement(metric, test)).estimate.high is not None:
        leads[f"{where} and test together"] = pooled([*parts, (gain, len(test.model))])
    is_clear = any(lead.z > Z95 for lead in leads.values())
    is_confirmed = any(lead.z > max(ONE_SIDED_Z, own.z) for lead in leads.values())
    wide = WIDE_LEAD * error_left(metric, held.model)
    if is_clear and not is_confirmed and not has_leak:
        if (across := _across_splits(challenger, metric, held)) and across.value <= 0:
            return Lead(own, where, HALF_PROVEN_Z)
    elif not is_clear and may_confirm and own.value >= wide:
        across = _across_splits(challenger, metric, held)
        if across and wide <= across.value <= own.estimate.high:
            leads[f"{where}, against the challenger's training folds"] = across
    shown = next((rows for rows, lead in leads.items() if lead.z > Z95), where)
    is_disputed = not is_confirmed and gain_of(metric, held, where, test, own).held is False
    return Lead(leads[shown], shown, max(lead.z for lead in leads.values()), is_disputed)


def _on_training_rows(challenger: Challenger, metric: Metric, held: Paired) -> Paired | None:
    """Only where the model, which has seen these rows, does worse on them than the challenger does on new ones."""
    train = challenger.study.scored.get("train")
    unseen = metric.estimate(held.challenger)
    best = unseen.high if metric.sign > 0 else unseen.low
    if train is None or best is None or not metric.sign * (best - metric.point(train)) > 0:
        return None
    return _out_of_fold(challenger.study, challenger)


def _across_splits(challenger: Challenger, metric: Metric, held: Paired) -> Difference | None:
    """The challenger's cross-validated score over the model's held-out one: a second measure of the lead.

    None where the challenger itself scores so differently on the two that their rows must be unlike.
    """
    if not (training := _out_of_fold(challenger.study, challenger)):
        return None
    folds = metric.estimate(training.challenger)
    if folds.high is None or abs(difference(folds, metric.estimate(held.challenger)).z) > ONE_SIDED_Z:
        return None
    return difference(*(folds, metric.estimate(held.model))[:: metric.sign])


@per_study
def _out_of_fold(study: Study, challenger: Challenger) -> Paired | None:
    if "train" not in study.scored or study.run.splits["train"].rows > MOST_TRAINING_ROWS:
        return None
    examples, rows = examples_of(study, "train", challenger.columns)
    model = study.sampled("train")[0]
    if not np.array_equal(rows, model.rows) or examples.group is None:
        return None
    fold = fold_codes(examples.group, TRAINING_FOLDS)
    output = np.zeros((len(rows), examples.classes) if examples.classes else len(rows))
    for code in range(TRAINING_FOLDS):
        if not can_learn(fitted := examples.take(fold != code)) or not (fold == code).any():
            return None
        output[fold == code] = challenger.learner.refit(fitted).predict(examples.table[fold == code])
    return matched(model, output)
