"""Options that take more than one form."""

import pytest

from reportgen.core.errors import InputError
from reportgen.core.goal import Goal
from reportgen.core.settings import Settings, checked_options


def settings(**options):
    return Settings(**checked_options(options, ""))


def test_a_cost_is_a_number_or_a_column():
    given = settings(cost_fp="2.5", cost_fn="amount")
    assert (given.cost_fp, given.cost_fn, given.cost_columns) == (2.5, "amount", ("amount",))


def test_costs_of_one_count_as_given_and_are_saved():
    assert (settings().has_costs, settings().cost_fp, settings().chosen()) == (False, 1.0, {})
    given = settings(cost_fp=1, cost_fn=1)
    assert given.has_costs and given.chosen() == {"cost_fp": 1.0, "cost_fn": 1.0}


@pytest.mark.parametrize(
    ("given", "goal", "saved"),
    [
        (" Recall = 90% ", Goal("recall", 0.9), "recall=0.9"),
        ({"precision": 0.5}, Goal("precision", 0.5), "precision=0.5"),
        ({"alerts": 100}, Goal("alerts", 100, is_count=True), "alerts=100"),
        ({"alerts": "7%"}, Goal("alerts", 0.07), "alerts=7%"),
    ],
)
def test_a_goal_is_text_or_a_mapping(given, goal, saved):
    assert (settings(operate_at=given).goal, settings(operate_at=given).operate_at) == (goal, saved)


@pytest.mark.parametrize(
    "options",
    [
        *({"operate_at": goal} for goal in ("recall", "recall=90", "f1=0.5", "alerts=0.02", "recall=nan", "recall=0")),
        *({"operate_at": goal} for goal in (0.9, {}, {"recall": 0.9, "precision": 0.5})),
        *({"cost_fp": cost} for cost in (-1, "-1", "nan", "", True, [1])),
        *({name: steps} for name in ("horizon", "season") for steps in (0, 1.5, True)),
    ],
)
def test_what_is_neither_is_refused(options):
    with pytest.raises(InputError, match="takes"):
        settings(**options)
