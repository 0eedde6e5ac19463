"""Columns that are neither features nor context: indexes, identifiers, and copies of the label or prediction."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.inputs import names
from reportgen.inputs.feature_values import ENOUGH_ROWS, FEW_LEVELS, numbers_with_strays
from reportgen.inputs.infer.classes import Answers
from reportgen.inputs.infer.outcomes import Outcomes
from reportgen.inputs.infer.roles import Roles, determines, same_partition
from reportgen.inputs.stack import Field
from reportgen.inputs.tables.table import UNNAMED

_FILE = r"(?i)(\w+://.*|.*\w\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp3|flac|mp4|txt|json|npy|dcm|nii(\.gz)?|pdf))"


def why_left_out(column: Field, roles: Roles, outcomes: Outcomes) -> str | None:
    key, label = column.key, roles.found["label"]
    if column.is_empty:
        return "empty"
    if names.ROW_INDEX.fullmatch(key) or (names.DOUBTFUL_ROW_INDEX.fullmatch(key) and _is_row_index(column, roles)):
        return "a saved row index"
    if column.name.startswith(UNNAMED):
        return "has no name"
    if not roles.stack.is_feature_file_column(column):
        if _is_derived(column, roles, outcomes):
            return "derived from the prediction"
        if _has_own_prediction(column, roles):
            return "the truth for another column of predictions"
        if column.name in names.MODEL_COLUMNS or ("rowIndex" in roles.stack.names and column.head().nunique() == 1):
            return "describes the model, not the row"
    label_like = names.matches(column.name, (*names.LABEL, names.LABEL_NAME))
    if label_like and not roles.stack.is_model_input(column) and same_partition(column, label):  # else it is a leak
        return "the label, spelled another way"
    if column.is_vectors:
        return (
            None
            if key == "features" and not column.given[0].table.is_text(column.name) and _alone(roles)
            else "holds lists"
        )
    if names.IDENTIFIER.fullmatch(key) and len(column.levels[1]) > min(FEW_LEVELS, roles.stack.rows / 2):
        return "an identifier"
    if column.is_numeric:
        return "a row counter" if _counts_rows(column) and not roles.stack.is_feature_file_column(column) else None
    head = column.head()
    if column.is_dates or numbers_with_strays(column) is not None:
        return None
    if (names.PATH.fullmatch(key) and head.nunique() > min(FEW_LEVELS, len(head) / 2)) or head.str.fullmatch(
        _FILE
    ).all():
        return "a path"
    if (
        len(head) >= ENOUGH_ROWS
        and head.nunique() > 0.9 * len(head)
        and len(column.levels[1]) > 0.5 * np.count_nonzero(column.levels[0] >= 0)
    ):
        return "an identifier or free text: nearly every value differs"
    return None


def _has_own_prediction(column: Field, roles: Roles) -> bool:
    """`y_true_log` beside `y_pred_log` is the label on another scale, not a feature that leaks it."""
    if not (truth := names.TARGET_TRUTH.fullmatch(column.key)):
        return False
    predictions = (names.TARGET_PREDICTION.fullmatch(names.normal(name)) for name in roles.stack.names)
    return any(match and (match[1] or match[3]) == (truth[1] or truth[2]) for match in predictions)


def _alone(roles: Roles) -> bool:
    """Spark keeps the columns that it assembled the vector from, and they have the better names."""
    return not any(
        c.is_numeric and not names.DERIVED.fullmatch(c.key) and not names.ROW_INDEX.fullmatch(c.key)
        for c in roles.stack
    )


def _is_row_index(column: Field, roles: Roles) -> bool:
    head = column.head()
    named = names.NAMED_ROW_INDEX.fullmatch(column.key) is not None
    return (
        bool(head.str.isdigit().all())
        and head.is_unique
        and (named or (column.name == roles.stack.names[0] and _counts_rows(column)))
    )


def _counts_rows(column: Field) -> bool:
    table, name = column.given[0].table, column.given[0].name
    if table.rows < ENOUGH_ROWS or str(table.cells(name)[0].as_py()).strip() not in ("0", "1", "0.0", "1.0"):
        return False
    return table.is_numeric(name) and bool((np.diff(table.numbers(name)) == 1).all())


def _is_derived(column: Field, roles: Roles, outcomes: Outcomes) -> bool:
    score = roles.found.get("score")
    stem = re.sub(r"\d+$|[^_.]+$" if score and "_" in score.name else r"\d+$", "", score.name) if score else ""
    if names.DERIVED.fullmatch(column.key) or column.key == f"{roles.found['label'].key}_probability":
        return True
    if names.matches(column.name, names.LABEL) and _is_predicted_class(column, outcomes):
        return True
    if names.VERDICT.fullmatch(column.key) and _says_whether_right(column, outcomes):
        return True
    if names.SCORE_BAND.fullmatch(column.key) and _cuts_score(column, outcomes):
        return True
    one_of_several = score and {"score", "prediction"} & set(roles.chosen) and names.PROBABILITY.fullmatch(score.key)
    if one_of_several and names.PROBABILITY.fullmatch(column.key):  # another model's, such as svm_prob beside rf_prob
        return True
    sibling = column.name.removeprefix(stem) in outcomes.classes
    if not (sibling or names.DOUBTFUL_DERIVED.fullmatch(column.key)) or not column.is_numeric:
        return False
    ranks = pd.Series(column.numbers()[:5000]).rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        outputs = (pd.Series(output).rank() for output in _outputs(outcomes, slice(5000)))
        return any(
            abs(ranks.corr(output, min_periods=3)) > 0.95
            for output in outputs
            if (output.notna() & ranks.notna()).sum() > 2
        )


def _cuts_score(column: Field, outcomes: Outcomes) -> bool:
    """Low, Medium and High, each for a range of the score."""
    if outcomes.task != "binary" or outcomes.scores is None or column.is_vectors:
        return False
    if len(column.levels[1]) > min(FEW_LEVELS, len(outcomes.scores) / 2):  # levels of one row each never overlap
        return False
    ranges = pd.Series(outcomes.scores).groupby(column.levels[0]).agg(["min", "max"]).sort_values("min").to_numpy()
    return len(ranges) > 1 and bool((np.diff(ranges.ravel()) >= 0).all())


def _says_whether_right(column: Field, outcomes: Outcomes) -> bool:
    """Correct or Wrong; TP, FP, TN or FN."""
    if outcomes.task == "regression" or outcomes.prediction is None or column.is_vectors:
        return False
    known = (column.levels[0] >= 0) & (outcomes.label >= 0) & (outcomes.prediction >= 0)
    if len(column.levels[1]) > 4 or not known.any():
        return False
    said, label = column.levels[0][known], outcomes.label[known]
    # What follows from the label alone may be a leak, and stays.
    return determines(said, label == outcomes.prediction[known]) and not determines(label, said)


def _is_predicted_class(column: Field, outcomes: Outcomes) -> bool:
    """AutoGluon names its prediction after the target."""
    if outcomes.scores is None or outcomes.vocabulary is None or len(column.levels[1]) > len(outcomes.classes):
        return False
    likeliest = outcomes.scores > 0.5 if outcomes.task == "binary" else outcomes.scores.argmax(axis=1)
    return bool(np.mean(Answers.of(column, outcomes.vocabulary).coded(outcomes.classes) == likeliest) > 0.999)


def _outputs(outcomes: Outcomes, rows: slice) -> Iterator[np.ndarray]:
    """What a margin, an entropy or a rank would be computed from."""
    if outcomes.task == "regression" and outcomes.prediction is not None:
        residual = outcomes.prediction[rows] - outcomes.label[rows]
        relative = residual / outcomes.label[rows]
        yield from (outcomes.prediction[rows], residual, np.abs(residual), relative, np.abs(relative))
    if outcomes.confidence is not None:
        yield outcomes.confidence[rows]
    if outcomes.scores is not None:
        scores = outcomes.scores[rows]
        matrix = scores if scores.ndim == 2 else np.column_stack([outcomes.probabilities - scores, scores])
        top = np.sort(matrix, axis=1)[:, -2:]
        own = np.take_along_axis(matrix, outcomes.label[rows, None], axis=1)[:, 0]
        yield from (matrix[:, -1], top[:, 1], top[:, 1] - top[:, 0], own, np.nansum(matrix * np.log(matrix), axis=1))
