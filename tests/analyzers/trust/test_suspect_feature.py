import numpy as np
import pytest

from reportgen.analyzers.trust.suspect_feature import suspect_finding
from tests.analyzers.trust.fitted import scored, study_of, table

RNG = np.random.default_rng(1)
LUCK, AMOUNT = RNG.random(1200), RNG.uniform(50, 90, 1200)
COLUMNS = {
    "is filled in": lambda marked: np.where(marked, AMOUNT, np.nan),
    "is other than 0": lambda marked: np.where(marked, AMOUNT, 0),
    "is unusually high": lambda marked: np.where(marked, AMOUNT, AMOUNT - 50),
}


def asked(frame, unused=()):
    return suspect_finding(study_of(scored(frame.drop(columns="shop"), unused)), ())


@pytest.mark.parametrize("state", COLUMNS)
def test_a_column_that_marks_part_of_a_class_is_asked_about(state):
    frame = table()
    found = asked(frame.assign(refund=COLUMNS[state]((frame.y_true == 1) & (LUCK < 0.5))))
    assert (found.severity, found.columns) == ("warning", ["refund"])
    assert state in found.title and "without it, ROC AUC would be about" in found.title


@pytest.mark.parametrize(("share", "found"), [(0.1, False), (0.2, True)])
def test_it_must_mark_enough_of_the_class(share, found):
    frame = table()
    assert bool(asked(frame.assign(refund=((frame.y_true == 1) & (share > LUCK)) * AMOUNT))) == found


@pytest.mark.parametrize(("strays", "found"), [(0.01, True), (0.05, False)])
def test_it_may_mark_a_few_other_rows(strays, found):
    frame = table()
    assert bool(asked(frame.assign(refund=(np.where(frame.y_true, 0.5, strays) > LUCK) * 1))) == found


def test_two_columns_of_one_event_do_not_excuse_each_other():
    frame = table("multiclass")
    marked = (frame.y_true == 0) & (LUCK < 0.5)
    assert set(asked(frame.assign(refund=marked * AMOUNT, refunded=marked * 1)).columns) == {"refund", "refunded"}


def test_the_top_of_a_quantity_can_be_marked_but_a_level_that_shifts_it_is_honest():
    frame = table("regression")
    audited = (frame.y_true > frame.y_true.quantile(0.8)) & (LUCK < 0.5)
    assert "highest labels" in asked(frame.assign(audited=audited * 1)).title
    assert not asked(frame.assign(premium=(LUCK < 0.1) * 1, y_true=frame.y_true + 2.5 * (LUCK < 0.1)))


def test_a_strong_measurement_and_an_unused_column_are_quiet():
    frame = table()
    assert not asked(frame.assign(size=2.5 * frame.y_true + np.random.default_rng(2).normal(size=len(frame))))
    assert not asked(frame.assign(refund=((frame.y_true == 1) & (LUCK < 0.5)) * AMOUNT), unused=["refund"])


def test_a_sharp_step_in_a_smooth_measurement_is_honest():
    frame, rng = table(rows=6000), np.random.default_rng(3)
    label = rng.random(6000) < np.where(frame.c > 0.2, 0.95, 0.3)
    assert not asked(frame.assign(y_true=label * 1))
