"""--operate-at, costs by row, and the one cheapest threshold."""

import numpy as np
import pytest
from sklearn import metrics as sk

from reportgen.core.blocks import ThresholdExplorer, XYChart
from reportgen.core.errors import InputError
from reportgen.tasks.binary import COST, RECALL
from tests.analyzers.quality.support import binary, multiclass, regression, section, study_of


def figures(rows, threshold):
    label, called = rows["label"], rows["scores"] >= threshold
    tn, fp, fn, tp = sk.confusion_matrix(label, called, sample_weight=rows.get("weight")).ravel()
    rates = {"recall": tp / (tp + fn), "precision": tp / (tp + fp), "specificity": tn / (tn + fp)}
    return rates | {"alert_rate": (tp + fp) / (tp + fp + tn + fn), "alerts": called.sum()}


@pytest.mark.parametrize(
    ("goal", "meets", "pick"),
    [
        ("recall=0.9", lambda at: at["recall"] >= 0.9, max),
        ("precision=0.8", lambda at: at["precision"] >= 0.8, min),
        ("specificity=0.95", lambda at: at["specificity"] >= 0.95, min),
        ("alerts=30", lambda at: at["alerts"] <= 30, min),
        ("alerts=20%", lambda at: at["alert_rate"] <= 0.2, min),
    ],
)
def test_a_goal_is_met_on_validation_and_scored_on_test(goal, meets, pick):
    val, test = binary(150) | {"weight": np.random.default_rng(0).uniform(1, 3, 150)}, binary(400, seed=1)
    val["scores"] = val["scores"].round(2)
    values = section("thresholds", val, test=test | {"prediction": test["label"]}, operate_at=goal).values
    best = pick(score for score in np.unique(val["scores"]) if meets(figures(val, score)))
    assert figures(val, values["threshold"]) == figures(val, best)
    found = {name: getattr(each, "value", each) for name, each in values["operate_at"]["test"].items()}
    assert found == pytest.approx(figures(test, values["threshold"]))
    assert values["threshold"] == section("thresholds", val, operate_at=goal, redact=True).values["threshold"]


def test_among_many_rows_the_threshold_is_short_and_still_meets_the_goal():
    study = study_of(binary(200_000), operate_at="recall=0.9")
    assert study.operating_point.threshold == round(study.operating_point.threshold, 4)
    assert 0.9 <= RECALL.point(study.searched()) < 0.901


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ({"label": np.array([0, 1, 1, 0]), "scores": np.arange(4.0)}, {"operate_at": "precision=0.9"}, "than 67%"),
        ({"label": np.array([0, 1, 1]), "scores": np.full(3, 0.4)}, {"operate_at": "alerts=2"}, "is 3 rows"),
        ({"label": np.zeros(5, int), "scores": np.arange(5.0)}, {"operate_at": "recall=0.5"}, "one class"),
        ({"label": np.array([0, 1]), "prediction": np.array([0, 1])}, {"operate_at": "recall=0.5"}, "needs scores"),
        (binary(50), {"operate_at": "alerts=51"}, "has 50 rows"),
        (binary(50), {"operate_at": "recall=0.5", "threshold": 0.4}, "only one"),
        (binary(50), {"operate_at": "accuracy=0.9"}, "does not suit"),
        (multiclass(50), {"operate_at": "recall=0.9"}, "does not suit"),
        (regression(50), {"operate_at": "recall=0.9"}, "binary or multiclass"),
    ],
)
def test_a_goal_that_cannot_be_met_says_why(rows, options, message):
    with pytest.raises(InputError, match=message):
        study_of(rows, **options)


def test_a_test_split_without_scores_cannot_be_scored_at_the_goal():
    with pytest.raises(InputError, match="the test split has none"):
        study_of(binary(), test={"label": np.arange(9) % 2, "prediction": np.ones(9, int)}, operate_at="recall=0.9")


