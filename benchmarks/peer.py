"""Runs one peer on run folders, inside that peer's own environment.

    PEER_PYTHON -m benchmarks.peer evidently|deepchecks|skore RUN...

Prints a JSON line per run with the names of the checks that failed or warned. Evidently also writes its page.
"""

import json
import os
import sys
from pathlib import Path

import pandas as pd

os.environ |= {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1", "DISABLE_LATEST_VERSION_CHECK": "True"}
os.environ |= {"DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY": "True"}
ROLES = {"y_true", "y_score", "user_id", "timestamp", "region"}


def columns_of(frame):
    features = [name for name in frame if name not in ROLES]
    numeric = list(frame[features].select_dtypes("number"))
    return numeric, [name for name in features if name not in numeric]


def evidently(folder, train, test):
    import evidently
    from evidently import presets

    numeric, categorical = columns_of(train)
    roles = evidently.DataDefinition(
        classification=[evidently.BinaryClassification(target="y_true", prediction_probas="y_score")],
        numerical_columns=[*numeric, "y_score"],
        categorical_columns=[*categorical, "y_true"],
        timestamp="timestamp",
        id_column="user_id",
    )
    current, reference = (evidently.Dataset.from_pandas(frame, data_definition=roles) for frame in (test, train))
    report = evidently.Report([presets.ClassificationPreset(), presets.DataDriftPreset()], include_tests=True)
    result = report.run(current, reference)
    result.save_html(str(folder.parent / "evidently.html"))
    return [test.name for test in result.tests_results if test.status.value in ("FAIL", "WARNING")]


def deepchecks(folder, train, test):
    from deepchecks import tabular
    from deepchecks.tabular import suites

    numeric, categorical = columns_of(train)
    roles = {"label": "y_true", "index_name": "user_id", "datetime_name": "timestamp", "cat_features": categorical}
    data, given = [], {}
    for name, frame in {"train": train, "test": test.set_axis(test.index + len(train))}.items():
        data.append(tabular.Dataset(frame.drop(columns="y_score"), features=numeric + categorical, **roles))
        given[f"y_proba_{name}"] = pd.concat([1 - frame.y_score, frame.y_score], axis=1).to_numpy()
        given[f"y_pred_{name}"] = (frame.y_score >= 0.5).to_numpy(int)
    result = tabular.Suite("all", suites.train_test_validation(), suites.model_evaluation()).run(*data, **given)
    return [check.get_header() for check in result.get_not_passed_checks()]


def skore(folder, train, test):
    """It takes a model and fits it, so it sees only the faults that are in the rows or the model."""
    import skore

    from benchmarks.runs import Spec, make_model

    model = make_model(Spec(**json.loads(folder.with_suffix(".json").read_text())))
    x_train, x_test = (pd.get_dummies(frame.drop(columns=list(ROLES)), dtype=float) for frame in (train, test))
    data = {"X_train": x_train, "y_train": train.y_true, "X_test": x_test, "y_test": test.y_true}
    checks = skore.EstimatorReport(model, pos_label=1, **data).checks.summarize().frame()
    return list(checks.title[checks["section" if "section" in checks else "severity"].astype(str) == "issue"])


if __name__ == "__main__":
    peer = {"evidently": evidently, "deepchecks": deepchecks, "skore": skore}[sys.argv[1]]
    for folder in map(Path, sys.argv[2:]):
        frames = [pd.read_parquet(folder / f"{split}.parquet") for split in ("train", "test")]
        print(json.dumps({"run": folder.name, "alarms": peer(folder, *frames)}), flush=True)
