import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import reportgen
from reportgen.estimators.embeddings import is_embedding
from reportgen.outputs import json
from tests.media import clustered


def noise(width):
    return np.random.default_rng(0).normal(size=(50, width))


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (noise(768), True),
        (noise(2048).clip(0), True),
        (normalize(noise(32)), True),
        (normalize(noise(31)), False),
        (noise(500), False),
        ((noise(1024) * 30).round() / 255, False),
        (normalize((noise(300) > 2) * noise(300)), False),
        (np.where(noise(768) > 3, np.nan, noise(768)), False),
    ],
)
def test_what_counts_as_an_embedding(X, expected):
    assert is_embedding(X) == expected


def test_coordinates_are_features_only_if_they_are_named(tmp_path):
    train, val = ((normalize(X), y) for y, X in (clustered(200, seed, 1.0) for seed in (0, 1)))
    model = LogisticRegression().fit(*train)
    report = reportgen.from_estimator(model, train, val)
    assert "x17" not in json.render(report)
    report.save_run(tmp_path / "run")
    for each in (report, reportgen.build(tmp_path / "run")):
        assert len(each.sections["errors"].private_values["worst"][0]["neighbours"]) == 3
    named = reportgen.from_estimator(model, train, val, feature_names=[f"x{index}" for index in range(32)])
    assert named.sections["errors"].private_values["worst"][0]["contributions"]


def test_embeddings_beside_the_features_give_neighbours_and_rows_keep_their_index():
    splits = []
    for y, embedding in (clustered(200, seed, 1.0) for seed in (0, 1)):
        X = pd.DataFrame(embedding[:, :2], columns=["a", "b"], index=range(1000, 1200))
        splits.append((X, y, {"embedding": embedding}))
    report = reportgen.from_estimator(LogisticRegression().fit(*splits[0][:2]), *splits)
    worst = report.sections["errors"].private_values["worst"][0]
    assert worst.contributions and len(worst.neighbours) == 3
    assert worst.place == f"validation index {1000 + worst.row}"
