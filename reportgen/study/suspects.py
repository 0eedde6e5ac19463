"""Columns that mark part of one outcome and nothing else, as something recorded after the outcome does.

Honest columns have pure corners too. They are told apart by two things: the other columns foresee the outcome there,
and the purity fades gradually at the corner's edge.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import pdtr

from reportgen.stats.association import explained_by_level
from reportgen.stats.learners import Examples, fold_codes
from reportgen.stats.marks import Mark, level_marks, range_marks
from reportgen.stats.stand_ins import boosting, linear
from reportgen.study.challenger import MOST_COLUMNS, can_learn
from reportgen.study.pool import Pool, pool_of, poolable
from reportgen.study.study import Study

FEWEST_ROWS, PURITY, LEAST_COVER = 15, 0.93, 0.15  # marked; of them in the outcome; of the outcome among them
MOST_SEARCHED, MOST_JUDGED, MOST_CLASSES = 30, 4, 50
# Most rows can be spared an outcome for an honest reason, so only being filled in can mark a commoner class than this.
COMMONEST = 0.6
WIDEST_END, STRAYS = 0.4, 0.02  # of a quantity: the share of all rows in its end, and of the marked ones outside it
SHIFTS = 0.05  # the share of a quantity's variance that the unmarked levels may explain
ABRUPT = 0.5  # at the edge, the share of the full step that must be made at once
# A range with about as many rows just inside its edge as just outside must be this pure.
SMOOTH, SMOOTH_PURITY = 0.25, 0.98
# Of the exceptions that the other columns lead one to expect: how many there must be, and the share that may occur.
FEWEST_EXPECTED, MOST_OCCURRING, CHANCE = 0.15, 0.2, 1e-5


@dataclass(frozen=True, eq=False)
class Suspect:
    column: str
    mark: Mark
    outcome: np.ndarray  # a mask of the pooled rows
    code: int | None = None  # the class or label; None for an end of a quantity
    is_top: bool = True

    @property
    def hits(self) -> int:
        return int(np.count_nonzero(self.mark.rows & self.outcome))

    @property
    def purity(self) -> float:
        return self.hits / np.count_nonzero(self.mark.rows)

    @property
    def cover(self) -> float:
        return self.hits / np.count_nonzero(self.outcome)


def suspects(study: Study, known: Collection[str]) -> list[Suspect]:
    """Widest first. `known` are the columns already found to leak."""
    sample, splits = study.sample, poolable(study)
    dense = study.run.splits[splits[0]].feature_columns if splits else {}
    names = sample.shared([name for name in sample.strongest or dense if name in dense and name not in known], *splits)
    if not names:
        return []
    pool = pool_of(study, names[:MOST_COLUMNS])
    searched = range(min(len(pool.columns), MOST_COLUMNS if study.task.has_label_sets else MOST_SEARCHED))
    member, codes = _classes(pool.examples) if pool.examples.classes else (None, None)
    widest = (max(_candidates(pool, index, member, codes), key=_gain, default=None) for index in searched)
    candidates = sorted(filter(None, widest), key=lambda each: -each.cover)[:MOST_JUDGED]
    # Columns written by one event, such as a refund's date and its amount, would each explain the other away.
    left_out = [each.column for each in candidates] if len(candidates) < MOST_JUDGED else []
    found = [each for each in candidates if _is_unforeseen(pool, each, [each.column, *left_out])]
    # Where most columns have a pure range, that is the shape of the classes.
    ranges = [each for each in found if each.mark.how in ("high", "low")]
    return [each for each in found if each not in ranges] if 2 * len(ranges) > len(names) else found


def _gain(suspect: Suspect) -> float:
    return suspect.cover * (suspect.purity - PURITY + 0.05)


def _classes(rows: Examples) -> tuple[np.ndarray, np.ndarray]:
    """Rows × the commonest classes, and their codes."""
    counts = rows.label.sum(axis=0) if rows.label.ndim == 2 else np.bincount(rows.label)
    codes = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    return (rows.label[:, codes] == 1 if rows.label.ndim == 2 else rows.label[:, None] == codes), codes


def _candidates(pool: Pool, index: int, member: np.ndarray | None, codes: np.ndarray | None) -> Iterator[Suspect]:
    name, values, categorical = pool.columns[index], pool.examples.table[:, index], pool.examples.categorical[index]
    marks = list(level_marks(values, categorical, FEWEST_ROWS))
    if member is None or codes is None:
        label = pool.examples.label
        found = [each for mark in marks for each in _ends(name, mark, label)]
        found = [each for each in found if not _shifts_other_levels(each.mark, values, label)]
    else:
        marks += [] if categorical else range_marks(values, member, PURITY, FEWEST_ROWS)
        found, shares = [], member.mean(axis=0)
        for mark in marks:
            for place in np.flatnonzero(member[mark.rows].mean(axis=0) >= PURITY):
                may_be_marked = shares[place] <= COMMONEST or mark.how == "filled"
                if may_be_marked and (categorical or _is_abrupt(mark, values, member[:, place])):
                    found.append(Suspect(name, mark, member[:, place], int(codes[place])))
    return (each for each in found if each.cover >= LEAST_COVER and each.purity >= PURITY)


def _is_abrupt(mark: Mark, values: np.ndarray, outcome: np.ndarray) -> bool:
    others = ~mark.rows & ~np.isnan(values)
    if mark.how not in ("level", "high", "low") or not others.any():
        return True
    distance = np.abs(values[others] - mark.value)
    reach = np.sort(distance)[: max(np.count_nonzero(mark.rows) // 3, FEWEST_ROWS)][-1]
    near, inside = distance <= reach, np.count_nonzero(np.abs(values[mark.rows] - mark.value) <= reach)
    # A threshold that the outcome follows leaves the values smooth. Values that follow the outcome thin out or gather.
    is_smooth = mark.how != "level" and abs(inside / np.count_nonzero(near) - 1) < SMOOTH
    if is_smooth and outcome[mark.rows].mean() < SMOOTH_PURITY:
        return False
    return bool(1 - outcome[others][near].mean() >= (1 + ABRUPT) / 2 * (1 - outcome[others].mean()))


def _shifts_other_levels(mark: Mark, values: np.ndarray, label: np.ndarray) -> bool:
    """As months do to a temperature: then the marked level is only the most extreme of many."""
    return (
        mark.how == "level" and explained_by_level(pd.factorize(values[~mark.rows])[0] + 1, label[~mark.rows]) > SHIFTS
    )


def _ends(name: str, mark: Mark, label: np.ndarray) -> Iterator[Suspect]:
    """An honest level shifts a quantity, and so thins out at its edge. A rule applied afterwards does not."""
    for sign in (1, -1):
        signed, marked = sign * label, sign * label[mark.rows]
        if np.count_nonzero(signed >= marked.mean()) > WIDEST_END * len(label):
            continue
        outcome = signed >= np.quantile(marked, STRAYS, method="lower")
        if outcome.mean() > WIDEST_END:
            continue
        edge = outcome & (signed <= np.quantile(signed[outcome], 0.25))
        if mark.how == "filled" or mark.rows[edge].mean() >= ABRUPT * mark.rows[outcome].mean():
            yield Suspect(name, mark, outcome, is_top=sign > 0)


def _is_unforeseen(pool: Pool, suspect: Suspect, left_out: list[str]) -> bool:
    rows, marked = pool.without(left_out, {}), suspect.mark.rows
    rows = Examples(rows.table, rows.categorical, suspect.outcome.astype(np.int8), np.ones(len(marked)), 2)
    occurring, fold = np.count_nonzero(marked & ~suspect.outcome), fold_codes(np.arange(len(marked)), 2)

    def surprises(expected: float) -> bool:
        enough = expected >= FEWEST_EXPECTED * np.count_nonzero(marked)
        return bool(enough and occurring <= MOST_OCCURRING * expected and pdtr(occurring, expected) < CHANCE)

    if not surprises(np.count_nonzero(marked) * float(1 - suspect.outcome.mean())):
        return False
    halves = [(rows.take(fold != code), rows.table[marked & (fold == code)]) for code in (0, 1)]
    if not rows.table.size or not all(can_learn(fitted) and len(table) for fitted, table in halves):
        return True
    return all(surprises(sum(fit(*half)[:, 0].sum() for half in halves)) for fit in (linear, boosting))
