import json

import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.training import history
from reportgen.core.blocks import XYChart
from reportgen.core.errors import InputError
from reportgen.core.records import Curve, History
from reportgen.core.run import Run
from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from reportgen.study import Study
from tests.analyzers.training.support import ids, page_of, section, write

TIME = np.linspace(0, 1, 40)
CONVERGED = 0.3 + 0.7 * np.exp(-8 * TIME)
OVERFITTED = CONVERGED + 0.5 * np.maximum(TIME - 0.3, 0)
SHARP_TURN = np.maximum(1 - TIME, 0.04 + 0.6 * TIME)
FALLING = 0.3 + 0.7 * np.exp(-1.5 * TIME)


def curves(source):
    log = load_run(source, Settings()).history
    return {(c.split, c.metric): dict(zip(c.steps.tolist(), c.values.tolist(), strict=True)) for c in log.curves}


def findings_of(values):
    log = History("epoch", (Curve("loss", "val", np.arange(len(values), dtype=float), values, False),))
    return ids(history.analyze(Study(Run(Settings(), history=log))))


@pytest.mark.parametrize(
    ("path", "step", "value", "found"),
    [
        ("log_keras_overfit", 2, 0.7929, ["trained-too-long"]),
        ("log_lightning_course", 24, 0.31556, []),
        ("log_hf_vit", 6000, 0.080022, []),
        ("log_catboost_credit", 10, 0.5348, ["trained-too-long"]),
        ("log_catboost_credit/catboost_training.json", 10, 0.5348, ["trained-too-long"]),
        ("log_ultralytics_cls_padded", 18, 0.78237, []),
        ("log_xgboost", 406, 0.264303, []),
        ("library-samples/catboost_info", 1, 0.440641, []),
        ("library-samples/lightgbm_evals.json", 1, 0.558164, []),
        ("library-samples/xgboost_evals.json", 1, 0.349340, []),
    ],
)
def test_real_logs_give_their_published_best_step(real_data, path, step, value, found):
    result = section(history, real_data / path)
    assert (result.values["best_step"], ids(result)) == (step, found)
    assert result.values["best_value"] == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (OVERFITTED, ["trained-too-long"]),
        (SHARP_TURN, ["trained-too-long"]),
        (FALLING, ["stopped-early"]),
        (CONVERGED, []),
    ],
)
def test_the_shape_of_a_noisy_curve_is_named(shape, expected):
    rng = np.random.default_rng(0)
    assert [findings_of(shape * rng.lognormal(0, 0.01, len(shape))) for _ in range(30)] == [expected] * 30


def test_noise_in_a_flat_curve_is_rarely_an_alarm():
    rng = np.random.default_rng(1)
    noisy = (0.4 * rng.lognormal(0, sd, n) for n in (5, 12, 30, 200) for sd in (0.02, 0.1, 0.3) for _ in range(40))
    assert sum(bool(findings_of(values)) for values in noisy) <= 2


def test_a_patience_tail_is_no_alarm():
    assert findings_of(np.array([0.9, 0.6, 0.45, 0.4, 0.38, 0.385, 0.39, 0.4, 0.41, 0.42])) == []


@pytest.mark.parametrize(
    ("first_fall", "last_fall", "expected"),
    [(0, 0.018, []), (0, 0.022, ["stopped-early"]), (1, 0.07, []), (1, 0.12, ["stopped-early"])],
)
def test_the_fall_that_counts_grows_with_the_whole_descent(first_fall, last_fall, expected):
    losses = 1 + last_fall * np.arange(29, -1, -1) / 9 + first_fall * (np.arange(30) < 6)
    assert findings_of(losses) == expected


def test_a_score_is_followed_where_there_is_no_loss():
    result = section(history, {"history": {"val_accuracy": [0.5, 0.9, 0.9, 0.8], "accuracy": [0.5, 0.6, 0.7, 1.0]}})
    assert result.values["best_step"] == 1


