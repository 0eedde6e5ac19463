"""The neighbour search, against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

from reportgen.study import neighbours as search
from reportgen.study.neighbours import nearest, neighbours
from tests.analyzers.failures.support import study_of


def table(rows, seed=0, width=6):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, width)) * 10.0 ** np.arange(width)).add_prefix("x")
    return frame.assign(y_true=rng.normal(size=rows), y_pred=rng.normal(size=rows))


def texts(rows, seed):
    rng = np.random.default_rng(seed)
    words = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghijklmnop"), (2000, 5))]
    return table(rows, seed, width=0).assign(text=[" ".join(rng.choice(words, 12)) for _ in range(rows)])


def test_it_finds_what_scikit_learn_finds_on_standardised_features():
    train, val = table(900), table(100, 1)
    study = study_of({"train": train, "val": val}, True)
    features = [frame.filter(like="x") / train.filter(like="x").std(ddof=0) for frame in (train, val)]
    distance, rows = NearestNeighbors(n_neighbors=search.COUNT).fit(features[0]).kneighbors(features[1])
    found = neighbours(study, "val")
    assert (found.nearest == rows[found.rows]).all()
    assert found.distance == pytest.approx(distance[found.rows], rel=1e-4)
    assert (nearest(study, "val", np.array([7, 3])).nearest == rows[[7, 3], :3]).all()


def test_no_row_is_its_own_neighbour_or_one_of_its_own_fold():
    own = neighbours(study_of({"train": table(12), "val": table(50, 1)}, True), "train")
    assert (own.nearest != own.rows[:, None]).all()
    assert ((own.nearest >= 0).sum(axis=1) == 11).all()
    found = neighbours(study_of(table(300).assign(fold=np.arange(300) % 3), True), "val")
    assert (found.nearest % 3 != found.rows[:, None] % 3).all()


def test_twins_are_found_in_cells_and_in_any_order(monkeypatch):
    monkeypatch.setattr(search, "READ_WHOLE", 100)
    train = table(8000)
    val = train[:300] * np.random.default_rng(1).normal(1, 0.02, (300, 8))
    found = neighbours(study_of({"train": train, "val": val}, True), "val")
    assert (found.nearest[:, 0] == found.rows).mean() > 0.98
    backwards = neighbours(study_of({"train": train[::-1], "val": val[::-1]}, True), "val")
    assert (backwards.nearest == 7999 - found.nearest).all()


def test_texts_are_matched_despite_edits_and_among_more_than_are_searched(monkeypatch):
    monkeypatch.setattr(search, "MOST_TEXTS", 100)
    monkeypatch.setattr(search, "MOST_ROWS", 60)
    train = texts(1500, 1)
    val = train[:50].assign(text=["", *("Well, " + train.text[1:50].str.upper() + "!")])
    found = neighbours(study_of({"train": train, "val": val}, True, text="text"), "val")
    assert (found.nearest[:, 0] == np.where(found.rows == 0, -1, found.rows)).all()
    assert found.similarity[found.rows > 0, 0].min() > 0.9 > 0.5 > found.similarity[:, 1].max()
