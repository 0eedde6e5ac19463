"""Where the model fails: slices, context levels, labels and features."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association as cramers_v
from sklearn.metrics import recall_score

from reportgen.stats.association import association
from tests.runs import alarms, build, finding, frames, planted


def flipped(frame, rows):
    return frame.assign(y_true=frame.y_true.mask(rows, 1 - frame.y_true))


def test_a_slice_of_two_conditions_is_named_with_its_share_of_the_errors():
    val = frames(rows=20_000)["val"]
    rows = (val.plan == "b") & (val.x8 > 0.5)
    val = flipped(val, rows)
    found = finding(build(val), "weak-slice")
    wrong = (val.y_score >= 0.5) != val.y_true
    assert set(found.columns) == {"plan", "x8"}
    assert found.evidence["share_of_errors"] == pytest.approx((wrong & rows).sum() / wrong.sum(), abs=0.03)


def test_the_test_split_is_not_searched():
    run = frames()
    run["test"] = flipped(run["test"], run["test"].plan == "d")
    assert "weak-slice" not in alarms(build(run))


def test_rows_near_the_boundary_are_no_weak_slice():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    frame = pd.DataFrame({"x": x, "z": rng.normal(size=20_000), "y_true": (4 * x > rng.logistic(size=20_000)) * 1})
    for predictions in ({"y_score": 1 / (1 + np.exp(-4 * x))}, {"y_pred": (x > 0) * 1}):
        assert alarms(build(frame.assign(**predictions))) == set()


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


def test_a_column_that_the_score_already_reflects_is_no_confounder():
    val = frames(rows=20_000)["val"]
    val = val.assign(
        band=pd.qcut(val.y_score, 2, labels=["low", "high"]), outcome_name=val.y_true.map(["no", "yes"].__getitem__)
    )
    assert "confounder" not in alarms(build(val, context=["band", "outcome_name"]))


def test_flipped_labels_lead_the_suspects():
    val = frames(rows=20_000)["val"]
    rows = (val.y_score < 0.01) & (val.y_true == 0) & (val.index % 10 == 0)
    report = build(flipped(val, rows))
    suspects = [suspect["row"] for suspect in report.sections["labels"].private_values["suspects"]]
    assert set(val.index[rows]) <= set(suspects)
    assert finding(report, "suspect-labels").severity == "note"
    assert not finding(build(val), "suspect-labels")


def test_identical_rows_with_different_labels_are_counted():
    val = frames()["val"]
    report = build(pd.concat([val, flipped(val[:4], val.index[:4] >= 0)]))
    assert finding(report, "suspect-labels").evidence["conflicting_rows"] == 8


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


def test_constant_redundant_missing_and_zeroed_features_are_listed():
    val = frames()["val"][["y_true", "y_score", "x0", "x5", "x6"]]
    val = val.assign(flat=1.0, twice=2 * val.x0, x5=val.x5.mask(val.index % 4 == 0))
    values = build(val).sections["features"].values
    assert values["constant"] == ["flat"]
    assert [set(pair[:2]) for pair in values["redundant"]] == [{"x0", "twice"}]
    assert values["missing"] == {"x5": 0.25}
    coefficients = pd.DataFrame({"feature": ["x0", "x6"], "coefficient": [0.5, 0.0]})
    assert build({"val": val, "coefficients": coefficients}).sections["features"].values["zero_coefficients"] == 1


def test_association_is_cramers_v():
    rng = np.random.default_rng(0)
    codes = rng.integers(5, size=50_000)
    label = (codes + rng.integers(3, size=50_000)) // 3
    expected = cramers_v(pd.crosstab(codes, label))
    assert association(codes[None].astype(np.uint8), label, 3)[0] == pytest.approx(expected, abs=1e-3)


def test_hard_labels_show_a_weak_slice_on_a_column_that_does_not_steer_them():
    assert alarms(planted("weak-slice", rows=10_000, hard_labels=True)) == {"weak-slice"}
    assert alarms(planted(family="forest", seed=102, hard_labels=True)) == set()
