import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.trust import target_leak
from reportgen.analyzers.trust.echoes import echo_finding
from tests.analyzers.trust.fitted import findings_of, study_of
from tests.analyzers.trust.support import binary, cut, multilabel, regression


@pytest.mark.parametrize(("share", "found"), [(0.08, False), (0.12, True), (1, True)])
def test_predictions_that_equal_their_labels_are_a_leak(share, found):
    frame = regression(1000)
    frame["y_pred"] = frame.y_pred.mask(frame.index < share * 1000, frame.y_true.astype(np.float32))
    assert bool(echo_finding(study_of(frame))) == found


def test_a_rounded_prediction_of_a_count_hits_honestly():
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 200, 2000)
    frame = pd.DataFrame({"y_true": counts, "y_pred": (counts + rng.normal(0, 0.6, 2000)).round()})
    assert not echo_finding(study_of(frame, task="regression"))


def test_a_flawless_classifier_is_not_passed():
    result = target_leak.analyze(study_of(binary(200).assign(y_score=lambda frame: frame.y_true * 1.0)))
    assert result.outcome == "unclear" and "no error on 200 held-out rows" in result.verdict


def test_a_column_that_gives_one_label_away_leaks_if_the_model_used_it():
    frame = multilabel(1000).assign(flagged=lambda frame: 3.5 * frame.joy)
    (used,) = findings_of(target_leak, cut(frame.assign(prob_joy=0.02 + 0.96 * frame.joy)))
    assert (used.id, used.severity) == ("target-leak", "critical") and "“joy”" in used.title
    assert [each.id for each in findings_of(target_leak, cut(frame))] == ["unused-outcome-column"]
