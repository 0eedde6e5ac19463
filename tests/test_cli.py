import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import reportgen
from reportgen import cli, pipeline
from reportgen.analyzers.analyzer import Analyzer
from reportgen.charts import process
from reportgen.core.errors import ReportWarning
from reportgen.core.settings import OPTIONS, flag_of


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds `run`, a model that never predicts spam."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").mkdir()
    pd.DataFrame({"y_true": ["spam"] * 20 + ["ham"] * 980, "y_pred": "ham"}).to_csv("run/val.csv", index=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["reportgen", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out, printed.err

    return run


def test_build_prints_the_verdict_the_findings_and_the_path(command, tmp_path):
    code, out, err = command("build", "run")
    assert (code, err) == (0, "")
    assert "WARNING misleading-accuracy" in out
    assert "Wrote report.html" in out
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--fail-on", "warning"], 1),
        (["--fail-on", "critical"], 0),
        (["--fail-on", "warning", "--ignore", "misleading-accuracy", "--ignore", "no-better-than-trivial"], 0),
        (["--min", "recall=0.5"], 1),
        (["--min", "val.accuracy=0.98", "--max", "recall=0"], 0),
    ],
)
def test_the_gate_sets_the_exit_code(command, options, code):
    assert command("build", "run", "-o", "r.json", *options)[0] == code


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "acuracy"], "Did you mean 'accuracy'"),
        (["--ignore", "overfitt"], "Did you mean 'overfit'"),
        (["--cost-fn", "-1"], "not negative"),
        (["--task", "ranking"], "one of binary"),
        (["--min", "recall"], "roc_auc=0.85"),
        (["--min", "test.recall=1"], "no labels"),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(command, tmp_path, options, message):
    code, _, err = command("build", "run", *options)
    assert code == 2
    assert message in err
    assert not (tmp_path / "report.html").exists()


def test_options_override_the_settings_file_and_unknown_keys_are_errors(command, tmp_path):
    settings = tmp_path / "run" / "reportgen.toml"
    settings.write_text("cost_fn = 10\ncost_fp = 2\nredact = true\n")
    command("build", "run", "-o", "r.json", "--cost-fn", "5", "--no-redact")
    used = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))["settings"]
    assert (used["cost_fn"], used["cost_fp"], used["redact"]) == (5, 2, False)
    settings.write_text("cost_nf = 10\n")
    assert "unknown option 'cost_nf'" in command("build", "run")[2]
    with pytest.raises(reportgen.InputError, match="unknown option 'lable'"):
        reportgen.build("run/val.csv", lable="y")


def test_a_crashed_analyzer_exits_3_and_the_rest_is_written(command, tmp_path, monkeypatch):
    def crash(study):
        raise OSError(f"cannot open {tmp_path / 'secret'}")

    monkeypatch.setattr(pipeline, "ANALYZERS", (*pipeline.ANALYZERS, Analyzer("broken", "Broken", "", crash)))
    assert command("build", "run", "-o", "r.json")[0] == 3
    text = (tmp_path / "r.json").read_text(encoding="utf-8")
    assert [json.loads(text)["sections"][id]["status"] for id in ("metrics", "broken")] == ["ran", "failed"]
    assert str(tmp_path) not in text


def test_help_lists_every_option_without_loading_the_heavy_libraries():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reportgen", "build", "--help"], capture_output=True, text=True
    )
    assert all(flag_of(name) in done.stdout for name in OPTIONS)
    assert "numpy" not in done.stderr


def test_the_demo_shows_its_planted_faults_and_keeps_off_other_files(command, tmp_path):
    code, out, _ = command("demo")
    assert code == 0
    assert all(name in out for name in ("CRITICAL group-overlap", "confounder", "weak-slice"))
    assert "synthetic" in (tmp_path / "reportgen-demo" / "report.html").read_text(encoding="utf-8")
    before = (tmp_path / "run" / "val.csv").read_bytes()
    assert command("demo", ".")[0] == 2
    assert (tmp_path / "run" / "val.csv").read_bytes() == before


def test_the_same_input_gives_the_same_bytes(command, tmp_path):
    command("demo")
    for seed in "12":
        outputs = [f"-o{seed}.{suffix}" for suffix in ("html", "json", "md", "xml", "eml")]
        environment = os.environ | {"SOURCE_DATE_EPOCH": "1700000000", "PYTHONHASHSEED": seed}
        subprocess.run(
            [sys.executable, "-m", "reportgen", "build", "reportgen-demo/run", *outputs], env=environment, check=True
        )
    for first in tmp_path.glob("1.*"):
        assert first.read_bytes() == first.with_stem("2").read_bytes(), first.suffix


def test_a_file_is_built_with_its_folders_settings(command, tmp_path):
    (tmp_path / "run" / "reportgen.toml").write_text("redact = true\nmin.recall = 0.5\n")
    assert command("build", "run/val.csv", "-o", "r.json")[0] == 1
    with (tmp_path / "run" / "val.csv").open("a") as table:
        table.write("spam,ham,Jane Roe\n")
    for name in ("build", "inspect"):
        code, _, err = command(name, "run/val.csv")
        assert code == 2 and "line 1,002" in err and "Jane" not in err


def test_the_baseline_is_not_replaced_and_no_work_is_done(command, monkeypatch):
    command("build", "run", "-o", "r.json")
    monkeypatch.setattr(cli, "report_on", None)
    code, _, err = command("build", "run", "--baseline", "r.json", "-o", "r.json")
    assert code == 2 and "would overwrite the baseline's input r.json" in err


@pytest.mark.parametrize("output", ["r.html", "r.eml"])
def test_lost_charts_are_said_and_the_rest_is_written(command, tmp_path, monkeypatch, output):
    process.stop()
    monkeypatch.setattr(process, "_PROGRAM", "pass")
    code, _, err = command("build", "run", "-o", output)
    assert code == 0 and (tmp_path / output).exists()
    assert err.count("Warning: ") == 1 and "could not be drawn: the drawing process ended early" in err
    with pytest.warns(ReportWarning, match="could not be drawn") as caught:
        reportgen.build("run").save(output)
    assert caught.pop(ReportWarning).filename == __file__
    process.stop()


def test_the_rows_are_written_and_said_to_hold_the_data(command, tmp_path):
    code, out, _ = command("build", "run", "-o", "rows.csv")
    assert code == 0 and "Wrote rows.csv, which holds the values of every held-out row" in out
    assert len(pd.read_csv(tmp_path / "rows.csv")) == 1000


@pytest.mark.parametrize(
    ("arguments", "message"), [(["build", "--redact"], "--redact forbids"), (["compare"], "compare has several runs")]
)
def test_the_rows_are_refused_before_any_run_is_read(command, arguments, message):
    code, _, err = command(*arguments, "nowhere", "-o", "rows.csv")
    assert code == 2 and message in err
