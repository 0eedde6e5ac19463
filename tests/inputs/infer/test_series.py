import numpy as np
import pandas as pd
import pytest

from tests.inputs.helpers import load_columns

RNG = np.random.default_rng(0)
SALES = {"y": RNG.normal(100, 9, 36), "yhat": RNG.normal(100, 9, 36)}
MONTHS = pd.period_range("2023-01", periods=12, freq="M").repeat(3)


def test_a_store_with_one_row_per_date_is_the_series():
    run = load_columns({"date": MONTHS, "store": ["b", "a", "c"] * 12, **SALES})
    assert run.columns["group"] == "store" and list(run.splits["val"].features) == ["store"]
    assert list(run.group_names[run.splits["val"].group[:3]]) == ["b", "a", "c"]
    assert "group" not in load_columns({"date": MONTHS, "store": ["a", "a", "c"] * 12, **SALES}).columns


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("date", [20230101, 20230401]),
        ("date", [202301, 202304]),
        ("date", [44927, 45017]),
        ("month", ["2023-01", "2023-04"]),
        ("quarter", ["2023Q1", "2023Q2"]),
    ],
)
def test_periods_are_dates(name, cells):
    run = load_columns({name: cells * 18, **SALES})
    assert run.time_is_date
    assert run.splits["val"].time[:2].tolist() == [pd.Timestamp(day).timestamp() for day in ("2023-01", "2023-04")]


def test_prophets_components_are_no_features():
    parts = {f"{name}{end}": RNG.random(36) for name in ("trend", "weekly") for end in ("", "_lower", "_upper")}
    bounds = {"yhat_lower": SALES["yhat"] - 9, "yhat_upper": SALES["yhat"] + 9}
    split = load_columns({"ds": pd.date_range("2024", periods=36), **SALES, **parts, **bounds}).splits["val"]
    assert split.features.empty and split.bounds is not None and split.time is not None
