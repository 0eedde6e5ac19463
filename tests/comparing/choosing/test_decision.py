import json

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import Finding, pipeline
from reportgen.analyzers.analyzer import Analyzer, Result
from tests.comparing.choosing.helpers import by_name, compared, document_of, leaky, run
from tests.sharing import SUFFIXES, command, write_run


def test_the_simpler_of_two_tied_runs_is_shipped_but_not_a_simpler_worse_one():
    runs = {
        "rich": run(0.2, features="abc"),
        "lean": run(0.25, features="ab"),
        "poor": run(3.0, model=1, features="a"),
    }
    document = compared(runs)
    assert (document["best"], document["recommended"]) == ("rich", "lean")
    assert document["verdict"]["title"] == "Ship “lean”: tied with the best, on 2 features instead of 3"
    assert [each["tied"] for each in document["candidates"]] == [True, True, False]
    assert by_name(document)["lean"]["changes"] == ["1 feature dropped: “c”."]
    assert compared(runs, min_change={"roc_auc": 0.3})["recommended"] == "poor"


def test_settings_can_show_which_run_is_simpler():
    runs = {name: {"val": run(), "params": {"n_estimators": trees}} for name, trees in (("big", 900), ("small", 50))}
    assert compared(runs)["verdict"]["title"].endswith(
        "“small”: tied with the best, with n_estimators at 50 instead of 900"
    )


@pytest.mark.parametrize("others", [2, 5], ids=["all in full", "screened"])
def test_a_leaky_winner_is_set_aside_and_its_finding_comes_and_goes(others):
    honest = [run(0.3 + at, model=at, features="ab") for at in range(others)]
    document = compared([honest[0], leaky(), *honest[1:]], fail_on="critical")
    assert (document["best"], document["recommended"], document["passed"]) == ("run 2", "run 1", True)
    assert by_name(document)["run 2"]["critical"] and "target-leak" in by_name(document)["run 2"]["findings"]
    steps = document["sections"]["progress"]["values"]["steps"]
    assert "target-leak" in steps[1]["new_findings"] and "target-leak" in steps[2]["gone_findings"]
    assert by_name(document)["run 1"]["checked"] == "full"
    assert by_name(document)["run 3"]["checked"] == ("full" if others == 2 else "screened")


def test_with_no_run_to_recommend_the_gate_fails_unless_the_finding_is_accepted():
    runs = [leaky(), leaky(model=1)]
    document = compared(runs, min={"roc_auc": 0.5})
    assert (document["recommended"], document["passed"], document["verdict"]["level"]) == (None, False, "critical")
    assert compared(runs, ignore="target-leak")["recommended"] == "run 1"


def test_a_limit_judges_the_recommended_run():
    runs = {"good": run(0.1), "poor": run(5.0)}
    assert reportgen.compare(runs, min={"roc_auc": 0.8}).passed
    missed = reportgen.compare(runs, min={"roc_auc": 0.95})
    assert not missed.passed and "Ship" not in missed.verdict.title


def test_the_best_of_several_useless_runs_is_not_shipped():
    runs = [run().assign(y_score=np.random.default_rng(seed).random(600)) for seed in range(2)]
    assert "not ready to ship" in reportgen.compare(runs).verdict.title


def test_with_costs_each_run_is_cut_at_its_own_cheapest_threshold():
    sharp, blunt = run(0.1), run(2.0, model=1)
    sharp["y_score"] /= 10  # at 0.5 it would find nothing
    document = compared({"blunt": blunt, "sharp": sharp}, cost_fn=5)
    label, scores = sharp.y_true.to_numpy(), sharp.y_score.to_numpy()
    cheapest = min(np.mean((scores >= cut) * (1 - label) + 5 * (scores < cut) * label) for cut in scores)
    assert (document["metric"], document["recommended"]) == ("cost", "sharp")
    assert by_name(document)["sharp"]["value"] == pytest.approx(cheapest)
    assert by_name(document)["sharp"]["threshold"] < 0.1


