import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.failures import confounders
from tests.analyzers.training.support import section
from tests.runs import alarms, build, frames


def test_a_column_that_the_score_already_reflects_is_no_confounder():
    val = frames(rows=20_000)["val"]
    val = val.assign(
        band=pd.qcut(val.y_score, 2, labels=["low", "high"]), outcome_name=val.y_true.map(["no", "yes"].__getitem__)
    )
    assert "confounder" not in alarms(build(val, context=["band", "outcome_name"]))


@pytest.mark.parametrize(
    ("rows", "share", "outcome"),
    [
        (6000, 0.013, "passed"),
        (6000, 0.018, "flagged"),
        (400, 0.025, "unclear"),
        (299, 0, "unclear"),
        (300, 0, "passed"),
    ],
)
def test_a_column_must_explain_enough_and_the_rows_must_prove_it(rows, share, outcome):
    place = np.arange(rows)
    side, noise, predicted = (-1.0) ** place, (-1.0) ** (place // 2), place // 4 * 0.37
    label = predicted + np.sqrt(share) * side + np.sqrt(1 - share) * noise
    frame = pd.DataFrame({"y_true": label, "y_pred": predicted, "site": np.where(side > 0, "a", "b")})
    assert section(confounders, frame, context=("site",)).outcome == outcome
