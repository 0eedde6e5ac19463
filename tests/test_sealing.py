"""Under --seal-test, changing the test predictions and all that derives from them changes nothing but the hashes."""

import hashlib
import re
import sys
from concurrent.futures import Future

import numpy as np
import pandas as pd
import pytest

from reportgen import charts, cli
from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from tests.sharing import SUFFIXES, TASKS, email_of, predictions, write_run

ROWS = 200
ALL_TASKS = (*TASKS, "multilabel")
PREDICTED = "^(y_pred|y_score|proba_)"
GOOD, BAD = 0.1, 5.0  # the noise in the test predictions


def split(task, data, noise=1.0, model=0):
    if task != "multilabel":
        return predictions(task, ROWS, noise, data, model)
    frame = predictions("multiclass", ROWS, noise, data, model)
    labels = {f"y_true_{name}": (frame[x] > 0.3) * 1 for name, x in zip(("cat", "dog", "fox"), "abc", strict=True)}
    return frame.drop(columns="y_true").assign(**labels)


def splits(task, noise, model=0):
    return {"train": split(task, 0, 1, model), "val": split(task, 1, 1, model), "test": split(task, 2, noise, model)}


def stacked(frames):
    return pd.concat([frame.assign(split=name) for name, frame in frames.items()])


def with_derived_columns(frame):
    """Correctness and loss, under names that say nothing."""
    if "y_pred" in frame:
        miss = frame.y_pred - frame.y_true
        return frame.assign(gap=miss, cost2=miss**2, hit=(miss.abs() < 1) * 1)
    if "y_score" in frame:
        likelihood = frame.y_score.where(frame.y_true == 1, 1 - frame.y_score)
        return frame.assign(hit=(likelihood > 0.5) * 1, bce=-np.log(likelihood))
    scores = frame.filter(like="proba_").rename(columns=lambda name: name.removeprefix("proba_"))
    if "y_true" not in frame:
        right = (scores.to_numpy() >= 0.5) == frame.filter(like="y_true_").to_numpy()
        return frame.assign(hit=right.all(axis=1) * 1, slips=(~right).sum(axis=1))
    likelihood = scores.to_numpy()[np.arange(len(frame)), scores.columns.get_indexer(frame.y_true)]
    return frame.assign(hit=np.where(scores.idxmax(axis=1) == frame.y_true, "yes", "no"), surprise=-np.log(likelihood))


# Each layout writes a run whose test predictions have this noise, and gives the command's arguments.


def derived_columns(folder, task, noise):
    return [write_run(folder, **{name: with_derived_columns(frame) for name, frame in splits(task, noise).items()})]


def margin_column(folder, task, noise):
    frames = {name: frame.assign(sure=(frame.y_score - 0.5).abs()) for name, frame in splits(task, noise).items()}
    return [write_run(folder, **frames)]


def one_table(folder, task, noise):
    return [write_run(folder, predictions=with_derived_columns(stacked(splits(task, noise)))) / "predictions.csv"]


def missing_predictions(folder, task, noise):
    frames = splits(task, 1)
    frames["test"].loc[: 40 if noise == BAD else -1, frames["test"].filter(regex=PREDICTED).columns] = np.nan
    return [write_run(folder, **frames)]


def baseline_folder(folder, task, noise):
    before = write_run(folder / "before", **splits(task, noise, model=1))
    return [write_run(folder / "now", **splits(task, noise)), "--baseline", before]


def baseline_table(folder, task, noise):
    before = write_run(folder / "before", old=stacked(splits(task, noise, model=1)))
    return [write_run(folder / "now", **splits(task, noise)), "--baseline", before / "old.csv"]


def baseline_of_test_rows(folder, task, noise):
    before = write_run(folder / "before", old=split(task, 2, noise, model=1))
    return [write_run(folder / "now", **splits(task, noise)), "--baseline", before / "old.csv"]


def lone_test_results(folder, task, noise):
    return [write_run(folder, test_results=split(task, 2, noise))]


