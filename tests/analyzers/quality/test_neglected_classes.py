import pytest

from tests.analyzers.quality.support import from_counts, section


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
