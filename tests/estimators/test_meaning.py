import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.svm import LinearSVC

import reportgen
from reportgen import InputError
from tests.estimators.helpers import run_of, value

X, TAGS = make_multilabel_classification(200, 6, n_classes=3, random_state=0)
Y = TAGS[:, 0]


class Fixed:
    """Says nothing of itself."""

    def __init__(self, outputs):
        self.outputs = outputs

    def predict(self, rows):
        return self.outputs[rows[:, 0]]


def read(outputs, y, **options):
    return run_of(Fixed(outputs), val=(np.arange(len(y))[:, None], y), **options)


@pytest.mark.parametrize(
    "model",
    [
        OneVsRestClassifier(LogisticRegression()),
        OneVsRestClassifier(LinearSVC()),
        MultiOutputClassifier(LogisticRegression()),
        MultiOutputClassifier(RidgeClassifier()),
        ClassifierChain(LogisticRegression()),
        RandomForestClassifier(5, random_state=0),
        RidgeClassifier(),
        xgboost.XGBClassifier(n_estimators=3, n_jobs=1),
    ],
    ids=lambda model: str(model)[:40],
)
@pytest.mark.parametrize("labels", [2, 3])
def test_a_multilabel_estimator_gives_a_multilabel_run(model, labels):
    tags = TAGS[:, :labels]
    run = run_of(model.fit(X, tags), val=(X, sparse.csr_array(tags)))
    split = run.splits["val"]
    assert (run.task, run.probabilities) == ("multilabel", hasattr(model, "predict_proba"))
    np.testing.assert_array_equal(split.label, tags)
    np.testing.assert_array_equal(split.prediction, model.predict(X))
    if split.scores is not None:
        np.testing.assert_array_equal(split.scores > (0.5 if run.probabilities else 0), split.prediction)


def test_labels_are_named_by_their_columns_and_one_may_never_occur(tmp_path):
    tags = pd.DataFrame(TAGS == 1, columns=["sport", "art", "news"]).assign(never=False)
    model = RandomForestClassifier(5, random_state=0).fit(X[:120], tags[:120])
    report = reportgen.from_estimator(model, (X[:120], tags[:120]), (X[120:], tags[120:].iloc[:, ::-1]), refit=True)
    report.save_run(tmp_path)
    for each in (report, reportgen.build(tmp_path)):
        assert list(each.classes) == list(tags)
        assert value(each, "micro_f1") == pytest.approx(f1_score(tags[120:], model.predict(X[120:]), average="micro"))
        assert each.run.learning_curve.metric == "micro_f1"


@pytest.mark.parametrize(
    ("model", "fitted_on", "given"),
    [
        (LinearRegression(), X[:, :2], X[:, :2]),
        (LinearRegression(), TAGS, TAGS),
        (LinearRegression(), X[:, :2], X[:, 0]),
        (RandomForestClassifier(2), TAGS * 2, TAGS * 2),
        (RandomForestClassifier(2), TAGS, Y),
        (OneVsRestClassifier(LogisticRegression()), TAGS, Y),
    ],
)
def test_several_targets_are_refused(model, fitted_on, given):
    with pytest.raises(InputError, match="a report for each target"):
        run_of(model.fit(X, fitted_on), val=(X, given))


def test_the_outputs_of_a_bare_predict_are_read_beside_the_labels():
    margin, words = X[:, 0] - 7.5, np.array(["stay", "leave"])[Y]
    assert (read(expit(margin), Y).task, read(expit(margin), Y).probabilities) == ("binary", True)
    assert (read(margin, Y).task, read(margin, Y).probabilities) == ("binary", False)
    assert read(margin, X[:, 1]).task == read(margin, Y, task="regression").task == "regression"
    assert read(softmax(X[:, :3], axis=1), TAGS[:, :2].sum(axis=1)).classes == ("0", "1", "2")
    np.testing.assert_array_equal(read(margin, words, positive="leave").splits["val"].scores, margin)
    with pytest.raises(InputError, match="positive="):
        read(margin, words)


def test_the_answers_for_a_sealed_split_decide_nothing():
    rows, model = np.arange(200)[:, None], Fixed(np.r_[Y[:100], np.full(100, 7)])
    assert run_of(model, None, (rows[:100], Y[:100]), (rows[100:], Y[100:]), seal_test=True).classes == ("0", "1")


@pytest.mark.parametrize(("values", "task"), [(20, "multiclass"), (21, "regression")])
def test_many_whole_numbers_from_a_bare_predict_are_counts(values, task):
    assert read(np.arange(200) % values, np.arange(200) % values).task == task


@pytest.mark.parametrize("given", [Y == 1, Y.astype(float), Y.astype(str)], ids=["truth values", "floats", "text"])
def test_labels_of_another_type_are_the_models_classes(given):
    run = run_of(LogisticRegression().fit(X, Y), val=(X, given))
    assert run.classes == ("0", "1")
    np.testing.assert_array_equal(run.splits["val"].label, Y)
