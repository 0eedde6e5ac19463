from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Z95, Difference
from reportgen.study import lead
from reportgen.study.challenger import matched
from reportgen.study.gains import is_clear
from reportgen.tasks.classification import ACCURACY, ROC_AUC
from reportgen.tasks.regression import RMSE
from tests.analyzers.failures.support import calibrated, study_of


def around(value, error):
    return Difference(Estimate(value, value - Z95 * error, value + Z95 * error), value / error)


def noisy_against_true(rows, seed=0):
    frame = calibrated(rows, seed=seed)
    model = study_of(frame.assign(y_score=expit(2 * frame.x + 1.5 * frame.z))).searched()
    return matched(model, np.column_stack([1 - frame.y_score, frame.y_score]))


def test_the_implied_lead_is_scikit_learns_on_labels_weighted_by_the_challenger():
    rows = noisy_against_true(300)
    chance = rows.challenger.scores
    ours, theirs = (
        1 - roc_auc_score(np.repeat([0, 1], 300), np.tile(each.scores, 2), sample_weight=np.r_[1 - chance, chance])
        for each in (rows.model, rows.challenger)
    )
    assert lead.implied_lead(ROC_AUC, rows).value == pytest.approx(ours - 1.1 * theirs, rel=0.05)


def test_for_a_number_the_distance_between_the_models_adds_to_the_challengers_error():
    truth, noise, stray = np.random.default_rng(0).normal(size=(3, 200))
    model = study_of(pd.DataFrame({"y_true": truth + noise, "y_pred": truth + stray})).searched()
    expected = np.sqrt(np.mean(noise**2 + stray**2)) - 1.1 * np.sqrt(np.mean(noise**2))
    assert lead.implied_lead(RMSE, matched(model, truth)).value == pytest.approx(expected)


def test_for_several_classes_labels_are_drawn_as_the_challenger_expects_them():
    model = study_of(pd.DataFrame({"y_true": list("abc") * 20, "y_pred": list("bab") * 20})).searched()
    implied = lead.implied_lead(ACCURACY, matched(model, np.tile([0.1, 0.1, 0.8], (60, 1))))
    assert implied.value == pytest.approx(0.9 - 1.1 * 0.2, abs=0.005)


def test_on_few_rows_a_real_lead_is_more_often_clear_and_less_overstated():
    rows = noisy_against_true(40 * 70)
    parts = [rows.take(part) for part in np.arange(40 * 70).reshape(40, -1)]
    plain, allowed = (
        [gain.estimate.value for part in parts if is_clear(gain := lead.lead_of(ROC_AUC, part, "", None, same))]
        for same in (False, True)
    )
    assert len(allowed) > 1.5 * len(plain)
    assert np.mean(allowed) == pytest.approx(lead.improvement(ROC_AUC, rows).value, rel=0.2)
    assert np.mean(allowed) < np.mean(plain)


@pytest.mark.parametrize(
    ("own", "implied", "value"),
    [
        ((0.4, 0.1), 0.29, 0.4),
        ((0.4, 0.1), 0.27, 0.335),
        ((0.19, 0.1), 0.21, 0.2),
        ((0.4, 0.1), 0.12, 0.4),
        ((0.4, 0.1), 0.13, 0.265),
    ],
)
def test_a_clear_lead_stands_unless_the_allowance_moves_it_much(own, implied, value):
    assert lead.tempered(around(*own), around(implied, 0.1)).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("z", "may_imply", "has_test", "rows"),
    [
        (0.95, True, True, "validation"),
        (1.05, True, True, "validation, allowing for luck"),
        (1.05, False, False, "validation"),
        (1.05, False, True, "validation and test together"),
        (2.0, False, True, "validation"),
    ],
)
def test_other_evidence_counts_only_where_the_labels_hint_at_a_lead(monkeypatch, z, may_imply, has_test, rows):
    held = noisy_against_true(100)
    test = replace(held) if has_test else None
    monkeypatch.setattr(lead, "improvement", lambda metric, given: around(0.05, 0.05 / (z if given is held else 5)))
    monkeypatch.setattr(lead, "implied_lead", lambda *given: around(0.1, 0.02))
    gain = lead.lead_of(ROC_AUC, held, "validation", test, may_imply)
    assert (gain.rows, gain.estimate.low > 0) == (rows, z > 1 and (may_imply or has_test))


def test_a_test_split_that_is_unlike_validation_is_not_pooled(monkeypatch):
    held = noisy_against_true(100)
    monkeypatch.setattr(lead, "improvement", lambda metric, given: around(0.015 if given is held else 0.2, 0.01))
    assert lead.lead_of(ROC_AUC, held, "validation", replace(held), False).rows == "validation"
