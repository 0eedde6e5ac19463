import numpy as np
import pytest

from benchmarks import streaky
from reportgen.analyzers.trust import worse_on_test
from reportgen.analyzers.trust.decay import dated_rows, find_decay
from tests.forecasts import in_time, study_of, walk

ALONG = np.linspace(0, 1, 400)
NOISE = np.random.default_rng(0).normal(size=400)


def falls(errors, frame=None):
    """Whether a decay is proven, and whether test is proven worse."""
    frame = walk(400) if frame is None else frame
    study = study_of(in_time(frame.assign(y_pred=frame.y_true + errors), 0, 0.5))
    decay = find_decay(study, dated_rows(study))
    return bool(decay and decay.proven), bool(worse_on_test.analyze(study).findings)


@pytest.mark.parametrize("errors", [NOISE * (1 + 2 * ALONG), NOISE + 5 * ALONG, NOISE + 4 * (ALONG > 0.75)])
def test_a_decline_is_not_excused_as_one_long_streak(errors):
    assert falls(errors) == (True, True)


def test_streaks_alone_are_no_decline():
    rng = np.random.default_rng(0)
    assert not any(any(falls(streaky.errors(rng, 0.85, 400, streaky.Panel(1, 0)))) for _ in range(15))


def test_errors_may_grow_with_the_level():
    growth = 1 + 4 * ALONG
    assert falls(NOISE * growth, walk(400).assign(y_true=100 * growth + NOISE)) == (False, False)
