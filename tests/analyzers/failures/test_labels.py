import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from reportgen.analyzers.failures import labels
from tests.analyzers.failures.support import calibrated, flipped
from tests.analyzers.training.support import section
from tests.runs import build, finding, frames


def test_flipped_labels_lead_the_suspects():
    val = frames(rows=20_000)["val"]
    rows = (val.y_score < 0.01) & (val.y_true == 0) & (val.index % 10 == 0)
    report = build(flipped(val, rows))
    suspects = [suspect["row"] for suspect in report.sections["labels"].private_values["suspects"]]
    assert set(val.index[rows]) <= set(suspects)
    assert finding(report, "suspect-labels").severity == "note"
    assert not finding(build(val), "suspect-labels")


def test_every_validated_mnist_error_is_in_the_top_hundred(real_data):
    folder = real_data / "pred_cleanlab_mnist"
    run = {
        "val_labels": np.load(folder / "mnist_test_set_original_labels.npy"),
        "val_probs": np.load(folder / "mnist_test_set_pyx.npy"),
    }
    votes = json.loads((folder / "mnist_mturk.json").read_text())
    errors = {item["id"] for item in votes if item["mturk"]["given"] < 3}
    assert len(errors) == 15
    assert errors <= {suspect["row"] for suspect in build(run).sections["labels"].private_values["suspects"]}


def test_overconfidence_is_not_blamed_on_the_labels():
    frame = calibrated(5000)
    (found,) = section(labels, frame.assign(y_score=expit(2.5 * logit(frame.y_score)))).findings
    assert "confidently wrong" in found.title
    assert found.advice.startswith("Recalibrate")
    assert found.evidence["beyond_overconfidence"] is False


def test_labels_swapped_at_random_are_more_than_overconfidence():
    frame = calibrated(10_000, slope=8)
    (found,) = section(labels, flipped(frame, frame.index % 20 == 0)).findings
    assert found.evidence["beyond_overconfidence"] is True


@pytest.mark.parametrize(
    ("p_value", "seen", "expected", "heavy"),
    [(0.0019, 5, 1, True), (0.0021, 5, 1, False), (0, 4, 0, False), (0, 149, 100, False), (0, 150, 100, True)],
)
def test_contradicted_labels_must_be_many_and_unlikely(p_value, seen, expected, heavy):
    assert labels.Tail(p_value, 0.01, seen, expected).is_heavy == heavy


@pytest.mark.parametrize(
    ("rows", "error", "outcome"), [(20, 14.5, "flagged"), (19, 14.5, "passed"), (20, 12.5, "passed")]
)
def test_wild_measurements_must_be_far_and_many(rows, error, outcome):
    place = np.arange(2000)
    miss = np.where((place % 100 == 0) & (place < 100 * rows), error, 1) * (-1.0) ** place
    assert section(labels, pd.DataFrame({"y_pred": place * 0.37, "y_true": place * 0.37 + miss})).outcome == outcome


def test_few_rows_or_raw_scores_do_not_pass():
    assert [section(labels, calibrated(rows)).outcome for rows in (99, 100)] == ["unclear", "passed"]
    frame = calibrated(1000)
    assert section(labels, frame.assign(y_score=500 + 40 * frame.x)).outcome == "unclear"
