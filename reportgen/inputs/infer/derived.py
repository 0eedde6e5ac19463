"""Columns computed from the model's output, found by their values, whatever they are called."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from reportgen.core.run import is_present
from reportgen.core.schema import Schema
from reportgen.inputs import names, values
from reportgen.inputs.answers import AnswerReader, Answers
from reportgen.inputs.evidence import Evidence
from reportgen.inputs.field import Field
from reportgen.inputs.infer.output_formulas import FORMULAS
from reportgen.inputs.selection import Selection, select_splits
from reportgen.stats.hashing import float_bits, mixed, smallest

SAMPLE = 2000  # rows of a split that are compared
TICKET_COLUMNS = 3  # that, with the answers, decide which rows those are
GLANCE = 64  # of those, for a first look
EXACT = 0.999  # a rank correlation that only a formula reaches
CLOSE = 0.95  # enough for a column whose name already suggests it
PURE = 0.95  # the share of a level's rows that have one label
MOST_BANDS = 20
SHARED = 0.05  # of the rows, that rounding may put on a cut between two bands
BY_CHANCE = 1e-6  # how unlikely it must be that levels line up with an output by luck
# Bands meet, but a feature that the model leans on leaves a gap: so many times the steps between the values beside it.
WIDEST_GAP, BESIDE = 4, 10
ALL_GAPS = 0.15  # of an output's range, for all the gaps together, unless the rows are few


def find_derived(evidence: Evidence, columns: Sequence[Field]) -> list[Field]:
    """A formula shown in one split holds in all; a band must show in each. A sealed split is never looked at."""
    if not columns:
        return []
    reader, splits = AnswerReader(evidence.stack, evidence.decided), []
    for name, selection in select_splits(evidence.stack, evidence.decided).items():
        if not (name == "test" and evidence.settings.seal_test):
            rows = _fair_sample(selection, reader, columns)
            splits.append(_Outputs(rows, selection.count, reader.of(rows), evidence.decided))
    splits = [split for split in splits if len(split.rows) > 2]
    if not splits:
        return []
    is_blind = evidence.settings.seal_test and all(split.is_flawless for split in splits)
    return [column for column in columns if _is_derived(column, splits, is_blind)]


def _fair_sample(selection: Selection, reader: AnswerReader, columns: Sequence[Field]) -> np.ndarray:
    """Rows chosen and ordered by their values, so that the order of the table does not matter."""
    rows, answers = np.r_[selection.rows], reader.of(selection.rows)
    given = [each for each in (answers.label, answers.prediction, answers.scores) if each is not None]
    tickets = np.zeros(len(rows), dtype=np.uint64)
    for each in given:
        mixed(tickets, float_bits(each if each.ndim == 1 else each[:, 0]))
    for column in [c for c in columns if not (c.is_vectors or c.is_dates)][:TICKET_COLUMNS]:
        own = column.numbers() if column.is_numeric else column.sorted_levels()[0]
        mixed(tickets, float_bits(own[selection.rows]))
    chosen = smallest(tickets, SAMPLE)
    if len(np.unique(tickets[chosen])) < len(chosen) / 2:  # equal rows come together, and would crowd out the rest
        chosen = np.argsort(tickets)[:: math.ceil(len(rows) / SAMPLE)]
    return rows[chosen]


def _is_derived(column: Field, splits: list[_Outputs], is_blind: bool) -> bool:
    if column.is_vectors or column.is_empty:
        return False
    if not column.is_numeric and (column.is_dates or len(column.levels[1]) > MOST_BANDS):
        return False
    samples = [_sample(column, split.rows) for split in splits]
    if is_blind and len(np.unique(np.concatenate(samples))) == 1:  # where nothing is wrong, `hit` never varies
        return True
    pairs = list(zip(splits, samples, strict=True))
    shown = [(split, own) for split, own in pairs if split.explains(own, column, by_bands=True)]
    if not shown or any(split.explains(own, column, by_bands=False) for split, own in shown):
        return bool(shown)
    return not any(split.mixes(own) for split, own in pairs)


def _sample(column: Field, rows: np.ndarray) -> np.ndarray:
    """Numbers, or a category's codes."""
    if not column.is_numeric:
        codes = column.levels[0][rows]
        return np.where(codes < 0, np.nan, codes)
    part, own = column.within(rows)
    if part is None or part.table.is_empty(part.name):
        return np.full(len(rows), np.nan)
    return part.table.numbers(part.name)[own].astype(float)


