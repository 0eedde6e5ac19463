"""Plants values in a run and searches every output for them; changes a sealed split and looks for any trace."""

import getpass
import re
import socket
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, save_npz
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen import terminal
from reportgen.core.blocks import Chart
from tests.sharing import SUFFIXES, TASKS, document_of, email_of, predictions, write_run

ROWS = 600
LISTING = {".html", ".json", "attachment"}
# Words of single rows start with zq. Each number is found in full, or rounded to three digits or more.
PLANTED = re.compile(r"zq\w+|(?<![\w.])(73,?2\d\d|7\.32\d*e|86,?[34]\d\d|8\.64\d*e|0\.91827|1987\b)")


def letters(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def planted_split(task, data, noise=1.0, model=0):
    """The first six rows are badly predicted, and odd in every column."""
    frame = predictions(task, ROWS, noise, data, model)
    odd, number = frame.index < 6, frame.index + ROWS * data
    frame = frame.assign(
        id=[f"zqid{letters(n)}" for n in number],
        user_id=[f"zquser{letters(n % 900 // 2)}" for n in number],
        text=[f"{'not good' if n % 3 else 'very good'} service zqword{letters(n)}" for n in number],
        region=frame.region.mask(odd, f"zqregion{letters(data)}"),
        clinic=np.where(odd, "zqclinic", np.where(number % 2, "old", "new")),
        surname=[f"zqname{letters(n // 3)}" for n in number],
        amount=np.where(frame.index == 0, 73_219.5, frame.c.abs()),
        constant=np.where(frame.index == 1, 0.918273645, 0),
        timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(number % 700, "D"),
        shap_a=frame.a,
        shap_amount=np.where(frame.index == 0, 0.5, 0),
    )
    frame.loc[0, "timestamp"] = pd.Timestamp("1987-03-17")
    if task == "regression":
        frame.loc[odd, "y_pred"] += 40
        frame.loc[0, ["y_true", "y_pred"]] = 86_421.5, 86_371.5
    elif task == "binary":
        frame.loc[odd, ["y_true", "y_score"]] = 0, 0.9999
    else:
        frame.loc[odd, ["y_true", "proba_cat", "proba_dog", "proba_fox"]] = "dog", 0.9998, 0.0001, 0.0001
    return frame


def planted_splits(task, noise=1.0, model=0):
    splits = {name: planted_split(task, data, noise, model) for data, name in enumerate(("train", "val", "test"))}
    splits["test"].iloc[-40:] = splits["train"].iloc[:40].to_numpy()
    return splits


def outputs_of(report, folder):
    """The text of everything that a reader can get, with the email taken apart."""
    paths = [folder / f"report{suffix}" for suffix in SUFFIXES]
    with patch("reportgen.charts.png", return_value=b""):  # slow to draw, and pictures cannot be searched
        report.save(*paths)
    document_of(report)
    message = email_of(folder / "report.eml")
    return {path.suffix: path.read_text(encoding="utf-8") for path in paths if path.suffix != ".eml"} | {
        "headers": "\n".join(message.values()),
        "plain body": message.get_body(("plain",)).get_content(),
        "html body": message.get_body(("html",)).get_content(),
        "attachment": next(message.iter_attachments()).get_content(),
        "terminal": terminal.summary(report, [Path("report.html")]),
    }


def planted_in(outputs):
    found = {
        name: {m.string[max(m.start() - 60, 0) : m.end() + 20] for m in PLANTED.finditer(text)}
        for name, text in outputs.items()
    }
    return {name: sorted(places)[:20] for name, places in found.items() if places}


@pytest.fixture(scope="module", params=[("binary", True), ("multiclass", False), ("regression", True)], ids=str)
def built(request, tmp_path_factory):
    """Each output without and with --redact. Shap columns make every other column context."""
    task, shap = request.param
    folder = tmp_path_factory.mktemp("zqfolder")
    for name, splits in {"now": planted_splits(task), "before": planted_splits(task, 0.2, 1)}.items():
        dropped = [] if shap else ["shap_a", "shap_amount"]
        write_run(folder / name, **{split: frame.drop(columns=dropped) for split, frame in splits.items()})
    options = {"baseline": folder / "before", "context": ["clinic"], "fail_on": "warning"}
    reports = [reportgen.build(folder / "now", redact=redact, **options) for redact in (False, True)]
    return reports, [outputs_of(report, folder / "out") for report in reports]


def test_only_the_page_and_the_json_hold_single_rows(built):
    _, (outputs, _) = built
    assert planted_in({name: text for name, text in outputs.items() if name not in LISTING}) == {}
    assert {".html", "attachment"} <= set(planted_in(outputs))
    assert len(set(re.findall(r"zqid\w+", outputs[".html"]))) < ROWS / 3
    assert all("--redact" in outputs[name] for name in (".html", "attachment", "terminal", "html body", "plain body"))


def test_redact_leaves_no_planted_value_and_changes_no_result(built):
    (report, redacted), (_, outputs) = built
    assert planted_in(outputs) == {}
    assert not redacted.lists_rows and '"row"' not in outputs[".json"]
    assert all(document_of(report)[key] == document_of(redacted)[key] for key in ("splits", "findings", "passed"))


def test_no_output_names_a_path_the_user_or_the_host(built):
    reports, both = built
    folder = Path(reports[0].run.settings.baseline).parent
    names = [folder, folder.name, Path.cwd(), Path(reportgen.__file__).parent, f"{getpass.getuser()}@"]
    names.append(f"@{socket.gethostname()}")
    for outputs in both:
        assert [(output, name) for output, text in outputs.items() for name in names if str(name) in text] == []


def test_a_rare_class_is_named_only_where_rows_are(tmp_path):
    """It is the commonest error, and the smallest class."""
    frame = predictions("multiclass", 90).filter(regex="^(y_true|a|b|c)$")
    frame = frame.assign(
        y_pred=frame.y_true.mask(frame.index < 4, "cat"), y_true=frame.y_true.mask(frame.index < 4, "zqrare")
    )
    run = write_run(tmp_path / "run", val=frame)
    report, redacted = (reportgen.build(run, baseline=run, redact=redact) for redact in (False, True))
    assert set(planted_in(outputs_of(report, tmp_path))) == LISTING
    assert all(
        b.private for s in report.sections.values() for b in s.blocks if isinstance(b, Chart) and "zq" in repr(b)
    )
    assert planted_in(outputs_of(redacted, tmp_path)) == {}
    assert redacted.comparison.paired and redacted.splits == report.splits


@pytest.mark.parametrize("column", ["proba_{}", "{}_prob", "{}"])
def test_a_rare_class_is_not_named_through_its_score_column(column, tmp_path):
    classes = ["zqrare", "cat", "dog"]
    scores = pd.DataFrame(np.random.default_rng(0).dirichlet([1, 5, 5], 90), columns=map(column.format, classes))
    frame = scores.assign(y_true=np.repeat(classes, [2, 44, 44]))
    assert planted_in(outputs_of(reportgen.build({"val": frame}, redact=True), tmp_path)) == {}


def test_a_rare_class_is_not_named_through_an_estimators_score_columns(tmp_path):
    frame = predictions("multiclass", 90)
    X, y = frame[["a", "b"]], frame.y_true.mask(frame.index < 4, "zqrare")
    report = reportgen.from_estimator(LogisticRegression().fit(X, y), val=(X, y), redact=True)
    assert planted_in(outputs_of(report, tmp_path)) == {}


def test_rare_words_of_a_linear_model_are_not_shared(tmp_path):
    random = np.random.default_rng(0)
    counts = np.hstack([random.random((ROWS, 2)) < 0.4, np.eye(ROWS, 60)])
    names, weights = ["good", "bad", *(f"zqword{letters(n)}" for n in range(60))], np.r_[2, -2, [9] * 59, 0]
    label = (random.random(ROWS) < expit(counts[:, :2] @ weights[:2])) & (np.arange(ROWS) >= 60)
    coefficients = pd.DataFrame({"feature": [*names, "intercept"], "coefficient": [*weights, 0]})
    val = pd.DataFrame({"y_true": label * 1, "y_score": expit(counts @ weights)})
    run = write_run(tmp_path / "run", val=val, coefficients=coefficients)
    save_npz(run / "val_features.npz", csr_array(counts))
    (run / "feature_names.txt").write_text("\n".join(names))
    assert set(planted_in(outputs_of(reportgen.build(run), tmp_path))) == LISTING
    assert planted_in(outputs_of(reportgen.build(run, redact=True), tmp_path)) == {}


@pytest.mark.parametrize("task", TASKS)
def test_a_small_run_is_redacted_too(task, tmp_path):
    splits = {name: frame[:24].drop(columns=["shap_a", "shap_amount"]) for name, frame in planted_splits(task).items()}
    assert planted_in(outputs_of(reportgen.build(splits, context=["clinic"], redact=True), tmp_path)) == {}


def sealed_outputs(folder, task, test_noise):
    """Both runs' test predictions depend on the noise; nothing else does."""
    for name, model in {"now": 0, "before": 1}.items():
        splits = planted_splits(task, model=model)
        predicted = [column for column in splits["test"] if re.match("y_pred|y_score|proba_|shap_", column)]
        splits["test"][predicted] = planted_split(task, 2, test_noise * (1 + model), model)[predicted]
        splits["test"] = splits["test"][(splits["test"].index % 3 == 0) | (splits["test"].a > 0)]
        write_run(
            folder / name, **{split: frame.drop(columns=["shap_a", "shap_amount"]) for split, frame in splits.items()}
        )
    report = reportgen.build(folder / "now", baseline=folder / "before", context=["clinic"], seal_test=True)
    outputs = outputs_of(report, folder / "out")
    digest = next(file.sha256 for file in report.inputs if file.name == "test.csv")
    del outputs["headers"]  # the message's id is a hash of the page
    return report, {name: re.sub(rf"{digest[:8]}\w*", "", text).splitlines() for name, text in outputs.items()}


@pytest.mark.parametrize("task", TASKS)
def test_sealed_outputs_do_not_depend_on_the_test_predictions(task, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    (report, good), (_, bad) = (sealed_outputs(tmp_path, task, noise) for noise in (0.1, 5))
    for name in good:
        assert good[name] == bad[name], name
    assert document_of(report)["splits"]["test"]["metrics"] == {} and report.comparison.split == "val"
    raised = {finding.id for section in report.sections.values() for finding in section.findings}
    assert {
        "group-overlap",
        "duplicate-rows",
        "time-overlap",
        "feature-drift" if task == "regression" else "label-shift",
    } <= raised
    assert reportgen.build(tmp_path / "now", baseline=tmp_path / "before").comparison.split == "test"


@pytest.mark.parametrize("redact", [False, True])
def test_no_path_in_a_side_table_reaches_an_output(redact, tmp_path):
    paths = [
        "/home/zqann/vectors.txt",
        "/home/zqbob/vectors.txt",
        r"C:\Users\zqann\models",
        r"\\zqhost\share\zqann",
        "~zqann/cache",
        "file:///scratch/zqann",
    ]
    search = {
        "params": [repr({"load": [path, Path("/srv/zqann")]}) for path in paths],
        "param_source": paths,
        "param_/srv/zqann/rate": [1, 2, 3] * 2,
        "mean_test_/srv/zqann/score": np.linspace(0.5, 0.9, 6),
        "mean_test_/srv/zqbob/score": np.linspace(0.9, 0.5, 6),
    }
    log = [{"step": step, "eval_/srv/zqann/data_loss": 1 / step} for step in range(1, 9)]
    run = {
        "search": search,
        "history": {"log_history": log, "best_model_checkpoint": "/home/zqann/out/checkpoint-8"},
        "learning_curve": {"train_size": [1, 2, 3, 4], "test_/srv/zqann/auc": [0.5, 0.6, 0.7, 0.8]},
        "annotations": {path: ["a", "b", "a"] * 10 for path in paths[:3]} | {"/srv/zqann/count": range(30)},
    }
    report = reportgen.build(run, redact=redact)
    assert planted_in(outputs_of(report, tmp_path)) == {}
    assert {report.sections[name].status for name in ("search", "history", "learning_curve", "agreement")} == {"ran"}
    assert len(set(report.run.search.parameters["source"])) == len(paths)
