import numpy as np
import pytest

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Z95, Difference
from reportgen.study import rivalry
from reportgen.study.closure import Closure
from reportgen.tasks.classification import ROC_AUC
from tests.analyzers.failures.support import calibrated, study_of
from tests.analyzers.plan.support import found


def gain_with(z, value=0.05):
    return Difference(Estimate(value, value - Z95 * value / z, value + Z95 * value / z), z)


@pytest.mark.parametrize(("new", "compared"), [(49, 149), (50, 50)])
def test_copies_of_training_rows_are_not_compared_where_enough_others_remain(monkeypatch, new, compared):
    monkeypatch.setattr(rivalry, "_owes_nothing", lambda *given: False)
    frame = calibrated(200 + new)
    assert len(rivalry.rivalry_of(study_of({"train": frame[:200], "val": frame[100:]}), []).held.model) == compared


@pytest.mark.parametrize(
    ("z", "rows", "is_pooled"),
    [(0.95, "validation", False), (1.05, "validation and test together", True), (2.5, "validation", True)],
)
def test_the_test_split_confirms_only_a_lead_that_validation_suggests(monkeypatch, z, rows, is_pooled):
    frame, gains = calibrated(600), iter([gain_with(z), gain_with(5)])
    study = study_of({"train": frame[:200].drop(columns="y_score"), "val": frame[200:400], "test": frame[400:]})
    contest = rivalry.rivalry_of(study, [])
    monkeypatch.setattr("reportgen.study.lead.improvement", lambda metric, rows: next(gains))
    lead = contest.lead(ROC_AUC)
    assert (lead.rows, lead.z) == (rows, pytest.approx(2 / np.hypot(1 / z, 1 / 5) if is_pooled else z))


def test_training_folds_confirm_a_lead_over_a_model_that_is_too_simple():
    frame = calibrated(1690, seed=1)
    frame["y_score"] = 0.3 + 0.2 * (frame.x > -0.8) + 0.2 * (frame.x > 0.8)
    lead = rivalry.rivalry_of(study_of({"train": frame[:1600], "val": frame[1600:]}), [])
    assert rivalry.improvement(ROC_AUC, lead.held).z < 3 < 4 < lead.lead(ROC_AUC).z


@pytest.mark.parametrize(("share", "is_listed"), [(0.079, False), (0.081, True)])
def test_a_new_model_must_remove_enough(monkeypatch, share, is_listed):
    frame = calibrated(600).assign(y_score=lambda rows: 1 / (1 + np.exp(-rows.x - rows.z)))
    contest = rivalry.rivalry_of(study_of({"train": frame[:300], "val": frame[300:]}), [])
    gain = gain_with(5, share * (1 - ROC_AUC.point(contest.held.model)))
    monkeypatch.setattr(rivalry, "_lead", lambda *given: rivalry.Lead(gain, "validation", 5))
    assert bool(contest.gain()) == is_listed


@pytest.mark.parametrize(("poorest_on_new", "compared"), [(True, 400), (False, 200)])
def test_all_rows_measure_a_lead_only_if_it_is_as_large_where_no_leak_reaches(poorest_on_new, compared):
    frame = calibrated(800)
    frame["y_score"] = frame.y_score.mask((frame.index >= 600) == poorest_on_new, 1 / (1 + np.exp(-frame.z)))
    leak = found("near-duplicates", closure=Closure(untouched={"val": np.arange(400) >= 200}))
    study = study_of({"train": frame[:400].drop(columns="y_score"), "val": frame[400:]}, declared=True)
    assert len(rivalry.rivalry_of(study, [leak]).held.model) == compared
