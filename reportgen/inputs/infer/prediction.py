"""Finds the column that predicts the label."""

from __future__ import annotations

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, assume, claim, leave_out
from reportgen.inputs.field import Field
from reportgen.inputs.infer.label import refuse_ranking, truths_by_subject
from reportgen.inputs.infer.vocabulary import names_a_class
from reportgen.inputs.subjects import reading_of
from reportgen.wording import listing, quote


def set_other_targets_apart(evidence: Evidence) -> Schema:
    """Beside `price_pred`, `tax_pred` and `tax_true` belong to another target, or to this one on another scale."""
    own, truths = reading_of(evidence.label.name).key, truths_by_subject(evidence)
    outputs = [(reading_of(c.name), c) for c in evidence.open_to("prediction") if reading_of(c.name).is_output]
    if not evidence.has("prediction", "score") and not any(reading.key == own for reading, _ in outputs):
        return Schema()
    found = Schema()
    for reading, column in outputs:
        truth = truths.get(reading.key)
        if truth is None or reading.key == own or reading.is_doubtful or names_a_class(column, evidence.label):
            continue
        found += leave_out([column], "derived from the prediction" if not own else "predicts another column")
        if reading_of(truth.name).kind == "truth" or (
            own and values.holds_marks(truth) and values.holds_marks(evidence.label)
        ):
            found += leave_out([truth], "the truth for another column of predictions")
    return found


def find_prediction(evidence: Evidence) -> Schema:
    found = Schema()
    if not evidence.has("prediction"):
        found = _score_among_two(evidence)
        rest = evidence.given(found)
        found += claim(column, "prediction") if (column := _by_name(rest)) else _by_subject(rest)
    evidence = evidence.given(found)
    refuse_ranking(evidence)
    return found + _label_spelled_alike(evidence)


def _by_name(evidence: Evidence) -> Field | None:
    """Of several, one that is written as the labels are."""
    label = evidence.label
    several = sum(map(len, evidence.candidates("prediction", names.PREDICTION))) > 1

    def is_alike(column: Field) -> bool:
        return values.mostly_numbers(column) if label.is_numeric else values.share_values(column, label)

    alike = evidence.find("prediction", names.PREDICTION, is_alike) if several else None
    return alike or evidence.find("prediction", names.PREDICTION)


def _score_among_two(evidence: Evidence) -> Schema:
    """Of `pred` and `pred_label`, the one that holds fractions is the score."""
    label = evidence.label
    rivals = [column for tier in evidence.candidates("prediction", names.PREDICTION) for column in tier]
    if len(rivals) != 2 or not rivals[0].meets(rivals[1]) or evidence.has("score"):
        return Schema()
    if label.is_vectors or len(label.levels[1]) != 2 or any(evidence.candidates("score", names.SCORE[:-1])):
        return Schema()
    fractional = [column for column in rivals if holds_scores(column, label)]
    return (
        claim(fractional[0], "score", "it holds fractions, beside a predicted class")
        if len(fractional) == 1
        else Schema()
    )


def _by_subject(evidence: Evidence) -> Schema:
    """`predicted_churn` for `churn`; or a lone `xgb_pred` or `oof_lgb`, as opposed to `pred_spam`."""
    label = evidence.label
    columns = [column for column in evidence.open_to("prediction") if reading_of(column.name).kind == "prediction"]
    if partners := [c for c in columns if reading_of(c.name).key == reading_of(label.name).key]:
        return claim(partners[0], "prediction", "named after the label")
    columns = [c for c in columns if not reading_of(c.name).is_about and not names_a_class(c, label)]
    if len(columns) > 1 and not label.is_vectors:
        columns = [c for c in columns if values.share_values(c, label) and not holds_scores(c, label)]
    if len(columns) != 1 or label.is_vectors:
        return Schema()
    has_scores = evidence.has("score") or any(evidence.candidates("score", names.SCORE[:-1]))
    if has_scores and (holds_scores(columns[0], label) or _is_another_models(evidence, columns[0])):
        return Schema()
    said = assume(f"{quote(columns[0].name)} is read as the prediction; --prediction changes it.")
    return claim(columns[0], "prediction", "the only column named as a prediction") + said


def _is_another_models(evidence: Evidence, prediction: Field) -> bool:
    """A plain score with two classes must be what the prediction was cut from."""
    tiers = evidence.candidates("score", names.SCORE[:-1])
    score = evidence.column("score") or next(column for tier in tiers for column in tier)
    if evidence.decided.model or len(prediction.levels[1]) != 2 or not values.mostly_numbers(score):
        return False
    numbers = values.output_numbers(score)
    return not values.cuts(prediction.levels[0], numbers) and bool((numbers < 0.5).any())


def _label_spelled_alike(evidence: Evidence) -> Schema:
    """Of a class's name, or its subclass, and its number, the label is the one that the predictions use."""
    label, prediction = evidence.label, evidence.column("prediction")
    twins = [c for c in evidence.free.values() if names.matches(c.name, (*names.LABEL, names.LABEL_NAME))]
    is_settled = any(use.spellings for use in evidence.decided.uses if use.role in ("label", "prediction"))
    if (
        not prediction
        or not twins
        or is_settled
        or evidence.is_chosen("label")
        or label.is_vectors
        or values.share_values(label, prediction)
    ):
        return Schema()
    for twin in twins:
        if values.share_values(twin, prediction) and values.determines(label.levels[0] + 1, twin.levels[0]):
            replaced = leave_out([label], "the label, spelled another way")
            return replaced + claim(twin, "label", "the label as the predictions spell it")
    return Schema()


def holds_scores(prediction: Field, label: Field) -> bool:
    """Fractional predictions are scores; so are whole numbers, such as 0 to 100, far more varied than two labels."""
    if not values.mostly_numbers(prediction):
        return False
    guesses = values.output_numbers(prediction)
    if values.has_fractions(guesses):
        return not (label.is_numeric and np.isin(guesses[np.isfinite(guesses)], label.numbers()).all())
    return len(label.levels[1]) == 2 and len(prediction.levels[1]) > 10


def no_predictions(evidence: Evidence) -> InputError:
    stack = evidence.stack
    for tier in evidence.candidates("prediction", (*names.PREDICTION, *names.SCORE), lambda column: column.is_empty):
        if tier:
            return InputError(f"{tier[0].place} is empty, so no row has a prediction. Write the model's output there.")
    if len(several := [quote(c.name) for c in evidence.free.values() if names.MODEL_PREDICTION.fullmatch(c.key)]) > 1:
        return InputError(
            f"{stack.files}: {listing(several)} could each be the prediction. Say which with --prediction or --score."
        )
    return InputError(
        f"{stack.files}: no column of predictions or scores, such as y_pred or y_score, was found. "
        f"Name it with --prediction or --score. {stack.column_list}"
    )
