import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association as cramers_v

from reportgen.analyzers.failures import features
from reportgen.stats.association import association
from tests.analyzers.failures.support import calibrated
from tests.analyzers.training.support import section
from tests.runs import build, frames


def test_constant_redundant_missing_and_zeroed_features_are_listed():
    val = frames()["val"][["y_true", "y_score", "x0", "x5", "x6"]]
    val = val.assign(flat=1.0, twice=2 * val.x0, x5=val.x5.mask(val.index % 4 == 0))
    values = build(val).sections["features"].values
    assert values["constant"] == ["flat"]
    assert [set(pair[:2]) for pair in values["redundant"]] == [{"x0", "twice"}]
    assert values["missing"] == {"x5": 0.25}
    coefficients = pd.DataFrame({"feature": ["x0", "x6"], "coefficient": [0.5, 0.0]})
    assert build({"val": val, "coefficients": coefficients}).sections["features"].values["zero_coefficients"] == 1


def test_association_is_cramers_v():
    rng = np.random.default_rng(0)
    codes = rng.integers(5, size=50_000)
    label = (codes + rng.integers(3, size=50_000)) // 3
    expected = cramers_v(pd.crosstab(codes, label))
    assert association(codes[None].astype(np.uint8), label, 3)[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("correlation", "pairs"), [(0.975, 0), (0.985, 1)])
def test_redundant_features_are_all_but_equal(correlation, pairs):
    frame = calibrated(2000)
    frame["z"] = correlation * frame.x + np.sqrt(1 - correlation**2) * frame.z
    assert len(section(features, frame).values["redundant"]) == pairs
