"""Lining up two runs' rows."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score, roc_auc_score

import reportgen
from reportgen.outputs.json import render
from reportgen.pipeline import report_of
from tests.comparing.runs import is_worse, reviewed, run_of, values_of
from tests.sharing import predictions


def by_ids(now, before):
    return reviewed(*(run_of(ids % 2, prediction=ids % 2, ids=ids) for ids in (now, before)))


def test_the_shared_rows_are_paired_and_the_rest_reported(compare):
    now, before = predictions(rows=400), predictions(rows=400, model=1)
    report = compare(now[:-2], before[1:][::-1])
    values = values_of(report)
    assert (values["paired"], values["only_here"], values["only_in_baseline"]) == (True, 1, 2)
    assert values["metrics"]["roc_auc"]["baseline"] == pytest.approx(
        roc_auc_score(*before[1:-2].to_numpy().T[-2:].astype(float))
    )
    assert (
        "1 row that only this run has and 2 rows that only the baseline has"
        in report.sections["comparison"].blocks[0].note
    )


@pytest.mark.parametrize(("shift", "paired"), [(100, True), (101, False)])
def test_half_of_the_rows_must_be_shared(shift, paired):
    assert bool(by_ids(np.arange(200), np.arange(200) + shift).contrast.on.pair) == paired


@pytest.mark.parametrize(("absent", "outcome"), [(9, "passed"), (10, "unclear")])
def test_rows_that_vanished_keep_the_run_from_passing(absent, outcome):
    assert by_ids(np.arange(absent, 1000), np.arange(1000)).outcome == outcome


@pytest.mark.parametrize("columns", [[], ["id"]])
def test_a_lone_table_of_the_test_rows_is_compared_with_test(tmp_path, columns):
    before = predictions(rows=300, data=1, model=1).drop(columns=columns)
    before.to_csv(tmp_path / "old.csv", index=False)
    run = {"val": predictions(rows=300), "test": predictions(rows=300, data=1)}
    comparison = reportgen.build(run, baseline=tmp_path / "old.csv").comparison
    assert (comparison.split, comparison.paired) == ("test", True)


def test_nothing_depends_on_the_order_of_the_rows(compare):
    now, before = predictions(rows=600, noise=2).round(1), predictions(rows=600, model=1).round(1)
    orders = [compare(now.sample(frac=1, random_state=seed), before).sections["comparison"] for seed in (0, 1)]
    assert orders[0].verdict == orders[1].verdict
    ids = [[[row[1] for row in block.rows] for block in each.blocks if block.private] for each in orders]
    assert ids[0] == ids[1] != []


def multilabel(noise, **options):
    signal = 2 * np.random.default_rng(0).normal(size=(500, 4)) - 1
    label = (np.random.default_rng(1).random(signal.shape) < expit(signal)).astype(np.int8)
    return run_of(label, options, scores=expit(signal + noise * np.random.default_rng(2).normal(size=signal.shape)))


def test_multilabel_runs_are_paired_and_compared_with_a_report(tmp_path):
    def build(run):
        return report_of(run, None, (), (), lambda section: None)

    now, before = multilabel(3), multilabel(0.5)
    review, split = reviewed(now, before), before.splits["val"]
    assert review.is_worse and review.contrast.on.pair
    assert review.judgement.lead.change.baseline == pytest.approx(
        f1_score(split.label, split.scores >= 0.5, average="micro")
    )
    (tmp_path / "before.json").write_text(render(build(before)), encoding="utf-8")
    assert is_worse(build(multilabel(3, baseline=str(tmp_path / "before.json"))))
    now.splits["val"].scores[:10] = np.nan
    assert reviewed(now, before).judgement.failures.now == 10
