"""A user's metric that shares its name with a built-in one."""

import pytest

from reportgen import InputError
from tests.runs import build
from tests.sharing import document_of, predictions, write_run

ROWS = predictions(rows=300)[["id", "y_true", "y_score"]]


def share_called(y_true, y_pred):
    return y_pred.mean()


@pytest.mark.parametrize("name", ["gini", "ks", "cost"])
def test_it_takes_the_built_in_ones_place(name, tmp_path):
    report = build(ROWS, metrics={name: share_called}, cost_fn=2, baseline=write_run(tmp_path, val=ROWS))
    val = document_of(report)["splits"]["val"]
    assert val["metrics"][name]["value"] == pytest.approx((ROWS.y_score >= 0.5).mean())
    assert name not in val["trivial"]


def test_the_name_of_the_metric_that_the_checks_judge_by_is_refused():
    with pytest.raises(InputError, match="already in use"):
        build(ROWS, metrics={"roc_auc": share_called})