def test_a_goal_that_test_clearly_misses_is_unclear():
    test = binary(seed=1)
    found = section("thresholds", binary(), test=test | {"scores": test["scores"] / 2}, operate_at="recall=0.9")
    assert found.outcome == "unclear" and "misses the goal" in found.next_step
    assert section("thresholds", binary(), test=test, operate_at="recall=0.9").outcome == "informs"


def priced(rows, seed=0):
    amount = np.random.default_rng(seed).lognormal(1, 1, len(rows["label"]))
    return rows | {"prices": np.column_stack([np.full(len(amount), 2.0), amount])}


@pytest.mark.parametrize(("size", "offset"), [(600, -1), (300, -3), (60, -3)])
def test_no_redacted_cost_gives_a_rows_price_away(size, offset):
    rows, options = priced(binary(size, offset=offset)), {"cost_fp": 2.0, "cost_fn": "amount"}
    found = section("thresholds", rows, redact=True, **options)
    steps = np.abs(np.diff(found.blocks[-1].priced_fn))
    assert steps.any() and not np.isclose(steps[:, None], rows["prices"][:, 1], rtol=1e-9).any()
    if size == 600:
        assert found.values["cost"] == pytest.approx(section("thresholds", rows, **options).values["cost"])


def test_each_row_has_its_own_cost():
    rows = priced(binary(300))

    def cost(threshold):
        called, positive = rows["scores"] >= threshold, rows["label"] == 1
        return 2 * (called & ~positive).sum() + rows["prices"][positive & ~called, 1].sum()

    values = section("thresholds", rows, cost_fp=2, cost_fn="amount").values
    assert (values["cost"], values["best_cost"]) == pytest.approx((cost(0.5), min(map(cost, rows["scores"]))))
    assert COST.point(study_of(rows, cost_fp=2, cost_fn="amount").searched()) == pytest.approx(cost(0.5) / 300)


@pytest.mark.parametrize("seed", range(24))
def test_the_explorer_the_section_and_the_finding_name_one_cheapest_threshold(seed):
    size, cost_fn = [40, 300, 30_000][seed % 3], [1.0, 9.0, "amount", 0.01][seed % 4]
    val, test = (priced(binary(size, seed + shift, offset=-(seed % 5))) for shift in (0, 100))
    found = section("thresholds", val, test=test, cost_fp=2.0, cost_fn=cost_fn, redact=seed >= 18)
    chart, explorer = found.blocks[0], found.blocks[-1]
    assert isinstance(explorer, ThresholdExplorer)
    missed = explorer.priced_fn or explorer.positives - np.array(explorer.tp)
    costs = explorer.cost_fp * np.array(explorer.fp) + explorer.cost_fn * np.array(missed)
    cheapest = explorer.thresholds[np.flatnonzero(costs <= costs.min() * (1 + 1e-12))[-1]]
    assert chart.title.endswith(f" {cheapest:.10g}") and f" {cheapest:.10g}, costs" in found.verdict
    assert all(finding.evidence["threshold"] == cheapest for finding in found.findings)
    assert costs.min() == pytest.approx(found.values["best_cost"], rel=1e-3)
    assert float(f"{cheapest:.5g}") == cheapest


@pytest.mark.parametrize(("offset", "scale"), [(-7, "log"), (0, "linear")])
def test_a_rare_events_threshold_can_be_seen(offset, scale):
    chart = section("thresholds", binary(20_000, offset=offset), cost_fn=300 if offset else 2).blocks[0]
    assert isinstance(chart, XYChart) and chart.x_scale == scale


def test_points_where_lower_is_positive_are_read_and_shown_as_given():
    rows = binary(500)
    points = (800 - 400 * rows["scores"]).round()
    options = {"threshold": 600, "lower_is_positive": True}
    found = section("thresholds", rows | {"scores": -points}, **options)
    assert found.values["threshold"] == 600 and 400 < found.values["best_cost_threshold"] < 800
    assert found.values["confusion"]["tp"] == ((points <= 600) & (rows["label"] == 1)).sum()
    assert min(found.blocks[-1].thresholds) > 390
    first = section("risk", rows | {"scores": -points}, **options).values["bands"][0]
    assert first["rows"] == (points <= first["threshold"]).sum()
