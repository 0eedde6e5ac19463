"""Classes that a model has stopped finding."""

import numpy as np
import pytest

import reportgen
from tests.comparing.runs import finding_of, hard_review
from tests.sharing import predictions


@pytest.mark.parametrize("baseline", ["before", "before.json"])
def test_a_class_that_is_no_longer_predicted_is_named(tmp_path, baseline):
    before = predictions("multiclass", 300)
    earlier = reportgen.build({"val": before})
    earlier.save_run(tmp_path / "before")
    earlier.save(tmp_path / "before.json")
    now = before.assign(y_pred=np.where(before.proba_cat > before.proba_dog, "cat", "dog"))
    report = reportgen.build({"val": now}, baseline=tmp_path / baseline)
    assert all(
        "“fox” is no longer predicted" in text for text in (report.comparison.summary, finding_of(report).advice)
    )


@pytest.mark.parametrize(
    ("rows", "found_before", "found", "lost", "worse"),
    [
        (40, 18, 0, True, True),
        (40, 17, 0, True, False),
        (40, 3, 0, True, False),
        (40, 2, 0, False, False),
        (40, 40, 4, True, True),
        (40, 40, 5, False, False),
        (9, 9, 0, False, False),
    ],
)
def test_one_lost_class_among_many(rows, found_before, found, lost, worse):
    label = np.r_[np.zeros(rows, int), np.arange(8000) % 199 + 1]
    guess = np.where(np.arange(len(label)) % 4 == 3, label % 199 + 1, label) * (label > 0)
    now, before = (np.where((label == 0) & (np.arange(len(label)) >= hits), 1, guess) for hits in (found, found_before))
    review = hard_review(label, now, before)
    assert (bool(review.lost_classes), review.is_worse) == (lost, worse)
