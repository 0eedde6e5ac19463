import numpy as np
import pytest

from reportgen.stats.binning import CELLS_AT_ONCE, WIDTH, level_sums


@pytest.mark.parametrize("shape", [(0, 5), (3, 0), (70, 1_000), (2, CELLS_AT_ONCE + 1)])
def test_level_sums_are_those_of_each_column_alone(shape):
    rng = np.random.default_rng(0)
    codes = rng.integers(WIDTH, size=shape, dtype=np.uint8)
    for values in (None, rng.normal(size=shape[1])):
        expected = np.array([np.bincount(column, values, WIDTH) for column in codes]).reshape(-1, WIDTH)
        assert np.array_equal(level_sums(codes, values), expected)
