import numpy as np
import pytest

from tests.analyzers.quality.support import binary, from_counts, multiclass, raised, section


def permuted(val=None, **given):
    return raised("class_mapping", "permuted-classes", val, **given)


def test_two_classes_swapped_among_many():
    counts = 14 * np.eye(60, dtype=int) + np.roll(np.eye(60, dtype=int), 1, axis=1)
    counts[:, [5, 40]] = counts[:, [40, 5]]
    found = permuted(from_counts(counts)).evidence
    assert found.mapping == {"c5": "c40", "c40": "c5"}
    assert (found.before, found.after) == pytest.approx((58 * 14 / 900, 14 / 15))


def test_codes_that_are_off_by_one():
    found = permuted(from_counts(30 * np.eye(5, k=1, dtype=int))).evidence
    assert (found.mapping, found.after) == ({"c1": "c0", "c2": "c1", "c3": "c2", "c4": "c3"}, 1)


@pytest.mark.parametrize(("right", "flagged"), [(390, True), (410, False)])
def test_flipped_binary_labels_must_gain_enough(right, flagged):
    assert bool(permuted(from_counts([[right, 1000 - right], [1000 - right, right]]))) == flagged


def test_flipped_labels_with_a_rare_class():
    assert permuted(from_counts([[50, 900], [30, 20]]))


@pytest.mark.parametrize("has_predictions", [False, True])
def test_score_columns_in_the_wrong_order(has_predictions):
    rows = multiclass()
    given = {"prediction": rows["scores"].argmax(axis=1)} if has_predictions else {}
    found = permuted(rows | given | {"scores": rows["scores"][:, [1, 2, 0, 3]]}).evidence
    assert (found.mapping, found.of_scores) == ({"c0": "c1", "c1": "c2", "c2": "c0"}, True)


def test_reversed_scores_are_left_to_their_own_finding():
    assert not permuted(binary() | {"scores": 1 - binary()["scores"]})
    assert not permuted(multiclass(classes=3) | {"scores": -np.log(multiclass(classes=3)["scores"])})


@pytest.mark.parametrize("classes", [2, 5, 30])
def test_the_best_of_many_renamings_of_noise_is_no_finding(classes):
    for seed in range(25):
        label, prediction = np.random.default_rng(seed).integers(classes, size=(2, 200))
        assert not permuted({"label": label, "prediction": prediction})


def test_always_answering_the_rare_class_is_no_renaming():
    assert not permuted(from_counts([[0, 950], [0, 50]]))


@pytest.mark.parametrize(("rows", "outcome"), [(29, "unclear"), (30, "passed")])
def test_few_rows_are_not_ticked(rows, outcome):
    assert section("class_mapping", binary(rows)).outcome == outcome


@pytest.mark.parametrize(("hits", "flagged"), [(55, False), (70, True)])
def test_a_weak_model_of_many_classes_must_gain_five_points(hits, flagged):
    counts = np.full((100, 100), 10)
    counts[[0, 1], [1, 0]] = hits
    assert bool(permuted(from_counts(counts))) == flagged


def test_the_order_of_the_rows_plays_no_part():
    rows = from_counts([[14, 30], [30, 14]])
    orders = [np.random.default_rng(seed).permutation(88) for seed in range(5)]
    assert len({repr(permuted({name: each[order] for name, each in rows.items()})) for order in orders}) == 1
