"""A model run, validated and typed. Nothing here knows a file format."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pandas as pd

from reportgen.core.report import InputFile
from reportgen.core.schema import Schema
from reportgen.core.settings import Settings

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from reportgen.core.records import Annotations, History, LearningCurve, Search
    from reportgen.core.refits import Refits
    from reportgen.study.attribution.explainer import Explainer
    from reportgen.tasks.scored import Scored

SPLIT_NAMES = ("train", "val", "test")
MISSING = -1  # the code of a missing class, group or fold

Parameter = str | int | float | bool | None


class Origin(Protocol):
    """Where a split's rows are, in the user's own terms."""

    @property
    def unit(self) -> str:
        """What `places` gives: "line", "sheet row", "row" (counted from 0) or "index" (a frame's own)."""

    @property
    def file(self) -> str | None:
        """The file's name, never a path; None for data in memory."""

    def places(self, rows: np.ndarray) -> list[str]:
        """For positions in the split. The first call may read the file again."""


@dataclass(frozen=True, eq=False)
class Split:
    """One split with every row kept (or a sample, past the row limit), in file order. Never write to it.

    Classes are integer codes into `Run.classes`, MISSING where absent; regression values are float64, NaN where
    absent. A feature or context column is float (NaN where missing or infinite) or Categorical with string
    categories; its type and its categories are the same in every split that has it. Frames have a RangeIndex.

    In a multilabel run the label and the prediction are int8, rows × classes, of 0 and 1; an absent row is all MISSING.
    The prediction and the scores are None only where the split has no such column: an empty one is all missing.
    """

    name: str
    rows: int
    label: np.ndarray | None = None
    prediction: np.ndarray | None = None  # only as given; never derived from the scores
    scores: np.ndarray | None = None  # binary: the positive class's; otherwise rows × classes; NaN where missing
    confidence: np.ndarray | None = None  # multiclass with only the predicted class's probability
    weight: np.ndarray | None = None  # not negative; NaN where missing
    ids: pd.Series | None = None  # as written, with one dtype across splits
    group: np.ndarray | None = None  # codes below `Run.group_count`, shared across splits
    fold: np.ndarray | None = None  # codes into `Run.folds`
    time: np.ndarray | None = None  # float64, NaN where missing; seconds since 1970 if `Run.time_is_date`
    text: pd.Series | None = None
    other_inputs: np.ndarray | None = None  # uint64: a hash of the row's left-out prose and paths
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    context: pd.DataFrame = field(default_factory=pd.DataFrame)
    sparse: csr_array | None = None  # its columns are `Run.sparse_names`
    shap: pd.DataFrame | None = None  # a column per feature, named without the prefix
    prices: np.ndarray | None = None  # rows × (false positive, false negative), where a cost is a column that it has
    protected: pd.DataFrame = field(default_factory=pd.DataFrame)  # the --protected columns, typed as context is
    bounds: np.ndarray | None = None  # rows × (lower, upper) of a predicted interval; NaN where missing
    quantiles: np.ndarray | None = None  # rows × `Run.quantile_levels`; NaN where missing
    embeddings: np.ndarray | None = None  # float32, rows × one width for all splits; a row may be NaN
    images: pd.Series | None = None  # file names as written: unchecked, and possibly missing
    # The answers that are no class, as written ("" if empty), indexed by their rows; None if there are none.
    # Their prediction is `Run.invalid_class`; in a binary run, it is the class that the label is not.
    stray_answers: pd.Series | None = None
    origin: Origin | None = None  # where the user finds each row
    # Only where the split was sampled, past the row limit. `weight` is then the user's times `stands_for`.
    total_rows: int | None = None
    stands_for: np.ndarray | None = None  # so many rows of the input
    input_rows: np.ndarray | None = None  # each row's position in the whole split, if that has an order

    def rows_behind(self, rows: np.ndarray) -> np.ndarray:
        """How many rows of the input each of these stands for."""
        return np.ones(len(rows)) if self.stands_for is None else self.stands_for[rows]

    def input_row(self, row: int) -> int:
        """The number that users know a row by."""
        return int(row if self.input_rows is None else self.input_rows[row])

    @cached_property
    def feature_columns(self) -> dict[str, pd.Series]:
        """Taking a column from a frame is slow enough to matter when several analyses visit thousands."""
        return dict(self.features.items())


@dataclass(frozen=True, eq=False)
class Coefficients:
    """A linear model as given: one column of weights, or one per class in the order of `Run.classes`."""

    names: tuple[str, ...]
    weights: np.ndarray  # features × columns
    intercept: np.ndarray | None  # one per column


@dataclass(frozen=True, eq=False)
class Run:
    settings: Settings
    name: str = "model"  # never a path
    schema: Schema = field(default_factory=Schema)  # how the tables were read
    task: str | None = None  # None for a history, search or annotations table alone
    classes: tuple[str, ...] = ()  # binary: (negative, positive), so that code 1 is the positive class
    splits: Mapping[str, Split] = field(default_factory=dict)  # in the order of SPLIT_NAMES
    probabilities: bool = False  # whether `Split.scores` are probabilities; logits arrive converted
    columns: Mapping[str, str] = field(default_factory=dict)  # role (COLUMN_ROLES) → the column that plays it
    group_count: int = 0
    group_names: pd.Index = field(default_factory=lambda: pd.Index([]))  # by code; these are row values
    folds: tuple[str, ...] = ()
    time_is_date: bool = False
    date_columns: frozenset[str] = frozenset()  # the features and context that hold seconds since 1970
    features_declared: bool = False  # False where every column without a role was taken for a feature
    sparse_names: tuple[str, ...] = ()
    bounds_level: float | None = None  # the share of labels that `Split.bounds` should hold, if their names say
    quantile_levels: tuple[float, ...] = ()  # ascending fractions
    image_root: Path | None = None  # resolved; no image outside it may be opened, and none at all without it
    invalid_class: int | None = None  # multiclass: the last class, which is no label and stands for stray answers
    params: Mapping[str, Parameter] = field(default_factory=dict)  # the model's settings as given; nested keys dotted
    coefficients: Coefficients | None = None
    history: History | None = None
    learning_curve: LearningCurve | None = None
    search: Search | None = None
    annotations: Annotations | None = None
    explain: Callable[[str, Scored], Explainer] | None = None  # from an estimator, for a split and its scored rows
    refits: Refits | None = None
    inputs: tuple[InputFile, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # column → why it is not used
    assumptions: tuple[str, ...] = ()  # a sentence per default used in reading; no values from single rows

    @property
    def sampled_from(self) -> int | None:
        """The rows in the input, where it was past the row limit."""
        splits = self.splits.values()
        is_sampled = any(split.total_rows for split in splits)
        return sum(split.total_rows or split.rows for split in splits) if is_sampled else None


def is_present(values: np.ndarray) -> np.ndarray:
    """Per row, whether a code, a number or every number of a row is there."""
    present = np.isfinite(values) if values.dtype.kind == "f" else values != MISSING
    return present.all(axis=1) if values.ndim == 2 else present


def weights_of(split: Split, rows: np.ndarray | None = None) -> np.ndarray:
    """Of all rows or the given ones; zero where the weight is missing."""
    if split.weight is None:
        return np.ones(split.rows if rows is None else len(rows))
    return np.nan_to_num((split.weight if rows is None else split.weight[rows]).astype(float))
