"""The comparison with a baseline, in sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator

from reportgen.comparing.judging import Decider
from reportgen.comparing.pairing import Pair
from reportgen.comparing.review import Review
from reportgen.comparing.slices import WorseSlice
from reportgen.comparing.tails import WildErrors
from reportgen.outputs.written import written
from reportgen.tasks.binary import COST, PRECISION, RECALL
from reportgen.tasks.classification import has_scores
from reportgen.wording import capital, listing, p_value, percent, plural, quote, rough, show, split_name, value_of

WORSE = "Worse than the baseline"


def movement(review: Review, decider: Decider) -> str:
    before, now, *_ = written(decider.change)
    subject = f"{split_name(review.contrast.on.split)} {decider.metric.label}"
    if not decider.gain:
        return f"{subject} is unchanged at {now}"
    if before == now:
        return f"{subject} stays at {now}"
    return f"{subject} {'rose' if decider.change.value > decider.change.baseline else 'fell'} from {before} to {now}"


def _moved(review: Review, decider: Decider) -> str:
    if not decider.gain:
        return movement(review, decider)
    *_, gap, interval = written(decider.change)
    chance = decider.change.p_value
    evidence = [gap, interval and f"95% interval {interval}", chance is not None and p_value(chance)]
    return f"{movement(review, decider)} ({'; '.join(each for each in evidence if each)})"


def title(review: Review) -> str:
    """Of the finding."""
    judgement = review.judgement
    if judgement.failures.is_worse:
        reason = _failed(review)
    elif not judgement.regressions:
        reason = _lost(review)
    elif (lead := judgement.regressions[0]) is judgement.headline:
        reason = _moved(review, lead)
    else:
        reason = _moved(review, lead) + _rates(review)
    return f"{WORSE}: {reason}."


def verdict(review: Review) -> str:
    on, headline = review.contrast.on, review.judgement.headline
    first = title(review) if review.is_worse else f"{_standing(review)}: {_moved(review, headline)}."
    trade = review.judgement.trade
    clauses = [_moved(review, headline), *([_moved(review, trade)] if trade else []), *_signs(review)]
    said = [first, *(f"{capital(clause)}." for clause in dict.fromkeys(clauses) if clause not in first)]
    if on.earlier_split != on.split:
        lone = on.pair and len(review.baseline.held_out) == 1
        source = f"The baseline's figures are from its {split_name(on.earlier_split)} split."
        said.append(f"The baseline's rows are this run's {split_name(on.split)} rows." if lone else source)
    if not on.pair:
        said.append(f"The comparison is unpaired, because {on.why_unpaired}.")
    return " ".join(said)


def _standing(review: Review) -> str:
    headline = review.judgement.headline
    outcome = headline.change.outcome
    if outcome == "unclear":
        others_moved = review.judgement.suspects or review.judgement.trade
        return f"No clear change {'in the headline' if others_moved else 'from the baseline'}"
    if not headline.matters:
        return f"Slightly {outcome} than the baseline, by too little to matter"
    return capital(f"{'' if headline.is_sure else 'probably '}{outcome} than the baseline")


def _signs(review: Review) -> Iterator[str]:
    """A clause for each thing besides the headline that looks wrong."""
    judgement, pair = review.judgement, review.contrast.on.pair
    if judgement.failures.now:
        yield _failed(review)
    if review.contrast.wild:
        yield _wild(review.contrast.wild)
    if review.lost_classes:
        yield _lost(review)
    if judgement.suspects and not review.is_worse:
        yield _moved(review, judgement.suspects[0]) + _rates(review)
    if review.slices:
        yield _slice(review, review.slices[0])
    if pair and review.lacks_rows:
        yield _lacking(review, pair)
    if review.is_worse or judgement.headline.looks_worse or judgement.suspects:
        return
    if not judgement.has_rows:
        yield "there are too few rows to rule out a drop"
    elif judgement.undecided:
        doubt = judgement.undecided[0]
        size = f" of up to {rough(doubt.largest_drop)}" if math.isfinite(doubt.largest_drop) else ""
        yield f"a {'drop' if doubt.metric.sign > 0 else 'rise'}{size} in {doubt.metric.label} is not ruled out"


def _rates(review: Review) -> str:
    """What a change of the operating point means in plain terms."""
    moves = [
        f"{metric.label} going from {written(change).baseline} to {written(change).value}"
        for metric in (RECALL, PRECISION)
        if (change := review.contrast.changes.get(metric)) and change.outcome != "unclear"
    ]
    return f", with {listing(moves)}" if moves else ""


def _failed(review: Review) -> str:
    failures, on = review.judgement.failures, review.contrast.on
    rows = (
        f"this run has no usable prediction for {failures.now:,} of the {failures.rows:,} {split_name(on.split)} rows"
    )
    if not on.pair:
        return f"{rows}, against {failures.before:,} of the baseline's {failures.earlier_rows:,}"
    return f"{rows} where the baseline has one, and they count as wrong"


def _lacking(review: Review, pair: Pair) -> str:
    metric = review.judgement.headline.metric
    whole = value_of(review.baseline.estimate(review.contrast.on.earlier_split, metric))
    lacking = f"this run lacks {pair.only_earlier:,} of the baseline's rows, so both were scored without them"
    return lacking if metric is COST else f"{lacking}; with them the baseline's {metric.label} is {whole}"


def _wild(wild: WildErrors) -> str:
    return f"{plural(wild.rows, 'prediction')} missed by over twice the baseline's largest error"


def _lost(review: Review) -> str:
    lost = review.lost_classes
    names = listing([quote(each.class_) for each in lost])
    subject = f"the class {names} is" if len(lost) == 1 else f"the classes {names} are"
    fate = "hardly found any more" if any(each.predicted for each in lost) else "no longer predicted"
    found = f"{percent(lost[0].baseline_recall)} of the {lost[0].rows:,} rows of {quote(lost[0].class_)}"
    return f"{subject} {fate}; the baseline found {found}"


def where(found: WorseSlice) -> str:
    return f"{quote(found.column)} {found.level}"


def _slice(review: Review, found: WorseSlice) -> str:
    task, split = review.study.task, split_name(review.study.search_split)
    before, now = (show(task.loss_cell(error)) for error in (found.baseline_error, found.error))
    doubt = "" if found.confirmed else " (unconfirmed: among so many slices it could be chance)"
    rows = f"the {found.rows:,} {split} rows where {where(found)}"
    return f"on {rows}, the {task.loss_name} went from {before} to {now}{doubt}"


def advice(review: Review) -> str:
    said = ["Keep the baseline model until the drop is explained.", *review.differences, *_leads(review)]
    if not review.contrast.on.pair:
        said.append("The rows may have changed as well as the model, so score both models on the same rows.")
    elif len(said) == 1:
        said.append("Undo the changes to the data, features and settings one at a time.")
    return " ".join(said)


def _leads(review: Review) -> Iterator[str]:
    judgement, contrast = review.judgement, review.contrast
    has_cut = review.study.task.has_positive_class and has_scores(review.current.scored[contrast.on.split])
    if judgement.failures.is_worse:
        yield "Find out why those rows get no prediction."
    elif contrast.wild:
        yield f"{capital(_wild(contrast.wild))}: check their inputs, or bound the model's output."
    elif has_cut and not judgement.headline.looks_worse:
        unpriced = "" if COST in contrast.changes else " If it moved on purpose, let --cost-fp and --cost-fn decide."
        unmoved = f"The {judgement.headline.metric.label} shows no such drop"
        yield f"{unmoved}, so check the threshold against the scale of the scores.{unpriced}"
    if review.lost_classes:
        yield next_step(review) if _lost(review) in title(review) else f"{capital(_lost(review))}."
    if review.slices:
        yield f"Look at where it got worse: {_slice(review, review.slices[0])}."


def next_step(review: Review) -> str:
    """Where there is no finding."""
    if review.lost_classes:
        return f"Check why the model stopped finding {quote(review.lost_classes[0].class_)}."
    if review.slices:
        return f"Check what changed for the rows where {where(review.slices[0])}."
    if review.lacks_rows:
        return "Check that the missing rows were not left out because the model failed on them."
    if not review.contrast.on.pair:
        return "Score both models on the same rows and pass the earlier run, to see smaller changes."
    return ""


def how_paired(pair: Pair) -> str:
    said = [f"Rows were matched by {pair.matched_by}, and their labels agree."]
    lone = (pair.only_current, "only this run has"), (pair.only_earlier, "only the baseline has")
    unanswered = 0 if pair.failed else pair.failed_earlier, "the baseline did not predict"
    if left_out := [f"{plural(count, 'row')} that {why}" for count, why in (*lone, unanswered) if count]:
        said.append(f"Left out: {listing(left_out)}.")
    if pair.failed:
        also = f", and the baseline's the {pair.failed_earlier:,} that it did not" if pair.failed_earlier else ""
        said.append(
            f"This run's figures count as wrong the {plural(pair.failed, 'row')} that it did not predict{also}."
        )
    if pair.reweighted:
        said.append("The runs' weights differ, so both were scored with this run's.")
    return " ".join(said)
