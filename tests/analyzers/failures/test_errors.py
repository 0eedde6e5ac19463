import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.failures import errors, labels, levels, slices
from reportgen.assembly.sections import section_of
from reportgen.core.blocks import Exact, Examples, Table
from reportgen.core.run import Run, Split
from reportgen.core.settings import Settings
from reportgen.study import Study
from tests.analyzers.failures.support import calibrated, study_of
from tests.analyzers.training.support import section
from tests.runs import frames
from tests.sharing import predictions


def test_multilabel_rows_are_listed_with_both_sets_of_labels():
    label = np.array([[1, 0, 1], [0, 1, 0], [1, 0, 0]], np.int8)
    scores = np.array([[0.1, 0.9, 0.8], [0.2, 0.4, 0.1], [0.9, 0.1, 0.1]])
    splits = {"val": Split("val", 3, label, scores=scores)}
    run = Run(Settings(), task="multilabel", classes=("p", "q", "r"), splits=splits, probabilities=True)
    worst = section_of(errors.ANALYZER, Study(run)).private_values["worst"]
    assert [(row["label"], row["prediction"]) for row in worst] == [(["p", "r"], ["q", "r"]), (["q"], [])]


def test_the_worst_of_equally_wrong_rows_do_not_depend_on_their_order():
    frame = calibrated(400)
    frame = frame.assign(id=frame.index, y_pred=(frame.pop("y_score") > 0.5) * 1)
    listed = [[row["id"] for row in section(errors, rows).private_values["worst"]] for rows in (frame, frame[::-1])]
    assert listed[0] == listed[1]
    assert len(listed[0]) == 20


@pytest.mark.parametrize(("rare", "kinds"), [(9, 0), (10, 2)])
def test_a_redacted_table_of_kinds_parts_no_few_rows(rare, kinds):
    frame = pd.DataFrame(
        {"y_true": np.repeat([0, 1, 0, 1], [rare, 30, 50, 50]), "y_pred": np.repeat([1, 0, 0, 1], [rare, 30, 50, 50])}
    )
    redacted = section(errors, frame, redact=True)
    assert len(redacted.values["by_kind"]) == kinds
    assert any(isinstance(block, Table) for block in redacted.blocks) == bool(kinds)


def test_a_redacted_table_of_pairs_parts_no_few_rows():
    counts = [30, 12, 3, 50]
    frame = pd.DataFrame({"y_true": np.repeat(list("abca"), counts), "y_pred": np.repeat(list("bcaa"), counts)})
    for redact, shown in ((False, [30, 12, 3]), (True, [30])):
        assert [pair["errors"] for pair in section(errors, frame, redact=redact).values["by_pair"]] == shown


def test_no_redacted_sentence_sends_the_reader_to_rows():
    val = frames(fault="weak-slice")["val"]
    for analyzer in (errors, slices, levels, labels):
        found = section(analyzer, val, context=("plan",), redact=True)
        said = f"{found.verdict} {found.next_step} {found.how_to_read}".lower()
        assert not any(words in said for words in ("read th", "worst rows", "these are the rows", "json report"))


@pytest.mark.parametrize(("fidelity", "used"), [(0.66, False), (0.74, True)])
def test_a_surrogate_explains_only_a_model_that_it_imitates(fidelity, used):
    x, hidden, noise = np.random.default_rng(0).normal(size=(3, 2000))
    prediction = np.sqrt(fidelity) * x + np.sqrt(1 - fidelity) * hidden
    frame = pd.DataFrame({"x": x, "y_pred": prediction, "y_true": prediction + noise})
    assert (section(errors, frame).values["attribution"] is not None) == used


def examples_of(frame, **options):
    found = section_of(errors.ANALYZER, study_of(frame, **options))
    return next(block for block in found.blocks if isinstance(block, Examples)), found


@pytest.mark.parametrize(("worse_positives", "added"), [(30, 5), (16, 1), (15, 0)])
def test_the_worst_come_first_and_then_the_other_kind(worse_positives, added):
    scores = np.r_[np.linspace(0.99, 0.9, worse_positives), np.linspace(0.2, 0.4, 30), 0.1, 0.9]
    frame = pd.DataFrame({"y_true": [0] * worse_positives + [1] * 30 + [0, 1], "y_score": scores})
    examples, _ = examples_of(frame)
    assert [each.row for each in examples.rows] == [*range(20), *range(max(worse_positives, 20), 99)[:added]]
    assert examples.title == "The 20 worst validation errors" + f", and {added} of the other kind" * bool(added)
    assert ("“false negative”" in examples.note) == bool(added)


def test_a_regressions_rows_are_shown_as_given_with_their_error():
    frame = pd.DataFrame({"y_true": [1995, 123456789.25, 3], "y_pred": [1999.7, 123456789.5, 3 + 1 / 7]})
    shown = [(each.label, each.prediction, each.error) for each in examples_of(frame)[0].rows]
    assert shown == [(1995, 1999.7, 4.7), (123456789.25, 123456789.5, 0.25), (3, 3.142857, 0.142857)]
    assert all(isinstance(value, Exact) for row in shown for value in row)


def test_every_listed_pair_leads_to_its_rows():
    examples, found = examples_of(predictions("multiclass", rows=900))
    table = next(block for block in found.blocks if isinstance(block, Table) and block.pairs)
    listed = [*examples.rows, *examples.more]
    assert len({each.row for each in listed}) == len(listed)
    assert len(table.pairs) == 6 and "commonest validation mistake" in found.verdict
    for pair in table.pairs:
        assert sum((each.label, each.prediction) == pair for each in listed) >= 5
