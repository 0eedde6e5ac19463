import pytest

from benchmarks.selection import SCENARIOS, simulate


@pytest.mark.parametrize("name", ["ROC AUC, 8 good runs", "groups of 5 rows"])
def test_the_truly_best_is_tied_clearly_worse_runs_are_not_and_the_luck_is_measured(name):
    best_is_tied, worse_is_tied, luck, estimated = simulate(SCENARIOS[name], repeats=100)
    assert best_is_tied >= 0.95 and worse_is_tied <= 0.01
    assert estimated == pytest.approx(luck, rel=0.2)
