"""Altered copies, among features, texts and embeddings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from reportgen.analyzers.trust.kin.section import analyze
from reportgen.study import Study
from tests.analyzers.failures.support import study_of
from tests.analyzers.trust.kin.support import fitted, jittered, named, raised, result_of, table
from tests.study.test_neighbours import texts


def with_gaps(frame):
    features = frame.filter(like="x")
    return frame.assign(**features.mask(np.random.default_rng(0).integers(8, size=(len(frame), 1)) == np.arange(8)))


@pytest.mark.parametrize(
    "altered", [jittered, with_gaps, lambda frame: frame.round(1), lambda rows: rows.assign(x3=0.5)]
)
def test_altered_copies_are_critical_where_the_model_gains_by_them(altered):
    assert raised(fitted(pd.concat([table(), altered(table())]))) == [("near-duplicates", "critical")]


def test_the_score_on_the_rest_is_that_of_the_rows_without_a_twin():
    run = fitted(pd.concat([table(), jittered(table())]))
    alone = run["val"][~np.isin(run["val"].index % 600, run["train"].index % 600)]
    (finding,) = result_of(run).findings
    assert finding.evidence["share"] == pytest.approx(1 - len(alone) / len(run["val"]), abs=0.03)
    assert finding.evidence["unseen"].value == pytest.approx(roc_auc_score(alone.y_true, alone.y_score), abs=0.02)


@pytest.mark.parametrize(
    ("copies", "found"),
    [
        (4, []),
        (12, [("near-duplicates", "note")]),
        (60, [("near-duplicates", "note")]),
        (130, [("near-duplicates", "warning")]),
    ],
)
def test_copies_that_the_model_ignores_are_a_warning_from_a_tenth_of_the_rows(copies, found):
    train, val = table(), pd.concat([table(1000, seed=1), jittered(table()[:copies], 0.003)])
    assert raised({name: rows.assign(y_score=rows.x0) for name, rows in (("train", train), ("val", val))}) == found


def test_folds_are_compared_with_each_other():
    frame = pd.concat([table(), jittered(table())], ignore_index=True).assign(y_score=lambda rows: rows.x0)
    assert named(frame.assign(fold=frame.index % 7)) == ["near-duplicates"]
    assert named(frame.assign(fold=frame.index % 6)) == []


def test_honest_close_rows_are_not_copies():
    rng = np.random.default_rng(0)
    plane = table(2000, width=2)
    checkered = plane.assign(y_true=(np.floor(4 * plane.x0) + np.floor(4 * plane.x1)).astype(int) % 2)
    grid = pd.DataFrame(rng.integers(3, size=(2000, 8))).add_prefix("x")
    ruled = grid.assign(y_true=((grid.x0 + grid.x1 > 2) ^ (grid.x2 + grid.x3 + grid.x4 > 2)).astype(int))
    shops = pd.concat([table(), jittered(table()).assign(y_true=table(seed=4).y_true)])
    assert [named(fitted(frame)) for frame in (checkered, ruled, shops)] == [[], [], []]


def test_texts_that_differ_only_in_punctuation_are_found_and_shown_privately():
    train, val = texts(400, 1), texts(200, 2)
    assert result_of({"train": train, "val": val}, text="text").outcome == "passed"
    copies = train[:50].assign(text=train.text + "!", y_pred=train.y_true)
    result = result_of({"train": train, "val": pd.concat([val, copies])}, text="text")
    assert [(each.severity, each.evidence["rows"]) for each in result.findings] == [("critical", 50)]
    assert [block.private for block in result.blocks] == [False, False, True]


def test_embeddings_come_before_features():
    run, rng = study_of(fitted(table()), True).run, np.random.default_rng(0)
    vectors = {name: rng.normal(1, 1, (split.rows, 64)).astype(np.float32) for name, split in run.splits.items()}
    vectors["val"][:20] = 3 * vectors["train"][:20] + 0.1 * vectors["val"][:20]
    vectors["val"][20] = np.nan
    splits = {name: replace(split, embeddings=vectors[name]) for name, split in run.splits.items()}
    assert analyze(Study(replace(run, splits=splits))).findings[0].evidence["rows"] == 20


def test_real_runs_give_their_known_figures(real_data):
    planted = analyze(study_of(real_data / "run_cifar")).findings[0]
    assert (planted.evidence["rows"], planted.evidence["unseen"].value) == (45, pytest.approx(0.62))
    natural = analyze(study_of(real_data / "run_banking77"))
    assert not natural.findings
    assert "(185)" in natural.verdict and "0.984 on those and 0.896" in natural.verdict


@pytest.mark.parametrize(("relabelled", "severity"), [(0, "critical"), (0.15, "warning")])
def test_twins_whose_labels_differ_now_and_then_may_be_siblings(relabelled, severity):
    frame = table(1500)
    twins = jittered(frame).assign(y_true=frame.y_true ^ (np.random.default_rng(5).random(1500) < relabelled / 2))
    assert raised(fitted(pd.concat([frame, twins]))) == [("near-duplicates", severity)]


def test_a_search_of_a_sampled_split_does_not_pass():
    run = study_of(fitted(table()), True).run
    assert analyze(Study(run)).outcome == "passed"
    sampled = replace(run, splits={**run.splits, "train": replace(run.splits["train"], total_rows=10**8)})
    assert analyze(Study(sampled)).outcome == "unclear"
