import numpy as np
import pandas as pd
import pytest

from reportgen.stats.binning import CELLS_AT_ONCE, WIDTH, edges_below, find_bins, level_sums


@pytest.mark.parametrize("shape", [(0, 5), (3, 0), (450, 1_000), (2, CELLS_AT_ONCE + 1)])
def test_level_sums_are_those_of_each_column_alone(shape):
    rng = np.random.default_rng(0)
    codes = rng.integers(WIDTH, size=shape, dtype=np.uint8)
    for values in (None, rng.normal(size=shape[1])):
        expected = np.array([np.bincount(column, values, WIDTH) for column in codes]).reshape(-1, WIDTH)
        assert np.array_equal(level_sums(codes, values), expected)
    several = rng.normal(size=(3, shape[1]))
    assert np.array_equal(level_sums(codes, several), [level_sums(codes, values) for values in several])


def test_edges_below_agrees_with_searchsorted():
    edges = np.linspace(0, 1, 11)[1:-1]
    values = np.r_[np.random.default_rng(0).random(500), edges]
    for each in (values, values.astype(np.float32)):
        assert np.array_equal(edges_below(edges, each), np.searchsorted(edges, each))


@pytest.mark.parametrize(("values", "is_named"), [(12, True), (13, False)])
def test_a_column_of_a_few_numbers_has_a_level_for_each(values, is_named):
    column = pd.Series(np.r_[np.arange(values).repeat(20), [np.nan] * 5])
    assert find_bins([column], least=10).names == tuple(map(str, range(values))) * is_named
