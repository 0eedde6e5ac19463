import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import reportgen
from reportgen.estimators.params import params_of
from reportgen.estimators.predictor import Predictor

X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
Y = (X.a + np.random.default_rng(1).normal(size=200) > 0).astype(int)


def test_nested_steps_give_their_classes_and_what_is_not_default():
    numbers = make_pipeline(FunctionTransformer(np.tanh), StandardScaler(with_mean=False))
    model = Pipeline([("prep", ColumnTransformer([("num", numbers, ["a"])])), ("clf", LogisticRegression())])
    search = GridSearchCV(model, {"clf__C": [np.float64(3)]}, cv=2).fit(X, Y)
    assert params_of(Predictor(search)) == {
        "model": "LogisticRegression",
        "prep": "ColumnTransformer",
        "prep__num": "Pipeline",
        "prep__num__functiontransformer": "FunctionTransformer",
        "prep__num__functiontransformer__func": "tanh",
        "prep__num__standardscaler": "StandardScaler",
        "prep__num__standardscaler__with_mean": False,
        "clf": "LogisticRegression",
        "clf__C": 3.0,
    }


def test_settings_are_shown_saved_and_compared_without_paths(tmp_path):
    def model(C):
        return Pipeline([("clf", LogisticRegression(C=C))], memory=str(tmp_path / "cache")).fit(X, Y)

    first = reportgen.from_estimator(model(2), val=(X, Y))
    assert "clf__C = 2" in first.sections["params"].verdict
    first.save_run(tmp_path / "first")
    assert "cache" not in (tmp_path / "first" / "params.json").read_text(encoding="utf-8")
    second = reportgen.from_estimator(model(5), val=(X, Y), baseline=tmp_path / "first")
    assert second.sections["comparison"].values["changes"] == ["“clf__C” went from 2 to 5."]


def test_a_runs_own_settings_are_saved_without_secrets(tmp_path):
    frame = pd.DataFrame({"y_true": Y, "y_pred": Y[::-1].to_numpy()})
    reportgen.build({"val": frame, "params": {"lr": 0.1, "api_key": "hunter2"}}).save_run(tmp_path)
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.iterdir())
    assert reportgen.build(tmp_path).run.params == {"lr": 0.1}
