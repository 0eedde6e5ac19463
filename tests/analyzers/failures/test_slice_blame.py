import numpy as np
import pytest

from reportgen.analyzers.failures import slices
from tests.analyzers.failures.support import calibrated, flipped
from tests.analyzers.plan.support import thirds, tried


@pytest.mark.parametrize(("flipped_share", "fault", "advice"), [(1, "model", "Switch"), (0.5, "data", "Check how")])
def test_a_weak_slice_says_whose_fault_it_is(flipped_share, fault, advice):
    frame = calibrated(7500, slope=3)
    run = thirds(flipped(frame, (frame.z > 0.85) & (np.random.default_rng(1).random(7500) < flipped_share)))
    (finding,) = tried(slices, run, declared=True).findings
    assert finding.evidence["fault"] == fault and finding.advice.startswith(advice)
    assert "underfit" not in finding.explained_by
