"""What a column's values say about it, where its name leaves a doubt."""

from __future__ import annotations

import numpy as np

from reportgen.core.spelling import label_key
from reportgen.inputs.answers import usable
from reportgen.inputs.field import Field

ROUNDING = 1e-6  # how far float error takes a probability past 0 or 1
ENOUGH_ROWS = 20  # with fewer, all-different values and exact agreement say nothing
MANY_LEVELS = 2000  # a column with more is an identifier even where some of its values repeat
FEW_LEVELS = 50  # a `store_id` with no more levels than this is a category


def is_filled(column: Field) -> bool:
    return not column.is_empty


def mostly_numbers(column: Field) -> bool:
    """A model's outputs are still numbers where it wrote `error` or `timeout` in some rows."""
    if column.is_empty or column.is_vectors:
        return False
    if column.is_numeric:
        return True
    return column.share_matching(r"^[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?%?$", by_level=True) > 0.5


def output_numbers(column: Field) -> np.ndarray:
    """NaN for words, infinities and overflows."""
    return usable(column.numbers_among_words())


def has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())


def within_unit(values: np.ndarray, slack: float = ROUNDING) -> bool:
    """Whether every finite value could be a probability."""
    if not values.size or -slack <= values.min() <= values.max() <= 1 + slack:  # spares copies of a large matrix
        return True
    return not (((values < -slack) | (values > 1 + slack)) & np.isfinite(values)).any()


def could_be_probability(column: Field) -> bool:
    return mostly_numbers(column) and within_unit(values := output_numbers(column)) and has_fractions(values)


def could_be_confidence(values: np.ndarray, classes: int) -> bool:
    """The likeliest of k classes has a probability of at least 1/k."""
    return not ((values < 0.9 / (classes + 1)) | (values > 1 + ROUNDING)).any()


def sum_to(whole: int, values: np.ndarray) -> bool:
    """Allows for rounding to two decimals."""
    totals = values.sum(axis=1, dtype=np.float64)
    totals = totals[np.isfinite(totals)]
    slack = min(0.1, 0.0051 * values.shape[1])
    return len(totals) > 0 and bool(np.mean(np.abs(totals / whole - 1) <= slack) > 0.99)


def are_shares(values: np.ndarray) -> bool:
    return values.shape[1] > 1 and (sum_to(1, values) or sum_to(100, values))


def side_by_side(columns: list[Field]) -> np.ndarray:
    return np.column_stack([output_numbers(column) for column in columns])


def holds_marks(column: Field) -> bool:
    """Nothing but 0 and 1, or false and true."""
    if column.is_empty or column.is_vectors or column.head(50).nunique() > 4:
        return False
    return len(column.levels[1]) <= 6 and set(map(label_key, column.levels[1])) <= {"0", "1", "na", "nan"}


def is_varied(column: Field, levels: int = ENOUGH_ROWS) -> bool:
    """More than so many different values or, in a short column, different values in most rows."""
    return bool(len(column.counts) > min(levels, column.counts.sum() / 2))


def is_prose(column: Field) -> bool:
    if column.is_numeric or not column.is_text or not is_varied(column):
        return False
    return bool(np.average(column.levels[1].str.count(" "), weights=column.counts) >= 2)


def first_table_counts(column: Field) -> np.ndarray:
    """The rows of each value in the first table that has any, since another split may number its rows anew."""
    pieces = np.split(column.levels[0], np.cumsum(column.sizes)[:-1])
    codes = next((piece[piece >= 0] for piece in pieces if (piece >= 0).any()), pieces[0][:0])
    counts = np.bincount(codes)
    return counts[counts > 0]


def share_values(first: Field, second: Field) -> bool:
    return not (first.is_vectors or second.is_vectors) and bool(first.levels[1].isin(second.levels[1]).any())


def same_partition(first: Field, second: Field) -> bool:
    """Whether two columns say the same where both are filled, as a class's number and its name do."""
    if first.is_vectors or second.is_vectors:
        return False
    (a, a_texts), (b, b_texts) = first.levels, second.levels
    both = (a >= 0) & (b >= 0)
    a, b = a[both], b[both]
    if not both.any():
        return False
    if len(a_texts) > len(a) / 2:  # any two columns of all-different values are one-to-one
        return a_texts[a].equals(b_texts[b])
    return determines(a, b) and determines(b, a)


def same_order(first: Field, second: Field) -> bool:
    """Whether one quantity is the other on another scale."""
    if not (first.is_numeric and second.is_numeric):
        return False
    a, b = first.numbers(), second.numbers()
    both = np.isfinite(a) & np.isfinite(b)
    a, b = a[both], b[both]
    return len(np.unique(b)) > 5 and len(np.unique(a)) > 5 and bool((np.diff(b[np.lexsort((b, a))]) >= 0).all())


def determines(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether rows with one code in `a`, which is not negative, have one value in `b`."""
    image = np.zeros(a.max(initial=0) + 1, dtype=b.dtype)
    image[a] = b
    return np.array_equal(image[a], b)


def cuts(codes: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether thresholds on the numbers give the codes, but for ties."""
    return bool((np.diff(ranges_of(codes, numbers).ravel()) >= 0).all())


def ranges_of(codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The lowest and highest number under each code, in rising order."""
    known = (codes >= 0) & np.isfinite(numbers)
    codes, numbers = codes[known], numbers[known]
    low, high = (np.full(codes.max(initial=0) + 1, end) for end in (np.inf, -np.inf))
    np.minimum.at(low, codes, numbers.astype(float, copy=False))
    np.maximum.at(high, codes, numbers.astype(float, copy=False))
    return np.column_stack([low, high])[np.lexsort((high, low))[: np.count_nonzero(low <= high)]]
