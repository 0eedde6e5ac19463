import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.failures import labels
from reportgen.analyzers.failures.twins import conflicting_rows
from tests.analyzers.failures.support import calibrated, flipped, study_of
from tests.analyzers.training.support import section


def with_twins(**changes):
    frame = calibrated(200)
    return pd.concat([frame, flipped(frame[:4], frame.index[:4] >= 0).assign(**changes)], ignore_index=True)


def test_identical_rows_with_different_labels_are_counted():
    assert section(labels, with_twins()).findings[0].evidence["conflicting_rows"] == 8


def test_leftover_columns_make_no_twins_of_rows_that_the_model_told_apart():
    frame = with_twins(y_score=0.5)
    assert conflicting_rows(study_of(frame)) == 0
    assert conflicting_rows(study_of(frame, declared=True)) == 8


def test_hard_labels_cannot_show_that_leftover_columns_were_all_the_inputs():
    frame = with_twins()
    assert conflicting_rows(study_of(frame.assign(y_pred=(frame.pop("y_score") > 0.5) * 1))) is None


def test_a_premise_with_several_hypotheses_is_no_twin():
    place = np.arange(90)
    frame = pd.DataFrame(
        {
            "text": [f"A person in a long red coat is waiting at stop number {i // 3}." for i in place],
            "hypothesis": [f"Somebody out there has been waiting for {i} minutes by now, or so." for i in place],
            "y_true": np.array(["yes", "no", "maybe"])[place % 3],
            "y_pred": "no",
        }
    )
    assert not conflicting_rows(study_of(frame))
    assert not conflicting_rows(study_of(frame, drop=("hypothesis",)))
    assert conflicting_rows(study_of(frame.drop(columns="hypothesis"))) == 90


@pytest.mark.parametrize(("apart", "rows"), [(2.9, 0), (3.2, 2)])
def test_measurements_conflict_only_beyond_the_models_error(apart, rows):
    frame = calibrated(1000)[["x", "z"]].assign(y_pred=lambda f: 5 * f.x)
    frame["y_true"] = frame.y_pred + (-1.0) ** frame.index
    twin = frame[:1].assign(y_true=frame.y_true[0] - apart)
    assert conflicting_rows(study_of(pd.concat([frame, twin], ignore_index=True))) == rows
