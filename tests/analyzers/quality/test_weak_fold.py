import numpy as np
import pytest

from tests.analyzers.quality.support import binary, multiclass, raised, regression


def weak_fold(rows, shuffled):
    """With that share of one fold's answers moved to other rows."""
    fold, answer = np.arange(len(rows["label"])) % 5, "scores" if "scores" in rows else "prediction"
    moved = np.flatnonzero(fold == 2)[: round(shuffled * len(fold) / 5)]
    rows[answer][moved] = rows[answer][np.roll(moved, 1)]
    return raised("metrics", "weak-slice", rows | {"fold": fold})


@pytest.mark.parametrize("make", [binary, multiclass, regression])
def test_a_fold_of_misplaced_answers_is_named(make):
    assert weak_fold(make(2000), 1).evidence["level"] == "2"
    assert not any(weak_fold(make(300, seed=seed), 0) for seed in range(10))


@pytest.mark.parametrize(("shuffled", "flagged"), [(0.43, False), (0.57, True)])
def test_it_must_lose_half_of_the_lead(shuffled, flagged):
    assert bool(weak_fold(binary(50_000), shuffled)) == flagged
