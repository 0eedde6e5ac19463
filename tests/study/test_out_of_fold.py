import numpy as np
import pandas as pd

from reportgen.study.out_of_fold import out_of_fold
from reportgen.tasks.regression import R2
from tests.analyzers.failures.support import study_of


def remembered_users(**options):
    """The label is a user's own, and the feature only says who that is."""
    rng = np.random.default_rng(0)
    user = rng.integers(40, size=900)
    frame = pd.DataFrame({"user_id": user, "height": rng.normal(size=40)[user], "y_pred": 0.5})
    frame["y_true"] = rng.normal(size=40)[user] + rng.normal(0, 0.5, 900)
    return study_of({"train": frame[:500], "val": frame[500:700], "test": frame[700:]}, True, **options)


def test_keeping_groups_apart_removes_what_memory_gave():
    study = remembered_users()
    apart = out_of_fold(study, {name: split.group for name, split in study.run.splits.items()})
    assert R2.point(out_of_fold(study).scored) > 0.6 > 0.1 > R2.point(apart.scored)
    assert len(apart.scored) == 900
    assert pd.Series(apart.fold).groupby(apart.scored.group).nunique().max() == 1


def test_periods_are_predicted_from_earlier_ones_and_sealed_rows_stay_out():
    study = remembered_users(seal_test=True)
    times = {"train": np.arange(500.0), "val": 500 + np.arange(200.0), "test": 700 + np.arange(200.0)}
    found = out_of_fold(study, times, in_order=True, kind="linear")
    assert (set(found.split), len(found.scored), found.rows) == ({"train", "val"}, 525, 175)
    assert found.scored.rows[found.split == "train"].min() == 175