def lone_final_test_preds(folder, task, noise):
    return [write_run(folder, final_test_preds=split(task, 2, noise)) / "final_test_preds.csv"]


def side_tables(folder, task, noise):
    steps = np.arange(1, 13)
    val, test = 0.3 + 1 / steps, np.where(steps < 60 / (1 + noise), noise / steps, np.nan)
    tables = {
        "history": {"epoch": steps, "train_loss": 1 / steps, "val_loss": val, "test_loss": test, "holdout_f1": test},
        "learning_curve": {"train_size": 100 * steps, "train_auc": 0.99, "test_auc": test},
        "search": {"depth": steps, "val_loss": val, "test_loss": test, "test_mistakes": test},
    }
    return [write_run(folder, **splits(task, noise), **{name: pd.DataFrame(table) for name, table in tables.items()})]


@pytest.fixture
def seen(tmp_path, monkeypatch, capsys):
    """Everything that the user gets from `inspect` and `build`. A chart is compared by what it would be drawn from."""

    def submit(kind, chart):
        drawn.append(repr(chart))
        future = Future()
        future.set_result(charts.ChartError("not drawn"))
        return future

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["reportgen", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return "\n".join([f"exit {stop.value.code}", *capsys.readouterr()])

    def run(layout, task, noise, *options):
        drawn.clear()
        arguments = [*layout(tmp_path / "run", task, noise), *options]
        paths = [tmp_path / f"report{suffix}" for suffix in SUFFIXES]
        outputs = {
            "inspect": command("inspect", *arguments),
            "build": command("build", *arguments, "--fail-on", "warning", *(f"--output={path}" for path in paths)),
            "charts": "\n".join(sorted(drawn)),
            **{path.suffix: text_of(path) for path in paths if path.exists()},
        }
        hashes = "|".join(hashlib.sha256(path.read_bytes()).hexdigest()[:8] for path in tmp_path.glob("run/**/*.csv"))
        return {name: re.sub(rf"({hashes})\w*", "", text).splitlines() for name, text in outputs.items()}

    drawn = []
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    monkeypatch.setattr(charts.process, "start", lambda: None)
    monkeypatch.setattr(charts.process, "submit", submit)
    return run


def text_of(path):
    if path.suffix != ".eml":
        return path.read_text(encoding="utf-8")
    message = email_of(path)
    texts = [part.get_content() for part in message.walk() if part.get_content_maintype() == "text"]
    return "\n".join([message["Subject"], *texts])


MAY_BE_REFUSED = (baseline_of_test_rows, lone_test_results, lone_final_test_preds)
CASES = [
    *((layout, task) for layout in (derived_columns, missing_predictions, baseline_folder) for task in ALL_TASKS),
    *((layout, "binary") for layout in (one_table, baseline_table, side_tables, *MAY_BE_REFUSED)),
    (one_table, "regression"),
    (margin_column, "binary"),
    (baseline_of_test_rows, "multiclass"),
]


@pytest.mark.parametrize(("layout", "task"), CASES)
def test_nothing_depends_on_the_test_predictions(seen, layout, task):
    good, bad = (seen(layout, task, noise, "--seal-test") for noise in (GOOD, BAD))
    assert good["build"][0] in ("exit 0", "exit 1", *["exit 2"] * (layout in MAY_BE_REFUSED)), good["build"]
    for name, lines in good.items():
        assert [line for line in bad[name] if line not in lines] == [], name
        assert bad[name] == lines, name


def test_without_the_seal_every_output_does(seen):
    good, bad = (seen(side_tables, "binary", noise) for noise in (GOOD, BAD))
    assert {name for name in good if good[name] != bad[name]} >= {"build", "charts", *SUFFIXES}


@pytest.mark.parametrize("task", ALL_TASKS)
def test_these_runs_are_read_as_their_task(task):
    assert load_run(splits(task, GOOD), Settings()).task == task
