"""Finds the column of true values, and the column that predicts it."""

from __future__ import annotations

import re

from reportgen.core.errors import InputError
from reportgen.inputs import names
from reportgen.inputs.infer import tasks
from reportgen.inputs.infer.roles import Roles, same_partition
from reportgen.inputs.stack import Field
from reportgen.inputs.tables import limits
from reportgen.wording import listing, quote


def find_label_and_prediction(roles: Roles) -> tuple[Field, Field | None]:
    _settle_tool_habits(roles)
    has_false = any(column.key == "false" for column in roles.stack)  # then `True` is a class's score too
    roles.find("label", names.LABEL, lambda column: not column.is_empty and not (has_false and column.key == "true"))
    _set_scores_apart(roles)
    roles.find("prediction", names.PREDICTION, lambda column: not column.is_empty)
    if "prediction" not in roles.found:
        _pair_by_target(roles)
    if "label" in roles.found and not {"prediction", "score"} & set(roles.found):
        _find_named_after_model(roles)
    label = roles.found.get("label")
    _refuse_ranking(roles, label)
    if label is None:
        raise _no_label(roles)
    prediction = roles.found.get("prediction")
    return _spelling_like(prediction, label, roles) if prediction else label, prediction


def _set_scores_apart(roles: Roles) -> None:
    """Of `pred` and `pred_label`, the one that holds fractions is the score."""
    label = roles.found.get("label")
    rivals = [column for tier in roles.candidates("prediction", names.PREDICTION) for column in tier]
    if not label or len(rivals) != 2 or not rivals[0].meets(rivals[1]) or {"prediction", "score"} & set(roles.found):
        return
    if label.is_vectors or len(label.levels[1]) != 2 or any(roles.candidates("score", names.SCORE[:-1])):
        return
    if len(fractional := [c for c in rivals if not c.is_vectors and tasks.holds_scores(c, label)]) == 1:
        roles.assign("score", fractional)


def _find_named_after_model(roles: Roles) -> None:
    """A lone `xgb_pred` or `oof_lgb`, as opposed to `pred_spam`; and mlr's `response` beside its `truth`."""
    label = roles.found["label"]
    if label.key == "truth" and (response := roles.stack.get("response")):
        roles.assign("prediction", [response])
        return
    (columns,) = roles.candidates("prediction", (names.MODEL_PREDICTION,), lambda column: not column.is_empty)
    if len(columns) != 1 or label.is_vectors or any(roles.candidates("score", (*names.SCORE, *names.CONFIDENCE))):
        return
    key = columns[0].key
    classes = map(names.normal, label.levels[1][: limits.MOST["classes"]])
    if not names.PROBABILITY.fullmatch(key) and not any(f"_{name}_" in f"_{key}_" for name in classes):
        roles.notes.assume(f"{quote(columns[0].name)} is read as the prediction; --prediction changes it.")
        roles.assign("prediction", columns)


def _pair_by_target(roles: Roles) -> None:
    """`churn_predictions` or `predicted_churn` is the prediction of `churn`."""
    truths = {c.key: c for c in ([roles.found["label"]] if "label" in roles.found else roles.stack)}
    pairs = [
        (truths[key], column)
        for column in roles.stack
        if (match := names.TARGET_PREDICTION.fullmatch(column.key))
        for key in (
            form.format(match[1] or match[3]) for form in ("{}", "true_{}", "{}_true", "actual_{}", "{}_actual")
        )
        if key in truths
    ]
    if len(pairs) == 2 and same_partition(pairs[0][0], pairs[1][0]):  # a class's name and its number
        pairs = [min(pairs, key=lambda pair: pair[0].is_numeric)]
    if len(pairs) > 1:
        raise limits.multilabel(f"{roles.files} predicts {listing([quote(truth.name) for truth, _ in pairs])}")
    for truth, prediction in pairs:
        roles.assign("label", [truth])
        roles.assign("prediction", [prediction])


