"""A forecast's errors by series."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.blocks import Cell, Share, Table
from reportgen.core.record import Record
from reportgen.stats.binning import plain
from reportgen.study import Study
from reportgen.study.naive import best_naive
from reportgen.study.timeline import Timeline
from reportgen.wording import capital, split_name


@dataclass(frozen=True)
class SeriesScore(Record):
    series: str
    rows: int
    wape: float | None
    mase: float | None
    bias: float
    relative_mae: float | None  # the model's over the naive rule's


def series_scores(study: Study, line: Timeline) -> dict[int, SeriesScore]:
    """Of the searched split, by the series' code. The worst by MASE is first, since that compares across sizes."""
    split = study.search_split
    scored, rule = study.scored[split], best_naive(study, split)
    dated, place = line.dated(split, scored)
    answered, naive = np.zeros(len(scored)), np.zeros(len(scored))
    if rule:
        answered[rule.answered], naive[rule.answered] = 1, rule.rows.loss
    rows, (codes, present) = scored.take(dated), pd.factorize(line.series[place])

    def ratio(above: np.ndarray, below: np.ndarray) -> list[float | None]:
        sums = (np.bincount(codes, rows.weight * values).tolist() for values in (above, below))
        return [top / bottom if bottom > 0 else None for top, bottom in zip(*sums, strict=True)]

    ones, first = np.ones(len(rows)), np.empty(len(present), np.intp)
    first[codes] = rows.rows
    columns = (
        _names(study, line, split, first),
        np.bincount(codes).tolist(),
        ratio(rows.loss, np.abs(rows.label)),
        ratio(rows.loss, 0 * ones if rows.scale is None else rows.scale),
        ratio(rows.prediction - rows.label, ones),
        ratio(rows.loss * answered[dated], naive[dated]),
    )
    scores = {code: SeriesScore(*each) for code, *each in zip(present.tolist(), *columns, strict=True)}
    return dict(sorted(scores.items(), key=lambda item: _badness(item[1])))


def _badness(score: SeriesScore) -> tuple[float, str]:
    return (math.inf if score.mase is None else -score.mase), score.series


def _names(study: Study, line: Timeline, name: str, rows: np.ndarray) -> list[str]:
    split, parts = study.run.splits[name], []
    for key in line.keys:
        if key == study.run.columns.get("group") and split.group is not None:
            named = [*map(str, study.run.group_names), "(missing)"]
            parts.append([named[code] for code in split.group[rows]])
        elif key in split.features or key in split.context:
            cells = (split.features if key in split.features else split.context)[key].iloc[rows]
            parts.append([cell if isinstance(cell, str) else plain(cell) for cell in cells])
    return [", ".join(cells) for cells in zip(*parts, strict=True)] if parts else [""] * len(rows)


def series_table(study: Study, worst: list[SeriesScore]) -> Table:
    assert study.timeline
    rows: list[list[Cell]] = [[s.series, s.mase, Share(s.wape), s.bias, s.relative_mae] for s in worst]
    return Table(
        f"The worst series in {split_name(study.search_split)}",
        [capital(", ".join(study.timeline.keys)), "MASE", "WAPE", "Bias", "Error ÷ naive error"],
        rows,
        private=True,  # a series may be a person or a household
    )