def test_it_is_skipped_without_a_log_and_names_no_step_without_validation(tmp_path):
    assert section(history, pd.DataFrame({"y_true": [0, 1], "y_pred": [0, 1]})).status == "skipped"
    path = write(tmp_path, "history.csv", "epoch,loss,val_loss\n0,0.9,NA\n1,0.5,NA\n")
    result = section(history, path)
    assert (result.values["best_step"], result.outcome) == (None, "unclear")


@pytest.mark.parametrize(
    ("losses", "outcome"),
    [
        ([0.6, 0.5], "unclear"),
        ([0.6, 0.5, 0.5], "unclear"),
        ([0.6, 0.5, 0.5, 0.5], "passed"),
        ([0.6, 0.5, 0.5, 0.52], "passed"),
        ([0.6, 0.5, 0.5, 0.53], "unclear"),
    ],
)
def test_only_a_long_enough_log_that_ends_well_passes(losses, outcome):
    assert section(history, {"history": {"val_loss": losses}}).outcome == outcome


@pytest.mark.parametrize(
    ("after", "rise", "expected"),
    [(22, 0.04, False), (22, 0.06, True), (11, 0.2, True), (9, 0.2, False), (9, 0.3, True)],
)
def test_the_rise_that_counts_is_larger_within_a_patience(after, rise, expected):
    tail = np.minimum(np.arange(1, after + 1) / (after - 2), 1) ** 0.9 * rise
    assert ("trained-too-long" in findings_of(1 + np.r_[0.001, 0.0005, 0, 0, 0, 0, -1e-9, tail])) == expected


def test_keras_with_another_separator_lists_and_a_learning_rate(tmp_path):
    text = 'epoch;f1_score;learning_rate;loss;val_loss\n0;"[0.1, 0.2]";0.01;0.9;NA\n1;"[0.3, 0.4]";0.01;0.5;0.6\n'
    assert curves(write(tmp_path, "training.log", text)) == {
        ("train", "loss"): {0: 0.9, 1: 0.5},
        ("val", "loss"): {1: 0.6},
    }


def test_an_appended_run_replaces_the_epochs_that_it_repeats(tmp_path):
    path = write(tmp_path, "history.csv", "epoch,val_loss\n0,0.9\n1,0.8\n2,0.1\n3,0.7\n1,0.6\n2,0.5\n")
    assert curves(path) == {("val", "loss"): {0: 0.9, 1: 0.6, 2: 0.5}}


def test_a_keras_dict_with_a_validation_frequency():
    log = {"loss": [6.0, 5, 4, 3, 2, 1], "val_loss": [0.5, 0.4, 0.6]}
    assert curves({"history": log})["val", "loss"] == {1: 0.5, 3: 0.4, 5: 0.6}
    with pytest.raises(InputError, match="their epochs are unknown"):
        curves({"history": log | {"val_loss": [0.5]}})


def test_divergence_is_named(tmp_path):
    path = write(tmp_path, "history.csv", "epoch,loss,val_loss\n0,0.9,0.8\n1,0.5,0.6\n2,nan,nan\n3,nan,nan\n")
    result = section(history, path)
    assert (result.values["best_step"], ids(result)) == (1, ["trained-too-long"])
    assert "diverged: from epoch 2" in page_of(path, tmp_path)


LIGHTNING = """epoch,lr-Adam,step,test_loss,train_loss_epoch,train_loss_step,val_loss/dataloader_idx_0
,0.1,0,,,,
0,,4,,,0.99,
0,,9,,,,0.7
0,,9,,0.8,,
1,,14,,,0.77,
1,,19,,,,0.6
1,,19,,0.5,,
2,,20,,,,0.1
2,,20,0.2,,,
"""


def test_lightning_rows_are_merged_without_those_after_the_fit(tmp_path):
    write(tmp_path, "lightning_logs/version_0/metrics.csv", LIGHTNING)
    assert curves(tmp_path) == {("train", "loss"): {0: 0.8, 1: 0.5}, ("val", "loss"): {0: 0.7, 1: 0.6}}


def test_validation_within_epochs_is_counted_in_steps(tmp_path):
    path = write(tmp_path, "metrics.csv", "epoch,step,val_loss\n0,50,0.9\n0,100,0.5\n1,150,0.4\n1,200,0.6\n")
    values = section(history, path).values
    assert (values["unit"], values["best_step"]) == ("step", 150)


