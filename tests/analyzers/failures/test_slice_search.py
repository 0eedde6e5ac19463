from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from reportgen.analyzers.failures import slice_search
from reportgen.study.difficulty import Difficulty
from reportgen.tasks import BINARY, REGRESSION
from reportgen.tasks.scored import Scored


def difficulty(task, inside, outside, label=None, prediction=None):
    """A thousand rows that are each expected to lose `outside`, and the first hundred, which lose `inside`."""
    members, zeros = np.arange(1000) < 100, np.zeros(1000, int)
    label, prediction = (zeros if side is None else side for side in (label, prediction))
    rows = Scored(task, 2 * task.has_classes, np.arange(1000), label, prediction, np.ones(1000))
    loss = np.where(members, inside, outside)
    return Difficulty(rows, rows.rows, loss, np.full(1000, outside), np.zeros((1, 1000)), False), members


@pytest.mark.parametrize(
    ("task", "times", "large"),
    [(BINARY, 1.45, True), (BINARY, 1.38, False), (REGRESSION, 1.85, True), (REGRESSION, 1.75, False)],
)
def test_a_slice_must_err_well_beyond_what_is_expected(task, times, large):
    made, _ = difficulty(task, 0.2 * times, 0.2)
    wider = np.arange(1000) < 300
    made = replace(made, loss=np.where(wider, 0.2 * times, 0.2))
    assert slice_search._is_large(made, wider) == large


@pytest.mark.parametrize(("rows", "large"), [(19, False), (23, True)])
def test_its_excess_must_be_a_share_of_all_the_error(rows, large):
    made, _ = difficulty(BINARY, 0.2, 0.2)
    members = np.arange(1000) < rows
    assert slice_search._is_large(replace(made, loss=np.where(members, 0.6, 0.2)), members) == large


@pytest.mark.parametrize(("inside", "restates"), [(0.26, True), (0.28, False)])
def test_it_must_err_more_than_rows_with_the_same_labels(inside, restates):
    assert slice_search._restates_label(*difficulty(BINARY, inside, 0.2), []) == restates


@pytest.mark.parametrize(
    ("wrong", "steering", "merely_hard"),
    [(18, 0, True), (22, 0, False), (64, 0.2, True), (66, 0.2, False), (64, 0.12, False)],
)
def test_with_hard_labels_it_must_lose_skill_and_not_be_the_boundary(wrong, steering, merely_hard):
    place = np.arange(1000)
    label = place % 2
    prediction = np.where(place < wrong, 1 - label, label)
    made, members = difficulty(BINARY, wrong / 100, 0.0, label, prediction)
    codes = np.where(place % 100 < 100 * steering, prediction, place // 2 % 2)[None].astype(np.uint8)
    candidate = SimpleNamespace(conditions=[SimpleNamespace(column=0)])
    assert slice_search._could_be_merely_hard(made, candidate, codes, members) == merely_hard


@pytest.mark.parametrize(("evidence", "proven"), [(9.1, False), (9.3, True)])
def test_evidence_must_beat_the_number_of_slices_searched(evidence, proven):
    candidate = SimpleNamespace(searched=100, conditions=[])
    assert slice_search._is_proven(SimpleNamespace(search_split="test"), [], candidate, np.array([evidence])) == proven
