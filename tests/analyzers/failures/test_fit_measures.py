from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.failures import fit_measures
from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Difference
from reportgen.study.challenger import Paired, challenge
from reportgen.tasks.classification import ROC_AUC
from reportgen.tasks.regression import R2
from tests.analyzers.failures.support import calibrated, study_of


def missing_by(error, outlier=0.0):
    label = np.random.default_rng(0).normal(0, 3, 4000)
    prediction = label + error * (-1.0) ** np.arange(4000) * (1 + np.arange(4000) % 3 / 100)
    prediction[0] += outlier
    return pd.DataFrame({"y_true": label, "y_pred": prediction})


@pytest.mark.parametrize(
    ("error", "outlier", "proven"), [(1.08, 0, False), (1.12, 0, True), (1.18, 100, False), (1.27, 100, True)]
)
def test_a_gap_needs_the_error_to_grow_and_mae_can_prove_it(error, outlier, proven):
    study = study_of({"train": missing_by(1), "val": missing_by(error, outlier)})
    assert (fit_measures.measure_fit(study).gap.z > 3) == proven


@pytest.mark.parametrize(("error", "proven"), [(0.93, False), (0.89, True)])
def test_mae_can_prove_a_lead_that_an_outlier_blurs(error, proven):
    model = study_of(missing_by(1, 30)).searched()
    paired = Paired(model, replace(model, prediction=missing_by(error).y_pred.to_numpy()))
    assert (fit_measures._lead(R2, paired).z > 2) == proven


@pytest.mark.parametrize(("on_validation", "z"), [(1.25, 1.25), (1.35, 6.35 / 2**0.5)])
def test_the_test_split_confirms_only_a_lead_that_validation_suggests(monkeypatch, on_validation, z):
    frame, leads = calibrated(600), iter([on_validation, 5.0])
    monkeypatch.setattr(fit_measures, "_lead", lambda metric, rows: Difference(Estimate(0.05), next(leads)))
    study = study_of({"train": frame[:200], "val": frame[200:400], "test": frame[400:]})
    assert fit_measures._rival(study, ROC_AUC).lead.z == pytest.approx(z)


@pytest.mark.parametrize(("new", "compared"), [(49, 149), (50, 50)])
def test_copies_of_training_rows_are_not_compared_where_enough_others_remain(new, compared):
    frame = calibrated(200 + new)
    challenger = challenge(study_of({"train": frame[:200], "val": frame[100:]}), kind="linear")
    assert len(fit_measures._on_new_rows(challenger, "val").model) == compared
