"""Which moving statistic of a series a column is, if any."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.stats.sweep import ratio

LONGEST, LONGEST_MEDIAN, FURTHEST_AHEAD = 370, 30, 30  # rows: a year of days, and a month
SCREENED_ROWS, RESEMBLES = 1_000, 0.35  # windows of two rows correlate by a half
LEAST_KEPT = 0.04  # of its last value; a column that keeps less merely follows the label
LATER = "rows later"

Statistic = tuple[str, int | np.ndarray, np.ndarray, np.ndarray]  # name, leads, sizes, and anchors × windows


@dataclass(frozen=True)
class Window:
    name: str
    lead: int  # how many rows after the present it ends: 0 holds the row's own label, and -1 is honest
    misfit: float  # the share of the column's variance that it leaves


class History:
    """A series in order, within each of its groups, and the moving statistics at some of its rows."""

    def __init__(self, label: np.ndarray, group: np.ndarray, anchors: np.ndarray) -> None:
        self.label, self.group, self.anchors = label, group, anchors
        self._start = np.maximum.accumulate(np.where(np.r_[True, group[1:] != group[:-1]], np.arange(len(group)), 0))
        self._follows = np.flatnonzero(group[1:] == group[:-1])[:SCREENED_ROWS]

    @cached_property
    def _statistics(self) -> list[Statistic]:
        return list(self._all_statistics())

    def may_be_window(self, column: np.ndarray, like_a_change: float) -> bool:
        """A quick screen. A window resembles the one before; a change, lag or lead follows the labels beside it."""
        earlier, later = column[self._follows], column[self._follows + 1]
        if np.count_nonzero(known := ~np.isnan(earlier + later)) <= len(known) / 2:
            return False
        before, after = self.label[self._follows], self.label[self._follows + 1]
        terms = np.array([earlier, later, before, after, after - before]).compress(known, axis=1)
        terms -= terms.mean(axis=1, keepdims=True)
        products = terms @ terms.T
        least = {(0, 1): RESEMBLES, (1, 2): RESEMBLES, (0, 3): RESEMBLES, (1, 4): like_a_change}
        return any(products[a, b] ** 2 > least[a, b] ** 2 * products[a, a] * products[b, b] for a, b in least)

    def best_windows(self, column: np.ndarray) -> dict[int, Window]:
        """By `lead`, the window that the column is nearest to being a linear function of."""
        values, best = column[self.anchors], dict[int, Window]()
        found = [*self._recursions(column)]
        for template, lead, sizes, matrix in self._statistics:
            misfits = _misfits(matrix, values)
            place = int(misfits.argmin())
            ahead = int(lead[place]) if isinstance(lead, np.ndarray) else lead
            found.append(Window(template.format(sizes[place]), ahead, float(misfits[place])))
        for window in found:
            # Simpler windows come first, and win a tie.
            if window.lead not in best or window.misfit < best[window.lead].misfit - 1e-9:
                best[window.lead] = window
        return best

    def misfit_of_label(self, column: np.ndarray) -> float:
        return float(_misfits(self.label[self.anchors, None], column[self.anchors])[0])

    def _back(self, series: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Anchors × steps; NaN beyond the group."""
        places = self.anchors[:, None] - steps
        inside = np.clip(places, 0, len(series) - 1)
        return np.where(
            (places == inside) & (self.group[inside] == self.group[self.anchors, None]), series[inside], np.nan
        )

    def _all_statistics(self) -> Iterator[Statistic]:
        longest = int(np.clip((self.anchors - self._start[self.anchors]).max() + 1, 2, LONGEST))
        sizes = np.arange(1, longest + 1)
        for lead in (0, -1):
            past = self._back(self.label, np.arange(longest) - lead)
            known = np.nan_to_num(past)
            count, total, squares = (np.cumsum(each, axis=1) for each in (~np.isnan(past), known, known**2))
            mean = np.where(count > 0, ratio(total, count), np.nan)
            deviation = np.sqrt(np.maximum(ratio(squares - total * mean, count - 1), 0))
            medians = [np.median(past[:, :size], axis=1) for size in sizes[:LONGEST_MEDIAN]]
            matrices = {
                "mean": mean,
                "sum": total,
                "highest": np.fmax.accumulate(past, axis=1),
                "lowest": np.fmin.accumulate(past, axis=1),
                "deviation": deviation,
                "median": np.column_stack(medians),
            }
            skipped = 1 + lead  # a window of the row's own label alone is no window
            for name, matrix in matrices.items():
                yield f"the {name} of the last {{}} labels", lead, sizes[skipped:], matrix[:, skipped:]
            yield "the label's change over {} rows", lead, sizes, past[:, :1] - past[:, 1:]
            yield "the label's relative change over {} rows", lead, sizes, ratio(past[:, :1], past[:, 1:])
            yield from self._expanding(lead)
        around = self._back(self.label, np.arange(-FURTHEST_AHEAD, FURTHEST_AHEAD + 1))
        later = np.arange(1, FURTHEST_AHEAD + 1)
        yield f"the label of {{}} {LATER}", later, later, self._back(self.label, -later)
        yield "the label of {} rows earlier", -1, sizes, self._back(self.label, sizes)
        outward = around[:, np.argsort(np.abs(np.arange(-FURTHEST_AHEAD, FURTHEST_AHEAD + 1) - 0.1))]
        means = ratio(np.nancumsum(outward, axis=1), np.cumsum(~np.isnan(outward), axis=1))
        widths = np.arange(3, means.shape[1] + 1)
        yield "the mean of the {} labels around each row", (widths - 1) // 2, widths, means[:, 2:]

    def _expanding(self, lead: int) -> Iterator[Statistic]:
        running, start = np.r_[0, np.cumsum(self.label)], self._start[self.anchors]
        end = self.anchors + 1 + lead
        mean = np.where(end > start, ratio(running[end] - running[start], end - start), np.nan)
        yield "the mean of all labels so far", lead, np.zeros(1), mean[:, None]

    def _recursions(self, column: np.ndarray) -> Iterator[Window]:
        """An exponential mean and a running sum are each a weighted sum of their last value and of one label."""
        before, values = self._back(column, np.array([1]))[:, 0], column[self.anchors]
        # An exponential mean takes some rows to settle to its weights.
        age = self.anchors - self._start[self.anchors]
        settled = age >= np.median(age)
        for lead in (0, -1):
            terms = np.column_stack([before, self._back(self.label, np.array([-lead]))[:, 0], np.ones(len(values))])
            known = settled & ~np.isnan(terms.sum(axis=1) + values)
            if 4 * known.sum() > len(known) and (moves := float((values - before)[known].var())):
                slopes = np.linalg.lstsq(terms[known], values[known], rcond=None)[0]
                # Judged on its moves, since any smooth column is nearly its own last value.
                misfit = float((values - terms @ slopes)[known].var()) / min(moves, float(values[known].var()) or moves)
                if slopes[0] > LEAST_KEPT:
                    yield Window("an exponential or running total of the labels", lead, misfit)


def _misfits(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Per column, one less its squared correlation with the values; 1 where under half of the rows have both."""
    known = ~np.isnan(matrix) & ~np.isnan(values)[:, None]
    count = known.sum(axis=0)
    first, second = (np.where(known, each, 0) for each in (matrix, values[:, None]))
    first, second = ((each - ratio(each.sum(axis=0), count)) * known for each in (first, second))
    shared = ratio(np.einsum("rc,rc->c", first, second) ** 2, (first**2).sum(axis=0) * (second**2).sum(axis=0))
    return np.where(2 * count > len(values), np.maximum(1 - shared, 0), 1.0)