def test_two_unrelated_logs_are_an_error_naming_both(tmp_path):
    for version in (0, 1):
        write(tmp_path, f"lightning_logs/version_{version}/metrics.csv", LIGHTNING)
    with pytest.raises(InputError, match=r"^version_0/metrics.csv and version_1/metrics.csv"):
        curves(tmp_path)


def trainer_log(steps):
    return [
        entry
        for step in steps
        for entry in (
            {"epoch": step / 500, "step": step, "loss": 500 / step, "grad_norm": float("inf")},
            {"epoch": step / 500, "step": step, "eval_loss": abs(step - 1000) / 500 + 1, "eval_runtime": 3.0},
        )
    ]


def test_the_last_hugging_face_checkpoint_is_read_without_its_summary(tmp_path):
    summary = {"epoch": 3.0, "step": 1500, "train_loss": 9.0, "train_runtime": 60.0}
    for steps in ([500], [500, 1000, 1500]):
        state = {"log_history": [*trainer_log(steps), summary]}
        write(tmp_path, f"checkpoint-{steps[-1]}/trainer_state.json", json.dumps(state))
    assert curves(tmp_path) == curves({"history": trainer_log([500, 1000, 1500])})
    assert set(curves(tmp_path)) == {("train", "loss"), ("val", "loss")}
    assert section(history, tmp_path).values["best_step"] == 1000


def test_an_evaluation_after_hugging_faces_summary_is_no_point_of_the_curve():
    closing = [{"epoch": 3.0, "step": 1500, **entry} for entry in ({"train_runtime": 60.0}, {"eval_loss": 0.1})]
    log = trainer_log([500, 1000, 1500])
    assert curves({"history": [*log, *closing]}) == curves({"history": log})
    assert curves({"history": [*log[::2], *closing]})["val", "loss"] == {1500: 0.1}


KERAS = {"loss": [0.5, 0.4, 0.3, 0.2], "val_loss": [0.6, 0.5, 0.7, 0.8]}


@pytest.mark.parametrize(
    "document",
    [
        {"history": KERAS},
        {"best_epoch": 1, "config": {"val_share": 0.1}, "log": pd.DataFrame(KERAS).to_dict("records")},
        {"about": {"status": "draft", "final": False}, "classes": ["a"], "test_acc": [0.9], **KERAS},
    ],
)
def test_a_log_saved_with_other_things(tmp_path, document):
    assert curves(write(tmp_path, "history.json", json.dumps(document))) == curves({"history": KERAS})


@pytest.mark.parametrize("order", [1, -1])
def test_sets_known_by_position_are_told_apart(order):
    sets = [{"error": [0.5] * 40, "logloss": shape.tolist()} for shape in (CONVERGED, OVERFITTED)][::order]
    result = section(history, {"history": {"validation_0": sets[0], "validation_1": sets[1]}})
    assert result.values["best_step"] == np.argmin(OVERFITTED)


@pytest.mark.parametrize(
    "text",
    [
        ",train-logloss-mean,train-logloss-std,test-logloss-mean,test-logloss-std\n0,.5,0,.6,0\n1,.4,0,.5,.2\n2,.3,0,.7,.1\n",
        "valid binary_logloss-mean,valid binary_logloss-stdv\n.6,0\n.5,.2\n.7,.1\n",
        "epoch,phase,loss\n0,train,.1\n1,train,.2\n2,train,.3\n0,val,.6\n1,val,.5\n2,val,.7\n",
        "step,key,value\n0,loss,.1\n0,val_loss,.6\n1,val_loss,.5\n2,val_loss,.7\n",
        "Epoch,Training Loss,Validation Loss\n2,.3,.7\n1,.4,.5\n0,.5,.6\n",
        "epoch,phase,train_loss,val_loss\n0,train_head,.5,.6\n1,finetune,.4,.5\n2,finetune,.3,.7\n",
        "Step,Training Loss,Validation Loss\n0,No log,.6\n1,.4,.5\n2,.3,.7\n",
        "epoch,best_val_loss,val_cls_loss,val_total_loss\n0,.9,.1,.6\n1,.6,.2,.5\n2,.5,.3,.7\n",
        "fold,epoch,val_loss\n0,0,.3\n0,1,.4\n1,0,.9\n1,1,.6\n",
        "epoch,train/box_loss,train/cls_loss,val/box_loss,val/cls_loss\n0,1,1,.1,.8\n1,1,1,.2,.3\n2,1,1,.6,.1\n",
    ],
)
def test_other_layouts(tmp_path, text):
    values = section(history, write(tmp_path, "history.csv", text), seal_test=True).values
    assert (values["best_step"], values["best_value"]) == (1, pytest.approx(0.5))


