from dataclasses import replace
from types import SimpleNamespace

import pytest

from reportgen.analyzers.failures import negation
from reportgen.core.run import Run
from reportgen.core.settings import Settings


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({}, "flagged"),
        ({"misled": 2, "negated_errors": 10, "other_errors": 10}, "unclear"),
        ({"misled": 3, "negated_errors": 10, "other_errors": 10}, "flagged"),
        ({"misled": 6}, "unclear"),
        ({"negated_errors": 12}, "passed"),
        ({"negated_errors": 13}, "flagged"),
        ({"p_value": 0.002}, "unclear"),
        ({"negated": 29, "negated_errors": 0, "misled": 0}, "unclear"),
        ({"negated": 30, "negated_errors": 0, "misled": 0}, "passed"),
    ],
)
def test_errors_must_cluster_on_negations_and_matter(changes, outcome):
    rates = replace(negation.Rates(100, 30, 1000, 100, misled=7, p_value=1e-5, single_words_only=False), **changes)
    result = negation._judge(SimpleNamespace(search_split="val", settings=Settings(), run=Run(Settings())), rates, [])
    assert ("flagged" if result.findings else result.outcome) == outcome
