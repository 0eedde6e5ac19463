import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_predict

from reportgen.analyzers.trust.stacking import in_sample_outputs
from tests.analyzers.trust.fitted import scored, series, study_of, table


def found(frame):
    return [trace.column for trace in in_sample_outputs(study_of(scored(frame)), set())]


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_first_stage_leaks_in_sample_and_not_out_of_fold(task):
    frame, model = table(task).drop(columns="shop"), RandomForestRegressor(10, min_samples_leaf=3, random_state=0)
    rows = frame[["a", "b", "c"]], frame.y_true
    assert found(frame.assign(stage=model.fit(*rows).predict(rows[0]))) == ["stage"]
    assert found(frame.assign(stage=cross_val_predict(model, *rows, cv=3))) == []


@pytest.mark.parametrize("seed", range(12))
def test_a_steep_feature_beside_useless_ones_is_no_output(seed):
    features, label = make_regression(1000, 6, n_informative=2, noise=40, random_state=seed)
    assert found(pd.DataFrame(features).add_prefix("x").assign(y_true=label)) == []


def test_a_feature_that_another_one_corrects_is_no_output():
    rng = np.random.default_rng(0)
    cause, own, noise = rng.normal(size=(3, 1000))
    related = 0.8 * cause + 0.6 * own
    assert found(pd.DataFrame({"cause": cause, "related": 50 + related, "y_true": 3 * cause - related + noise})) == []


def test_lags_of_a_smooth_series_are_honest():
    frame = series().assign(y_true=lambda frame: frame.y_true.ewm(span=30).mean().ewm(span=5).mean())
    assert found(frame.assign(**{f"lag{lag}": frame.y_true.shift(lag) for lag in range(1, 8)}).dropna()) == []
