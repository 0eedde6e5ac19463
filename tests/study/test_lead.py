import numpy as np
import pytest

from reportgen.analyzers.failures.fit_measures import rival_of
from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Z95, Difference
from reportgen.study import lead
from reportgen.study.rivalry import rivalry_of
from reportgen.tasks.classification import ROC_AUC
from tests.analyzers.failures.support import calibrated, study_of


def contest_of(frame, train=300):
    return rivalry_of(study_of({"train": frame[:train], "val": frame[train:]}, declared=True), [])


def second_look(monkeypatch, own, across, has_leak=False):
    """Each lead is given as its share of the model's error, and its z."""

    def gain(share, z):
        half = Z95 * share / z
        return Difference(Estimate(share, share - half, share + half), z)

    contest = contest_of(calibrated(400))
    monkeypatch.setattr(lead, "error_left", lambda *given: 1.0)
    monkeypatch.setattr(lead, "improvement", lambda *given: gain(*own))
    monkeypatch.setattr(lead, "_on_training_rows", lambda *given: None)
    monkeypatch.setattr(lead, "_across_splits", lambda *given: gain(*across))
    return lead.lead_of(contest.challenger, ROC_AUC, contest.held, None, has_leak)


@pytest.mark.parametrize(
    ("own", "across", "z"),
    [
        ((0.2, 3.9), (-0.01, -0.1), 1.0),
        ((0.2, 3.9), (0.01, 0.1), 3.9),
        ((0.2, 4.1), (-0.01, -0.1), 4.1),
        ((0.151, 1.5), (0.151, 2.5), 2.5),
        ((0.149, 1.5), (0.2, 2.5), 1.5),
        ((0.2, 1.5), (0.149, 2.5), 1.5),
        ((0.2, 1.5), (0.6, 2.5), 1.5),
        ((0.2, 0.9), (0.2, 2.5), 0.9),
    ],
)
def test_cross_validation_confirms_or_withdraws_only_a_doubtful_lead(monkeypatch, own, across, z):
    assert second_look(monkeypatch, own, across).z == z


def test_leaking_training_rows_confirm_nothing(monkeypatch):
    assert second_look(monkeypatch, (0.2, 1.5), (0.2, 2.5), has_leak=True).z == 1.5


def test_the_second_measure_is_the_challengers_folds_less_the_models_held_out_score():
    contest = contest_of(calibrated(1200).assign(y_score=lambda rows: 1 / (1 + np.exp(-rows.z))), 900)
    across = lead._across_splits(contest.challenger, ROC_AUC, contest.held)
    assert across.z > 3
    assert across.value == pytest.approx(lead.improvement(ROC_AUC, contest.held).value, abs=0.06)


def test_there_is_none_where_the_held_out_rows_are_unlike_the_training_rows():
    frame = calibrated(1200)
    frame["y_true"] = frame.y_true.where(frame.index < 900, (frame.x > 0).astype(int))
    contest = contest_of(frame, 900)
    assert lead._across_splits(contest.challenger, ROC_AUC, contest.held) is None


@pytest.mark.parametrize(("on_test", "may_warn"), [(0.02, False), (0.04, True)])
def test_a_doubtful_lead_that_does_not_hold_on_test_is_no_alarm(monkeypatch, on_test, may_warn):
    frame = calibrated(900).assign(y_score=lambda rows: 1 / (1 + np.exp(-rows.z)))
    study = study_of({"train": frame[:300], "val": frame[300:600], "test": frame[600:]}, declared=True)
    contest = rivalry_of(study, [])

    def improvement(metric, rows):
        value = on_test if rows is contest.test else 0.1
        return Difference(Estimate(value, value - 0.08, value + 0.08), Z95 * value / 0.08)

    for module in ("lead", "gains"):
        monkeypatch.setattr(f"reportgen.study.{module}.improvement", improvement)
    monkeypatch.setattr(lead, "_out_of_fold", lambda *given: None)
    rival = rival_of(study, contest)
    assert (rival.lead.z > Z95, rival.is_in_plan) == (may_warn, True)
