import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from reportgen.analyzers.failures import levels
from reportgen.assembly.sections import section_of
from reportgen.core.run import Run, Split
from reportgen.core.settings import Settings
from reportgen.study import Study
from tests.analyzers.failures.support import calibrated, flipped
from tests.analyzers.training.support import ids, section
from tests.runs import alarms, build, finding, frames, planted


def test_context_levels_are_always_tabled():
    val = frames()["val"]
    for level in planted().sections["levels"].values["region"]:
        rows = val[val.region == level["level"]]
        assert level["rows"] == len(rows)
        assert level["selection_rate"] == pytest.approx((rows.y_score >= 0.5).mean())
        assert level["true_positive_rate"] == pytest.approx(recall_score(rows.y_true, rows.y_score >= 0.5))


def test_a_context_level_is_judged_on_its_score_even_where_the_model_knows_it_is_unsure():
    val, rng = frames(rows=10_000)["val"], np.random.default_rng(0)
    west = val.region == "west"
    score = val.y_score.mask(west, rng.uniform(0.3, 0.4, len(val)))
    report = build(val.assign(y_score=score, y_true=(rng.random(len(val)) < score) * 1), context="region")
    assert alarms(report) == {"weak-slice"}
    assert finding(report, "weak-slice").evidence["level"] == "west"


def sites(rows, error, others=2000):
    """Every prediction is off by 1, or by `error` at the first site."""
    first, place = np.arange(rows + others) < rows, np.arange(rows + others)
    label = np.random.default_rng(0).normal(0, 5, len(place))
    miss = np.where(first, error, 1) * (-1.0) ** place * (1 + place % 5 / 50)
    return pd.DataFrame({"site": np.where(first, "a", "b"), "y_true": label, "y_pred": label + miss})


@pytest.mark.parametrize(
    ("rows", "error", "outcome"),
    [(100, 1.28, "passed"), (100, 1.32, "flagged"), (99, 1, "unclear"), (19, 3, "unclear"), (20, 3, "flagged")],
)
def test_a_level_needs_rows_and_a_large_rise(rows, error, outcome):
    assert section(levels, sites(rows, error), context=("site",)).outcome == outcome


@pytest.mark.parametrize(
    ("rows", "wrong", "outcome"), [(2000, 0.16, "passed"), (2000, 0.18, "flagged"), (200, 0.18, "unclear")]
)
def test_a_large_drop_short_of_proof_is_unclear(rows, wrong, outcome):
    place = np.arange(rows + 2000)
    frame = pd.DataFrame({"site": np.where(place < rows, "a", "b"), "y_pred": place % 2, "y_true": place % 2})
    frame = flipped(frame, place % 100 < np.where(place < rows, round(100 * wrong), 10))
    assert section(levels, frame, context=("site",)).outcome == outcome


def test_the_levels_of_a_column_that_restates_the_label_raise_nothing():
    label = np.random.default_rng(0).normal(size=3000)
    frame = pd.DataFrame({"y_true": label, "y_pred": label / 3, "billed": 2 * label})
    assert ids(section(levels, frame, context=("billed",))) == []


def test_redacted_levels_leave_no_few_rows_to_be_had_by_subtraction():
    frame = calibrated(303).assign(site=np.repeat(["a", "b", "c"], [200, 100, 3]))
    for redact, shown in ((False, [200, 100]), (True, [200])):
        assert [
            level["rows"] for level in section(levels, frame, context=("site",), redact=redact).values["site"]
        ] == shown


def test_multilabel_levels_are_judged():
    rng = np.random.default_rng(0)
    label, site = rng.integers(2, size=(600, 3), dtype=np.int8), pd.Categorical(["a", "b"] * 300)
    prediction = label ^ (rng.random(label.shape) < np.where(site == "a", 0.4, 0.05)[:, None])
    split = Split("val", 600, label, prediction, context=pd.DataFrame({"site": site}))
    study = Study(Run(Settings(), task="multilabel", classes=("p", "q", "r"), splits={"val": split}))
    assert section_of(levels.ANALYZER, study).findings[0].evidence["level"] == "a"
