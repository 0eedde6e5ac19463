"""A few wild predictions."""

import numpy as np
import pytest

import reportgen
from reportgen.comparing.tails import wild_errors
from reportgen.core.blocks import Estimate
from reportgen.core.report import Change
from reportgen.outputs.written import written
from reportgen.tasks import task_named
from reportgen.tasks.scored import Scored
from tests.comparing.runs import finding_of, is_worse
from tests.sharing import predictions


def with_errors(errors, group=None):
    rows = len(errors)
    return Scored(task_named("regression"), 0, np.arange(rows), np.zeros(rows), errors, np.ones(rows), group=group)


@pytest.mark.parametrize(("count", "value"), [(4, 1e6), (1, -1e6), (2, 200)])
@pytest.mark.parametrize("metric", ["rmse", "mae", "r2"])
def test_a_few_wild_predictions_are_worse(compare, count, value, metric):
    before = predictions("regression", 300)
    now = before.assign(y_pred=before.y_pred.mask(before.index < count, value))
    finding = finding_of(compare(now, before, metric=metric))
    assert f"{count} prediction" in finding.advice and "from 0 " not in finding.title


def test_they_count_on_validation_where_test_is_unharmed(compare):
    before = {"val": predictions("regression", 300), "test": predictions("regression", 300, data=1)}
    val = before["val"].assign(y_pred=lambda frame: frame.y_pred.mask(frame.index < 4, 1e6))
    assert finding_of(compare(before | {"val": val}, before)).evidence["split"] == "val"


def test_they_are_worse_against_a_report_and_their_cure_is_better(compare, tmp_path):
    tame = predictions("regression", 300)
    wild = tame.assign(y_pred=tame.y_pred.mask(tame.index < 1, 1e6))
    reportgen.build({"val": tame}).save(tmp_path / "before.json")
    assert is_worse(reportgen.build({"val": wild}, baseline=tmp_path / "before.json"))
    assert compare(tame, wild).comparison.summary.startswith("Better than the baseline")


@pytest.mark.parametrize(("count", "size", "wild"), [(1, 6.6, False), (1, 6.8, True), (9, 1.9, False), (9, 2.1, True)])
def test_how_large_is_wild(count, size, wild):
    errors = np.linspace(0.001, 1, 500)
    found = wild_errors(with_errors(np.r_[[size] * count, errors[count:]]), with_errors(errors))
    assert (found is not None) == wild


@pytest.mark.parametrize(("rows", "judged"), [(19, False), (20, True)])
def test_the_tail_needs_rows(rows, judged):
    errors = np.linspace(0.5, 1, rows)
    assert bool(wild_errors(with_errors(np.r_[1e6, errors[1:]]), with_errors(errors))) == judged


def test_a_groups_rows_count_once():
    errors, group = np.linspace(0.001, 1, 500), np.arange(500) // 10
    assert not wild_errors(with_errors(np.r_[[3] * 10, errors[10:]], group), with_errors(errors, group))


@pytest.mark.parametrize("degrees", [1, 2, 4])
def test_equally_heavy_tails_are_not_wild(degrees):
    errors = np.random.default_rng(degrees).standard_t(degrees, (1500, 2, 300))
    assert sum(bool(wild_errors(*map(with_errors, pair))) for pair in errors) <= 6


@pytest.mark.parametrize(("baseline", "text"), [(1.234, "1.23"), (1.1, "1"), (1.12, "1.12")])
def test_a_small_figure_is_not_rounded_away(baseline, text):
    change = Change(44_721, baseline, Estimate(44_720, 44_710, 44_730), 0.0, "", "worse")
    assert written(change).baseline == text
