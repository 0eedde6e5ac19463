"""Finds the column of true values."""

from __future__ import annotations

import re

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema
from reportgen.core.spelling import label_key
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, Patterns, assume, claim
from reportgen.inputs.field import Field
from reportgen.inputs.subjects import reading_of
from reportgen.inputs.unsettled import Unsettled, unsupported
from reportgen.wording import listing, quote

_ONE_AT_A_TIME = "Report on one target at a time, naming it with --label."


def find_label(evidence: Evidence) -> Schema:
    """From the most certain sign to the least."""
    if evidence.has("label"):
        return Schema()
    rules = (
        _partner_of_chosen,
        _by_certain_name,
        _by_pair,
        _by_doubtful_name,
        _by_lone_truth_word,
        _by_residual,
        _by_values,
    )
    for rule in rules:
        if (found := rule(evidence)).uses:
            return found
    refuse_ranking(evidence)
    raise _no_label(evidence)


def named_label(evidence: Evidence, patterns: Patterns) -> Field | None:
    has_false = any(column.key == "false" for column in evidence.free.values())  # then `True` is a class's score too
    return evidence.find("label", patterns, lambda c: not c.is_empty and not (has_false and c.key == "true"))


def _by_certain_name(evidence: Evidence) -> Schema:
    return claim(named_label(evidence, names.LABEL), "label") if named_label(evidence, names.LABEL[:-1]) else Schema()


def _by_doubtful_name(evidence: Evidence) -> Schema:
    return claim(named_label(evidence, names.LABEL), "label")


def truths_by_subject(evidence: Evidence) -> dict[str, Field]:
    """The column that an output about each subject would predict: `true_price` for `price`, or else `price`."""
    readings = [(reading_of(column.name), column) for column in evidence.open_to("label")]
    bare = {column.key: column for reading, column in readings if not reading.is_output}
    return bare | {reading.key: column for reading, column in readings if reading.kind == "truth" and reading.key}


def _partner_of_chosen(evidence: Evidence) -> Schema:
    chosen = [use.column for role in ("prediction", "score") for use in evidence.decided.having(role)]
    for name in (name for name in chosen if reading_of(name).is_output):
        truth = truths_by_subject(evidence).get(reading_of(name).key)
        if truth and (reading_of(truth.name).kind == "truth" or not named_label(evidence, names.LABEL[:-1])):
            return claim(truth, "label", f"{quote(name)} is named after it")
    return Schema()


def _by_pair(evidence: Evidence) -> Schema:
    """`churn_predictions` or `predicted_churn` is the prediction of `churn`."""
    truths, pairs = truths_by_subject(evidence), dict[Field, Field]()
    for column in evidence.open_to("prediction"):
        reading = reading_of(column.name)
        if reading.kind in ("prediction", "probability") and (truth := truths.get(reading.key)):
            pairs.setdefault(truth, column)
    # Of a class's name and its number, the name; of a quantity and its logarithm, the one with the plainer name.
    ranked = sorted(pairs, key=lambda truth: (truth.is_numeric, len(truth.name)))
    if not ranked:
        return Schema()
    first = ranked[0]
    if not all(values.same_partition(first, other) or values.same_order(first, other) for other in ranked[1:]):
        predicted = listing([quote(truth.name) for truth in pairs])
        raise unsupported(f"{evidence.stack.files} predicts {predicted}", "multi-output", _ONE_AT_A_TIME)
    return claim(first, "label", f"{quote(pairs[first].name)} is named after it")


def _by_lone_truth_word(evidence: Evidence) -> Schema:
    """`actual_price` or `species_gt`. Of several, the one that the predictions resemble."""
    worded = [column for column in evidence.open_to("label") if reading_of(column.name).kind == "truth"]
    columns = [column for column in worded if not reading_of(column.name).is_doubtful]
    prediction = _plain_prediction(evidence)
    if prediction and len(columns) != 1:
        outputs = [c for c in evidence.open_to("prediction") if reading_of(c.name).kind == "prediction"] or [prediction]
        columns = [c for c in columns or worded if any(resembles(output, c) for output in outputs)] or columns
    if len(columns) > 1 and not all(values.same_partition(columns[0], other) for other in columns[1:]):
        shown = listing([quote(column.name) for column in columns])
        message = f"{evidence.stack.files}: {shown} could each be the label. Say which with --label."
        raise Unsettled(message, claim(columns[0], "label"))
    if not columns:
        return Schema()
    said = assume(f"{quote(columns[0].name)} is read as the true value; --label changes it.")
    return claim(columns[0], "label", "the only column named as a truth") + said


