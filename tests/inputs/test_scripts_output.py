"""Files as training scripts write them, rather than as a library does."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.inputs.helpers import binary, load, load_columns, named, refusal, write

Y, P = binary()
HARD = (P >= 0.5).astype(int)
WORDS = np.array(["cat", "dog"])
FRAME = pd.DataFrame({"y_true": Y, "y_score": P})
ROWS = "1,0.9,0.8\n2,0.5,0.6\n3,0.2,0.7\n"


def assert_intact(split):
    assert_allclose(split.label, Y)
    assert_allclose(split.scores, P)


def test_a_header_written_with_each_batch_and_metrics_at_the_foot(tmp_path):
    frame = pd.DataFrame({"y_true": WORDS[Y], "y_pred": WORDS[HARD]})
    text = frame[:30].to_csv(index=False) + frame[30:].to_csv(index=False) + "\nAccuracy:,0.71\nMacro F1,0.69\n"
    run = load(write(tmp_path, "val.csv", text))
    assert (run.classes, run.splits["val"].rows) == (("cat", "dog"), len(Y))


def test_numpy_savetxt(tmp_path):
    np.savetxt(tmp_path / "val.csv", np.c_[Y, P], delimiter=",", header="y_true,y_score")
    assert_intact(load(tmp_path).splits["val"])


@pytest.mark.parametrize("style", ["%d", "%.18e"])
def test_one_column_files_without_a_header_keep_their_first_row(style, tmp_path):
    np.savetxt(tmp_path / "y_test.csv", Y, fmt=style)
    np.savetxt(tmp_path / "y_pred.csv", P)
    assert_intact(load(tmp_path).splits["test"])


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=orient) for orient in ("split", "index", "columns", "records")),
        FRAME.to_json(orient="table", index=False),
        json.dumps({"model": "forest", "auc": 0.9, "classes": [0, 1], **FRAME.to_dict("list")}),
        json.dumps({"model": "forest", "predictions": FRAME.to_dict("records")}),
    ],
    ids=range(7),
)
def test_json_documents(text, tmp_path):
    assert_intact(load(write(tmp_path, "run.json", text)).splits["val"])


def test_json_lists_of_different_lengths_are_refused(tmp_path):
    text = json.dumps({"y_true": Y.tolist(), "y_pred": HARD.tolist(), "y_score": P[1:].tolist()})
    assert "59 values" in refusal(write(tmp_path, "run.json", text))


def test_out_of_fold_predictions_in_a_submissions_layout(tmp_path):
    pd.DataFrame({"id": range(len(Y)), "target": Y}).to_csv(tmp_path / "train.csv", index=False)
    pd.DataFrame({"id": range(len(Y)), "target": P}).to_csv(tmp_path / "oof.csv", index=False)
    write(tmp_path, "cv_scores.csv", "fold,auc\n1,0.8\n2,0.9\n")
    assert_intact(load(tmp_path).splits["val"])


def test_wrapped_classes():
    run = load_columns({"y_true": WORDS[Y], "y_pred": [f"['{word}']" for word in WORDS[HARD]]})
    assert named(run, run.splits["val"].prediction) == list(WORDS[HARD])
    run = load_columns({"label": Y, "pred": [f"LABEL_{code}" for code in HARD]})
    assert (run.classes, list(run.splits["val"].prediction)) == (("0", "1"), list(HARD))


@pytest.mark.parametrize(
    "text",
    [
        "Epoch,TrainLoss,ValLoss\n" + ROWS,
        "epoch,trainloss,validloss\n" + ROWS,
        "epoch,loss,vloss\n" + ROWS,
        "ep,train_loss,val_loss\n" + ROWS,
        "epoch_num,avg_train_loss,avg_val_loss\n" + ROWS,
        "_step,train/loss,eval/loss\n" + ROWS,
        "number_of_trees,training_logloss,validation_logloss\n" + ROWS,
        "epoch,loss,val_loss\n" + ROWS.replace(",0.9", "/3,0.9").replace(",0.5", "/3,0.5").replace(",0.2", "/3,0.2"),
        2 * ("epoch,loss,val_loss\n" + ROWS),
    ],
    ids=range(9),
)
def test_hand_written_logs(text, tmp_path):
    curves = {curve.split: curve for curve in load(write(tmp_path, "log.csv", text)).history.curves}
    assert curves["train"].metric == curves["val"].metric
    assert (list(curves["val"].steps), list(curves["val"].values)) == ([1, 2, 3], [0.8, 0.6, 0.7])


def test_fastai_measures_its_metrics_on_validation(tmp_path):
    write(tmp_path, "history.csv", "epoch,train_loss,valid_loss,accuracy\n0,0.9,0.8,0.7\n1,0.5,0.6,0.8\n")
    assert [curve.split for curve in load(tmp_path).history.curves if curve.metric == "accuracy"] == ["val"]
