"""Rates by protected level, against Fairlearn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from scipy import stats

from reportgen.tasks.parity import SELECTION_RATIO, TPR_GAP
from tests.analyzers.quality.support import binary, multiclass, multilabel, regression, section, study_of


def protected(rows, **columns):
    frame = pd.DataFrame(
        {name: v if np.asarray(v).dtype.kind == "f" else pd.Categorical(v) for name, v in columns.items()}
    )
    return rows | {"protected": frame}


def disparities(rows, **options):
    return section("disparities", rows, protected=tuple(rows["protected"]), **options)


def from_rates(*levels):
    """Per level: its rows, half of them positive, and its true and false positive rates."""
    called = [np.arange(rows // 2) < rate * (rows // 2) for rows, *rates in levels for rate in rates]
    label = np.concatenate([np.repeat([1, 0], rows // 2) for rows, *_ in levels])
    names = np.repeat(list("abcdef")[: len(levels)], [rows for rows, *_ in levels])
    return protected({"label": label, "prediction": np.concatenate(called).astype(int)}, kind=names)


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_and_ratios_agree_with_fairlearn(weighted):
    rng, rows = np.random.default_rng(1), binary(1500)
    weight = rng.uniform(0.2, 3, 1500) if weighted else np.ones(1500)
    columns = {"sex": rng.choice(["f", "m"], 1500), "race": np.digitize(rows["scores"] + rng.random(1500), [0.7, 1.2])}
    rows = protected(rows | {"weight": weight}, sex=columns["sex"], race=columns["race"].astype(float))
    given, scored = (rows["label"], rows["scores"] >= 0.5), study_of(rows, protected=("sex", "race")).searched()
    each = [{"sensitive_features": column, "sample_weight": weight} for column in columns.values()]
    assert SELECTION_RATIO.point(scored) == pytest.approx(min(fair.demographic_parity_ratio(*given, **k) for k in each))
    assert TPR_GAP.point(scored) == pytest.approx(max(fair.true_positive_rate_difference(*given, **k) for k in each))
    for code, level in enumerate(disparities(rows).values["levels"]["race"]):
        among = columns["race"] == code
        for name in ("selection_rate", "true_positive_rate", "false_positive_rate"):
            expected = getattr(fair, name)(given[0][among], given[1][among], sample_weight=weight[among])
            assert level[name].value == pytest.approx(expected)
    for metric in (SELECTION_RATIO, TPR_GAP):
        nudge = 1e-6 * rng.normal(size=1500)
        moved = metric.point(scored.reweighted(weight * (1 + nudge))) - metric.point(scored)
        assert metric.influence(scored) @ nudge == pytest.approx(moved, rel=1e-3)


def test_a_levels_interval_is_wilsons_and_copies_in_a_group_do_not_narrow_it():
    rows = from_rates((200, 0.6, 0.2), (200, 0.6, 0.2))
    rate = disparities(rows).values["levels"]["kind"][0]["selection_rate"]
    assert (rate.low, rate.high) == pytest.approx(stats.binomtest(80, 200).proportion_ci(method="wilson"))
    copied = np.repeat(np.arange(400), 5)
    copies = {name: rows[name][copied] for name in ("label", "prediction")} | {"group": copied}
    wide = disparities(protected(copies, kind=np.repeat(["a", "b"], 1000))).values["levels"]["kind"][0]
    assert wide["selection_rate"].low == pytest.approx(rate.low, abs=0.002)


@pytest.mark.parametrize(
    ("levels", "outcome"),
    [
        ([(1000, 0.14, 0.02), (1000, 0.46, 0.06)], "flagged"),  # 8% against 26%
        ([(20_000, 0.158, 0.158), (20_000, 0.2, 0.2)], "flagged"),
        ([(20_000, 0.162, 0.162), (20_000, 0.2, 0.2)], "passed"),
        ([(20_000, 0.9, 0.3), (20_000, 0.79, 0.3)], "flagged"),
        ([(20_000, 0.9, 0.3), (20_000, 0.81, 0.3)], "passed"),
        ([(20_000, 0.9, 0.3), (20_000, 0.9, 0.41)], "flagged"),
        ([(200, 0.6, 0.2), (200, 0.45, 0.15)], "unclear"),
        ([(98, 0.5, 0.5), (1000, 0.5, 0.5)], "unclear"),
        ([(100, 0.5, 0.5), (1000, 0.5, 0.5)], "passed"),
    ],
)
def test_a_gap_must_be_large_and_clear(levels, outcome):
    assert disparities(from_rates(*levels)).outcome == outcome


@pytest.mark.parametrize(("rows", "ratio"), [(28, 1), (30, 0)])
def test_a_tiny_level_does_not_decide_the_ratio(rows, ratio):
    study = study_of(from_rates((200, 0.5, 0.5), (200, 0.5, 0.5), (rows, 0, 0)), protected=("kind",))
    estimate = SELECTION_RATIO.estimate(study.searched())
    assert estimate.low <= estimate.value == ratio <= estimate.high


def test_equal_levels_raise_nothing_and_their_intervals_reach_parity():
    reached = 0
    for seed in range(40):
        rows = protected(binary(1200, seed), kind=np.random.default_rng(seed + 99).choice(list("abcdef"), 1200))
        assert not disparities(rows).findings
        scored = study_of(rows, protected=("kind",)).searched()
        reached += SELECTION_RATIO.estimate(scored).high == 1 and TPR_GAP.estimate(scored).low == 0
    assert reached >= 36


def test_a_quantity_is_banded_and_missing_values_are_not_compared():
    age = np.r_[np.random.default_rng(0).integers(20, 60, 950), np.full(50, np.nan)]
    levels = disparities(protected(binary(), age=age)).values["levels"]["age"]
    assert [level["compared"] for level in levels] == [False, True, True, True, True]
    assert levels[0]["level"] == "(missing)" and all(150 < level["rows"] < 350 for level in levels[1:])


def test_a_few_rows_are_neither_named_nor_left_to_subtraction():
    rows = from_rates((200, 0.6, 0.2), (100, 0.6, 0.2), (4, 1, 1))
    assert [level["rows"] for level in disparities(rows).values["levels"]["kind"]] == [200, 100]
    levels = disparities(rows, redact=True).values["levels"]["kind"]
    assert [(level["level"], level["rows"]) for level in levels] == [("a", 200), ("b and a few other rows", 104)]


@pytest.mark.parametrize("make", [regression, multiclass, multilabel])
def test_other_tasks_compare_their_errors(make):
    rows = make(2000)
    loss = study_of(rows).searched().loss
    is_worse = np.random.default_rng(5).random(2000) < np.where(loss > loss.mean(), 0.7, 0.2)
    found = disparities(protected(rows, kind=np.where(is_worse, "worse", "better")))
    gap = found.findings[0].evidence
    assert (gap["low"], gap["high"]) == pytest.approx((loss[~is_worse].mean(), loss[is_worse].mean()))
    assert disparities(protected(rows, kind=np.tile(["a", "b"], 1000))).outcome == "passed"


def test_no_column_is_guessed():
    assert not section("disparities", binary()).applicable
    assert SELECTION_RATIO not in study_of(binary()).metrics_of("val")
