import numpy as np
import pytest

from reportgen.stats.pieces import CELLS, columns_of, row_blocks


@pytest.mark.parametrize("shape", [(0, 3), (5, 1), (9_000, 37), (3, CELLS + 1)])
def test_the_pieces_make_up_the_matrix(shape):
    matrix = np.random.default_rng(0).random(shape)
    assert np.array_equal(np.vstack([matrix[block] for block in row_blocks(matrix)]), matrix)
    assert np.array_equal(list(columns_of(matrix)), matrix.T)
