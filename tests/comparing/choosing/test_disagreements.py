import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.comparing.choosing.helpers import compared, run


def values_of(runs, **options):
    return compared(runs, **options)["sections"]["differences"]["values"]


def test_a_slice_that_the_loser_wins_is_named_and_none_is_invented():
    north = run(lambda frame: np.where(frame.region == "north", 6, 0.0), rows=4000, features=["region"])
    rest = run(lambda frame: np.where(frame.region == "north", 0, 6.0), rows=4000, features=["region"])
    (found,) = values_of({"a": north, "b": rest})["reversals"]
    assert (found["where"], found["run"]) == ("“region” is “north”", "b")
    assert values_of([run(model=at, features=["region"]) for at in range(3)])["reversals"] == []


def test_a_class_that_the_loser_wins_is_named():
    label = np.tile(["cat", "dog", "fox"], 100)
    frame, place = run(rows=300)[["id"]].assign(y_true=label), np.arange(300)
    first = frame.assign(y_pred=np.where((label == "fox") & (place < 120), "cat", label))
    second = frame.assign(y_pred=np.where((label != "fox") & (place < 200), "fox", label))
    assert [each["where"] for each in values_of([first, second])["reversals"]] == ["the class is “fox”"]


def test_common_errors_and_the_average_match_a_direct_count():
    runs = [run(1.0, model=at) for at in range(3)]
    values, label = values_of(runs), runs[0].y_true
    wrong = np.logical_and.reduce([(each.y_score >= 0.5) != label for each in runs])
    assert values["all_wrong"] == wrong.sum() and wrong[values["all_wrong_rows"]].all()
    assert values["average"]["score"]["value"] == pytest.approx(roc_auc_score(label, sum(r.y_score for r in runs)))
    assert values_of(runs, redact=True)["all_wrong_rows"] == []


def test_hard_labels_are_combined_by_vote():
    runs = [
        (frame := run(1.0, model=at)).assign(y_pred=(frame.y_score >= 0.5) * 1).drop(columns="y_score")
        for at in range(3)
    ]
    vote = sum(each.y_pred for each in runs) >= 2
    average = values_of(runs, metric="accuracy")["average"]
    assert average["by_vote"] and average["score"]["value"] == pytest.approx(np.mean(vote == runs[0].y_true))
