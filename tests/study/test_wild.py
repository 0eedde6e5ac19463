import numpy as np
import pytest

from reportgen.study.wild import wild_predictions
from tests.analyzers.quality.support import study_of
from tests.analyzers.trust.support import regression
from tests.runs import build, finding


@pytest.mark.parametrize(("far", "count", "wild"), [(1.9, 4, 0), (2.1, 4, 4), (2.1, 10, 10), (2.1, 11, 0)])
def test_wild_predictions_are_few_and_far_outside_the_labels(far, count, wild):
    label = np.linspace(0, 1, 100)
    rows = study_of({"label": label, "prediction": np.where(np.arange(100) < count, far, label)}).searched()
    assert wild_predictions(rows).sum() == wild


def test_they_are_the_news_and_not_the_size_of_the_sample():
    frame = regression(200)
    report = build({"val": frame.assign(y_pred=frame.y_pred.mask(frame.index < 4, 1e6))})
    assert not finding(report, "small-sample")
    assert "4 wild predictions" in report.sections["design"].verdict
    assert "very large misses" in finding(report, "no-better-than-trivial").title
