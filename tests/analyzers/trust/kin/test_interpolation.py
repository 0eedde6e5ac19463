"""Rows made by interpolation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles

from tests.analyzers.trust.kin.support import fitted, interpolated, named, result_of, table


def oversampled(frame):
    return pd.concat([frame, interpolated(frame[frame.y_true == 1], int((1 - 2 * frame.y_true).sum()))])


def test_smote_before_the_split_is_critical_and_its_rows_are_marked():
    run = fitted(oversampled(table(positives=0.2)))
    (finding,) = result_of(run).findings
    assert (finding.id, finding.severity) == ("synthetic-rows", "critical")
    for name, frame in run.items():
        assert (finding.closure.made_up[name] == (frame.index >= 600)).mean() > 0.95


def test_rounding_afterwards_does_not_hide_it():
    assert named(fitted(oversampled(table(positives=0.2)).round(2))) == ["synthetic-rows"]


def test_values_off_the_grid_show_it_in_a_single_column():
    coarse = table(1200, width=1, positives=0.2).round(1).assign(x1=np.random.default_rng(0).integers(2, size=1200))
    made = coarse[coarse.y_true == 1].sample(700, replace=True, random_state=0)
    made["x0"] += np.random.default_rng(1).uniform(0, 0.1, 700)
    assert named(fitted(pd.concat([coarse, made]))) == ["synthetic-rows"]


def test_a_regression_can_be_interpolated_too():
    frame = table().assign(y_true=lambda rows: rows.x0 + np.random.default_rng(3).normal(size=600))
    assert named(fitted(pd.concat([frame, interpolated(frame, 200)]))) == ["synthetic-rows"]


@pytest.mark.parametrize("positives", [0.2, 0.06])
def test_smote_on_the_training_split_alone_is_honest(positives):
    train = oversampled(table(positives=positives))
    frame = pd.concat([train, table(400, seed=5, positives=positives)])
    assert result_of(fitted(frame, np.arange(len(frame)) >= len(train))).outcome == "passed"


def test_in_two_columns_straight_lines_are_common_by_chance():
    points, ring = make_circles(2000, noise=0.1, factor=0.5, random_state=0)
    for label in (ring, points @ [1, 2]):
        assert named(fitted(pd.DataFrame(points).add_prefix("x").assign(y_true=label))) == []


def test_columns_in_proportion_and_whole_numbers_are_not_interpolation():
    frame = table(1500, width=2)
    months = np.random.default_rng(0).choice([1, 1, 2, 5, 9, 30], 1500)
    assert named(fitted(frame.assign(x1=frame.x0 * months, x2=months))) == []
    assert named(fitted(table(1500, width=4).round())) == []


@pytest.mark.parametrize("cast", [float, int])
def test_blended_dummies_show_it_where_no_number_does(cast):
    rng = np.random.default_rng(0)
    levels = pd.DataFrame(rng.integers(6, size=(900, 4))).add_prefix("x").astype("category")
    frame = pd.get_dummies(levels, dtype=float).assign(y_true=(rng.random(900) < 0.25) * 1)
    leaky = oversampled(frame).astype(cast).astype({"y_true": int}).reset_index(drop=True)
    (finding,) = result_of(run := fitted(leaky)).findings
    assert finding.id == "synthetic-rows" and not finding.closure.made_up["val"][run["val"].index < 900].any()
    assert named(fitted(leaky, np.isin(leaky.index, np.arange(300)))) != ["synthetic-rows"]
