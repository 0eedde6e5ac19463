import math

import numpy as np
import pytest

from reportgen.stats.selection import is_tied, optimism


def test_more_candidates_need_stronger_evidence():
    assert not is_tied(0.049, tried=2) and is_tied(0.051, tried=2)
    assert not is_tied(0.0049, tried=11) and is_tied(0.0051, tried=11)


def test_the_luck_of_equal_candidates_is_the_expected_maximum():
    assert optimism(np.zeros(2), np.eye(2)) == pytest.approx(1 / math.sqrt(math.pi), rel=0.03)


def test_a_clear_winner_and_shared_noise_bring_no_luck():
    assert optimism(np.array([50.0, 0.0]), np.eye(2)) == pytest.approx(0, abs=0.02)
    assert optimism(np.zeros(3), np.ones((3, 3))) == pytest.approx(0, abs=1e-6)
