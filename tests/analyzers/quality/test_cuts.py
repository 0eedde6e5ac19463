"""No two cuts anywhere in a redacted chapter are a few rows apart, and none is at a row's own score."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.quality.chapter import ANALYZERS
from reportgen.assembly.sections import section_of
from reportgen.core.blocks import Table, ThresholdExplorer, XYChart
from reportgen.outputs.json import render
from tests.analyzers.quality.support import binary, multiclass, multilabel, study_of
from tests.runs import build


def sections_of(study):
    sections = {analyzer.id: section_of(analyzer, study) for analyzer in ANALYZERS}
    assert [each.reason for each in sections.values() if each.status == "failed"] == []
    return sections


def rows_called(positive, scores, weight):
    """Per possible cut: the rows above it, and its weighted true and false positives."""
    called = scores >= np.r_[np.inf, np.unique(scores)[::-1]][:, None]
    return called.sum(axis=1), called @ (weight * positive), called @ (weight * ~positive)


def cuts_in(blocks, name, positive, scores, weight):
    """The rows above each cut that the blocks show for one series, found from its counts as a reader would."""
    rows, tp, fp = rows_called(positive, scores, weight)
    positives, negatives, found = tp[-1], fp[-1], set()

    def add(true, false):
        found.add(int(rows[np.isclose(tp, true) & np.isclose(fp, false)][0]))

    for block in blocks:
        if isinstance(block, ThresholdExplorer) and block.split == name:
            for counts in zip(block.tp, block.fp, strict=True):
                add(*counts)
        elif isinstance(block, Table) and block.columns[0] == "Rule":
            for row in block.rows:
                if row[1].lower().startswith(name):
                    add(positives - row[4], row[3])
        elif isinstance(block, XYChart):
            for series in (each for each in block.series if each.name == name):
                x, y = np.array(series.x), np.array(series.y)
                if block.x_label == "False positive rate":
                    for counts in zip(y * positives, x * negatives, strict=True):
                        add(*counts)
                elif block.x_label == "Recall":
                    for true, precision in zip(x[1::2] * positives, y[1::2], strict=True):
                        add(true, true / precision - true)
                elif block.x_label == "Threshold":
                    found.update(int((scores >= threshold).sum()) for threshold in x)
    return sorted(found)


def random_split(rng, kind, weighted):
    rows = binary(int(rng.integers(40, 400)), int(rng.integers(1000)), offset=rng.uniform(-1.5, 1))
    scores = rows["scores"]
    rows["scores"] = [scores, scores.round(2), (scores * 900).round(), np.log(scores), scores][kind]
    if kind == 4:
        rows["prediction"] = (scores >= 0.37).astype(int)
    return rows | {"weight": rng.uniform(0.1, 30, len(scores)) if weighted else np.ones(len(scores))}


@pytest.mark.parametrize("seed", range(30))
def test_no_two_cuts_of_a_binary_run_part_fewer_than_ten_rows(seed):
    rng = np.random.default_rng(seed)
    splits = {name: random_split(rng, seed % 5, seed % 2) for name in ("train", "val", "test")}
    options = {"cost_fn": float(rng.choice([1, 1.3, 8]))}
    study = study_of(**splits, **options, redact=True)
    redacted, full = sections_of(study), sections_of(study_of(**splits, **options))
    blocks = [block for each in redacted.values() for block in each.blocks]
    for name, split in splits.items():
        cuts = cuts_in(blocks, name, split["label"] == 1, split["scores"], split["weight"])
        # The model's own confusion matrix is a metric, and stays even where it lies close to an end.
        flagged, count = int(study.scored[name].prediction.sum()), len(split["label"])
        close = [(low, high) for low, high in pairwise(cuts) if high - low < 10]
        assert set(close) <= {(0, flagged), (flagged, count)}
        assert len(cuts) >= 3

    values = redacted["thresholds"].values
    explorer = next(block for block in blocks if isinstance(block, ThresholdExplorer))
    shown = {*explorer.thresholds, values["threshold"], values["best_cost_threshold"], values["youden_threshold"]}
    assert shown & set(splits["val"]["scores"].tolist()) <= {0.5}
    assert values["best_cost"] == pytest.approx(
        sections_of(study_of(**splits, **options, threshold=values["best_cost_threshold"]))["thresholds"].values["cost"]
    )
    # Each names the cheapest threshold among those that its own page offers.
    del redacted["thresholds"], full["thresholds"]
    assert [repr(each.findings) for each in redacted.values()] == [repr(each.findings) for each in full.values()]


def test_steps_keep_clear_of_predictions_that_split_a_tie():
    rows = binary(300)
    rows |= {"prediction": (rows["scores"] >= 0.503).astype(int), "scores": (rows["scores"] * 20).round() / 20}
    explorer = sections_of(study_of(rows, redact=True))["thresholds"].blocks[-1]
    assert np.abs(np.add(explorer.tp, explorer.fp) - rows["prediction"].sum()).min() >= 10


@pytest.mark.parametrize("make", [multiclass, multilabel])
def test_no_step_of_a_classs_curves_parts_fewer_than_ten_rows(make):
    rows = make(150)
    blocks = sections_of(study_of(rows, redact=True))["curves"].blocks
    for code in range(4):
        positive = rows["label"] == code if make is multiclass else rows["label"][:, code] == 1
        cuts = cuts_in(blocks, f"class c{code}", positive, rows["scores"][:, code], np.ones(150))
        assert np.diff(cuts).min() >= 10


def test_a_lone_high_score_is_in_no_output(tmp_path):
    rows = binary(120)
    scores = np.r_[7654, (900 * rows["scores"][1:]).round()]
    report = build(pd.DataFrame({"y_true": rows["label"], "y_score": scores}), redact=True)
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"(?<![\w.])7,?65[345]\b", page + str(render(report)))


def test_the_patients_of_asah_stay_in_tens(real_data):
    report = build(real_data / "pred_asah", label="outcome", score="s100b", positive="Poor", redact=True)
    explorer = report.sections["thresholds"].blocks[-1]
    assert -np.diff(np.add(explorer.tp, explorer.fp)).max() >= 10
