import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.failures import fit_measures
from tests.analyzers.failures.support import study_of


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
    assert (fit_measures.measure_fit(study, None).gap.z > 3) == proven
