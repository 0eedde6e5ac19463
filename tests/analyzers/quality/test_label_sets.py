"""A multilabel run, label by label."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as sk

from tests.runs import alarms, build
from tests.sharing import SUFFIXES, document_of, write_run

NAMES = np.array(["anger", "fear", "joy", "love"])


def table_of(rows=1200, shrink=1.0, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(rows, 4)) - [0, 1, 1.5, 2]
    label = rng.random(logits.shape) < expit(logits)
    scores = shrink * expit(logits + noise * rng.normal(size=logits.shape))
    return (
        pd.DataFrame(scores, columns="proba_" + pd.Index(NAMES)).assign(y_true=[list(NAMES[row]) for row in label]),
        label,
        scores,
    )


def test_each_labels_scores_and_best_threshold_match_scikit_learn():
    table, label, scores = table_of()
    values = build(table).sections["label_sets"].values
    assert values["rows_given_no_label"] == (scores < 0.5).all(axis=1).sum()
    for code, name in enumerate(NAMES):
        own, truth = values["per_label"][name], label[:, code]
        assert own["f1"] == pytest.approx(sk.f1_score(truth, scores[:, code] >= 0.5))
        precision, recall, _ = sk.precision_recall_curve(truth, scores[:, code])
        assert own["best_f1"] == pytest.approx(np.nanmax(2 * precision * recall / (precision + recall + 1e-300)))
        assert own["best_f1"] == pytest.approx(sk.f1_score(truth, scores[:, code] >= own["best_threshold"]))


def test_timid_scores_get_a_lower_threshold_and_sound_ones_do_not():
    table, label, scores = table_of(shrink=0.6)
    section = build(table).sections["label_sets"]
    shared = section.values["shared_threshold"]
    assert section.outcome == "unclear" and f"--threshold {shared['threshold']:g}" in section.next_step
    assert shared["micro_f1"] == pytest.approx(sk.f1_score(label, scores >= shared["threshold"], average="micro"))
    assert build(table, threshold=shared["threshold"]).sections["label_sets"].next_step == ""


def test_labels_taken_for_each_other_are_counted():
    table, label, scores = table_of()
    table[["proba_fear", "proba_joy"]] = scores[:, [2, 1]]
    top = build(table).sections["label_sets"].values["confused"][0]
    missed, given = (list(NAMES).index(top[side]) for side in ("missed", "given"))
    predicted = scores[:, [0, 2, 1, 3]] >= 0.5
    assert {missed, given} == {1, 2}
    assert top["rows"] == ((label & ~predicted)[:, missed] & (predicted & ~label)[:, given]).sum()


@pytest.mark.parametrize("redact", [False, True])
def test_a_whole_run_is_compared_gated_and_written(tmp_path, redact):
    baseline = write_run(tmp_path / "earlier", val=table_of()[0])
    run = {"train": table_of(seed=1)[0], "val": table_of(noise=3)[0]}
    report = build(run, baseline=baseline, min={"micro_f1": 0.9}, redact=redact, static=True)
    assert document_of(report)["headline"]["metric"] == "micro_f1"
    assert "worse-than-baseline" in alarms(report) and not report.passed
    assert bool(report.sections["errors"].private_values["worst"]) != redact
    report.save(*(tmp_path / f"report{suffix}" for suffix in SUFFIXES))


@pytest.mark.parametrize(("layout", "micro_f1"), [("arrays", 0.309560), ("wide", 0.309560), ("listcsv", 0.420139)])
def test_goemotions_gives_its_figures(real_data, layout, micro_f1):
    assert build(real_data / "run_goemotions" / layout).headline.estimate.value == pytest.approx(micro_f1, abs=1e-6)