class _Outputs:
    """What can be computed from a sample of one split's labels, predictions and scores."""

    def __init__(self, rows: np.ndarray, count: int, answers: Answers, schema: Schema) -> None:
        given = [each for each in (answers.prediction, answers.scores) if each is not None and is_present(each).any()]
        usable = np.full(len(rows), bool(given) and answers.label is not None)
        for each in (*given, answers.label) if usable.any() else ():
            usable &= is_present(each) if each is not None else False
        self.rows, self._count, self.is_flawless = rows[usable], count, False
        if len(self.rows) <= 2:
            return
        label, prediction, scores, confidence = (
            each[usable] if each is not None and is_present(each[usable]).all() else None
            for each in (answers.label, answers.prediction, answers.scores, answers.confidence)
        )
        assert label is not None
        with np.errstate(all="ignore"):
            formulas = FORMULAS[str(schema.task)](label, prediction, scores, schema.scores != "raw")
        self._errors, self._plain = formulas.errors, len(formulas.outputs)
        self._own = [*formulas.outputs, *formulas.certainties, *([] if confidence is None else [confidence])]
        self._has_classes = bool(schema.classes)
        self._label = label if label.ndim == 1 else pd.factorize(pd.Series([*map(bytes, label)]))[0]
        self._score = scores if scores is not None and scores.ndim == 1 else None
        self.is_flawless = self._has_classes and not self._errors[0].any()
        self._ranks = np.array([_standard_ranks(each) for each in (self._label, *self._errors, *self._own)])
        self._glance = np.linspace(0, len(self.rows) - 1, min(GLANCE, len(self.rows))).astype(int)
        orders = [np.argsort(each[self._glance]) for each in (*self._errors, *self._own)]
        if self._score is not None:  # the order of a loss with class weights
            orders.append(np.lexsort((self._errors[1][self._glance], label[self._glance])))
        self._orders = self._glance[np.array(orders)]
        self._outputs = [(each, len(np.unique(each))) for each in (*self._errors, *self._own)]
        self._whole_orders = np.array([np.argsort(each) for each, _ in self._outputs])

    def _is_unrelated(self, numbers: np.ndarray) -> bool:
        """At a glance: in the order of every output, it goes up about as often as down. Most features end here."""
        with np.errstate(invalid="ignore"):
            steps = np.diff(numbers[self._orders])
        ups, downs = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
        return bool((np.minimum(ups, downs) > 0.25 * np.maximum(ups + downs, MOST_BANDS)).all())

    def mixes(self, numbers: np.ndarray) -> bool:
        """Whether the column's levels overlap in every output."""
        codes, levels = pd.factorize(numbers)
        return 1 < len(levels) <= MOST_BANDS and not any(_are_bands(codes, each, np.inf) for each, _ in self._outputs)

    def explains(self, numbers: np.ndarray, column: Field, by_bands: bool) -> bool:
        """Without `by_bands`, only its name can make a band of a column."""
        is_unrelated = self._is_unrelated(numbers) and not names.DOUBTFUL_DERIVED.fullmatch(column.key)
        if is_unrelated and len(set(numbers[self._glance].tolist())) > MOST_BANDS:
            return False
        known = np.isfinite(numbers)
        distinct = np.unique(numbers[known])
        if len(distinct) < 2 or known.mean() < 0.5:
            return False
        if len(distinct) <= MOST_BANDS:
            codes = np.where(known, distinct.searchsorted(numbers), -1)
            if self._explains_levels(codes, column, by_bands):
                return True
        return (
            column.is_numeric
            and len(distinct) > 2
            and not is_unrelated
            and self._explains_numbers(numbers, known, column)
        )

    def _explains_numbers(self, numbers: np.ndarray, known: np.ndarray, column: Field) -> bool:
        ranks = self._ranks if known.all() else np.array([_standard_ranks(each[known]) for each in self._ranks])
        with_label, *rest = np.abs(ranks @ _standard_ranks(numbers[known]))
        with_errors, with_outputs, with_certainty = (
            each.max(initial=0) for each in np.split(rest, [len(self._errors), len(self._errors) + self._plain])
        )
        if names.DOUBTFUL_DERIVED.fullmatch(column.key) and max(rest) > CLOSE and known.sum() >= values.ENOUGH_ROWS / 2:
            return True
        if known.sum() < values.ENOUGH_ROWS:
            return False
        # What follows as well from the label alone may be a leak, and stays.
        if max(with_errors, with_certainty) > max(EXACT, with_label, with_outputs) + 1e-9:
            return True
        if self._is_loss_by_class(numbers, known):
            return True
        # A model's only feature is in step with its score too, so these must be the very numbers, or ranks.
        return max(with_outputs, with_certainty) > EXACT and (
            self._is_copy(numbers, known) or self._is_rank(numbers[known])
        )

    def _is_loss_by_class(self, numbers: np.ndarray, known: np.ndarray) -> bool:
        """With class weights, a loss still rises with the score in one class and falls in the other."""
        if self._score is None:
            return False
        sides = [known & (self._label == code) for code in (0, 1)]
        if min(side.sum() for side in sides) < 10:
            return False
        rising, falling = (_standard_ranks(numbers[side]) @ _standard_ranks(self._score[side]) for side in sides)
        return bool(rising * falling < -EXACT)

    def _is_copy(self, numbers: np.ndarray, known: np.ndarray) -> bool:
        """A forecast that repeats the last value equals a real feature, so only scores count."""
        if not self._has_classes:
            return False
        copies = (np.abs(numbers[known] / scale - own[known]).max() for own in self._own for scale in (1, 100))
        return any(difference < 0.0051 for difference in copies)

    def _is_rank(self, numbers: np.ndarray) -> bool:
        """Evenly spread from 1 to the number of rows, or from 0 to 1 or 100."""
        even = np.linspace(0, 1, len(numbers))
        slack = 0.011 + (1 / len(numbers) if len(numbers) == self._count else 2 / math.sqrt(len(numbers)))
        return any(np.abs(np.sort(numbers) / top - even).max() < slack for top in (self._count, 1, 100))

    def _explains_levels(self, codes: np.ndarray, column: Field, by_bands: bool) -> bool:
        counts, known = np.bincount(codes[codes >= 0]), codes >= 0
        if self._has_classes and values.determines(self._label[known], codes[known]):
            return False  # it follows from the label alone, and may be a leak
        is_named = names.matches(column.name, (names.VERDICT, names.SCORE_BAND, *names.LABEL))
        orders = math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts)
        if not is_named and orders - math.lgamma(len(counts) + 1) < -math.log(BY_CHANCE):
            return False
        if self._has_classes and self._says_whether_right(codes[known], known):
            return True
        may_be_band = is_named or (by_bands and not self._gives_label_away(codes[known], known))
        if may_be_band and self._bands_an_output(codes, len(counts), np.inf if is_named else WIDEST_GAP):
            return True
        return self._is_verdict_at_some_threshold(codes, len(counts))

    def _bands_an_output(self, codes: np.ndarray, levels: int, widest_gap: float) -> bool:
        # In an output's order, its bands change only where they meet and around rows that are shared or missing.
        changes = np.count_nonzero(np.diff(codes[self._whole_orders]), axis=1)
        possible = changes <= levels + 2 * (SHARED * len(codes) + np.count_nonzero(codes < 0))
        outputs = (
            each for (each, distinct), own in zip(self._outputs, possible, strict=True) if own and distinct > levels
        )
        return any(_are_bands(codes, each, widest_gap) for each in outputs)

    def _says_whether_right(self, codes: np.ndarray, known: np.ndarray) -> bool:
        """Correct or Wrong; TP, FP, TN or FN."""
        wrong = self._errors[0][known] > 0
        if not wrong.any() or not values.determines(codes, wrong):
            return False
        return values.determines(2 * self._label[known] + wrong, codes)

    def _gives_label_away(self, codes: np.ndarray, known: np.ndarray) -> bool:
        """A flag that nearly settles the label also parts the scores of a model that used it."""
        if not self._has_classes:
            return False
        label = self._label[known]
        purities = [np.bincount(label[codes == code]).max() / np.sum(codes == code) for code in np.unique(codes)]
        return (max if len(purities) == 2 else min)(purities) >= PURE

    def _is_verdict_at_some_threshold(self, codes: np.ndarray, levels: int) -> bool:
        """In each class, one threshold on the score parts the levels, but they do not lie in one order in both."""
        if self._score is None or levels > 4 or values.cuts(codes, self._score):
            return False
        sides = [np.where(self._label == code, codes, -1) for code in (0, 1)]
        if any(len(np.unique(side[side >= 0])) != 2 or not values.cuts(side, self._score) for side in sides):
            return False
        highs = [side[np.argmax(np.where(side >= 0, self._score, -np.inf))] for side in sides]
        is_high = np.where(self._label == 1, codes == highs[1], codes == highs[0])
        return values.cuts(np.where(codes >= 0, is_high, -1), self._score)