def _settle_tool_habits(roles: Roles) -> None:
    """MLJAR, Hugging Face pipelines and PyCaret 2 call the predicted class `label`."""
    label = roles.stack.get("label") or roles.stack.get("Label")
    if not label or "prediction" in roles.found or any(roles.candidates("prediction", names.PREDICTION)):
        return
    if (
        label.name not in roles.declared
        and not roles.stack.is_feature_file_column(label)
        and _is_predicted(label, roles)
    ):
        roles.notes.assume(f"{quote(label.name)} is read as the predicted class, not as the true one.")
        roles.assign("prediction", [label])


def _is_predicted(label: Field, roles: Roles) -> bool:
    stack = roles.stack
    mljar = sum(column.key.startswith("prediction_") for column in stack) > 1
    pycaret = stack.get("Score") if stack.names[-2:] == ("Label", "Score") else None
    rivals = roles.candidates("label", names.LABEL if mljar or pycaret else names.LABEL[:1], lambda c: c is not label)
    truth = roles.found.get("label") or next((column for tier in rivals for column in tier), None)
    if truth is None:  # PyCaret's Score is never under a half, and the truth has a name of its own
        return bool(
            pycaret and pycaret.is_numeric and len(stack.names) > 2 and (abs(pycaret.numbers() - 0.75) <= 0.25).all()
        )
    if mljar or pycaret or ("label" in roles.chosen and _is_pycaret_quantity(label, roles)):
        return truth.meets(label)
    other_scores = "score" in roles.found or any(roles.candidates("score", (*names.SCORE[:-1], names.PROBABILITY)))
    return not other_scores and _share_values(truth, label) and truth.meets(label) and not same_partition(truth, label)


def _is_pycaret_quantity(label: Field, roles: Roles) -> bool:
    is_last = label.name == roles.stack.names[-1] == "Label"
    return is_last and "score" not in roles.chosen and label.is_numeric and tasks.has_fractions(label.numbers())


def _share_values(first: Field, second: Field) -> bool:
    return not (first.is_vectors or second.is_vectors) and bool(first.levels[1].isin(second.levels[1]).any())


def _spelling_like(prediction: Field, label: Field, roles: Roles) -> Field:
    """Of a class's name and its number, the label is the one that the predictions use."""
    twins = [column for column in roles.stack if names.matches(column.name, (*names.LABEL, names.LABEL_NAME))]
    if "label" in roles.chosen or not twins or _share_values(label, prediction):
        return label
    for twin in twins:
        if _share_values(twin, prediction) and same_partition(twin, label):
            roles.notes.left_out[label.name] = "the label, spelled another way"
            return roles.assign("label", [twin])
    return label


def _refuse_ranking(roles: Roles, label: Field | None) -> None:
    query = next((column for column in roles.stack if names.QUERY.fullmatch(column.key)), None)
    if not query or roles.settings.task:
        return
    graded = label and label.is_numeric and 2 < len(label.levels[1]) <= 10 and "prediction" not in roles.found
    if graded or any(names.RELEVANCE.fullmatch(column.key) for column in ([label] if label else roles.stack)):
        raise InputError(
            f"{query.place} groups the rows by query, so this is a ranking run, which reportgen does not analyse. "
            f"To judge each row on its own, pass --label, --task and --group {query.name}."
        )


def _no_label(roles: Roles) -> InputError:
    several = [c.name for c in roles.stack if re.fullmatch(r"(y_true|true|labels?|targets?)_.+|.+_true", c.key)]
    if len(several) > 1:
        return limits.multilabel(f"{roles.files} has the label columns {listing([*map(quote, several)])}")
    headerless = sum(bool(re.fullmatch(r"[-+\d.,e]+", name)) for name in roles.stack.names) > len(roles.stack.names) / 2
    remedy = "Its first row holds values: add a header row." if headerless else "Name it with --label."
    return InputError(
        f"{roles.files}: no column of true values, such as y_true, was found. {remedy} {roles.column_list}"
    )
