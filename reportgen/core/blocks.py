"""What a section shows. Blocks hold plain Python values; every string is text, never markup."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. An undefined figure has no value, and a reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    @property
    def figure(self) -> float:
        """The value for arithmetic: NaN where it is undefined, so that no comparison holds."""
        return math.nan if self.value is None else self.value

    @property
    def ends(self) -> tuple[float, float]:
        """Of an estimate that is known to have an interval."""
        assert self.low is not None and self.high is not None
        return self.low, self.high


@dataclass(frozen=True)
class Share:
    """A fraction, shown as a percentage."""

    value: float | None


class Exact(float):
    """A value from the user's own rows, which is shown as given and never rounded to a few digits."""


Cell = str | int | float | Estimate | Share | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    # Holds values from single rows, or names that under ten rows share. Only the page shows it; --redact drops it.
    private: bool = False


@dataclass(frozen=True, eq=False)
class Text(Block):
    text: str
    items: Sequence[str] = ()  # a bulleted list under the text


@dataclass(frozen=True, eq=False)
class Figures(Block):
    figures: Sequence[tuple[str, Cell]]


@dataclass(frozen=True, eq=False)
class Table(Block):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    folded: bool = False  # detail that most readers skip
    # Per row, the actual and the predicted class whose rows the section's Examples hold, if it shows any.
    pairs: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Rule:
    """A labelled reference line at a value of one axis. Bar charts carry their values on x."""

    axis: Literal["x", "y"]
    value: float
    label: str


@dataclass(frozen=True)
class Series:
    """At most a few hundred points. A series named train, val, test or baseline has that split's colour."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    # line and dotted (a line with markers) draw low and high as a band; points as whiskers; guide is grey and dashed.
    style: Literal["line", "dotted", "points", "cloud", "guide"] = "line"
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None


@dataclass(frozen=True, eq=False)
class Chart(Block):
    title: str  # states the conclusion


@dataclass(frozen=True, eq=False)
class XYChart(Chart):
    x_label: str
    y_label: str
    series: Sequence[Series]  # series of one name share a colour and a legend entry
    rules: Sequence[Rule] = ()
    x_scale: Literal["linear", "log", "date"] = "linear"  # dates are seconds since 1970, UTC
    x_domain: tuple[float, float] | None = None
    y_domain: tuple[float, float] | None = None


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    series: str = ""


@dataclass(frozen=True, eq=False)
class BarChart(Chart):
    """Horizontal, in the given order. Dots suit scores, whose axis need not start at zero."""

    value_label: str
    bars: Sequence[Bar]
    style: Literal["bars", "dots"] = "bars"
    rules: Sequence[Rule] = ()
    percent: bool = False


@dataclass(frozen=True, eq=False)
class Heatmap(Chart):
    """Counts, shaded by their share of the row; at most 20 × 20."""

    x_label: str
    y_label: str
    columns: Sequence[str]
    rows: Sequence[str]
    counts: Sequence[Sequence[float]]


@dataclass(frozen=True)
class Contribution:
    feature: str
    contribution: float
    value: Cell = None  # the row's value of the feature
    misleads: bool = True  # pushes towards the wrong answer


@dataclass(frozen=True)
class Glimpse:
    """A row in brief: its picture or the start of its text."""

    caption: str  # such as its label
    source: str  # such as "train.csv line 12"
    text: str = ""
    picture: bytes | None = None  # a small JPEG; empty where the row's file could not be shown
    similarity: float | None = None  # to the row that it stands beside


@dataclass(frozen=True)
class Example:
    row: int
    kind: str  # such as "false positive"; the page filters on it
    label: str | float
    prediction: str | float
    score: float | None = None
    id: str | None = None
    contributions: Sequence[Contribution] = ()  # most responsible first
    # The row's text in pieces, each with a shade from -1 to 1; positive pushes towards the wrong answer.
    text: Sequence[tuple[str, float]] = ()
    place: str = ""  # where the user finds it, such as "val.csv line 12"
    picture: bytes | None = None  # as in Glimpse
    neighbours: Sequence[Glimpse] = ()  # nearest first
    error: float | None = None  # of a regression: the prediction minus the label


@dataclass(frozen=True, eq=False)
class Examples(Block):
    """Single rows, in ranked order. Always private."""

    title: str
    rows: Sequence[Example]
    score_label: str = "Score"
    note: str = ""
    kind_label: str = "Kind"
    more: Sequence[Example] = ()  # the worst other rows of each confused pair, for a reader who asks for that pair

    def __post_init__(self) -> None:
        object.__setattr__(self, "private", True)


@dataclass(frozen=True, eq=False)
class Gallery(Block):
    """A few rows from each of some groups, under the group's name. Always private."""

    title: str
    groups: Sequence[tuple[str, Sequence[Glimpse]]]
    note: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "private", True)


@dataclass(frozen=True, eq=False)
class ThresholdExplorer(Block):
    """Exact (weighted) confusion counts at each threshold offered, in ascending order."""

    split: str
    thresholds: Sequence[float]
    tp: Sequence[float]
    fp: Sequence[float]
    positives: float
    negatives: float
    start: int  # the index of the operating threshold, or of the one nearest to it
    cost_fp: float
    cost_fn: float
    # Where each row has its own price: the errors' summed prices at each threshold, which the costs above multiply.
    priced_fp: Sequence[float] | None = None
    priced_fn: Sequence[float] | None = None
