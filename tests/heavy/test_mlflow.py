import json
import runpy
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.runs import frames

EXAMPLE = str(Path(__file__).resolve().parents[2] / "examples" / "mlflow_runs.py")


@pytest.fixture
def mlflow(tmp_path, monkeypatch):
    """With an empty store of its own. Telemetry must be off before the import."""
    store = f"sqlite:///{tmp_path / 'mlflow.db'}"
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    monkeypatch.chdir(tmp_path)
    import mlflow

    mlflow.set_tracking_uri(store)
    return mlflow


def test_the_example_logs_each_run_and_compares_them_by_name(mlflow, tmp_path):
    example = runpy.run_path(EXAMPLE, run_name="__main__")
    runs = {run.info.run_name: run for run in mlflow.search_runs(output_format="list")}
    candidates = json.loads((tmp_path / "comparison.json").read_text(encoding="utf-8"))["candidates"]
    assert {each["name"] for each in candidates} == set(runs) == {"stump", "forest", "logistic"}
    assert (candidates[-1]["name"], candidates[-1]["tied"]) == ("stump", False)
    for candidate in candidates:
        run, model = runs[candidate["name"]], example["models"][candidate["name"]]
        expected = roc_auc_score(example["y_val"], model.predict_proba(example["X_val"])[:, 1])
        assert run.data.metrics["val_roc_auc"] == pytest.approx(expected)
        assert candidate["value"] == pytest.approx(expected)
        assert candidate["paired"]
        assert "<svg" in mlflow.artifacts.load_text(f"{run.info.artifact_uri}/report.html")


def test_runs_of_one_name_stay_apart_and_failed_or_unreported_runs_are_left_out(mlflow):
    example = runpy.run_path(EXAMPLE)
    report = reportgen.build({"val": frames()["val"][["y_true", "y_score"]]})
    mlflow.set_experiment("mixed")
    ids = []
    for name, status in [("same", "FINISHED"), ("same", "FINISHED"), ("crashed", "FAILED")]:
        ids.append(mlflow.start_run(run_name=name).info.run_id)
        example["log_report"](report)
        mlflow.end_run(status)
    with mlflow.start_run(run_name="unreported"):
        mlflow.log_metric("loss", 1)
    names = {each.name for each in example["compare_experiment"]("mixed").candidates}
    assert names == {f"same ({run_id[:8]})" for run_id in ids[:2]}
