import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import reportgen
from reportgen.assembly import rows as assembly
from reportgen.core.errors import InputError
from reportgen.inputs.tables import limits
from tests.inputs.sampling.helpers import LIMIT, examples, saved
from tests.media import answered, clustered, reviews
from tests.runs import build, frames
from tests.sharing import predictions, write_run


@pytest.fixture
def rows_of(tmp_path):
    def read(report):
        report.save(tmp_path / "rows.csv")
        return pd.read_csv(tmp_path / "rows.csv")

    return read


def test_every_held_out_row_has_its_answers_its_loss_and_its_line(tmp_path, rows_of):
    val, test = predictions(rows=300), predictions(rows=200, data=1)
    val.loc[3, "y_score"], val.loc[5, "y_true"] = np.nan, np.nan
    rows = rows_of(build(write_run(tmp_path / "run", train=predictions(rows=300, data=2), val=val, test=test)))
    given = pd.concat([val, test], ignore_index=True)
    assert list(rows)[:7] == ["split", "row", "id", "label", "prediction", "loss", "score"]
    assert {"error_kind", "suspect_label", "copy", "slice"} < set(rows)
    assert rows.id.tolist() == given.id.tolist()
    assert rows.row.tolist() == [*range(300), *range(200)]
    assert (rows.line == rows.row + 2).all() and (rows.file == rows.split + ".csv").all()
    np.testing.assert_allclose(rows[["label", "score"]], given[["y_true", "y_score"]])
    assert rows.loss[300:].mean() == pytest.approx(log_loss(test.y_true, test.y_score))
    assert np.flatnonzero(rows.missing_prediction).tolist() == np.flatnonzero(rows.prediction.isna()).tolist() == [3]
    assert np.flatnonzero(rows.loss.isna()).tolist() == [3, 5]
    assert (rows.error_kind == "false positive").equals((given.y_true == 0) & (given.y_score >= 0.5))
    assert (rows.error_kind == "false negative").equals((given.y_true == 1) & (given.y_score < 0.5))


def test_a_regression_has_its_absolute_error_and_its_wild_labels(rows_of):
    frame = predictions("regression", rows=300)
    frame.loc[7, "y_true"] = -1000
    rows = rows_of(build(frame))
    np.testing.assert_allclose(rows.loss, abs(frame.y_true - frame.y_pred))
    assert np.flatnonzero(rows.suspect_label).tolist() == [7]
    assert (rows.label[7], rows.error_kind[7]) == (-1000, "too high")


def test_several_classes_have_a_score_each(rows_of):
    frame = predictions("multiclass", rows=300)
    rows, scores = rows_of(build(frame)), frame.filter(like="proba_")
    np.testing.assert_allclose(rows[["score_cat", "score_dog", "score_fox"]], scores)
    assert rows.prediction.tolist() == scores.idxmax(axis=1).str.removeprefix("proba_").tolist()
    assert rows.loss.mean() == pytest.approx(log_loss(frame.y_true, scores))


def test_several_labels_are_listed(rows_of):
    labels = {"label_a": [1, 1, 0, 0] * 9, "label_b": [1, 0, 1, 0] * 9}
    scores = {"prob_a": [0.8, 0.05, 0.2, 0.2] * 9, "prob_b": [0.8, 0.2, 0.8, 0.6] * 9}
    rows = rows_of(build(pd.DataFrame(labels | scores), task="multilabel"))[:4]
    assert rows.label.tolist() == ["a, b", "a", "b", "(none)"]
    assert rows.prediction.tolist() == ["a, b", "(none)", "b", "b"]
    assert rows.error_kind.fillna("").tolist() == ["", "missed label", "", "wrong label"]
    assert rows.suspect_label.tolist() == [False, True, False, False]
    assert rows.loss[0] == pytest.approx(-np.log(0.8))


def test_a_label_is_suspect_under_a_tenth_or_beside_a_twin_with_another(rows_of):
    frame = predictions(rows=300).query("0.2 < y_score < 0.8").drop(columns="id").reset_index(drop=True)
    frame.loc[[0, 1], ["y_true", "y_score"]] = [[1, 0.099], [1, 0.101]]
    frame.loc[3] = frame.loc[2]
    frame.loc[3, "y_true"] = 1 - frame.y_true[2]
    assert np.flatnonzero(rows_of(build(frame)).suspect_label).tolist() == [0, 2, 3]


@pytest.mark.parametrize("count", [1, 60])
def test_copies_are_flagged_however_few(rows_of, count):
    train, val = predictions(rows=600), predictions(rows=300, data=1)
    val[:count] = train[:count].assign(id=val.id)
    assert np.flatnonzero(rows_of(build({"train": train, "val": val}))["copy"]).tolist() == list(range(count))


