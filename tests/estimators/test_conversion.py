import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import reportgen
from tests.estimators.helpers import customers, raised, run_of, value

(X, _, Y), (XV, _, YV) = customers(300, 0), customers(300, 1)
NAMES = [
    *("claim_id", "label", "score", "loss", "weight", "id", "fold", "split", "group", "time", "text", "model"),
    *("y_true", "Y_PRED", "proba_1", "shap_age", "index", "Unnamed: 0", " padded", "padded"),
]


def test_every_column_that_the_model_was_fitted_on_is_a_feature_also_once_saved(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((300, len(NAMES))), columns=NAMES)
    frame = frame.assign(index=range(300), id=range(300), fold=np.arange(300) % 5, label=Y)
    report = reportgen.from_estimator(DecisionTreeClassifier().fit(frame, Y), val=(frame, Y))
    report.save_run(tmp_path)
    for run in (report.run, reportgen.build(tmp_path).run):
        pd.testing.assert_frame_equal(run.splits["val"].features, frame.astype(float), check_column_type=False)
        assert set(run.columns) == {"label", "prediction", "score"}
        np.testing.assert_array_equal(run.splits["val"].label, Y)


def test_a_leak_is_found_whatever_its_name():
    train, val = (rows.assign(claim_id=y * np.arange(1000, 1300)) for rows, y in ((X, Y), (XV, YV)))
    report = reportgen.from_estimator(DecisionTreeClassifier().fit(train, Y), (train, Y), (val, YV))
    assert "target-leak" in raised(report)


def test_a_role_and_a_feature_may_share_a_name():
    frame, weights = X.rename(columns={"age": "weight"}), np.linspace(1, 2, 300)
    model = DecisionTreeClassifier().fit(frame, Y)
    split = run_of(model, val=(frame, Y, {"weight": weights, "fold": Y, "split": X.age}), group="visits").splits["val"]
    np.testing.assert_array_equal(split.weight, weights)
    np.testing.assert_array_equal(split.features.weight, X.age)
    assert (list(split.features), list(split.context)) == (list(frame), ["split"])
    assert len(set(split.group)) == X.visits.nunique()


def test_a_weight_that_a_transformer_drops_is_context():
    frame = X.rename(columns={"income": "weight"})
    model = make_pipeline(make_column_transformer(("passthrough", ["age"])), LogisticRegression()).fit(frame, Y)
    split = run_of(model, val=(frame, Y)).splits["val"]
    assert (split.weight, list(split.context)) == (None, ["weight", "visits", "member"])


@pytest.mark.parametrize(
    "classes",
    [("yes", "Yes"), ("1", "01"), ("None", "NA"), ("1", "1.0", "+1"), ("a", " a", ""), ("nan", "a|b", "a", "b")],
)
def test_classes_that_the_model_tells_apart_stay_apart_also_once_saved(classes, tmp_path):
    y = np.array(classes)[np.digitize(X.age, np.linspace(18, 80, len(classes) + 1)[1:-1])]
    model = LogisticRegression(C=1e-3).fit(X[["age"]], y)
    report = reportgen.from_estimator(model, val=(X, y))
    report.save_run(tmp_path)
    for each in (report, reportgen.build(tmp_path)):
        assert sorted(each.classes) == sorted(classes)
        assert value(each, "accuracy") == pytest.approx(model.score(X[["age"]], y))
        np.testing.assert_array_equal(np.array(each.run.classes)[each.run.splits["val"].label], y)
