import numpy as np
import pandas as pd

from reportgen.study.closure import Closure
from reportgen.study.pool import pool_of
from reportgen.study.rehearsal import _closed_cuts, rehearse
from reportgen.tasks.regression import R2
from tests.analyzers.failures.support import study_of


def remembered_users(**options):
    """The label is a user's own, the feature only says who that is, and the model has memorised it."""
    rng = np.random.default_rng(0)
    user = rng.integers(40, size=900)
    frame = pd.DataFrame({"user_id": user, "height": rng.normal(size=40)[user]})
    frame["y_true"] = rng.normal(size=40)[user] + rng.normal(0, 0.5, 900)
    frame["y_pred"] = frame.user_id.map(frame[:500].groupby("user_id").y_true.mean())
    return study_of({"train": frame[:500], "val": frame[500:700], "test": frame[700:]}, True, **options)


def test_keeping_groups_apart_removes_what_memory_gave():
    study = remembered_users()
    closure = Closure(keys={name: split.group for name, split in study.run.splits.items()})
    found = rehearse(study, closure)
    assert R2.point(found.leaking) > 0.6 > 0.1 > R2.point(found.closed)
    assert len(found.closed) == 900
    pool = pool_of(study, ["height"], closure.keys)
    user = pool.examples.group
    shared = [set(user[fitted]) & set(user[answered]) for fitted, answered in _closed_cuts(pool, closure)]
    assert shared == [set()] * 3


def test_later_rows_are_predicted_from_earlier_ones_and_sealed_rows_stay_out():
    times = {"train": np.arange(500.0), "val": 500 + np.arange(200.0), "test": 700 + np.arange(200.0)}
    pool = pool_of(remembered_users(seal_test=True), ["height"])
    assert (set(pool.split), len(pool.row)) == ({"train", "val"}, 700)
    time = pool.gather(times, np.nan)
    [(fitted, answered)] = _closed_cuts(pool, Closure(times=times))
    assert (time[fitted].max(), time[answered].min(), answered.sum()) == (499, 500, 200)
