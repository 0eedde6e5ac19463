"""The columns without a role: which are features, which context, and which left out; and their values."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from reportgen.inputs import names
from reportgen.inputs.classes import Answers
from reportgen.inputs.numerals import MISSING_MARKS
from reportgen.inputs.outcomes import Outcomes
from reportgen.inputs.roles import Roles, determines, same_partition
from reportgen.inputs.splits import Selection
from reportgen.inputs.stack import Field, Notes, Stack, finite
from reportgen.inputs.tables import UNNAMED, Table
from reportgen.wording import listing, plural, quote

SHAP = re.compile(r"shap_(?!(?:base|bias|expected)(?:_values?)?$)(.+)", re.IGNORECASE | re.DOTALL)
FEW_LEVELS = 50  # a `store_id` with no more levels than this is a category
ENOUGH_ROWS = 20  # with fewer, all-different values say nothing
_FILE = r"(?i)(\w+://.*|.*\w\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp3|flac|mp4|txt|json|npy|dcm|nii(\.gz)?|pdf))"
Values: TypeAlias = np.ndarray | pd.Categorical


@dataclass
class Frames:
    """Columns cut into their splits as they arrive, so that no second copy of the whole run is held."""

    selections: Mapping[str, Selection]
    by_split: dict[str, dict[str, Values]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, column: Field, typed: Iterable[tuple[str, Values]]) -> None:
        for name, values in typed:
            for split, selection in self.selections.items():
                if selection.has(column):
                    self.by_split[split][name] = values[selection.rows]

    def frame(self, split: str) -> pd.DataFrame:
        rows = pd.RangeIndex(self.selections[split].count)
        return pd.DataFrame(self.by_split.get(split, {}), index=rows, copy=False)


@dataclass(frozen=True)
class Columns:
    declared: bool
    features: Frames
    context: Frames
    shap: Frames


def declared_features(stack: Stack, terms: Collection[str]) -> frozenset[str]:
    """The columns that coefficients or shap columns name, whole or by level (`color=red`, `color_red`)."""
    wanted = {*terms, *(match[1] for name in stack.names if (match := SHAP.fullmatch(name)))}
    return frozenset(c.name for c in stack if c.name in wanted or (wanted and _names_levels(c, wanted)))


def _names_levels(column: Field, wanted: set[str]) -> bool:
    if not column.given[0].table.is_text(column.given[0].name) and column.head(200).nunique() > FEW_LEVELS:
        return False
    spellings = ("{}_{}", "{}={}", "{}{}", "{}[T.{}]", "{}.{}", "{}: {}")
    levels = column.head().unique()[:FEW_LEVELS]
    return any(
        s.format(column.name, level) in wanted for level in levels for s in spellings[: 2 if level.isdigit() else None]
    )


def read_columns(roles: Roles, outcomes: Outcomes, selections: Mapping[str, Selection], sources: list[str]) -> Columns:
    """`sources` are whatever names the model's features: the coefficients, a features file."""
    stack, gaps = roles.stack, Gaps()
    features, context, shap = Frames(selections), Frames(selections), Frames(selections)
    for column in stack:
        if match := SHAP.fullmatch(column.name):
            shap.add(column, [(match[1], finite(column.numbers()))])
            stack.take([column])
    sources = [*sources, *(["the shap columns"] if shap.by_split else [])]
    also_features = [c for role, c in roles.found.items() if role in ("group", "time") and c.name in roles.declared]
    roles.notes.left_out.update(
        {
            c.name: reason
            for c in stack
            if c.name not in roles.declared and (reason := _why_left_out(c, roles, outcomes))
        }
    )
    for column in (c for c in stack if c.name not in roles.notes.left_out):
        is_feature = not sources or column.name in roles.declared or stack.is_feature_file_column(column)
        (features if is_feature else context).add(column, _typed(column, gaps))
        column.release()
    for column in also_features:
        features.add(column, _typed(column, gaps))
    for column in roles.context:
        context.add(column, _typed(column, gaps))
    gaps.state(roles.notes)
    if sources and context.by_split:
        roles.notes.assume(
            f"The features are those named by {listing(sources)}; "
            "the other columns are context that the model did not see."
        )
    elif features.by_split and not sources:
        roles.notes.assume(
            "Nothing names the model's features, so every column without a role is taken for one; "
            "--context marks those that the model did not see."
        )
    return Columns(bool(sources), features, context, shap)


