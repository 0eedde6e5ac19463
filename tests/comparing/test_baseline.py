"""--baseline, from the files to the finding."""

import json
import shutil

import jsonschema
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

import reportgen
from reportgen.core.errors import InputError
from tests.comparing.runs import WORSE, is_worse, values_of
from tests.sharing import ROOT, SCHEMA, TASKS, predictions, write_run


def test_published_delong_p_value(real_data, tmp_path):
    table = real_data / "pred_asah" / "aSAH.csv"
    shutil.copy(table, write_run(tmp_path, 'score = "s100b"') / "val.csv")
    report = reportgen.build(table, label="outcome", positive="Poor", score="wfns", baseline=tmp_path)
    change = values_of(report)["metrics"]["roc_auc"]
    assert change["p_value"] == pytest.approx(0.0271757822, abs=1e-7)
    assert change["difference"] == pytest.approx(0.8236788618 - 0.7313685637)
    assert report.comparison.summary.startswith("Probably better")


@pytest.mark.parametrize("task", TASKS)
def test_a_real_drop_is_raised_and_a_gain_is_not(compare, task):
    good, bad = predictions(task), predictions(task, noise=2.5, model=1)
    report = compare(bad, good, fail_on="warning")
    assert is_worse(report) and not report.passed and values_of(report)["paired"]
    assert not is_worse(compare(good, bad))


@pytest.mark.parametrize("task", TASKS)
def test_identical_runs(compare, task):
    values = values_of(compare(predictions(task, 300), predictions(task, 300)))
    assert {(m["difference"], m["low"], m["high"], m["p_value"]) for m in values["metrics"].values()} == {(0, 0, 0, 1)}
    assert values["new_findings"] == values["gone_findings"] == values["worse_slices"] == []


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_no_drop(compare, seed):
    report = compare(predictions(rows=300, data=seed), predictions(rows=300, data=seed, model=1))
    assert not is_worse(report) and not values_of(report)["worse_slices"]


def test_a_certain_but_tiny_drop_is_no_finding(compare):
    report = compare(predictions(rows=40_000, noise=0.25), predictions(rows=40_000, noise=0))
    assert values_of(report)["metrics"]["roc_auc"]["p_value"] < 1e-4
    assert not is_worse(report) and "too little to matter" in report.comparison.summary


def test_rows_are_matched_by_id_in_any_order(compare):
    now, before = predictions(rows=400, noise=2), predictions(rows=400, model=1)
    values = values_of(compare(now, before))
    assert values_of(compare(now, before.sample(frac=1, random_state=0))) == values
    assert values_of(compare(now, before.drop(columns="id"))) == values
    right_now, right_before = ((frame.y_score >= 0.5) == frame.y_true for frame in (now, before))
    assert values["fixed"] == (right_now & ~right_before).sum()
    assert values["broken"] == (~right_now & right_before).sum()
    assert set(values["broken_rows"]) <= set(np.flatnonzero(~right_now & right_before))


def test_ids_match_across_file_formats(tmp_path):
    frame = predictions(rows=200).assign(id=range(200))
    frame[::-1].to_parquet(tmp_path / "before.parquet")
    assert reportgen.build(
        write_run(tmp_path / "now", val=frame), baseline=tmp_path / "before.parquet"
    ).comparison.paired


def test_repeated_ids_pair_only_in_the_same_order(compare):
    frame = predictions(rows=200).assign(id=np.arange(200) % 199)
    assert compare(frame, frame).comparison.paired
    assert "ids repeat" in compare(frame, frame[::-1]).comparison.summary


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (lambda frame: frame.assign(y_true=frame.y_true.mask(frame.index < 3, 1 - frame.y_true)), "differs in 3 rows"),
        (lambda frame: frame.drop(columns="id")[::-1], "matched by position"),
        (lambda frame: frame.assign(id=frame.id + "x"), "lacks 400"),
        (lambda frame: frame.drop(columns="id")[:300], "the baseline 300"),
    ],
)
def test_other_rows_are_unpaired_and_it_says_why(compare, alter, reason):
    report = compare(predictions(rows=400), alter(predictions(rows=400, model=1)))
    assert "unpaired" in report.comparison.summary and reason in report.comparison.summary
    assert "fixed" not in values_of(report)


