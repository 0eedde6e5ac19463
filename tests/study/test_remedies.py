from types import SimpleNamespace

import pytest

from reportgen.study.remedies import own_setting


@pytest.mark.parametrize(
    ("params", "fault", "said"),
    [
        ({"model": "RandomForestClassifier"}, "overfit", "raise its min_samples_leaf and"),
        ({"model": "RandomForestClassifier"}, "underfit", ""),
        ({"model": "DecisionTreeRegressor", "max_depth": 3}, "underfit", "raise its max_depth from 3"),
        ({"model": "SVC", "scale": "StandardScaler", "svc": "SVC"}, "overfit", "lower its svc__C"),
        ({"model": "KNeighborsClassifier", "n_neighbors": 1}, "overfit", "raise its n_neighbors from 1"),
        ({"model": "LogisticRegression", "C": 0.1}, "underfit", "add splines"),
        ({"train.num_leaves": 255}, "overfit", "lower its train.num_leaves from 255"),
        ({}, "overfit", ""),
    ],
)
def test_the_models_own_parameter_is_named(params, fault, said):
    sentence = own_setting(SimpleNamespace(run=SimpleNamespace(params=params)), fault, "boosting")
    assert said in sentence and bool(said) == bool(sentence)
