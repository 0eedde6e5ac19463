"""No odd but valid run crashes an analysis, makes NumPy warn, or breaks a text format."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import reportgen
from tests.sharing import document_of


def odd_column(rng, rows):
    kinds = [
        lambda: rng.normal(size=rows),
        lambda: np.zeros(rows),
        lambda: np.full(rows, np.nan),
        lambda: np.where(rng.random(rows) < 0.4, np.nan, rng.normal(size=rows)),
        lambda: rng.integers(3, size=rows),
        lambda: rng.standard_cauchy(rows) * 1e12,
        lambda: 1e9 + rng.normal(size=rows) * 1e-5,
        lambda: (rng.random(rows) < 0.02) * rng.exponential(size=rows).astype("float32"),
        lambda: np.arange(rows) * 0.5,
        lambda: rng.choice(["a", "b", None], rows),
        lambda: np.char.add("level", rng.integers(rows // 3 + 1, size=rows).astype(str)),
    ]
    return kinds[rng.integers(len(kinds))]()


def odd_outcomes(rng, rows, task):
    noise = rng.choice([0, 1, 50])
    if task == "regression":
        label = rng.normal(size=rows) * rng.choice([0, 1e-9, 1, 1e9])
        return {"y_true": label, "y_pred": label * rng.choice([0, 1]) + noise * rng.normal(size=rows)}
    classes = 2 if task == "binary" else int(rng.choice([3, 20]))
    label = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, rng.choice([0.2, 5]))))
    label = np.sort(label) if rng.random() < 0.2 else label
    logits = rng.choice([0, 2, 60]) * np.eye(classes)[label] + noise * rng.normal(size=(rows, classes))
    form = rng.integers(3)
    if form == 0:
        return {"y_true": label, "y_pred": logits.argmax(axis=1)}
    if task == "binary":
        margin = logits[:, 1] - logits[:, 0]
        return {"y_true": label, "y_score": margin if form == 1 else expit(margin)}
    if form == 1:
        return {"y_true": label, "y_pred": logits.argmax(axis=1), "confidence": softmax(logits, axis=1).max(axis=1)}
    return {"y_true": label} | {f"proba_{code}": column for code, column in enumerate(softmax(logits, axis=1).T)}


def odd_run(seed):
    rng = np.random.default_rng(seed)
    rows, task = int(rng.choice([3, 12, 60, 400, 1500])), str(rng.choice(["binary", "multiclass", "regression"]))
    frame = pd.DataFrame(
        odd_outcomes(rng, rows, task) | {f"x{n}": odd_column(rng, rows) for n in range(rng.integers(6))}
    )
    roles = {
        "user_id": rng.integers(rng.choice([1, 4, rows]), size=rows),
        "timestamp": pd.to_datetime(rng.integers(rng.choice([1, 3, 10**8]), size=rows), unit="s"),
        "sample_weight": rng.exponential(size=rows) * (rng.random(rows) < 0.7),
        "text": rng.choice(["", "not good", "A b", None], rows),
        "site": odd_column(rng, rows),
    }
    frame = frame.assign(**{name: values for name, values in roles.items() if rng.random() < 0.4})
    for name in frame.columns.intersection(["y_true", "y_pred", "y_score", "user_id", "timestamp"]):
        frame[name] = frame[name].mask(rng.random(rows) < rng.choice([0, 0, 0, 0.2]))
    names = [["val"], ["train"], ["train", "val"], ["train", "test"], ["val", "test"], ["train", "val", "test"]][
        rng.integers(6)
    ]
    run = {
        name: frame.iloc[part] for name, part in zip(names, np.array_split(np.arange(rows), len(names)), strict=True)
    }
    if names == ["val"] and rng.random() < 0.5:
        run["val"] = frame.assign(fold=rng.integers(3, size=rows))
    flags = {name: bool(rng.random() < 0.2) for name in ("redact", "seal_test")}
    return run, {"task": task, "context": ["site"] * ("site" in frame), **flags}


def cause_of_refusal(run):
    weights = (table["sample_weight"] for table in run.values() if "sample_weight" in table)
    return "is zero throughout" if any(not own.any() for own in weights) else None


def test_nearly_every_odd_run_must_be_reported():
    assert sum(cause_of_refusal(odd_run(seed)[0]) is not None for seed in range(120)) < 12


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(120))
def test_an_odd_run_is_reported_or_clearly_refused(seed, tmp_path):
    run, options = odd_run(seed)
    if cause := cause_of_refusal(run):
        with pytest.raises(reportgen.InputError, match=cause):
            reportgen.build(run, **options)
        return
    report = reportgen.build(run, **options)
    assert report.crashed == []
    assert sum(split.rows for split in report.run.splits.values()) == sum(map(len, run.values()))
    document_of(report)
    report.save(*(tmp_path / f"report.{suffix}" for suffix in ("json", "md", "xml")))
    for split in json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["splits"].values():
        for figure in split["metrics"].values():
            assert figure["low"] is None or figure["low"] <= figure["value"] <= figure["high"]
