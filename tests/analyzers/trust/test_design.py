"""Splits that are too small or were never shuffled."""

import pandas as pd
import pytest
from sklearn.datasets import load_iris

from tests.analyzers.trust.support import cut
from tests.runs import build, finding, planted


def test_rows_cut_while_sorted_by_label_are_noted():
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "y_true"}).assign(y_pred=1)
    assert finding(build({"train": iris[:110], "val": iris[110:]}), "unshuffled-split")
    assert not finding(build({"train": iris[iris.index % 3 > 0], "val": iris[::3]}), "unshuffled-split")
    assert not finding(build(cut(iris)), "unshuffled-split")


def test_small_samples_are_noted():
    assert finding(planted(rows=300), "small-sample").severity == "note"
    assert not finding(planted(), "small-sample")


@pytest.mark.parametrize(("positives", "noted"), [(29, True), (30, False)])
def test_a_class_needs_thirty_rows(positives, noted):
    label = [1] * positives + [0] * 500
    report = build({"val": pd.DataFrame({"y_true": label, "y_pred": label})}, metric="accuracy")
    assert bool(finding(report, "small-sample")) == noted
