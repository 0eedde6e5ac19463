"""The verdict."""

import numpy as np

from tests.runs import build, frames


def test_the_verdict_claims_no_more_than_was_checked():
    val = frames()["val"][["y_true", "y_score"]]
    assert build(val).verdict.title == "No problem found"
    assert build(val.assign(y_score=val.y_score**4)).verdict.title == "1 problem to act on"
    shuffled = val.assign(y_score=np.random.default_rng(0).normal(size=len(val)))
    assert build(shuffled).verdict.title == "Not clearly better than guessing"
    assert build({"test": val}, seal_test=True).verdict.level == "incomplete"
