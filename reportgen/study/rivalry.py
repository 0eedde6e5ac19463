"""The challenger against the model, with every leak that was found closed to the challenger."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.plan import Gain
from reportgen.core.report import Finding
from reportgen.stats.intervals import Z95
from reportgen.stats.learners import Kind
from reportgen.study.challenger import MOST_ROWS, Challenger, Paired, challenge, matched
from reportgen.study.closure import Closure, together
from reportgen.study.column_roles import column_roles, used_among
from reportgen.study.feature_table import table_of
from reportgen.study.folds import random_parts
from reportgen.study.gains import error_left, gain_of, improvement, is_clear, matters, metrics_for_gain
from reportgen.study.giveaways import giveaways, unused_outcomes
from reportgen.study.lead import lead_of, standard_error
from reportgen.study.leftovers import are_metadata
from reportgen.study.onward import in_stretches, onward_time
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.study.unscaled import unscaled_neighbours
from reportgen.tasks.classification import ROC_AUC
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE
from reportgen.wording import split_name

FEWEST_NEW_ROWS = 50  # fewer cannot measure the challenger's lead
WORTH_A_MODEL = 0.08  # of the error; a smaller lead is often gone on test, and does not pay for changing the model
LIKELY_Z = 0.67  # the lead must be that large at three to one
LARGE_LEAD = 0.1  # of the error; a sound model is seldom beaten by this much
REFITS = 3  # each lacks the relatives of a part of the held-out rows
MEMORISED = 0.85  # the training error, as a share of the held-out one


@dataclass(frozen=True, eq=False)
class Rivalry:
    challenger: Challenger
    held: Paired  # on the split that choices are made on
    test: Paired | None  # where that is another split, and unsealed
    closures: tuple[Closure, ...]
    is_fair: bool  # False where a leak touches nearly every held-out row, so that it may be why the challenger wins
    is_refitted: bool = False  # `held` is from refits without the leak, which no other challenger can be set against

    def gain(self, metrics: Sequence[Metric] | None = None) -> Gain | None:
        """Of switching to the challenger, in the first metric where that is clear and matters.

        It is the one test of "a better model", for the plan and for the warnings.
        """
        study = self.challenger.study
        metrics = metrics_for_gain(study, self.held) if metrics is None else metrics
        if not self.is_fair or not metrics:
            return None
        # A gain that is large and blurred may be clear in the steadier metric.
        steadier = [steadier_metric(study)] * (_gain(study, self, metrics[-1]).share >= LARGE_LEAD)
        for metric in (*metrics, *steadier):
            if is_clear(gain := _gain(study, self, metric)) and _is_worth_a_model(study, metric, gain):
                return gain
        return None


def _is_worth_a_model(study: Study, metric: Metric, gain: Gain) -> bool:
    assert gain.estimate.value
    likely = 1 - LIKELY_Z * standard_error(gain.estimate) / gain.estimate.value
    return matters(study, metric, gain) and likely * gain.share >= WORTH_A_MODEL


def steadier_metric(study: Study) -> Metric:
    """A few extreme labels blur the RMSE, and a rare class blurs what counts each class alike."""
    return MAE if study.task.has_quantity else ROC_AUC


def against(known: Paired | None, other: Challenger, split: str) -> Paired | None:
    """Another challenger against the one in `known`, on the same rows."""
    if known is None or not (paired := other.paired(split)):
        return None
    kept = np.isin(paired.model.rows, known.model.rows)
    return Paired(known.challenger, paired.challenger.take(kept)) if kept.sum() == len(known.model) else None


def closures_of(study: Study, findings: Sequence[Finding]) -> tuple[Closure, ...]:
    """Accepting a leak says that its columns or its overlap will be there in use too."""
    return tuple(each.closure for each in findings if isinstance(each.closure, Closure) and not each.accepted)


def denied_columns(study: Study, closures: Sequence[Closure]) -> list[str]:
    return [*unused_outcomes(study), *(name for closure in closures for name in closure.columns)]


def rivalry_of(study: Study, findings: Sequence[Finding]) -> Rivalry | None:
    return _rivalry(study, closures_of(study, findings))


@per_study
def _rivalry(study: Study, closures: tuple[Closure, ...]) -> Rivalry | None:
    challenger = fair_challenger(study, closures)
    if not challenger or not (everywhere := challenger.paired(study.search_split)) or _rides_along(study):
        return None
    if study.task.has_quantity and challenger.learner.kind != "linear":
        linear = fair_challenger(study, closures, kind="linear")
        if linear and (its := linear.paired(study.search_split)) and _wins_both_halves(study, its, everywhere):
            challenger, everywhere = linear, its
    held = on_new_rows(study, study.search_split, everywhere, closures)
    test = challenger.paired("test") if study.search_split != "test" else None
    if held and _owes_nothing(study, held, everywhere):
        held = everywhere
    elif test and held:
        test = on_new_rows(study, "test", test, closures) or (None if closures else test)
    by_rows = any(closure.is_of_rows for closure in closures)
    if by_rows and not held and (apart := _kept_apart(study, challenger, everywhere, closures)):
        return Rivalry(challenger, apart, None, closures, is_fair=True, is_refitted=True)
    return Rivalry(challenger, held or everywhere, test, closures, is_fair=bool(held) or not by_rows)


def _kept_apart(study: Study, challenger: Challenger, rows: Paired, closures: tuple[Closure, ...]) -> Paired | None:
    """Each held-out row as answered by a refit that saw none of its relatives, if the challenger wins even so."""
    split, of_rows = study.search_split, [each for each in closures if each.is_of_rows]
    by_keys = all({"train", split} <= each.keys.keys() and not (each.made_up or each.times) for each in of_rows)
    if not by_keys or not improvement(study.fair, rows).z > Z95:
        return None
    closure = together(of_rows, {name: each.rows for name, each in study.run.splits.items()})
    keys = closure.keys[split][rows.model.rows]
    part = random_parts(replace(rows.model, group=keys, moment=None)) % REFITS
    output = np.zeros((len(keys), rows.model.classes) if rows.model.classes else len(keys))
    table = table_of(study, split, challenger.columns, study.sampled(split)[1][: len(keys)])
    for own in (part == code for code in np.unique(part)):
        unrelated = ~np.isin(closure.keys["train"], keys[own & (keys >= 0)])
        if not (refit := fair_challenger(study, closures, kind=challenger.learner.kind, among=unrelated)):
            return None
        output[own] = refit.learner.predict(table[own])
    apart = matched(rows.model, output)
    return apart if improvement(study.fair, apart).z > Z95 else None


def _owes_nothing(study: Study, new: Paired, everywhere: Paired) -> bool:
    """Whether its lead is as large on new rows, so that all rows measure it more surely and no more kindly."""
    return 0 < improvement(study.fair, everywhere).value <= improvement(study.fair, new).value


def _rides_along(study: Study) -> bool:
    """Whether the columns explain so little of the model's output that it cannot have been made of them.

    Hard labels cannot show that, and neither can a model that memorises, whose output is largely noise.
    """
    held = study.searched()
    if not (study.task.has_quantity or held.scores is not None) or not are_metadata(study):
        return False
    train = study.scored.get("train")
    memorises = train is not None and error_left(study.fair, train) < MEMORISED * error_left(study.fair, held)
    return not memorises and not unscaled_neighbours(study)


def _wins_both_halves(study: Study, linear: Paired, boosting: Paired) -> bool:
    """Trees cannot follow a trend past the training rows, which training rows cannot show.

    Each half makes the choice for the other, so no row measures a choice that it made.
    """
    rows, first = Paired(boosting.challenger, linear.challenger), random_parts(linear.model) % 2 == 0
    return all(improvement(study.fair, rows.take(half)).z > Z95 for half in (first, ~first))


def fair_challenger(
    study: Study,
    closures: Sequence[Closure],
    adding: Sequence[str] = (),
    most_rows: int = MOST_ROWS,
    kind: Kind | None = None,
    among: np.ndarray | None = None,
) -> Challenger | None:
    denied, roles = denied_columns(study, closures), column_roles(study)
    # Unscaled neighbours neglect their small columns, however telling, so neglect is no sign that they lacked them.
    neglected = roles.unseen.difference(roles.giveaways, denied) if roles.unseen and unscaled_neighbours(study) else ()
    made_up = [closure.made_up["train"] for closure in closures if "train" in closure.made_up]
    for marked in made_up:
        among = ~marked if among is None else among & ~marked
    added = {*neglected, *_strong_inputs(study).difference(denied), *adding}
    return challenge(study, without=denied, adding=added, among=among, most_rows=most_rows, kind=kind)


def _strong_inputs(study: Study) -> frozenset[str]:
    """Columns that all but predict the label, but that the model uses and the leak check let pass."""
    strong = column_roles(study).giveaways.intersection(study.sample.features)
    if not strong or "train" not in study.sample.splits or not (measured := giveaways(study)):
        return frozenset()
    accused = [name for each in measured.found for name in each.columns]
    shared = study.sample.shared([power.column for power in measured.powers], "train", study.search_split)
    return used_among(study, strong.intersection(shared).difference(accused))


def on_new_rows(study: Study, split: str, paired: Paired, closures: Sequence[Closure]) -> Paired | None:
    """Without the rows on which boosting would win by memory; None where too few are left."""
    rows = paired.model
    known = np.zeros(len(rows), bool)
    if rows.group is not None and (groups := study.run.splits["train"].group) is not None:
        known |= np.isin(rows.group, groups) & (rows.group >= 0)
    for keys in study.row_keys:
        if {"train", split} <= keys.codes.keys():
            codes = keys.codes[split][rows.rows]
            known |= np.isin(codes, keys.codes["train"]) & np.append(keys.distinctive, False)[codes]
    for closure in closures:
        known |= _touched(closure, split, rows.rows)
    if not known.any():
        return paired
    return paired.take(~known) if np.count_nonzero(~known) >= FEWEST_NEW_ROWS else None


def _touched(closure: Closure, split: str, rows: np.ndarray) -> np.ndarray:
    touched = np.zeros(len(rows), bool)
    if split in closure.made_up:
        touched |= closure.made_up[split][rows]
    if split in closure.untouched:
        return touched | ~closure.untouched[split][rows]
    if {"train", split} <= closure.keys.keys():
        keys = closure.keys[split][rows]
        touched |= np.isin(keys, closure.keys["train"]) & (keys >= 0)
    if {"train", split} <= closure.times.keys():
        touched |= ~(closure.times[split][rows] > np.nanmax(closure.times["train"]))
    return touched


@per_study
def _gain(study: Study, rivalry: Rivalry, metric: Metric) -> Gain:
    held, where = rivalry.held, split_name(study.search_split)
    where += ", without the leak" * rivalry.is_refitted
    may_imply = _implies_a_lead(study, rivalry.challenger)
    if (time := onward_time(study)) is None:
        return lead_of(metric, held, where, rivalry.test, may_imply)
    whole = lead_of(metric, in_stretches(held, time), where, rivalry.test, may_imply)
    # Where a series drifts, the latest rows say the most about the next.
    later = time[held.model.rows] > np.nanmedian(time[held.model.rows])
    if not is_clear(whole) or np.count_nonzero(later) < FEWEST_NEW_ROWS:
        return whole
    latest = gain_of(metric, in_stretches(held.take(later), time), f"the later half of {where}", rivalry.test)
    return latest if is_clear(latest) else whole


def _implies_a_lead(study: Study, challenger: Challenger) -> bool:
    """Whether differing from the challenger speaks against the model, which it does not if the model knows more."""
    train = study.run.splits["train"]
    reads_more = any(inputs is not None for inputs in (train.text, train.other_inputs, train.embeddings))
    # A forest's votes are no probabilities to draw labels from.
    if reads_more or challenger.learner.kind == "forest":
        return False
    return len(challenger.columns) >= len(train.features.columns) + len(study.run.sparse_names)
