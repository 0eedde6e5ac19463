import numpy as np
import pytest
from sklearn.svm import SVC

from reportgen.analyzers.quality.mismatch import Disagreement
from tests.analyzers.quality.support import binary, multiclass, multilabel, raised
from tests.runs import build, finding


def mismatch(rows, prediction, **given):
    return raised("class_mapping", "prediction-mismatch", rows | {"prediction": prediction.astype(np.int8)}, **given)


@pytest.mark.parametrize(("flipped", "flagged"), [(19, False), (20, True)])
def test_plain_contradictions_count_from_one_row_in_fifty(flipped, flagged):
    rows = binary()
    prediction = rows["scores"] >= 0.5
    prediction[np.argsort(rows["scores"])[:flipped]] = True
    assert bool(mismatch(rows, prediction)) == flagged


def test_rare_alerts_on_the_wrong_rows():
    rows = binary(3000, offset=-5)
    assert mismatch(rows, np.roll(rows["scores"] >= 0.5, 1))


def test_shuffled_predictions_of_timid_scores():
    rows = binary(slope=0.2)
    assert mismatch(rows, np.roll(rows["scores"] >= 0.5, 1))


def test_any_threshold_rounding_and_ties_are_allowed():
    rows = binary()
    assert not mismatch(rows, rows["scores"] >= 0.13)
    assert not mismatch(rows | {"scores": rows["scores"].round(0)}, rows["scores"] >= 0.2)


def test_each_fold_may_have_its_own_threshold():
    rows, fold = binary(), np.arange(1000) % 2
    prediction = rows["scores"] >= np.array([0.1, 0.9])[fold]
    assert not mismatch(rows | {"fold": fold}, prediction)
    assert mismatch(rows, prediction)


def test_class_weights_are_allowed_and_other_answers_are_not():
    rows = multiclass()
    top = rows["scores"].argmax(axis=1)
    assert not mismatch(rows, (rows["scores"] * [1, 30, 5, 0.2]).argmax(axis=1))
    assert mismatch(rows, np.where(np.arange(1000) < 100, np.roll(top, 1), top))
    assert mismatch(rows, np.where(np.arange(1000) < 100, 0, top))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_platt_scaling_may_disagree_with_an_svms_votes():
    rows = multiclass(900, sharpness=1.2)
    x = np.log(rows["scores"])
    model = SVC(probability=True, random_state=0).fit(x[:300], rows["label"][:300])
    scores, prediction = model.predict_proba(x[300:]), model.predict(x[300:])
    assert (scores.argmax(axis=1) != prediction).mean() > 0.02
    assert not mismatch({"label": rows["label"][300:], "scores": scores}, prediction)


def test_each_label_may_have_its_own_threshold():
    rows = multilabel()
    prediction = rows["scores"] >= [0.2, 0.4, 0.5, 0.8]
    assert not mismatch(rows, prediction)
    assert mismatch(rows, prediction[:, ::-1])


def test_pycarets_confidence_in_the_predicted_label_is_no_mismatch(real_data):
    assert not finding(build(real_data / "pred_pycaret", label="PCR"), "prediction-mismatch")


def test_rows_may_be_given_their_top_labels():
    rows = multilabel()
    top = rows["scores"] == rows["scores"].max(axis=1, keepdims=True)
    assert not mismatch(rows, top)
    assert not mismatch(rows, top | (rows["scores"] >= 0.5))


def contradicted(count, rows, odds):
    """Half the rows are positive at even odds; `count` of the others are positive at these lower odds."""
    scores = np.where(np.arange(rows) % 2, 0.5, 0.49)
    prediction = scores >= 0.5
    scores[: 2 * count : 2], prediction[: 2 * count : 2] = odds / (1 + odds), True
    return mismatch({"label": prediction.astype(int), "scores": scores}, prediction)


def test_a_call_is_close_within_a_factor_of_two_in_the_odds():
    assert not contradicted(50, 1000, odds=0.53)
    assert contradicted(50, 1000, odds=0.45)


def test_fewer_than_five_rows_are_let_be():
    assert not contradicted(4, 40, odds=0.01)
    assert contradicted(5, 40, odds=0.01)


@pytest.mark.parametrize(("close", "rare", "flagged"), [(249, 24, False), (250, 0, True), (0, 25, True)])
def test_close_calls_count_from_a_quarter_of_the_rows_and_plain_ones_from_a_quarter_of_the_rare(close, rare, flagged):
    assert Disagreement("val", 10_000, 10 * close, rare, rarer_class=100).is_mismatch == flagged
