"""The options as keywords, for editors and type checkers. `Settings` defines and explains them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    label: str | None
    prediction: str | None
    score: str | None
    id: str | None
    group: str | None
    time: str | None
    text: str | None
    weight: str | None
    fold: str | None
    split: str | None
    context: str | Sequence[str] | None
    drop: str | Sequence[str] | None
    protected: str | Sequence[str] | None
    image: str | None
    image_root: str | os.PathLike[str] | None
    encoding: str | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["day-first", "month-first"] | None
    sheet: str | None
    task: Literal["binary", "multiclass", "multilabel", "regression"] | None
    positive: str | int | bool | None
    lower_is_positive: bool | None
    metric: str | None
    threshold: float | None
    operate_at: str | Mapping[str, float | str] | None
    cost_fp: float | str | None
    cost_fn: float | str | None
    horizon: int | None
    season: int | None
    direction: Literal["minimize", "maximize"] | None
    search_metric: str | None
    baseline: str | os.PathLike[str] | None
    fail_on: Literal["critical", "warning"] | None
    ignore: str | Sequence[str] | None
    only_new: bool | None
    min_change: Mapping[str, float] | None
    min: Mapping[str, float] | None
    max: Mapping[str, float] | None
    title: str | None
    report_url: str | None
    redact: bool | None
    seal_test: bool | None
    static: bool | None


class FileOptions(Options, total=False):
    """With what only a table needs; `from_estimator` has a `model` of its own."""

    model: str | None
