"""What a report says of a sample holds for all the rows."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reportgen
from reportgen.analyzers.quality import contest
from reportgen.inputs.tables import limits
from reportgen.stats.intervals import wilson
from tests.inputs.sampling.helpers import examples, report_on


def rare_events(rows, seed=0, offset=-7.0):
    """Synthetic rows whose scores are the true probabilities of a rare class."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": seed * 10**6 + np.arange(rows), **{name: rng.normal(size=rows) for name in "abc"}})
    chance = expit(offset + frame.a + 0.8 * frame.b - 0.5 * frame.c)
    return frame.assign(y_true=(rng.random(rows) < chance).astype(int), y_score=chance)


@pytest.fixture
def larger_sample(monkeypatch):
    monkeypatch.setitem(limits.MOST, "rows", 150_000)


def test_more_rows_of_a_rare_class_raise_no_alarm(larger_sample):
    sections = reportgen.build(rare_events(600_000)).sections
    assert sections["labels"].outcome == sections["slices"].outcome == "passed"


@pytest.mark.parametrize("tested_cells", [500_000, 4000])
def test_a_good_model_of_a_very_rare_class_beats_guessing(tested_cells, larger_sample, monkeypatch):
    monkeypatch.setattr(contest, "MOST_CELLS", tested_cells)
    report = reportgen.build(rare_events(400_000, offset=-10.0))
    assert "no-better-than-trivial" not in [finding.id for finding in report.findings]


def test_wrong_labels_in_a_slice_are_still_found(larger_sample):
    frame = rare_events(300_000)
    frame.loc[(frame.c > 1.3) & (frame.id % 40 == 0), "y_true"] = 1
    sections = reportgen.build(frame).sections
    assert sections["labels"].outcome == sections["slices"].outcome == "flagged"


def test_errors_are_counted_for_all_rows_and_recall_is_as_sure_as_its_rows_allow(larger_sample):
    frame = rare_events(300_000).assign(y_pred=lambda f: (f.y_score > 0.005).astype(int))
    report = reportgen.build(frame)
    said = re.search(r"of 300,000 .* ([\d,]+) false positives and ([\d,]+) false", report.sections["errors"].verdict)
    counts = [((frame.y_pred != frame.y_true) & (frame.y_true == label)).sum() for label in (0, 1)]
    assert [int(count.replace(",", "")) for count in said.groups()] == pytest.approx(counts, rel=0.05)
    recall = report.splits["val"].metrics["recall"]
    expected = wilson(recall.value, report.run.splits["val"].label.sum())
    assert (recall.low, recall.high) == pytest.approx((expected.low, expected.high), abs=0.002)


def test_overlap_in_a_rare_class_is_found_at_its_share_of_all_rows():
    train, val = examples(30_000, users=10_000), examples(60_000, 1, 10**6, positives=0.003)
    val["user_id"] = np.where(val.y_true, np.random.default_rng(0).choice(train.user_id, len(val)), val.id)
    report = report_on({"train": train, "val": val})
    [found] = [finding for finding in report["findings"] if finding["id"] == "group-overlap"]
    assert found["evidence"]["share"] == pytest.approx(val.y_true.mean(), rel=0.25)


def test_checks_that_need_every_row_do_not_pass():
    frame = examples(40_000).assign(rate=lambda f: f.groupby(f.id % 5000).y_true.transform("mean"))
    frame["a"] = (frame.a - frame.a.mean()) / frame.a.std()
    sections = reportgen.build({"train": frame[:20_000], "val": frame[20_000:]}).sections
    assert sections["encoding"].outcome == sections["preprocessing"].outcome == "unclear"
    assert reportgen.build(frame.assign(fold=frame.id % 5)).sections["duplicates"].outcome == "unclear"