def _are_bands(codes: np.ndarray, output: np.ndarray, widest_gap: float) -> bool:
    ranges = values.ranges_of(codes, output)
    gaps = ranges[1:, 0] - ranges[:-1, 1]
    if not len(gaps) or (gaps < 0).any():
        return False
    is_shared = np.isin(output, ranges[1:, 0][gaps == 0])  # rounding can put a few rows on both sides of a cut
    if is_shared.mean() >= SHARED:
        return False
    if widest_gap == np.inf:
        return True
    # Levels with thin tails have wide steps beside their gaps, but the gaps add up.
    if (gaps - np.diff(np.unique(output)).min()).sum() > max(ALL_GAPS, 3 * len(ranges) / len(output)) * np.ptp(ranges):
        return False
    luck = 1 + 2 / len(gaps)  # a lone gap is far more often wide by chance than the median of several
    return bool(np.median(gaps - luck * widest_gap * _steps_beside(ranges, output)) <= 0)


def _steps_beside(ranges: np.ndarray, output: np.ndarray) -> np.ndarray:
    """For each two neighbouring bands, the mean step between the distinct values on either side of their gap."""
    distinct = np.unique(output).astype(float)
    steps = [np.diff(distinct[(low <= distinct) & (distinct <= high)]) for low, high in ranges]
    beside = (np.r_[lower[-BESIDE:], upper[:BESIDE]] for lower, upper in pairwise(steps))
    return np.array([each.mean() if len(each) else 0.0 for each in beside])


def _standard_ranks(numbers: np.ndarray) -> np.ndarray:
    """Their dot product is a rank correlation."""
    _, inverse, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[inverse] - len(numbers) / 2
    return ranks / max(float(np.linalg.norm(ranks)), 1e-12)