def test_catboost_with_two_evaluation_sets_and_gaps(tmp_path):
    write(tmp_path, "catboost_info/learn_error.tsv", "iter\tLogloss\n0\t0.6\n5\t0.4\n9\t0.3\n")
    write(tmp_path, "catboost_info/test_error.tsv", "iter\tLogloss:0\tLogloss\n0\t.6\t.7\n5\t.4\t.5\n9\t.3\t.6\n")
    assert section(history, tmp_path, seal_test=True).values["best_step"] == 5


def test_sealed_test_figures_stay_out_of_the_report(tmp_path):
    log = {"val_loss": [0.6, 0.5, 0.55], "test_loss": [0.7, 0.6, 0.8], "test_accuracy": [0.7, 0.8, 0.7]}
    for sealed, drawn in ((False, {"val", "test"}), (True, {"val"})):
        charts = [b for b in section(history, {"history": log}, seal_test=sealed).blocks if isinstance(b, XYChart)]
        assert {series.name for chart in charts for series in chart.series} == drawn
    assert section(history, {"history": {"test_loss": [0.7, 0.6]}}, seal_test=True).status == "skipped"


def test_a_long_log_has_an_exact_best_step_and_a_small_chart():
    loss = np.random.default_rng(0).lognormal(size=100_000)
    result = section(history, {"history": pd.DataFrame({"step": np.arange(len(loss)), "val_loss": loss})})
    assert result.values["best_step"] == np.argmin(loss)
    assert len(result.blocks[1].series[0].x) == history.POINTS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("history.csv", "epoch,val_loss\n0,0.5\n1,oops\n", "column “val_loss”, data row 2: 'oops'"),
        ("history.csv", "epoch,comment\n0,fine\n", "holds no metric"),
        ("history.csv", "epoch,val_loss\n", "holds no metric"),
        ("history.csv", "model,epoch,val_loss\na,0,1\na,1,2\nb,0,3\nb,1,4\n", "2 runs, told apart by “model”"),
        ("history.json", json.dumps({"rnn": KERAS, "gru": KERAS}), "several logs: “rnn” and “gru”"),
        ("trainer_state.json", '{"log_history": [', "not valid JSON"),
        ("trainer_state.json", '{"log_history": []}', "holds no metric"),
        ("evals_result.json", '{"val": {"loss": ["low"]}}', "not laid out as a training log"),
    ],
)
def test_a_bad_log_gets_a_clear_error(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        curves(write(tmp_path, name, text))


def charts_of(*logged):
    steps = np.arange(len(logged[0][1]), dtype=float)
    log = History("round", tuple(Curve(name, "val", steps, values, name == "auc") for name, values in logged))
    return [each for each in history.analyze(Study(Run(Settings(), history=log))).blocks if isinstance(each, XYChart)]


def test_each_chart_marks_the_step_that_its_title_names():
    charts = charts_of(("loss", abs(np.arange(20.0) - 18) + 1), ("auc", 0.9 - abs(np.arange(20) - 3) / 100))
    assert [(chart.title.split()[-1], chart.rules[0].value) for chart in charts] == [("18", 18), ("3", 3)]


def test_a_long_logs_chart_has_only_logged_steps():
    (chart,) = charts_of(("loss", np.linspace(1, 0.5, 800)))
    assert set(chart.series[0].x) < set(range(800))
