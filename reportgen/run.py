"""A model run, validated and typed. Nothing here knows a file format."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from reportgen.report import InputFile
from reportgen.settings import Settings

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from reportgen.records import Annotations, History, LearningCurve, Search
    from reportgen.refits import Refits

Task = Literal["binary", "multiclass", "regression"]
SPLIT_NAMES = ("train", "val", "test")
MISSING = -1  # the code of a missing class, group or fold


@dataclass(frozen=True, eq=False)
class Split:
    """One split with every row kept, in file order. Arrays are never written to.

    Classes are integer codes into `Run.classes`, MISSING where absent; regression values are float64, NaN where
    absent. A feature or context column is float (NaN where missing or infinite) or Categorical with string
    categories; its type and its categories are the same in every split that has it. Frames have a RangeIndex.
    """

    name: str
    rows: int
    label: np.ndarray | None = None
    prediction: np.ndarray | None = None  # only as given; never derived from the scores
    scores: np.ndarray | None = None  # binary: the positive class's; multiclass: rows × classes; NaN where missing
    confidence: np.ndarray | None = None  # multiclass with only the predicted class's probability
    weight: np.ndarray | None = None  # not negative; NaN where missing
    ids: pd.Series | None = None  # as written, with one dtype across splits
    group: np.ndarray | None = None  # codes below `Run.group_count`, shared across splits
    fold: np.ndarray | None = None  # codes into `Run.folds`
    time: np.ndarray | None = None  # float64, NaN where missing; seconds since 1970 if `Run.time_is_date`
    text: pd.Series | None = None
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    context: pd.DataFrame = field(default_factory=pd.DataFrame)
    sparse: csr_array | None = None  # its columns are `Run.sparse_names`
    shap: pd.DataFrame | None = None  # a column per feature, named without the prefix


@dataclass(frozen=True, eq=False)
class Coefficients:
    """A linear model as given: one column of weights, or one per class in the order of `Run.classes`."""

    names: tuple[str, ...]
    weights: np.ndarray  # features × columns
    intercept: np.ndarray | None  # one per column


@dataclass(frozen=True, eq=False)
class Attribution:
    """Why some rows got their scores: `reference` plus a row's contributions is its `total`."""

    method: str
    units: str
    reference_text: str
    contributions: list[dict[str, float]]  # per row; towards the positive class, or predicted minus true class
    reference: np.ndarray
    total: np.ndarray


@dataclass(frozen=True, eq=False)
class Run:
    settings: Settings
    name: str = "model"  # never a path
    task: Task | None = None  # None for a history, search or annotations table alone
    classes: tuple[str, ...] = ()  # binary: (negative, positive), so that code 1 is the positive class
    splits: Mapping[str, Split] = field(default_factory=dict)  # in the order of SPLIT_NAMES
    probabilities: bool = False  # whether `Split.scores` are probabilities; logits arrive converted
    columns: Mapping[str, str] = field(default_factory=dict)  # role (COLUMN_ROLES) → the column that plays it
    group_count: int = 0
    folds: tuple[str, ...] = ()
    time_is_date: bool = False
    features_declared: bool = False  # False where every column without a role was taken for a feature
    sparse_names: tuple[str, ...] = ()
    coefficients: Coefficients | None = None
    history: History | None = None
    learning_curve: LearningCurve | None = None
    search: Search | None = None
    annotations: Annotations | None = None
    # From an estimator: (split, rows, true classes, predicted classes) → their attribution.
    explain: Callable[[str, np.ndarray, np.ndarray, np.ndarray], Attribution] | None = None
    refits: Refits | None = None
    model: Mapping[str, Any] = field(default_factory=dict)  # an estimator's description, as short texts
    inputs: tuple[InputFile, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # column → why it is not used
    assumptions: tuple[str, ...] = ()  # a sentence per default used in reading; no values from single rows
