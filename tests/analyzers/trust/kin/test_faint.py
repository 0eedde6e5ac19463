"""Kin among a few coarse features."""

import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.trust.kin.faint import faint_traces
from reportgen.analyzers.trust.kin.section import _pairs
from tests.analyzers.failures.support import study_of
from tests.analyzers.trust.kin.support import fitted, result_of, table


def survey(rows=2500, positives=0.4, seed=0):
    frame = table(rows, 4, seed, positives)
    return frame.assign(**(frame.filter(like="x") * 2.5).round())


def claim_of(frame):
    traces = faint_traces(_pairs(study_of(fitted(frame), True)))
    return (traces[0].id, traces[0].claim) if traces else None


def asked_again(frame):
    return frame.assign(x1=frame.x1 + np.random.default_rng(1).choice([-0.25, 0.25], len(frame)))


def test_labels_that_only_the_nearest_row_shares_are_a_warning_with_a_score_to_expect():
    frame = survey()
    assert claim_of(frame) is None
    leaky = pd.concat([frame, asked_again(frame)])
    assert "class of their nearest row" in claim_of(leaky)[1]
    (finding,) = result_of(fitted(leaky)).findings
    assert (finding.id, finding.severity) == ("near-duplicates", "warning") and finding.closure.keys


@pytest.mark.parametrize(("copies", "found"), [(150, False), (1500, True)])
def test_a_measured_label_that_a_neighbour_has_exactly(copies, found):
    frame = survey().assign(y_true=lambda rows: rows.x0 + np.random.default_rng(2).normal(size=len(rows)))
    assert bool(claim_of(pd.concat([frame, asked_again(frame[:copies])]))) == found


def test_endless_decimals_are_noise_unless_they_were_imputed():
    rng = np.random.default_rng(3)
    frame = survey(3000)[["x0", "y_true"]].assign(age=rng.integers(18, 80, 3000).astype(float))
    some = rng.random(3000) < 0.5
    assert "“age”" in claim_of(frame.assign(age=frame.age + some * rng.normal(0, 0.5, 3000)))[1]
    assert claim_of(frame.assign(age=frame.age.mask(some, rng.normal(49, 5, 3000)))) is None


def test_classes_of_one_size_are_suspect_only_if_their_rows_are_crowded():
    frame = survey(positives=0.2)
    rare, common = frame[frame.y_true == 1], frame[frame.y_true == 0]
    grown = pd.concat([frame, rare.sample(len(common) - len(rare), replace=True, random_state=0)])
    assert claim_of(grown)[0] == "synthetic-rows"
    assert claim_of(pd.concat([rare, common[: len(rare)]])) is None
