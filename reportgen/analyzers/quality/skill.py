"""Whether the model is shown to beat the trivial one on every held-out split and, if not, why."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.quality.contest import Contest, contest, naive_contest, trivial_model
from reportgen.core.blocks import Estimate
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding
from reportgen.stats.intervals import Z95, difference, p_of
from reportgen.study import Study
from reportgen.study.naive import NaiveRule, best_naive
from reportgen.study.wild import wild_predictions
from reportgen.tasks.classification import ROC_AUC
from reportgen.tasks.metric import Metric
from reportgen.tasks.multilabel import MACRO_AVERAGE_PRECISION
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, decimals_of, number, show, split_name, whole_percent

NEARLY_AS_GOOD = 1.1  # times the error; a simpler correction that comes this close is the one to name
HANDFUL = 10  # of positives; on five, a model with a ROC AUC of 0.75 fails to show it about half the time
FEW_ROWS = 0.01  # the share of rows whose misses count as a few


@dataclass(frozen=True)
class Cause(Record):
    cause: str
    bias: float | None = optional()  # predicted minus true, on average
    scale: float | None = optional()  # what the predictions should be multiplied by
    corrected: float | None = optional()  # the metric once that is done


@dataclass(frozen=True)
class Evidence(Record):
    split: str
    metric: str
    model: Estimate
    trivial: float
    worse: bool
    p_value: float
    explanation: Cause | None = optional()
    naive: str | None = optional()  # the rule that scored `trivial`, in a forecast


@dataclass(frozen=True)
class Explanation:
    evidence: Cause
    sentence: str
    advice: str


@dataclass(frozen=True)
class Standing:
    words: str
    is_proven: bool = False
    findings: Sequence[Finding] = ()


def standing_of(study: Study) -> Standing:
    if study.held_out and not any(np.ptp(study.scored[split].label * 1, axis=0).any() for split in study.held_out):
        return Standing("The labels never vary", findings=[_constant_labels(study)])
    contests = {split: found for split in study.held_out if (found := _contest_on(study, split))}
    if not contests:
        return Standing("The model was scored")
    lost = {split: each for split, each in contests.items() if not each.is_won}
    always = _rival(study, contests.get(study.final_split) or next(iter(contests.values())))
    if not lost:
        return Standing(f"The model beats {always}", is_proven=len(contests) == len(study.held_out))
    split = min(lost, key=lambda name: (not lost[name].is_worse, name != study.final_split))
    if _too_few_rows_alone(contests, lost):
        return Standing(f"The model beats {always} over all held-out rows, though {split_name(split)} alone is too few")
    always = _rival(study, lost[split])
    relation = "does worse than" if lost[split].is_worse else "is not clearly better than"
    where = "" if split == study.final_split else f" on {split_name(split)}"
    finding = _finding(study, split, lost[split], f"The model {relation} {always}")
    if _too_few_rare_rows(study, contests):
        finding = replace(finding, severity="note", advice="Score more rows of the rare class: so few cannot show it.")
    return Standing(f"The model {relation} {always}{where}", findings=[finding])


def _constant_labels(study: Study) -> Finding:
    split, metric = study.final_split, study.headline
    trivial = metric.point(trivial_model(study.scored[split]))
    return Finding(
        "no-better-than-trivial",
        "warning",
        f"Every {split_name(split)} row has the same label, so a constant answer would be flawless.",
        "Check that the label column is the right one, and score held-out rows whose labels differ.",
        evidence=Evidence(split, metric.name, study.estimate(split, metric), trivial, worse=False, p_value=1.0),
        effect="breaks",
        heading="The labels never vary",
    )


def _rival(study: Study, found: Contest) -> str:
    return found.rule.name if found.rule else f"always predicting {study.task.trivial_answer}"


def _contest_on(study: Study, split: str) -> Contest | None:
    rows, headline = study.scored[split], study.headline
    # Of a user's own metric it is not known whether a constant can do well on it.
    is_usable = headline.shows_skill and headline in rows.task.metrics_for(rows)
    metric = headline if is_usable else study.fair
    if (rule := best_naive(study, split)) and (naive := naive_contest(rows, metric, rule)):
        # In a series that is all noise, the mean is the harder one to beat.
        mean_is_better = metric.sign * (metric.point(trivial_model(rule.rows)) - naive.trivial) > 0
        if not (naive.is_won and mean_is_better):
            return naive
    return contest(rows, metric, study.estimate(split, metric))


def _too_few_rows_alone(contests: dict[str, Contest], lost: dict[str, Contest]) -> bool:
    """Two splits that agree may show together what the smaller cannot."""
    if len(contests) < 2 or any(each.is_worse for each in lost.values()):
        return False
    first, second = contests.values()
    agree = first.metric is second.metric and abs(difference(first.model, second.model).z) < Z95
    together = replace(first, z=_joint(first.z, second.z), chance_z=_joint(first.chance_z, second.chance_z))
    return agree and replace(together, bar=max(first.bar, second.bar)).is_won


def _joint(first: float, second: float) -> float:
    """Stouffer's sum of two z, unless one alone is stronger."""
    return max((first + second) / math.sqrt(2), first, second)