def test_rows_that_one_run_did_not_score_are_left_out(compare):
    now, before = predictions(rows=400), predictions(rows=400, model=1)
    change = compare(now, before.assign(y_score=before.y_score.mask(before.index < 5))).comparison.metrics["roc_auc"]
    assert change.method == "DeLong"
    assert change.value == pytest.approx(roc_auc_score(now.y_true[5:], now.y_score[5:]))


def test_weights_are_honoured(compare):
    weight = np.random.default_rng(0).uniform(0.1, 3, 400)
    now, before = (predictions(rows=400, model=model).assign(sample_weight=weight) for model in (0, 1))
    changes = compare(now, before).comparison.metrics
    for name, metric, cut in (("roc_auc", roc_auc_score, lambda s: s), ("accuracy", accuracy_score, np.round)):
        scores = [metric(frame.y_true, cut(frame.y_score), sample_weight=weight) for frame in (now, before)]
        assert changes[name].difference.value == pytest.approx(scores[0] - scores[1])


def test_copies_of_a_groups_row_add_no_evidence(compare):
    frames = [predictions(rows=100, model=model).rename(columns={"id": "user_id"}) for model in (0, 1)]
    once = compare(*frames).comparison.metrics
    copied = compare(*(frame.loc[frame.index.repeat(10)] for frame in frames)).comparison.metrics
    for name in ("roc_auc", "brier"):
        assert copied[name].p_value == pytest.approx(once[name].p_value, abs=0.05)


def test_classes_are_aligned_by_name(compare):
    now = predictions("multiclass", 300)
    report = compare(now, now[now.columns[::-1]].assign(proba_ant=0.0))
    assert report.comparison.paired and report.comparison.metrics["log_loss"].difference.value == pytest.approx(0)


def test_a_baseline_with_the_other_positive_class_is_turned_round(compare):
    now = predictions(rows=300)
    changes = compare(now, now.assign(y_score=1 - now.y_score), toml='positive = "0"').comparison.metrics
    assert [change.difference.value for change in changes.values()] == pytest.approx([0] * len(changes), abs=1e-9)


def test_a_baseline_of_hard_labels_is_compared_on_what_both_have(compare):
    now = predictions(rows=300)
    before = now.drop(columns="y_score").assign(y_pred=now.y_true)
    report = compare(now, before, threshold=0.4, metric="roc_auc", min={"roc_auc": 0.5})
    assert values_of(report)["metric"] == "balanced_accuracy" and is_worse(report)


def test_the_baselines_own_baseline_and_gate_are_ignored(compare):
    toml = 'baseline = "missing"\nfail_on = "warning"\nseal_test = true\n[min]\nroc_auc = 0.999'
    report = compare({"test": predictions(rows=200)}, {"test": predictions(rows=200)}, toml)
    assert report.passed and report.comparison.split == "test"


def test_a_baseline_of_one_model_needs_no_choice_among_several(compare):
    both = pd.concat([predictions(rows=200, model=model).assign(model=name) for model, name in enumerate(("lr", "rf"))])
    assert compare(both, predictions(rows=200), model="rf").comparison.paired


def test_a_saved_run_keeps_its_own_columns(tmp_path):
    frame = predictions(rows=200)
    reportgen.build({"val": frame}).save_run(tmp_path)
    now = {"val": frame.rename(columns={"y_true": "churn"})}
    assert reportgen.build(now, label="churn", baseline=tmp_path).comparison.paired


def test_options_may_name_columns_that_the_baseline_lacks(compare):
    frame = predictions(rows=200)
    report = compare(frame.assign(site="x", note="y"), frame, context=["site"], drop=["note"])
    assert report.comparison.paired


@pytest.mark.parametrize("task", TASKS)
def test_the_slice_that_got_worse_is_named(compare, task):
    now = predictions(task, 3000, noise=lambda frame: np.where(frame.region == "west", 5, 0.5), model=1)
    report = compare(now, predictions(task, 3000))
    (found,) = values_of(report)["worse_slices"]
    assert (found["column"], found["level"], found["rows"]) == ("region", "is “west”", (now.region == "west").sum())
    assert "west" in next(finding.advice for finding in report.findings if finding.id == WORSE)