def test_near_copies_are_flagged(rows_of):
    (codes, vectors), (own, held) = clustered(900, 0), clustered(300, 1)
    held[:60] = vectors[:60] + np.random.default_rng(0).normal(0, 0.005, vectors[:60].shape)
    run = {"train": answered(codes, vectors), "val": answered(own, held)}
    rows = rows_of(build(run | {"train_embeddings": vectors, "val_embeddings": held}))
    assert rows.near_copy[:60].all() and rows.near_copy[60:].mean() < 0.01


def test_errors_have_their_likely_cause(rows_of):
    (codes, vectors), (own, held) = clustered(600, 0), clustered(300, 1)
    own[:9] = (own[:9] + 1) % 3
    run = {"train": answered(codes, vectors), "val": answered(own, held)}
    rows = rows_of(build(run | {"train_embeddings": vectors, "val_embeddings": held}))
    assert rows.likely_cause.notna().equals(rows.error_kind.notna())
    assert rows.likely_cause.mode()[0] == "wrong-label"


def test_a_weak_slice_is_flagged_beyond_the_sample_and_on_test(rows_of, monkeypatch):
    monkeypatch.setattr("reportgen.study.sample.MOST_ROWS", 3_000)
    splits = {name: predictions(rows=4_000, data=seed) for seed, name in enumerate(["val", "test"])}
    for frame in splits.values():
        frame.loc[frame.region == "west", "y_true"] ^= 1
    rows = rows_of(build(splits))
    assert (rows.slice == "“region” is “west”").tolist() == (pd.concat(splits).region == "west").tolist()


def test_a_theme_is_flagged(rows_of):
    frame = reviews(800)
    frame.loc[::10, "text"] = frame.text.str[:-7] + " battery"
    frame.loc[::10, "y_true"] ^= 1
    rows = rows_of(build(frame))
    assert np.flatnonzero(rows.theme.str.contains("battery", na=False)).tolist() == list(range(0, 800, 10))
    assert rows.text.tolist() == frame.text.tolist()


def test_a_sampled_run_keeps_the_users_row_numbers(tmp_path, rows_of, monkeypatch):
    monkeypatch.setitem(limits.MOST, "rows", LIMIT)
    report = build(saved(tmp_path / "run", val=examples(2 * LIMIT)))
    rows = rows_of(report)
    assert len(rows) < LIMIT and rows.row.equals(rows.id)
    assert rows.weight.sum() == pytest.approx(2 * LIMIT)
    listed = [*report.sections["errors"].private_values["worst"], *report.sections["labels"].private_values["suspects"]]
    assert [each.row for each in listed] == [int(each.id) for each in listed]


def test_a_sealed_split_is_left_out_and_changes_nothing(rows_of):
    run = frames(rows=400)
    rows = rows_of(build(run, seal_test=True))
    assert set(rows.split) == {"val"}
    run["test"]["y_score"] = 0.5
    assert rows_of(build(run, seal_test=True)).equals(rows)


def test_scores_are_the_users_own_under_lower_is_positive(rows_of):
    frame = predictions(rows=200).assign(y_score=lambda rows: (1 - rows.y_score).round(3))
    assert rows_of(build(frame, lower_is_positive=True)).score.tolist() == frame.y_score.tolist()


def test_an_estimators_rows_have_the_index_of_x(rows_of):
    frame = predictions(rows=300).set_index(np.arange(300)[::-1] * 2)
    train, val = ((part[["a", "b"]], part.y_true) for part in (frame[:200], frame[200:]))
    report = reportgen.from_estimator(LogisticRegression().fit(*train), train, val)
    assert rows_of(report)["index"].tolist() == frame.index[200:].tolist()
    worst = report.sections["errors"].private_values["worst"][0]
    assert worst.place == f"validation index {frame.index[200 + worst.row]}"


def test_a_pickled_report_with_a_metric_of_the_users_lists_its_rows(rows_of):
    mine = reportgen.maximize(lambda y_true, y_pred: float(np.mean(y_true == y_pred)))
    report = build(predictions(rows=200), metrics={"mine": mine}, metric="mine")
    assert len(rows_of(pickle.loads(pickle.dumps(report)))) == 200


def test_nothing_is_computed_for_other_outputs(tmp_path, monkeypatch):
    monkeypatch.delattr(assembly, "held_out_rows")
    build(predictions(rows=200)).save(tmp_path / "report.json")
    assert (tmp_path / "report.json").exists()


def test_a_run_without_held_out_rows_says_so(rows_of):
    with pytest.raises(InputError, match="this run has none"):
        rows_of(build({"train": predictions(rows=200)}))
