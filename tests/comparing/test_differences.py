"""What changed between the runs."""

import pytest

import reportgen
from reportgen.comparing.differences import Recipe, differences
from tests.comparing.runs import finding_of, values_of
from tests.sharing import predictions


@pytest.mark.parametrize("baseline", ["before", "before.json"])
def test_a_dropped_feature_is_named_in_the_advice(tmp_path, baseline):
    earlier = reportgen.build({"train": predictions(rows=500, data=1), "val": predictions(rows=500)})
    earlier.save_run(tmp_path / "before")
    earlier.save(tmp_path / "before.json")
    now = {"train": predictions(rows=400, data=1, noise=6), "val": predictions(rows=500, noise=6)}
    now = {name: frame.drop(columns=["c", "a"]).assign(d=frame.b**2) for name, frame in now.items()}
    report = reportgen.build(now, baseline=tmp_path / baseline)
    changes = values_of(report)["changes"]
    assert changes == [
        "2 features dropped: “a” and “c”. No feature was more strongly tied to the label than “a”.",
        "1 feature added: “d”.",
        "The training rows went from 500 to 400.",
    ]
    assert changes[0] in finding_of(report).advice


def test_what_is_not_known_is_no_change():
    known = Recipe(["a", "b"], training_rows=5, threshold=0.5)
    assert differences(known, Recipe()) == differences(Recipe(), known) == []
    assert differences(known, Recipe(["a"], all_features=False)) == []


def test_settings_are_named_without_secrets_paths_or_bookkeeping():
    before = {"lr": 0.1, "data": "/home/sam/a.csv", "token": "x", "run_name": "a", "depth": 3}
    now = {"lr": 0.3, "data": "/home/sam/b.csv", "token": "y", "run_name": "b", "loss": "huber"}
    assert differences(Recipe(params=now), Recipe(params=before)) == [
        "“lr” went from 0.1 to 0.3.",
        "“data” names another path.",
        "“loss” is now set, to huber.",
        "“depth” is no longer set; it was 3.",
    ]
