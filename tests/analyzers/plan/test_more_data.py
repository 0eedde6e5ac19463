import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error

from reportgen.analyzers.plan import more_data
from tests.analyzers.failures.support import calibrated
from tests.analyzers.plan.support import thirds, tried
from tests.runs import build, finding


def test_the_learning_curve_gives_the_gain(tmp_path):
    sizes = np.repeat([100, 200, 400, 800, 1600], 5)
    scores = 0.95 - 2 / np.sqrt(sizes) + np.random.default_rng(0).normal(0, 0.002, 25)
    pd.DataFrame({"train_size": sizes, "val_score": scores}).to_csv(tmp_path / "learning_curve.csv", index=False)
    report = build(tmp_path)
    (step,) = report.plan.steps
    assert step.gain.estimate.value == finding(report, "more-data").evidence["value"]
    assert step.gain.share == pytest.approx(0.05 * (1 - 0.5**0.5) / 0.1, rel=0.2)


def test_without_one_the_challengers_is_labelled_as_such():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2200, 40))
    label = x.sum(axis=1) + rng.normal(0, 2, 2200)
    frame = pd.DataFrame(x).add_prefix("x").assign(y_true=label, y_pred=0.5 * x.sum(axis=1))
    (step,) = tried(more_data, {"train": frame[:80], "val": frame[200:]}, declared=True).steps
    assert "challenger" in step.title and "challenger" in step.gain.rows
    now, then = (
        root_mean_squared_error(
            label[200:], RidgeCV(np.geomspace(0.1, 100)).fit(x[:rows], label[:rows]).predict(x[200:])
        )
        for rows in (80, 160)
    )
    assert step.gain.estimate.low < now - then < step.gain.estimate.high


def test_a_model_with_nothing_left_to_learn_is_sold_no_rows():
    assert not tried(more_data, thirds(calibrated(3000))).steps