def test_a_few_huge_errors_do_not_pass_for_a_tie():
    good = run(task="regression", features="ab")
    wild = good.drop(columns="b").assign(y_pred=good.y_pred.mask(good.index < 2, 1e4))
    assert [each["tied"] for each in compared({"good": good, "wild": wild}, metric="rmse")["candidates"]] == [
        True,
        False,
    ]


def test_a_metric_of_the_users_own_ranks_the_runs():
    def misses(y_true, y_pred):
        return np.mean(y_true != y_pred)

    report = reportgen.compare([run(4.0), run(0.1)], metrics=[reportgen.minimize(misses)], metric="misses")
    assert [(each["name"], each["tied"]) for each in document_of(report)["candidates"]] == [
        ("run 2", True),
        ("run 1", False),
    ]


def test_the_command_writes_every_format_and_redacts(tmp_path):
    for at in range(3):
        write_run(tmp_path / "runs" / f"<b>{at}", val=run(0.2 + at, model=at))
    outputs = [tmp_path / f"out{suffix}" for suffix in SUFFIXES]
    done = command(
        "compare", tmp_path / "runs", "--redact", "--min", "roc_auc=0.99", *(f"-o{path}" for path in outputs)
    )
    assert done.returncode == 1, done.stderr
    assert json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))["recommended"] == "<b>0"
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;2" in page and "<b>2" not in page and "r0-" not in page
    assert "&lt;b&gt;2" in (tmp_path / "out.md").read_text(encoding="utf-8") and "<b>2" in done.stdout


def test_build_prints_the_compare_command_and_refuses_a_second_baseline(tmp_path):
    frame = run().rename(columns={"y_score": "lr_proba"}).assign(rf_proba=run(model=1).y_score)
    folder = write_run(tmp_path / "two models", val=frame)
    assert f"reportgen compare '{folder}' --cost-fn 3" in command("build", folder, "--cost-fn", "3").stderr
    twice = command("build", folder, "--baseline", "a", "--baseline", "b")
    assert twice.returncode == 2 and "reportgen compare a b" in twice.stderr


def test_a_critical_finding_that_only_the_full_analysis_shows_moves_the_choice_on(monkeypatch):
    def analyze(study):
        has_column = "c" in study.run.splits["val"].features
        return Result("", findings=[Finding("deep", "critical", "Found.", "Fix it.")] * has_column)

    monkeypatch.setattr(pipeline, "ANALYZERS", [Analyzer("deep", "Deep", "", analyze, raises=["deep"])])
    document = compared([run(0.1, features="c"), *(run(1.0 + at, model=at, features="a") for at in range(4))])
    assert (document["best"], document["recommended"]) == ("run 1", "run 2")


def test_a_clean_leak_check_runs_once_for_runs_with_the_same_data(monkeypatch):
    seen = []

    def analyze(study):
        seen.append(list(study.run.splits["val"].features))
        return Result("", outcome="passed")

    monkeypatch.setattr(pipeline, "ANALYZERS", [Analyzer("leak", "Leak", "", analyze, leak="a leak")])
    compared([*(run(0.1 + at, model=at, features="a") for at in range(5)), run(9.0, features="b")])
    assert seen == [["a"], ["b"], ["a"]]  # the last is the winner's full analysis


@pytest.mark.parametrize("task", ["multiclass", "regression", "multilabel"])
def test_every_task_is_ranked_and_averaged(task):
    def frame(noise, model):
        if task != "multilabel":
            return run(noise, model, task)
        sides = {name: run(noise, model, data=at) for at, name in enumerate("xyz")}
        columns = {f"y_true_{name}": each.y_true for name, each in sides.items()}
        return pd.DataFrame(columns | {f"proba_{name}": each.y_score for name, each in sides.items()})

    document = compared([frame(0.5, 0), frame(0.5, 0), frame(6.0, 2)])
    assert document["task"] == task and [each["tied"] for each in document["candidates"]] == [True, True, False]
    assert document["sections"]["differences"]["values"]["average"]["runs"] == 2
