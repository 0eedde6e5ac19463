import numpy as np
import pytest

from reportgen.analyzers.trust.target_encoding import encodings
from tests.analyzers.trust.fitted import scored, study_of, table, training


def smoothed(weight):
    def encode(frame, known, y):
        levels = y[known.index].groupby(known.shop).agg(["sum", "size"])
        prior = y[known.index].mean()
        return frame.shop.map((levels["sum"] + weight * prior) / (levels["size"] + weight)).fillna(prior)

    return encode


def log_odds(frame, known, y):
    rate = smoothed(2)(frame, known, y)
    return np.log(rate / (1 - rate))


def median(frame, known, y):
    return frame.shop.map(y[known.index].groupby(known.shop).median()).fillna(y[known.index].median())


def kinds(frame):
    return [trace.kind for trace in encodings(study_of(scored(frame)))]


@pytest.mark.parametrize(
    ("task", "levels", "encode"),
    [
        ("binary", 12, smoothed(0)),
        ("binary", 400, smoothed(10)),
        ("binary", 60, log_odds),
        ("multiclass", 60, smoothed(10)),
        ("regression", 150, smoothed(5)),
        ("regression", 60, median),
    ],
)
def test_an_encoding_leaks_only_if_it_saw_held_out_labels(task, levels, encode):
    frame = table(task, 2000, levels)
    y = (frame.y_true == 2).astype(int) if task == "multiclass" else frame.y_true
    assert kinds(frame.assign(shop=encode(frame, frame, y))) == ["target-encoding"]
    assert kinds(frame.assign(shop=encode(frame, training(frame), y))) == []


def test_a_held_out_split_encoded_by_its_own_labels_leaks():
    frame = table(levels=40)
    is_held_out = frame.index >= len(training(frame))
    (trace,) = encodings(
        study_of(scored(frame.assign(rate=frame.groupby(["shop", is_held_out]).y_true.transform("mean"))))
    )
    assert trace.column == "rate"


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_leaving_one_out_of_all_rows_leaks_with_or_without_the_category(task):
    frame = table(task, levels=60)
    by_shop = frame.groupby("shop").y_true
    others = (by_shop.transform("sum") - frame.y_true) / (by_shop.transform("size") - 1)
    assert kinds(frame.assign(rate=others)) == ["leave-one-out"]
    assert kinds(frame.assign(shop=others)) == ["fitted-mean"]


@pytest.mark.parametrize("seed", range(5))
def test_a_true_rate_from_outside_the_table_is_honest(seed):
    frame, rng = table(seed=seed), np.random.default_rng(seed)
    rate = frame.shop.map(dict(zip(frame.shop.unique(), rng.uniform(0.05, 0.95, len(frame)), strict=False)))
    assert kinds(frame.assign(rate=rate, y_true=(rng.random(len(frame)) < rate).astype(int))) == []
