"""Slices whose error rose."""

import numpy as np
import pandas as pd
import pytest

from reportgen.comparing import words
from tests.comparing.runs import reviewed, run_of


def with_slice(broken, fixed, wrong_in_both, size=363, rows=4000, noise=20):
    """The rest of the rows have as many fixed as broken, and the other columns are noise."""
    place = np.arange(rows)
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, noise))).add_prefix("x")
    features["site"] = pd.Categorical(np.where(place < size, "north", "south"))
    now = (place < broken + wrong_in_both) | ((place >= size) & (place % 29 == 0))
    before = ((place >= broken) & (place < broken + wrong_in_both + fixed)) | ((place >= size) & (place % 29 == 1))
    label = place % 2
    return reviewed(*(run_of(label, prediction=label ^ wrong, features=features) for wrong in (now, before)))


@pytest.mark.parametrize(
    ("broken", "fixed", "wrong_in_both", "confirmed"),
    [
        (70, 11, 18, [True]),
        (40, 11, 18, [False]),
        (40, 11, 27, [False]),  # from 38 errors to 67
        (40, 11, 28, []),
        (37, 11, 0, [False]),
        (33, 11, 0, []),
    ],
)
def test_a_slice_is_confirmed_named_or_left_out(broken, fixed, wrong_in_both, confirmed):
    assert [found.confirmed for found in with_slice(broken, fixed, wrong_in_both).slices] == confirmed


def test_an_unconfirmed_slice_says_so_and_denies_a_pass():
    review = with_slice(40, 11, 18)
    (found,) = review.slices
    assert (found.rows, found.worsened, found.improved, review.outcome) == (363, 40, 11, "unclear")
    assert "“site” is “north”, the error rate went from 8% to 16% (unconfirmed" in words.verdict(review)


def test_a_slice_found_in_a_sample_is_counted_in_all_rows():
    (found,) = with_slice(900, 20, 0, size=3000, rows=60_000, noise=0).slices
    assert (found.rows, found.worsened, found.improved, found.error) == (3000, 900, 20, pytest.approx(0.3))


@pytest.mark.parametrize(("broken", "named"), [(57, False), (63, True)])
def test_a_rise_must_be_large_enough(broken, named):
    assert bool(with_slice(broken, 0, 0, size=3000, rows=20_000, noise=0).slices) == named


@pytest.mark.parametrize(("rise", "named"), [(0.095, False), (0.105, True)])
def test_a_rise_in_a_mean_error_must_be_large_enough(rise, named):
    label, north = np.arange(1000.0), np.arange(1000) < 300
    features = pd.DataFrame({"site": pd.Categorical(np.where(north, "north", "south"))})
    runs = [run_of(label, prediction=label + 1 + north * each, features=features) for each in (rise, 0)]
    assert bool(reviewed(*runs).slices) == named
