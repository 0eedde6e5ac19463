import numpy as np
import pytest

from tests.analyzers.quality.support import from_counts, raised, section


def ids(counts):
    return [finding.id for finding in section("metrics", from_counts(counts)).findings]


@pytest.mark.parametrize(("rows", "expected"), [(14, []), (15, ["class-never-predicted"])])
def test_a_class_that_is_never_predicted_needs_enough_rows(rows, expected):
    assert ids([[90, 10, 0], [10, 90, 0], [rows, 0, 0]]) == expected


def test_misleading_accuracy_is_not_repeated():
    assert ids([[900, 0], [100, 0]]) == ["no-better-than-trivial", "misleading-accuracy"]


@pytest.mark.parametrize(("majority", "misleads"), [(640, False), (660, True)])
def test_accuracy_misleads_only_with_a_large_majority(majority, misleads):
    assert ("misleading-accuracy" in ids([[majority, 0], [990 - majority, 10]])) == misleads


@pytest.mark.parametrize(("found", "misleads"), [(19, True), (21, False)])
def test_accuracy_misleads_only_where_few_errors_are_removed(found, misleads):
    assert ("misleading-accuracy" in ids([[800, 0], [200 - found, found]])) == misleads


@pytest.mark.parametrize(("groups", "flagged"), [(4, False), (5, True)])
def test_a_class_that_is_never_predicted_needs_enough_groups(groups, flagged):
    rows = from_counts([[90, 10, 0], [10, 90, 0], [20, 0, 0]])
    group = np.r_[np.arange(10, 210), np.arange(20) % groups]
    assert bool(raised("metrics", "class-never-predicted", rows | {"group": group})) == flagged


@pytest.mark.parametrize(("auc", "severity"), [(0.79, "warning"), (0.81, "note")])
def test_a_good_ranking_makes_misleading_accuracy_a_note(auc, severity):
    scores = np.r_[np.full(9000, 0.1), np.where(np.arange(1000) < 1000 * auc, 0.2, 0.05)]
    rows = {"label": np.repeat([0, 1], [9000, 1000]), "scores": scores}
    assert raised("metrics", "misleading-accuracy", rows).severity == severity
