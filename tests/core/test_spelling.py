"""A no-break space, or any other of Unicode's, is an ordinary one wherever names are matched."""

import re
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen.core.settings import Settings
from reportgen.core.spelling import OTHER_SPACES
from reportgen.inputs import load_run
from reportgen.study.attribution.design import design_of
from tests.analyzers.failures.support import calibrated

NO_BREAK = "New\u00a0York"


def test_the_other_spaces_are_all_that_unicode_has():
    characters = "".join(map(chr, range(33, sys.maxunicode + 1)))
    assert re.findall(OTHER_SPACES, characters) == [each for each in characters if unicodedata.category(each) == "Zs"]


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u2009", "\u3000"])
def test_a_level_or_a_group_is_not_split(tmp_path, space):
    cities = ["New York", f"New{space}York", f"{space}New York{space}", "new york", f"New {space}York"] * 8
    calibrated(40).assign(city=cities, branch=cities).to_csv(tmp_path / "val.csv", index=False)
    val = load_run(tmp_path / "val.csv", Settings(context=["city"], group="branch")).splits["val"]
    assert val.context["city"].value_counts().to_dict() == {"New York": 24, "new york": 8, "New  York": 8}
    assert sorted(np.bincount(val.group)) == [8, 8, 24]


@pytest.mark.parametrize("odd", ["label", "prediction", "header", "option", "label prediction header option"])
def test_a_class_is_the_same_wherever_it_is_named(odd):
    def report(odd):
        label, prediction, header, option = (
            NO_BREAK if place in odd else "New York" for place in ("label", "prediction", "header", "option")
        )
        rows = calibrated(60)
        frame = pd.DataFrame({f"prob_{header}": rows.y_score, "prob_Oslo": 1 - rows.y_score})
        frame["y_true"] = np.where(rows.y_true, label, "Oslo")
        frame["y_pred"] = np.where(rows.y_score >= 0.5, prediction, "Oslo")
        run = load_run(frame, Settings(positive=option))
        val = run.splits["val"]
        return run.classes, val.label.tolist(), val.prediction.tolist(), val.scores.tolist()

    assert report(odd) == report("")


def test_a_column_is_the_same_in_each_table_and_in_an_option():
    run = {"val": calibrated(40).assign(**{NO_BREAK: "a"}), "test": calibrated(40).assign(**{"New York": "b"})}
    splits = load_run(run, Settings(context=["New York"])).splits
    assert [list(each.context) for each in splits.values()] == [[NO_BREAK]] * 2


@pytest.mark.parametrize("term", [f"city_{NO_BREAK}", f"city{NO_BREAK}"])
def test_a_coefficient_finds_its_level(term):
    run = load_run(calibrated(40).assign(city=[NO_BREAK, "Oslo"] * 20), Settings())
    ((codes, features),) = design_of(run, run.splits["val"], [term]).levels
    assert features[codes].tolist() == [0, -1] * 20


@pytest.mark.parametrize(("other", "classes"), [("Oslo", {"New York", "Oslo"}), ("New York", {"New York", NO_BREAK})])
def test_an_estimators_classes_are_named_as_a_files_unless_it_tells_them_apart(other, classes):
    rows = calibrated(80)
    X, y = rows[["x"]], np.where(rows.y_true, NO_BREAK, other)
    run = reportgen.from_estimator(LogisticRegression().fit(X, y), val=(X, y))
    assert set(run.classes) == classes
