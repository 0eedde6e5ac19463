import numpy as np
import pytest
from sklearn.datasets import make_classification

from reportgen.stats import learners
from reportgen.stats.learners import Examples, learn


def examples(table, label, classes):
    return Examples(table, np.zeros(table.shape[1], bool), label, np.ones(len(label)), classes)


def drawn(rows, classes, bend=0.0):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(rows, 5))
    value = table[:, 2] + bend * np.sign(table[:, 0] * table[:, 1]) + rng.logistic(size=rows) / 2
    return examples(table, np.digitize(value, [0, 1][: classes - 1]) if classes else value, classes)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("bend", "kind"), [(0, "linear"), (0.8, "boosting")])
def test_a_large_table_gets_boosting_only_where_something_bends(classes, bend, kind):
    assert learn(drawn(3001, classes, bend)).kind == kind


@pytest.mark.parametrize(("rows", "is_tuned"), [(3000, True), (3001, False)])
def test_boosting_is_not_tuned_on_a_large_straight_table(monkeypatch, rows, is_tuned):
    calls, best_round = [], learners.best_round
    monkeypatch.setattr(learners, "best_round", lambda *given: calls.append(1) or best_round(*given))
    learn(drawn(rows, 0))
    assert bool(calls) == is_tuned


@pytest.mark.parametrize("classes", [15, 40])
def test_many_clustered_classes_get_a_forest(classes):
    table, label = make_classification(1500, 10, n_informative=8, n_classes=classes, class_sep=2.5, random_state=0)
    rows = examples(table[:1100], label[:1100], classes)
    forest, linear = learn(rows), learn(rows, "linear")
    ours, theirs = (np.mean(each.predict(table[1100:]).argmax(axis=1) == label[1100:]) for each in (forest, linear))
    assert forest.kind == "forest" and ours > theirs + 0.1


@pytest.mark.parametrize(
    ("rows", "classes", "suits"),
    [(3000, 7, False), (3000, 8, True), (3001, 14, False), (3001, 15, True), (4000, 50, True), (4000, 51, False)],
)
def test_where_a_forest_is_tried(rows, classes, suits):
    assert learners._suits_a_forest(examples(np.zeros((rows, 1)), np.zeros(rows), classes)) == suits