def test_findings_are_new_or_gone_only_where_both_were_checked(compare):
    clean = {"train": predictions(data=1), "val": predictions()}
    leaky = {
        name: frame.assign(refund=frame.y_true, y_score=(frame.y_score + 4 * frame.y_true) / 5)
        for name, frame in clean.items()
    }
    assert "target-leak" in compare(leaky, clean).comparison.new_findings
    assert "target-leak" in compare(clean, leaky).comparison.gone_findings
    bare = {name: frame[["y_true", "y_score"]] for name, frame in clean.items()}
    assert "target-leak" not in compare(bare, leaky).comparison.gone_findings


@pytest.mark.parametrize(
    ("stored", "options", "split"),
    [
        ({}, {}, "test"),
        ({"redact": True}, {}, "test"),
        ({"seal_test": True}, {}, "val"),
        ({}, {"seal_test": True}, "val"),
    ],
)
def test_a_json_report_is_an_unpaired_baseline(tmp_path, stored, options, split):
    before, now = ({"val": predictions(noise=n), "test": predictions(noise=n, data=1)} for n in (0.5, 3))
    earlier = reportgen.build(before, **stored)
    earlier.save(tmp_path / "before.json")
    report = reportgen.build(now, baseline=tmp_path / "before.json", **options)
    assert is_worse(report) and "unpaired" in report.comparison.summary and values_of(report)["split"] == split
    assert report.comparison.metrics["roc_auc"].baseline == earlier.splits[split].metrics["roc_auc"].value


def test_sealing_does_not_make_a_finding_gone(tmp_path):
    test = predictions(data=1)
    run = {"val": predictions(), "test": test.assign(y_score=test.y_score**6)}
    earlier = reportgen.build({name: frame.assign(y_score=frame.y_score**6) for name, frame in run.items()})
    earlier.save(tmp_path / "before.json")
    gone = [reportgen.build(run, baseline=tmp_path / "before.json", seal_test=True).comparison.gone_findings]
    gone.append(reportgen.build({"val": run["val"]}, baseline=tmp_path / "before.json").comparison.gone_findings)
    assert gone[0] == [] and "miscalibrated" in gone[1]


def test_format_1_stays_readable():
    """The fixture is a report on a synthetic run. Never regenerate it."""
    path = ROOT / "tests" / "fixtures" / "format-1.json"
    document = json.loads(path.read_text(encoding="utf-8"))
    jsonschema.validate(document, SCHEMA)
    stored = document["splits"]["val"]["metrics"]
    report = reportgen.build({"val": predictions(noise=3)}, baseline=path)
    assert {name: change.baseline for name, change in report.comparison.metrics.items()} == {
        name: figure["value"] for name, figure in stored.items()
    }
    assert is_worse(report)


def test_without_a_baseline_the_section_says_what_to_supply():
    report = reportgen.build({"val": predictions(rows=100)})
    assert report.comparison is None and "--baseline" in report.sections["comparison"].reason
    assert list(report.sections)[:2] == ["metrics", "comparison"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.json", None, "no such file"),
        ("report.html", "<html>", "Only a JSON report"),
        ("cut.json", '{"format": 1, "ta', "not valid JSON"),
        ("next.json", '{"format": 2}', "Upgrade"),
        ("part.json", '{"format": 1, "task": "binary"}', "'splits' is missing"),
        ("odd.json", '{"format": 1, "task": "binary", "splits": 3}', "wrong type"),
        ("task.json", '{"format": 1, "task": "regression", "splits": {}}', "is a regression run"),
        ("class.json", '{"format": 1, "task": "binary", "positive": "0", "splits": {}}', "positive class is “0”"),
        ("table.csv", "a,b\n1,2\n", "this run's options"),
    ],
)
def test_a_bad_baseline_is_an_input_error(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"In the baseline “{name}”.*{message}"):
        reportgen.build({"val": predictions(rows=100)}, baseline=tmp_path / name)


@pytest.mark.parametrize(
    ("task", "other"), [("binary", "regression"), ("regression", "binary"), ("binary", "multiclass")]
)
def test_another_task_is_an_input_error(compare, task, other):
    with pytest.raises(InputError, match=r"In the baseline.*a binary run"):
        compare(predictions(task, 100), predictions(other, 100))


def test_a_baseline_of_training_rows_is_an_input_error(compare):
    with pytest.raises(InputError, match="no scored validation or test split"):
        compare(predictions(rows=100), {"train": predictions(rows=100)})
