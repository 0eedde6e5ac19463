"""Logs a report with each MLflow run, then compares the experiment's runs under their own names.

Needs `pip install mlflow`. It writes to MLflow's own default store in the current directory, or to MLFLOW_TRACKING_URI.

Data: Breast Cancer Wisconsin (Diagnostic) by Wolberg, Street and Mangasarian, from the UCI Machine Learning
Repository, as bundled with scikit-learn.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import reportgen


def log_report(report):
    """Logs the metrics, the page and the rows to the active run."""
    for split, summary in report.splits.items():
        defined = {name: metric.value for name, metric in summary.metrics.items() if metric.value is not None}
        mlflow.log_metrics({f"{split}_{name}": value for name, value in defined.items()})
    with TemporaryDirectory() as folder:
        report.save(Path(folder, "report.html"))
        report.save_run(Path(folder, "reportgen_run"))  # every row, so that runs can be compared in pairs
        mlflow.log_artifacts(folder)
    mlflow.set_tag("reportgen.verdict", report.verdict.level)


def compare_experiment(experiment):
    """Compares the finished runs that `log_report` has written to, oldest first."""
    runs = mlflow.search_runs(
        experiment_names=[experiment],
        filter_string="attributes.status = 'FINISHED' and tags.`reportgen.verdict` != ''",
        order_by=["attributes.start_time ASC"],
        output_format="list",
    )
    uses = Counter(run.info.run_name for run in runs)
    with TemporaryDirectory() as downloads:
        folders = {}
        for run in runs:
            name, run_id = run.info.run_name, run.info.run_id
            if uses[name] > 1:  # MLflow lets runs share a name
                name = f"{name} ({run_id[:8]})"
            folders[name] = mlflow.artifacts.download_artifacts(
                run_id=run_id, artifact_path="reportgen_run", dst_path=str(Path(downloads, run_id))
            )
        return reportgen.compare(folders, title=experiment)


if __name__ == "__main__":
    data = load_breast_cancer(as_frame=True)
    X, y = data.data, data.target_names[data.target]
    X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)
    models = {
        "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
        "forest": RandomForestClassifier(n_estimators=50, random_state=0),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    }

    mlflow.set_experiment("breast-cancer")
    for name, model in models.items():
        with mlflow.start_run(run_name=name):
            model.fit(X_train, y_train)
            splits = {"train": (X_train, y_train), "val": (X_val, y_val)}
            log_report(reportgen.from_estimator(model, **splits, positive="malignant", title=name))

    comparison = compare_experiment("breast-cancer")
    comparison.save("comparison.html", "comparison.json")
    print(comparison.verdict.title, comparison.verdict.text, sep="\n")
