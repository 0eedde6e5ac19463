"""No step of a redacted curve parts fewer than ten rows."""

import numpy as np

from reportgen.core.blocks import XYChart
from tests.sharing import predictions


def curves_of(report):
    chart = next(block for block in report.sections["comparison"].blocks if isinstance(block, XYChart))
    return [series for series in chart.series if series.style != "guide"]


def parts_no_few(rows):
    steps = np.diff(np.round(rows))
    return len(steps) > 2 and ((steps == 0) | (steps >= 10)).all()


def test_roc_curves(compare):
    now, before = predictions(rows=120), predictions(rows=120, model=1)
    positives = now.y_true.sum()
    for series in curves_of(compare(now, before, redact=True)):
        assert parts_no_few(np.array(series.x) * (120 - positives) + np.array(series.y) * positives)


def test_one_ranking_is_cut_in_one_way(compare):
    now = predictions(rows=120)
    ours, theirs = curves_of(compare(now, now.assign(y_score=now.y_score**2), redact=True))
    assert (ours.x, ours.y) == (theirs.x, theirs.y)


def test_error_curves(compare):
    for series in curves_of(compare(predictions("regression", 120), predictions("regression", 120, model=1))):
        assert parts_no_few(120 * np.array([0, *series.y, 1]))
