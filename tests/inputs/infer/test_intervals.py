import numpy as np
import pandas as pd
import pytest

from reportgen.core.schema import Schema
from reportgen.inputs import load_models
from tests.inputs.helpers import load, load_columns, multiclass

RNG = np.random.default_rng(0)
MIDDLE = RNG.normal(100, 20, 60)
TRUTH = MIDDLE + RNG.normal(0, 3, 60)
DAYS = pd.date_range("2024-01-01", periods=20).repeat(3)


@pytest.mark.parametrize(
    ("prediction", "lower", "upper", "level"),
    [
        ("y_pred", "y_lower", "y_upper", None),
        ("yhat", "yhat_lower", "yhat_upper", None),
        (".pred", ".pred_lower", ".pred_upper", None),
        ("AutoETS", "AutoETS-lo-95", "AutoETS-hi-95", 0.95),
        ("forecast", "Lo 80", "Hi 80", 0.8),
        ("fit", "lwr", "upr", None),
        ("prediction", "lower_bound", "upper_bound", None),
        ("prediction", "pi_90_lower", "pi_90_upper", 0.9),
        ("xgb_pred", "xgb_lower", "xgb_upper", None),
        ("y_pred", "lower_ci", "upper_ci", None),
    ],
)
def test_bounds(prediction, lower, upper, level):
    run = load_columns({"y": TRUTH, prediction: MIDDLE, upper: MIDDLE + 5, lower: MIDDLE - 5, "x": RNG.random(60)})
    split = run.splits["val"]
    assert np.array_equal(split.bounds, np.column_stack([MIDDLE - 5, MIDDLE + 5]))
    assert np.array_equal(split.prediction, MIDDLE)
    assert (run.bounds_level, list(split.features), run.left_out) == (level, ["x"], {})


@pytest.mark.parametrize(
    "names",
    [
        "q10 q50 q90",
        "q0.1 q0.5 q0.9",
        "p10 p50 p90",
        "0.1 0.5 0.9",
        "quantile_10 quantile_50 quantile_90",
        "pred_q10 pred_q50 pred_q90",
        "y_pred_0.1 y_pred_0.5 y_pred_0.9",
        "lgb_q10 lgb_q50 lgb_q90",
    ],
)
def test_the_median_is_the_prediction_where_there_is_no_other(names):
    low, median, high = names.split()
    columns = {"y": TRUTH, high: MIDDLE + 4, low: MIDDLE - 4, median: MIDDLE, "lag": TRUTH + RNG.normal(0, 9, 60)}
    run = load_columns(columns)
    split = run.splits["val"]
    assert run.quantile_levels == (0.1, 0.5, 0.9) and list(split.features) == ["lag"]
    assert np.array_equal(split.quantiles, MIDDLE[:, None] + [-4, 0, 4]) and np.array_equal(split.prediction, MIDDLE)
    assert Schema.from_json(run.schema.to_json()) == run.schema
    assert np.array_equal(load_columns(columns | {"y_pred": MIDDLE + 1}).splits["val"].prediction, MIDDLE + 1)


@pytest.mark.parametrize("names", [("q025", "q975"), ("q2.5", "q97.5"), ("0.025", "0.975")])
def test_levels_in_the_tails(names):
    run = load_columns({"y": TRUTH, "y_pred": MIDDLE, names[0]: MIDDLE - 6, names[1]: MIDDLE + 6})
    assert run.quantile_levels == (0.025, 0.975)


@pytest.mark.parametrize(
    "features",
    [
        {"low": MIDDLE - 5, "high": MIDDLE + 5},
        {"temp": MIDDLE[::-1], "temp_lower": MIDDLE[::-1] - 5, "temp_upper": MIDDLE[::-1] + 5},
        {"q1": MIDDLE - 5, "q2": MIDDLE, "q3": MIDDLE + 5},
        {"q10": RNG.normal(100, 9, 60), "q90": RNG.normal(100, 9, 60)},
        {"p50": RNG.random(60) * 1e3 + 1e4, "p95": RNG.random(60) * 1e3 + 2e4},
        {"rolling_q10": TRUTH - RNG.random(60) * 30, "rolling_q90": TRUTH + RNG.random(60) * 30},
    ],
)
def test_features_with_such_names_stay(features):
    split = load_columns({"y": TRUTH, "y_pred": MIDDLE + RNG.normal(size=60), **features}).splits["val"]
    assert split.bounds is None and split.quantiles is None and list(split.features) == list(features)


def test_numbered_class_probabilities_are_no_quantiles():
    label, scores = multiclass(600, classes=60)
    run = load_columns({"label": label, "predict": scores.argmax(axis=1), **{f"p{i}": scores[:, i] for i in range(60)}})
    assert run.splits["val"].scores.shape == (600, 60)


def test_each_model_has_its_own_widest_bounds():
    frame = pd.DataFrame({"unique_id": ["a", "b", "c"] * 20, "ds": DAYS, "y": TRUTH})
    for name, own in (("ETS", MIDDLE), ("Theta", MIDDLE + 1)):
        frame[name] = own
        for level in (80, 95):
            frame[f"{name}-lo-{level}"], frame[f"{name}-hi-{level}"] = own - level / 10, own + level / 10
    runs = load_models(frame, load(frame, model="ETS").settings)
    assert list(runs) == ["ETS", "Theta"]
    assert np.allclose(runs["Theta"].splits["val"].bounds[:, 0], MIDDLE + 1 - 9.5)
    assert runs["Theta"].columns["group"] == "unique_id" and runs["Theta"].splits["val"].features.empty