def _by_residual(evidence: Evidence) -> Schema:
    """The column that differs from the prediction by just what a column of errors says."""
    prediction = _plain_prediction(evidence)
    if prediction is None or not prediction.is_numeric:
        return Schema()
    columns = [column for column in evidence.open_to("label") if column.is_numeric and column is not prediction]
    guesses = prediction.numbers()
    for residual in (c for c in columns if names.matches(c.name, (names.DERIVED, names.DOUBTFUL_DERIVED))):
        size = np.abs(residual.numbers())
        for column in (column for column in columns if column is not residual and np.nansum(size) > 0):
            if np.mean(np.abs(np.abs(column.numbers() - guesses) - size) < 0.02 * np.nanmean(size)) > 0.95:
                return claim(column, "label", f"{quote(residual.name)} is its distance from the prediction")
    return Schema()


def _by_values(evidence: Evidence) -> Schema:
    """The only column with the predictions' own words, or the only other column there is."""
    prediction = _plain_prediction(evidence)
    if prediction is None:
        return Schema()
    others = [
        column
        for column in evidence.open_to("label")
        if not reading_of(column.name).is_output and not names.matches(column.name, _NEVER_TRUTH)
    ]
    alike = [c for c in others if resembles(prediction, c) and not values.same_partition(prediction, c)]
    has_own_words = not prediction.is_numeric and not {*map(label_key, prediction.levels[1])} & {
        "0",
        "1",
        "yes",
        "no",
        "y",
    }
    if len(alike) != 1 or not (has_own_words or sum(not values.is_prose(column) for column in others) == 1):
        return Schema()
    said = assume(f"{quote(alike[0].name)} is read as the true value, going by its values; --label changes it.")
    return claim(alike[0], "label", "the only column with values like the predictions") + said


_NEVER_TRUTH = (names.ROW_INDEX, names.NAMED_ROW_INDEX, names.IDENTIFIER, names.PATH, names.DERIVED)


def _plain_prediction(evidence: Evidence) -> Field | None:
    tiers = evidence.candidates("prediction", (*names.PREDICTION, names.MODEL_PREDICTION))
    return evidence.column("prediction") or next((column for tier in tiers for column in tier), None)


def resembles(prediction: Field, truth: Field) -> bool:
    """Whether it could be a prediction of that column: mostly among its values, or on its scale and related."""
    if prediction.is_vectors or truth.is_vectors:
        return False
    if values.mostly_numbers(prediction) and truth.is_numeric and not values.holds_marks(prediction):
        guess, true = values.output_numbers(prediction).astype(float), values.output_numbers(truth).astype(float)
        both = np.isfinite(guess) & np.isfinite(true)
        return bool(both.any()) and bool(np.mean((guess[both] - true[both]) ** 2) < 1.5 * np.var(true[both]))
    codes, levels = prediction.levels
    known = np.isin([*map(label_key, levels[:5000])], [*map(label_key, truth.levels[1][:5000])])
    return len(levels) <= 5000 and bool(known.any()) and bool(known[codes[codes >= 0]].mean() > 0.5)


def refuse_ranking(evidence: Evidence) -> None:
    query = next((column for column in evidence.free.values() if names.QUERY.fullmatch(column.key)), None)
    if not query or evidence.settings.task:
        return
    label = evidence.column("label")
    graded = label and label.is_numeric and 2 < len(label.levels[1]) <= 10 and not evidence.has("prediction")
    if graded or any(names.RELEVANCE.fullmatch(c.key) for c in ([label] if label else evidence.free.values())):
        remedy = f"To judge each row on its own, pass --label, --task and --group {query.name}."
        raise unsupported(f"{query.place} groups the rows by query", "ranking", remedy)


def _no_label(evidence: Evidence) -> InputError:
    stack = evidence.stack
    if sum(bool(re.fullmatch(r"[-+\d.,e]+", name)) for name in stack.names) > len(stack.names) / 2:
        return InputError(f"{stack.files}: its first row holds values, so no column has a name. Add a header row.")
    outputs = [reading_of(column.name) for column in evidence.open_to("prediction")]
    models = {
        reading.key for reading in outputs if reading.kind in ("prediction", "probability") and not reading.is_about
    }
    has_outputs = evidence.has("prediction", "score") or bool(models) or any(evidence.candidates("score", names.SCORE))
    if not has_outputs and not _plain_prediction(evidence):
        return InputError(
            f"{stack.files}: no column of true values, such as y_true, was found, and no column of predictions or "
            f"scores, such as y_pred. Name them with --label, and --prediction or --score. {stack.column_list}"
        )
    also = ""
    if len(models) > 1 and "" not in models and not evidence.has("prediction", "score"):
        also = " If the outputs are those of several models, pick one with --model."
    elif not _plain_prediction(evidence) and len(models) < 2 and evidence.settings.positive is None:
        also = " Unless its classes are 0 and 1, or no and yes, name the one that is scored with --positive."
    return InputError(
        f"{stack.files}: no column of true values, such as y_true, was found. Name it with --label.{also} "
        f"{stack.column_list}"
    )
