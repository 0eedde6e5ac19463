from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

from reportgen.analyzers.failures import error_causes, error_neighbours, errors
from reportgen.analyzers.failures.cause_costs import by_cause
from reportgen.core.run import MISSING
from reportgen.study import Study
from reportgen.study.neighbours import Neighbours
from tests.analyzers.failures.support import study_of
from tests.media import CLASSES, WIDTH, clustered, embedded_run, reviews

PLANTED = {"conflicting-copy": 4, "wrong-label": 5, "unfamiliar": 3, "class-overlap": 6}


def planted(times=1):
    """Training rows, validation rows and the cause of each of the first validation rows."""
    rng, axis = np.random.default_rng(2), np.eye(WIDTH)
    (train_codes, train), (codes, val) = clustered(600, 0), clustered(300, 1)
    between = axis[0] + 1.5 * axis[1] + 3 * axis[5]
    train[:60], train_codes[:60] = between + 0.2 * rng.normal(size=(60, WIDTH)), np.arange(60) % 2
    causes = np.repeat(list(PLANTED), times * np.array(list(PLANTED.values())))
    for row, cause in enumerate(causes):
        centre = {"wrong-label": 2 * axis[1], "unfamiliar": axis[1] + 5 * axis[20], "class-overlap": between}
        val[row] = centre[cause] + 0.15 * rng.normal(size=WIDTH) if cause in centre else train[100 + 3 * row] + 0.01
        codes[row] = 0
    return (train_codes, train), (codes, val), causes


def counts(result):
    return {cause.cause: cause.errors for cause in result.values.by_cause}


def test_planted_causes_are_named_counted_and_priced():
    train, val, causes = planted()
    result = errors.analyze(Study(embedded_run(train, val)))
    assert {row.row: row.cause for row in result.private_values.worst} == dict(enumerate(causes))
    assert counts(result) == PLANTED
    predicted = val[1][:, :3].argmax(axis=1)
    for cause in result.values.by_cause:
        mended = predicted.copy()
        mended[np.flatnonzero(causes == cause.cause)] = 0
        gain = f1_score(val[0], mended, average="macro") - f1_score(val[0], predicted, average="macro")
        assert cause.cost == pytest.approx(gain)


def test_neighbours_are_the_nearest_by_cosine_and_coordinates_are_no_features():
    train, val, _ = planted()
    result = errors.analyze(Study(embedded_run(train, val)))
    for row in result.private_values.worst:
        cosines = cosine_similarity(val[1][[row.row]], train[1])[0]
        nearest = np.argsort(-cosines)[:3]
        assert [(each.row, each.label) for each in row.neighbours] == [(at, CLASSES[train[0][at]]) for at in nearest]
        assert [each.similarity for each in row.neighbours] == pytest.approx(cosines[nearest], abs=1e-4)
        assert not row.contributions


def test_a_sample_of_errors_is_scaled_to_all_of_them(monkeypatch):
    monkeypatch.setattr(error_neighbours, "MOST_ERRORS", 40)
    result = errors.analyze(Study(embedded_run(*planted(4)[:2])))
    assert sum(counts(result).values()) == result.values.errors == 72
    assert "sample of 40" in result.blocks[0].note


def test_redact_pools_causes_of_few_rows():
    result = errors.analyze(Study(embedded_run(*planted(2)[:2], redact=True)))
    assert counts(result) == {"class-overlap": 12, "wrong-label": 10, "other": 14}


def test_labels_of_meaningless_neighbours_are_no_evidence():
    frames = {"train": reviews(400, 1), "val": reviews(400, 2)}
    result = errors.analyze(study_of(frames))
    assert all(len(row.neighbours) == 3 for row in result.private_values.worst)
    assert {row.cause for row in result.private_values.worst} <= {"unfamiliar", "other"}


def test_held_out_rows_are_not_shown_as_training_rows():
    assert all(row.neighbours is None for row in errors.analyze(study_of(reviews(200))).private_values.worst)


def test_the_cost_in_roc_auc_gives_rows_a_typical_right_score():
    frame = pd.DataFrame({"y_true": [0, 0, 0, 1, 1, 1, 1], "y_score": [0.1, 0.3, 0.95, 0.7, 0.8, 0.9, 0.2]})
    study = study_of(frame)
    wrong = study.searched().take(np.array([2, 6]))
    cause = by_cause(study, wrong, wrong, np.array([error_causes.OTHER, error_causes.OVERLAP])).values[0]
    mended = roc_auc_score(frame.y_true, frame.y_score.replace(0.2, 0.8))
    assert cause.cost == pytest.approx(mended - roc_auc_score(frame.y_true, frame.y_score))


@pytest.mark.parametrize(
    ("labels", "first", "rest", "stated", "cause"),
    [
        ("1222222222", 0.31, 0.6, 0.5, "COPY"),
        ("1222222222", 0.32, 0.6, 0.5, "OTHER"),
        ("1222222222", 0.3, 0.42, 0.5, "OTHER"),
        ("0222222222", 0.1, 0.6, 0.5, "OTHER"),
        ("-222222222", 0.1, 0.6, 0.5, "OTHER"),
        ("2222222222", 0.81, 0.9, 0.5, "UNFAMILIAR"),
        ("2222222222", 0.79, 0.9, 0.5, "OTHER"),
        ("1111111112", 0.5, 0.6, 0.81, "MISLABELLED"),
        ("1111111112", 0.5, 0.6, 0.79, "OTHER"),
        ("1111111122", 0.5, 0.6, 0.99, "OTHER"),
        ("1111111110", 0.5, 0.6, 0.89, "OTHER"),
        ("1111111110", 0.5, 0.6, 0.91, "MISLABELLED"),
        ("0011122222", 0.5, 0.6, 0.5, "OVERLAP"),
        ("0011222222", 0.5, 0.6, 0.5, "OTHER"),
    ],
)
def test_each_rule_on_either_side(labels, first, rest, stated, cause):
    study = Study(embedded_run(clustered(30, 0), clustered(30, 1)))
    error = replace(
        study.searched().take(np.array([0])), prediction=np.array([1]), scores=np.array([[1 - stated, stated, 0]])
    )
    nearest = np.array([[MISSING if label == "-" else int(label) for label in labels]])
    space = error_neighbours.space_of(study)
    found = Neighbours(space, "val", error.rows, nearest, np.array([[first] + [rest] * 9]))
    usual = error_causes.Yardsticks(far=0.8, usual=0.5, labels_tell=True)
    assert error_causes.causes_of(study, error, found, usual).tolist() == [getattr(error_causes, cause)]


def test_neighbours_of_the_dominant_class_do_not_outvote_a_rare_label():
    (train_codes, train), val, _ = planted()
    common = (train_codes == 1) | (np.arange(600) % 20 < 2)
    assert "wrong-label" not in counts(errors.analyze(Study(embedded_run((train_codes[common], train[common]), val))))
