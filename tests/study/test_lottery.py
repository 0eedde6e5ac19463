"""Samples are random, and the same whatever the order of the rows."""

import numpy as np
import pandas as pd
import pytest

from reportgen.core.run import Split
from reportgen.stats.hashing import smallest
from reportgen.study.lottery import draw_tickets


def split_of(table):
    table = table.reset_index(drop=True)
    columns = {"label": table.label.to_numpy(), "scores": table.score.to_numpy()}
    return Split("val", len(table), features=table.drop(columns=["label", "score"]), **columns)


def table_of(levels, columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(levels, size=(4000, columns)).astype(float)).add_prefix("x")
    return table.assign(label=rng.integers(2, size=4000), score=rng.integers(levels, size=4000) / levels)


def sample_of(table, sealed=False):
    return table.iloc[smallest(draw_tickets(split_of(table), sealed), 1000)].reset_index(drop=True)


@pytest.mark.parametrize(("levels", "columns"), [(2, 1), (3, 6), (10**6, 12)])
def test_a_sample_is_the_same_in_any_order_and_is_like_the_whole(levels, columns):
    table = table_of(levels, columns)
    pd.testing.assert_frame_equal(sample_of(table), sample_of(table.sample(frac=1, random_state=1)))
    assert (abs(sample_of(table).mean() - table.mean()) < 4 * table.std() / 1000**0.5).all()


def test_a_sealed_splits_sample_does_not_depend_on_its_predictions():
    table = table_of(2, 3)
    tickets = [draw_tickets(split_of(table.assign(score=score)), True) for score in (table.score, 0.5)]
    assert np.array_equal(*tickets)


def test_tickets_do_not_depend_on_how_pandas_marks_a_missing_text():
    splits = [Split("val", 2, text=pd.Series(["good", missing], dtype=object)) for missing in (None, np.nan)]
    assert np.array_equal(*(draw_tickets(split, False) for split in splits))


@pytest.mark.parametrize("columns", [1, 2, 5, 12])
@pytest.mark.parametrize("repeated", [0, 40])
def test_predictions_move_only_the_tickets_of_rows_with_equal_inputs(columns, repeated):
    """Else rounding noise between two runs would draw other samples, and flip the findings that are close calls."""
    table = table_of(10**9, columns)
    table = pd.concat([table.head(repeated), table])
    nudged = table.assign(score=table.score + np.linspace(1e-14, 2e-14, len(table)))
    before, after = (draw_tickets(split_of(rows), False) for rows in (table, nudged))
    assert np.array_equal(before[2 * repeated :], after[2 * repeated :])
    assert len(set(before)) == len(set(after)) == len(table)
