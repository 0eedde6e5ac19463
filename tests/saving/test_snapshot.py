import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import reportgen
from tests.estimators.helpers import customers, raised, reviews, value

(X, _, Y), (XV, MARGIN, YV) = customers(300, 0), customers(200, 1)
X, XV = X / X.std(), XV / X.std()
TRAIN, VAL = (X, Y), (XV, YV)


def numbers(report, path):
    report.save(path)
    document = json.loads(path.read_text(encoding="utf-8"))
    values = {name: document["sections"][name]["values"] for name in ("thresholds", "search", "history")}
    worst = [entry["row"] for entry in document["sections"]["errors"]["values"]["worst"]]
    return document["splits"], values, worst, report.assumptions


@pytest.mark.parametrize(
    "make",
    [
        lambda: (GridSearchCV(LogisticRegression(), {"C": [1e-9, 1]}, cv=2, refit=lambda _: 0).fit(X, Y), TRAIN, VAL),
        lambda: (xgboost.XGBClassifier(n_estimators=9, n_jobs=1).fit(X, Y, eval_set=[VAL], verbose=False), TRAIN, VAL),
        lambda: (RidgeClassifier().fit(X.to_numpy(), Y), None, (XV.to_numpy(), YV, {"group": np.arange(200) // 3})),
        lambda: (CalibratedClassifierCV(RidgeClassifier()).fit(X, Y == 1), None, (XV, YV == 1)),
        lambda: (SGDClassifier("modified_huber", random_state=0).fit(X, Y), None, VAL),
        lambda: (make_pipeline(CountVectorizer(), RidgeClassifier()).fit(*reviews(300, 0)), None, reviews(200, 1)),
    ],
    ids=["search", "booster", "array", "booleans", "other link", "text"],
)
def test_a_saved_run_gives_the_same_numbers(make, tmp_path):
    report = reportgen.from_estimator(*make(), cost_fn=5, title='A "é" model', min={"val.accuracy": 0.1})
    report.save_run(tmp_path / "run")
    again = reportgen.build(tmp_path / "run")
    assert numbers(again, tmp_path / "b.json") == numbers(report, tmp_path / "a.json")
    assert (again.title, raised(again)) == (report.title, raised(report))


def frame_of(library):
    def make(cells, tmp_path):
        columns = {"y_true": cells[0], "y_score": cells[1], "age": cells[2]}
        return pd.DataFrame(columns, copy=False) if library is pd else library(columns)

    return make


def arrays(cells, tmp_path):
    return {"val_labels": cells[0], "val_probs": cells[1], "val_features": cells[2:].T, "feature_names": ["age"]}


def a_file(cells, tmp_path):
    frame_of(pd)(cells, tmp_path).to_csv(tmp_path / "model.v2.csv.gz", index=False)
    return {"val": tmp_path / "model.v2.csv.gz"}


@pytest.mark.parametrize(
    "source_of",
    [
        frame_of(pd),
        frame_of(pl.DataFrame),
        lambda *given: {"val": frame_of(dict)(*given)},
        lambda *given: {"train": frame_of(pd)(*given), "val": frame_of(pd)(*given)},
        arrays,
        a_file,
    ],
    ids=["pandas", "Polars", "dict", "two frames", "arrays", "file"],
)
def test_what_the_caller_changes_afterwards_is_not_saved(source_of, tmp_path):
    cells = np.array([YV, 1 / (1 + np.exp(-MARGIN)), XV.age])
    report = reportgen.build(source_of(cells, tmp_path))
    cells[1:] = 1 - cells[1:]
    source_of(cells, tmp_path)
    report.save_run(tmp_path / "run")
    again = reportgen.build(tmp_path / "run")
    assert value(again, "roc_auc") == value(report, "roc_auc") > 0.7
    np.testing.assert_allclose(again.run.splits["val"].features.age, XV.age)


def test_an_estimators_rows_and_a_log_are_saved_as_they_were(tmp_path):
    rows, y, log = XV.to_numpy(copy=True), YV.copy(), {"loss": [3.0, 2, 1], "val_loss": [3.0, 2, 2.5]}
    reports = reportgen.from_estimator(RidgeClassifier().fit(rows, y), val=(rows, y)), reportgen.build({"history": log})
    rows[:], y[:], log["val_loss"][2] = 0, 0, 0
    for name, report in zip("ab", reports, strict=True):
        report.save_run(tmp_path / name)
    split = reportgen.build(tmp_path / "a").run.splits["val"]
    np.testing.assert_array_equal(split.features, XV)
    np.testing.assert_array_equal(split.label, YV)
    assert reportgen.build(tmp_path / "b").run.history.curves[1].values[2] == 2.5


def test_coefficients_in_a_series_keep_their_names(tmp_path):
    weights = pd.Series({"age": 2.0, "intercept": -1.0})
    reportgen.build({"val": XV.assign(y_true=YV, y_score=2 * XV.age - 1), "coefficients": weights}).save_run(tmp_path)
    assert reportgen.build(tmp_path).run.coefficients.names == ("age",)


def test_the_features_of_several_splits_are_not_held_twice(tmp_path):
    frames = {"train": X.assign(y_true=Y, n=Y.cumsum() % 7), "val": XV.assign(y_true=YV, n=3, y_score=MARGIN)}
    report = reportgen.build(frames)
    kept = report.snapshot["train.parquet"]
    for name in ("age", "n"):
        assert np.shares_memory(kept.columns[kept.names.index(name)], report.run.splits["train"].features[name])
    report.save_run(tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "train.parquet"), frames["train"])


def test_a_run_saved_by_the_first_release_opens_whole_and_can_be_replaced(tmp_path):
    """The rows are synthetic."""
    folder = shutil.copytree(Path(__file__).with_name("released"), tmp_path / "run")
    report = reportgen.build(folder)
    assert (report.positive, report.run.settings.cost_fn, report.run.group_count) == ("leave", 3, 40)
    assert value(report, "roc_auc") == pytest.approx(0.84)
    split = report.run.splits["val"]
    assert (list(split.features), list(split.context)) == (["age", "spend"], ["region"])
    assert report.run.coefficients.names == ("age", "spend")
    reportgen.build(XV.assign(y_true=YV, y_score=MARGIN)).save_run(folder)
    assert {name: split.rows for name, split in reportgen.build(folder).splits.items()} == {"val": 200}
