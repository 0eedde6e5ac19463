import re

import numpy as np
import pytest

from tests.analyzers.failures.support import calibrated
from tests.analyzers.quality.support import binary, raised, section
from tests.runs import build, finding


def costly(val=None, **given):
    return raised("thresholds", "costly-threshold", val, **given)


def test_dear_misses_call_for_a_lower_threshold():
    found = costly(binary(3000), test=binary(3000, seed=1), cost_fn=9)
    assert found.evidence.threshold == pytest.approx(0.1, abs=0.05)
    scores = binary(100_000)["scores"]
    now, best = (np.where(scores >= cut, 1 - scores, 9 * scores).sum() for cut in (0.5, 0.1))
    assert found.evidence.saving == pytest.approx(1 - best / now, abs=0.04)


def test_the_best_threshold_in_theory_is_left_alone():
    assert not any(costly(binary(300, seed), cost_fn=9, threshold=0.1) for seed in range(30))
    assert section("thresholds", binary(5000), cost_fn=9, threshold=0.1).outcome == "passed"


@pytest.mark.parametrize(("mended", "flagged"), [(45, False), (55, True)])
def test_the_saving_must_be_a_twentieth_of_the_cost(mended, flagged):
    counts = [3000, 1000 - mended, mended, 3000]
    rows = {"label": np.repeat([0, 1, 1, 1], counts), "scores": np.repeat([0.1, 0.1, 0.4, 0.9], counts)}
    assert bool(costly(rows, cost_fn=2)) == flagged


def test_a_saving_that_fails_on_test_is_no_finding():
    test = binary(seed=1)
    assert not costly(binary(), test=test | {"scores": 0.3 + 0.4 * test["label"]}, cost_fn=9)


def test_without_costs_a_large_saving_is_unclear():
    found = section("thresholds", binary() | {"scores": binary()["scores"] ** 8})
    assert (found.outcome, list(found.findings)) == ("unclear", [])
    assert section("thresholds", binary()).outcome == "informs"


@pytest.mark.parametrize("options", [{}, {"redact": True}, {"seal_test": True}])
def test_the_finding_and_the_plan_give_the_same_savings(options):
    report = build({"val": calibrated(2000), "test": calibrated(2000, slope=3, seed=1)}, cost_fn=6, **options)
    found, step = finding(report, "costly-threshold"), report.plan.steps[0]
    shares = re.findall(r"\d+%", found.title)
    assert shares == re.findall(r"\d+%", step.worth)
    assert len(set(shares)) == (1 if "seal_test" in options else 2)
    assert found.evidence["saving"] == step.gain.share


def test_without_costs_only_the_plan_puts_a_figure_on_the_saving():
    frame = calibrated(2000)
    report = build({"val": frame.assign(y_score=frame.y_score**8)})
    assert "move-threshold" in [step.action for step in report.plan.steps]
    assert re.fullmatch(
        r"If both errors cost the same, move the threshold[^%]+", report.sections["thresholds"].next_step
    )