def _why_left_out(column: Field, roles: Roles, outcomes: Outcomes) -> str | None:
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
    if column.is_dates or _numbers_with_strays(column) is not None:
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


def _alone(roles: Roles) -> bool:
    """Spark keeps the columns that it assembled the vector from, and they have the better names."""
    return not any(
        c.is_numeric and not names.DERIVED.fullmatch(c.key) and not names.ROW_INDEX.fullmatch(c.key)
        for c in roles.stack
    )


def _is_row_index(column: Field, roles: Roles) -> bool:
    head = column.head()
    named = column.key in ("index", "idx", "level_0")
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


@dataclass
class Gaps:
    """Cells of features and context that hold no usable number, by column."""

    empty: dict[str, int] = field(default_factory=dict)
    infinite: dict[str, int] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)

    def state(self, notes: Notes) -> None:
        for what, counts in (
            ("empty or NaN", self.empty),
            ("infinite", self.infinite),
            ("words among numbers", self.words),
        ):
            if counts := {name: count for name, count in counts.items() if count}:
                cells = plural(sum(counts.values()), "cell")
                notes.assume(f"Treated as missing: {cells} ({what}) in {listing([*map(quote, counts)])}.")


def _typed(column: Field, gaps: Gaps) -> Iterator[tuple[str, Values]]:
    """Floats or a Categorical; a vector gives a column per position."""
    if column.is_vectors and not column.given[0].table.is_text(column.given[0].name):
        yield from ((f"{column.name}[{i}]", finite(values)) for i, values in enumerate(column.vectors().T))
    elif column.is_dates:
        yield column.name, column.dates()
    elif column.is_numeric and not _is_code(column):
        values = column.numbers()
        if not np.isfinite(values).all():
            absent = sum(size for part, size in zip(column.parts, column.sizes, strict=True) if part is None)
            gaps.empty[column.name] = int(np.isnan(values).sum()) - absent
            gaps.infinite[column.name] = int(np.isinf(values).sum())
            values = finite(values)
        yield column.name, values
    elif (words := _numbers_with_strays(column)) is not None:
        gaps.words[column.name] = words
        yield column.name, finite(column.stacked(Table.numbers_among_words))
    else:
        yield column.name, _categories(column)


def _is_code(column: Field) -> bool:
    """Postcodes such as 01234, and small identifiers, name things rather than measure them."""
    first = column.given[0]
    if names.IDENTIFIER.fullmatch(column.key):
        return len(column.levels[1]) <= FEW_LEVELS
    return first.table.has_leading_zeros(first.name)


def _numbers_with_strays(column: Field) -> int | None:
    """How many words an otherwise numeric column of many values holds; None for any other column."""
    head = column.head()
    if (
        column.is_numeric
        or head.nunique() <= min(ENOUGH_ROWS, len(head) / 2)
        or head.str.match(r"\s*[-+]?\.?\d").mean() < 0.5
    ):
        return None
    words = int(column.stacked(Table.non_numbers, False).sum())
    return words if words <= max(1, 0.05 * sum(column.sizes)) else None


def _categories(column: Field) -> Values:
    codes, levels = column.levels
    few = [level.casefold() for level in levels[:20] if level not in MISSING_MARKS]
    if len(levels) < 20 and few and set(few) <= {"true", "false"}:  # as Parquet's booleans are
        return np.array([*({"true": 1.0, "false": 0.0}.get(level.casefold(), np.nan) for level in levels), np.nan])[
            codes
        ]
    return pd.Categorical.from_codes(codes, levels).reorder_categories(levels.sort_values())
