import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from reportgen.assembly.expected import expected_of
from reportgen.core.report import Finding, Section
from reportgen.study.closure import Closure, together
from tests.analyzers.trust.fitted import scored, study_of, table, training
from tests.analyzers.trust.support import binary


def expected(study, *closures):
    findings = [Finding("target-leak", "critical", "", "", each.columns, closure=each) for each in closures]
    return expected_of(study, [Section("leaks", "Leaks", findings=findings)])


def test_untouched_rows_are_weighted_to_the_real_mix_of_classes():
    frame = binary(2000)
    touched = (frame.y_true == 1) & (frame.index % 4 > 0)
    frame["y_score"] = frame.y_score.mask(touched, 0.99)
    found = expected(study_of({"val": frame}, metric="accuracy"), Closure(untouched={"val": ~touched.to_numpy()}))
    rest = frame[~touched]
    weight = rest.y_true.map(frame.y_true.value_counts() / rest.y_true.value_counts())
    assert found.estimate.value == pytest.approx(accuracy_score(rest.y_true, rest.y_score >= 0.5, sample_weight=weight))


def test_nothing_is_expected_without_a_leak_or_a_way_to_measure_it():
    study = study_of({"val": binary(2000)})
    assert expected(study) is None
    assert expected(study, Closure(untouched={"val": np.arange(2000) < 20})) is None


def test_an_accepted_column_stays_in():
    frame = table("regression").drop(columns="shop")
    run, closure = scored(frame.assign(late=frame.y_true + frame.c)), Closure(["late"])
    assert expected(study_of(run), closure).estimate.value == pytest.approx(1.04, abs=0.08)
    assert expected(study_of(run, ignore=("target-leak:late",)), closure) is None


def test_a_forest_that_knows_every_group_is_expected_to_lose_that_on_new_ones():
    frame, rng = table("regression", levels=100), np.random.default_rng(1)
    shop = frame.pop("shop").str[1:].astype(int).to_numpy()
    frame = frame.assign(area=rng.random(100)[shop], age=rng.random(100)[shop])
    frame["y_true"] += rng.normal(0, 2, 100)[shop]
    inputs, size = frame.drop(columns="y_true"), len(training(frame))
    forest = RandomForestRegressor(20, random_state=0)
    frame["y_pred"] = forest.fit(inputs[:size], frame.y_true[:size]).predict(inputs)
    study = study_of({"train": frame[:size], "val": frame[size:]})
    found = expected(study, Closure(keys={"train": shop[:size], "val": shop[size:]}))
    truth = (cross_val_predict(forest, inputs, frame.y_true, groups=shop, cv=GroupKFold(3)) - frame.y_true).std()
    assert abs(found.estimate.value - truth) < (truth - study.estimate("val", study.headline).value) / 2


def test_leaks_are_closed_together():
    first = Closure(
        ["a"], untouched={"val": np.array([True, True, False, True])}, keys={"val": np.array([0, 0, -1, -1])}
    )
    second = Closure(
        ["b"], untouched={"val": np.array([False, True, True, True])}, keys={"val": np.array([-1, 5, 5, -1])}
    )
    both = together([first, second], {"val": 4})
    assert both.columns == ["a", "b"] and both.untouched["val"].tolist() == [False, True, False, True]
    assert len(set(both.keys["val"][:3])) == 1 and both.keys["val"][3] != both.keys["val"][0]