def _too_few_rare_rows(study: Study, contests: dict[str, Contest]) -> bool:
    """Even a good model often cannot be proven on a handful of positives, though all that is known favours it."""
    if not study.task.has_positive_class or "train" not in study.scored:
        return False
    if any(each.is_worse or study.scored[split].rarest_draws >= HANDFUL for split, each in contests.items()):
        return False
    trained = _contest_on(study, "train")
    return trained is not None and trained.is_won and sum(each.chance_z for each in contests.values()) > 0


def _finding(study: Study, split: str, lost: Contest, claim: str) -> Finding:
    rows, metric = study.scored[split], lost.metric
    why = _wrong_numbers(rows, lost) if rows.task.has_quantity else _good_ranking(study, split, lost)
    title = (
        f"{claim}: {split_name(split)} {metric.label} is {show(lost.model)}, "
        f"against {number(lost.trivial, None if metric.is_loss else decimals_of(lost.model))}"
    )
    title += ", but shuffled predictions can do as well." if lost.only_luck else "."
    advice = "Check that the predictions are in the labels' row order and come from the trained model. "
    advice += "If they do, it needs better features, or more held-out rows to show a small gain."
    heading = "Worse than guessing" if lost.is_worse else "Not clearly better than guessing"
    if lost.rule:
        advice, heading = _forecast_advice(study), heading.replace("guessing", "a naive forecast")
    evidence = Evidence(split, metric.name, lost.model, lost.trivial, lost.is_worse, p_of(lost.z))
    return Finding(
        "no-better-than-trivial",
        "warning",
        f"{title} {why.sentence}" if why else title,
        why.advice if why else advice,
        evidence=replace(
            evidence, explanation=why.evidence if why else None, naive=lost.rule.name if lost.rule else None
        ),
        explained_by=["permuted-classes", "reversed-scores"],
        effect="breaks",
        heading=heading,
    )


def _forecast_advice(study: Study) -> str:
    advice = "Give the model the recent values as features, or have it predict the change from the naive rule."
    if study.settings.horizon:
        return advice
    return f"{advice} The rule looks one period ahead: if the model looks further, say how far with --horizon."


def _wins(rows: Scored, metric: Metric, rule: NaiveRule | None = None) -> bool:
    found = naive_contest(rows, metric, rule) if rule else contest(rows, metric)
    return found is not None and found.is_won


