import pytest

from reportgen.analyzers.plan import unmeasured
from tests.analyzers.failures.support import calibrated
from tests.analyzers.plan.support import found, tried

CONTRADICTED = found("suspect-labels", evidence={"beyond_overconfidence": True})


@pytest.mark.parametrize(
    ("findings", "actions"),
    [
        ([found("search-edge"), found("trained-too-long")], ["use-checkpoint", "widen-search"]),
        ([found("trained-too-long", accepted=True)], []),
        ([CONTRADICTED], ["fix-labels"]),
        ([CONTRADICTED, found("underfit")], []),
        ([found("suspect-labels", evidence={"beyond_overconfidence": False})], []),
        ([found("suspect-labels", evidence={"conflicting_rows": 2}), found("underfit")], ["fix-labels"]),
        ([found("suspect-labels", evidence={"conflicting_rows": 1})], []),
    ],
)
def test_a_step_needs_its_evidence_and_has_no_figure(findings, actions):
    steps = tried(unmeasured, {"val": calibrated(100)}, *findings).steps
    assert [(step.action, step.gain, step.how) for step in steps] == [(each, None, "Advice.") for each in actions]
