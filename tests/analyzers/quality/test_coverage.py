import numpy as np
import pytest

from tests.analyzers.quality.support import binary, from_counts, multilabel, raised, regression, section


def missing(val=None, **given):
    return raised("coverage", "missing-predictions", val, **given)


def without(rows, chosen, value=np.nan):
    key = "scores" if "scores" in rows else "prediction"
    rows[key][chosen] = value
    return rows


@pytest.mark.parametrize(
    ("count", "severity"), [(9, None), (10, "warning"), (99, "warning"), (100, "critical"), (1000, "critical")]
)
def test_the_share_missing_sets_the_severity(count, severity):
    found = missing(without(binary(), slice(count)))
    assert (found and found.severity) == severity


@pytest.mark.parametrize("value", [np.nan, np.inf, 3.4028235e38])
def test_infinite_and_overflowing_values_count(value):
    found = missing(without(regression(), slice(15), value))
    assert (found.evidence["missing"], found.effect) == (15, "voids")


def test_hard_labels_are_scored_with_the_missing_ones_wrong():
    found = missing(without(from_counts([[50, 0], [0, 50]]), slice(20), -1))
    assert found.evidence["accuracy_counted_wrong"] == pytest.approx(0.8)
    assert "100% are “c0”, against 38%" in found.title


@pytest.mark.parametrize("make", [binary, regression, multilabel])
def test_it_says_whether_the_missing_rows_differ_in_label(make):
    assert missing(without(make(), slice(60))).evidence["labels_differ"] is False
    highest = np.argsort(make()["label"].reshape(len(make()["label"]), -1)[:, 0])[-60:]
    assert missing(without(make(), highest)).evidence["labels_differ"] is True


def test_only_unsealed_held_out_splits_count():
    holed = without(binary(), slice(500))
    assert missing(binary(), test=holed).evidence["split"] == "test"
    assert section("coverage", binary(), train=holed, test=holed, seal_test=True).outcome == "passed"