def _good_ranking(study: Study, split: str, lost: Contest) -> Explanation | None:
    rows = study.scored[split]
    rankings = [metric for metric in rows.task.metrics_for(rows) if metric in (ROC_AUC, MACRO_AVERAGE_PRECISION)]
    witness = rankings[0] if rankings else study.fair
    if witness is lost.metric or not _wins(rows, witness):
        return None
    sentence = f"Yet it has learned something: on {witness.label} it wins, with {show(study.estimate(split, witness))}."
    if lost.metric.is_loss:
        return Explanation(Cause("probabilities"), sentence, "Recalibrate the probabilities on held-out rows.")
    if rankings and rows.task.has_threshold:
        advice = "Choose a threshold that suits the scores, and pass it as --threshold."
    else:
        advice = "Check the rule that picks a class, and look for answers that are none of the classes."
    return Explanation(Cause("decisions"), sentence, advice)


def _wrong_numbers(rows: Scored, lost: Contest) -> Explanation | None:
    # Any predictions can be scaled down to the mean, so a scale explains nothing unless the result wins.
    return _few_large_misses(rows, lost) or _bias_or_scale(rows, lost)


def _few_large_misses(rows: Scored, lost: Contest) -> Explanation | None:
    few = max(math.ceil(FEW_ROWS * len(rows)), int(wild_predictions(rows).sum()))
    kept = rows.loss < np.partition(rows.loss, -few)[-few]
    rest, squared, rule = rows.take(kept), rows.weight * rows.loss**2, lost.rule and lost.rule.among(kept)
    if len(rest) < 2 or float(rest.weight @ rest.loss**2) > squared.sum() / 2 or not _wins(rest, lost.metric, rule):
        return None
    return Explanation(
        Cause("large misses"),
        f"A few very large misses are why: it wins on the other {whole_percent(len(rest) / len(rows))} of rows.",
        "Find the inputs that cause the largest errors, and clip the predictions to a plausible range.",
    )


def _bias_or_scale(rows: Scored, lost: Contest) -> Explanation | None:
    metric, label, predicted = lost.metric, rows.label, rows.prediction
    bias, centred = rows.mean(predicted - label), predicted - rows.mean(predicted)
    shifted = replace(rows, prediction=predicted - bias)
    slope = rows.mean(centred * label) / (rows.mean(centred**2) or math.inf)
    refitted = replace(rows, prediction=rows.mean(label) + slope * centred)
    factor = rows.mean(predicted * label) / (rows.mean(predicted**2) or math.inf)
    scaled = replace(rows, prediction=factor * predicted)

    def comes_near(corrected: Scored, best: Scored) -> bool:
        return corrected.mean(corrected.loss**2) <= NEARLY_AS_GOOD**2 * best.mean(best.loss**2)

    def explained(cause: Cause, corrected: Scored, words: str, advice: str) -> Explanation:
        score = metric.point(corrected)
        sentence = f"{capital(words)}; corrected for that, {metric.label} is {number(score)}."
        return Explanation(replace(cause, corrected=score), sentence, advice)

    undo = "Undo any scaling or transform of the target, and check its units."
    explains_the_loss = lost.is_worse and comes_near(shifted, lost.rule.rows if lost.rule else trivial_model(rows))
    by_bias = None
    if explains_the_loss or (
        bias**2 > (NEARLY_AS_GOOD**2 - 1) * shifted.mean(shifted.loss**2) and _wins(shifted, metric, lost.rule)
    ):
        words = f"a bias is why: predictions run {number(abs(bias))} too {'high' if bias > 0 else 'low'}"
        advice = "Correct the offset: look for a lost intercept, or a shift in the target since training."
        by_bias = explained(Cause("bias", bias=bias), shifted, words, advice)
    if (
        (by_bias and comes_near(shifted, refitted))
        or comes_near(rows, refitted)
        or not _wins(refitted, metric, lost.rule)
    ):
        return by_bias
    if comes_near(scaled, refitted):
        words = f"the scale is why: predictions need multiplying by {number(factor)}"
        return explained(Cause("scale", scale=factor), scaled, words, undo)
    words = f"the scale and a bias are why: predictions need multiplying by {number(slope)} and then shifting"
    return explained(Cause("scale and bias", bias=bias, scale=slope), refitted, words, undo)
