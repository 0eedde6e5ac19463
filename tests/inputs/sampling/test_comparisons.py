"""Runs whose samples are not equally thin."""

import pytest

import reportgen
from tests.inputs.sampling.helpers import examples, report_on, saved


@pytest.fixture
def runs(tmp_path):
    """The same validation rows, whole and in a sample that has more of the rare class."""
    val = examples(19_000, positives=0.003).assign(y_pred=lambda f: (f.y_score > 0.5).astype(int))
    sampled = saved(tmp_path / "sampled", train=examples(40_000, 1, 10**6), val=val)
    return val, saved(tmp_path / "whole", val=val), sampled


@pytest.mark.parametrize("order", [1, -1])
def test_a_pair_has_the_weights_of_the_thinner_sample_and_lacks_no_rows(runs, order):
    val, *paths = runs
    current, baseline = paths[::order]
    section = report_on(current, baseline=baseline, metric="precision")["sections"]["comparison"]
    values = section["values"]
    assert values["paired"] and values["only_here"] == values["only_in_baseline"] == 0
    assert values["metrics"]["precision"]["value"] == pytest.approx(val.y_true[val.y_pred == 1].mean(), rel=0.25)
    assert "weights differ" not in str(section)


def test_rows_that_a_run_really_lacks_are_counted(runs, tmp_path):
    val, _, sampled = runs
    report = report_on(saved(tmp_path / "fewer", val=val[:7600]), baseline=sampled)
    values = report["sections"]["comparison"]["values"]
    in_sample = reportgen.build(sampled).splits["val"].rows
    assert values["paired"] and values["only_in_baseline"] == pytest.approx(0.6 * in_sample, rel=0.1)


def test_a_ranking_has_those_weights_too_and_says_what_was_sampled(runs):
    val, *paths = runs
    ranking = reportgen.compare(paths, metric="precision")
    expected = val.y_true[val.y_pred == 1].mean()
    assert [each.value for each in ranking.candidates] == pytest.approx([expected] * 2, rel=0.25)
    assert all(each.paired for each in ranking.candidates) and "lacks" not in ranking.verdict.text
    assert ranking.description.endswith("1 of them sampled from 59,000 rows")


@pytest.mark.parametrize("as_json", [False, True])
def test_training_rows_are_those_of_the_input(as_json, tmp_path):
    train, val = examples(40_000, 1, 10**6), examples(1000)
    baseline = saved(tmp_path / "old", train=train[:30_000], val=val)
    if as_json:
        reportgen.build(baseline).save(baseline := tmp_path / "old.json")
    changes = report_on({"train": train, "val": val}, baseline=baseline)["sections"]["comparison"]["values"]["changes"]
    assert changes == ["The training rows went from 30,000 to 40,000."]
