import numpy as np
import pytest

from tests.analyzers.quality.support import binary, multiclass, multilabel, raised


def backwards(val=None, **given):
    return raised("curves", "reversed-scores", val, **given)


def test_the_test_split_alone_may_be_reversed():
    flipped = binary(seed=1) | {"scores": 1 - binary(seed=1)["scores"]}
    found = backwards(binary(), test=flipped)
    assert found.evidence.split == "test"
    assert "right way on validation" in found.advice
    assert not backwards(binary(), test=flipped, seal_test=True)


@pytest.mark.parametrize(("auc", "flagged"), [(0.39, True), (0.41, False)])
def test_a_ranking_must_be_well_below_chance(auc, flagged):
    label = np.arange(2000) % 2
    scores = np.where(np.arange(2000) < 2000 * auc, label, 1 - label) * 1.0
    assert bool(backwards({"label": label, "scores": scores})) == flagged


@pytest.mark.parametrize("make", [multiclass, multilabel])
def test_one_reversed_column_among_several_is_named(make):
    rows = make()
    assert not backwards(rows)
    rows["scores"][:, 2] = 1 - rows["scores"][:, 2]
    assert backwards(rows).evidence.classes == ["c2"]
