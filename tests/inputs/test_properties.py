"""Seeded properties: what must not matter does not, and no table gives a traceback."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.core.errors import InputError
from tests.inputs.helpers import load, multiclass

WRITERS = {
    "csv.gz": lambda frame, path: frame.to_csv(path),
    "csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "tsv.xz": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, double_precision=15),
    "xlsx": lambda frame, path: frame.to_excel(path),
}
CLASS_NAMES = ["None", "NA", "7", "007", "a.b", "[x]", "猫", "<b>", 'say "hi"', "a,b", "-1", "Ünï", "class", "x;y"]
COLUMNS = [
    *("y_true", "y_pred", "y_score", "label", "target", "score", "confidence", "proba_0", "proba_1", "proba_a", "a"),
    *("0", "1", "logit", "probs", "id", "user_id", "group", "fold", "split", "timestamp", "date", "text", "margin"),
    *("sample_weight", "shap_a", "index", "", "features", ".row", "model", "path"),
]
CELLS = [
    [0, 1],
    [0, 1, 2, None],
    [0.1, 0.5, 0.9, np.nan, np.inf],
    [-2.5, 3.25, 1e300],
    ["a", "b", "", "NA"],
    ["a", 1, 2.5, True],
    [None],
    [True, False],
    ["train", "val", "test"],
    ["2024-01-02", "01/02/2024", None],
    ["[0.2, 0.8]", "[0.6, 0.4]", "[]"],
    [[0.2, 0.8], [1.0, 0.0], None],
    ["1,5", "1.000", '"', "a\nb"],
    [pd.Timestamp("2024-01-01"), pd.NaT],
]


def predictions(classes, seed):
    label, probabilities = multiclass(classes=len(classes), seed=seed)
    scores = {f"proba_{name}": probabilities[:, i] for i, name in enumerate(classes)}
    return pd.DataFrame({"y_true": classes[label], "y_pred": classes[probabilities.argmax(axis=1)], **scores})


def point_metrics(source):
    return {name: estimate.value for name, estimate in reportgen.build(source).splits["val"].metrics.items()}


@pytest.mark.parametrize("seed", range(12))
def test_metrics_ignore_order_class_names_and_format(seed, tmp_path):
    rng, count = np.random.default_rng(seed), 2 + seed // 6
    suffix = list(WRITERS)[seed % 6]
    renamed = predictions(rng.choice(CLASS_NAMES, count, replace=False), seed)
    WRITERS[suffix](
        renamed.sample(frac=1, random_state=seed)[rng.permutation(renamed.columns)], tmp_path / f"a.{suffix}"
    )
    expected = point_metrics(predictions(np.array(list("abc")[:count]), seed))
    assert point_metrics(tmp_path / f"a.{suffix}") == pytest.approx(expected)


def random_table(rng):
    rows = rng.choice([0, 1, 2, 30], p=[0.02, 0.08, 0.1, 0.8])
    kinds = {name: CELLS[rng.integers(len(CELLS))] for name in rng.choice(COLUMNS, rng.integers(1, 6))}
    kinds = (
        {"y_true": CELLS[rng.choice([0, 0, 1, 4])], "y_pred": CELLS[rng.choice(3)]} if rng.random() < 0.8 else {}
    ) | kinds
    return pd.DataFrame(
        {name: [cells[i] for i in rng.integers(len(cells), size=rows)] for name, cells in kinds.items()}
    )


def loads(seed, folder):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    table.to_csv(folder / "val.csv", index=False)
    sources = [table, folder, {"train": random_table(rng), "val": table}, {"val": table, "features": random_table(rng)}]
    try:
        run = load(sources[seed % 4])
    except InputError:
        return False
    assert all(len(split.features) == split.rows for split in run.splits.values())
    return True


def test_no_table_gives_a_traceback(tmp_path):
    assert 30 < sum(loads(seed, tmp_path) for seed in range(300)) < 300
