import numpy as np
import pandas as pd
import pytest

from reportgen.core.schema import NO_CLASS, Schema
from tests.inputs.helpers import load, load_columns, named, refusal

PETS = ["cat", "dog", "sea lion"] * 8


def answering(*first, labels=PETS):
    return [*first, *labels[len(first) :]]


def test_case_space_and_closing_punctuation_do_not_make_a_class():
    run = load_columns({"label": PETS, "prediction": answering("Cat.", " DOG!\n", "sea  lion")})
    assert named(run, run.splits["val"].prediction) == PETS
    assert run.invalid_class is None and run.splits["val"].stray_answers is None


def test_an_answer_between_two_classes_is_neither():
    labels = ["US", "us", "uk"] * 8
    run = load_columns({"expected": labels, "output": answering("Us", labels=labels)})
    assert run.splits["val"].stray_answers.to_dict() == {0: "Us"}


@pytest.mark.parametrize("column", ["output", "response", "answer", "completion"])
def test_stray_and_empty_answers_are_one_last_class(column):
    run = load_columns({"expected": PETS, column: answering("tiger", "", "N/A", "cat")})
    split = run.splits["val"]
    assert run.classes == ("cat", "dog", "sea lion", NO_CLASS) and run.invalid_class == 3
    assert split.prediction[:5].tolist() == [3, 3, 3, 0, 1]
    assert split.stray_answers.to_dict() == {0: "tiger", 1: "", 2: "N/A"}
    assert Schema.from_json(run.schema.to_json()) == run.schema


@pytest.mark.parametrize("labels", [["yes", "no"] * 10, ["1", "0"] * 10, ["spam", "ham"] * 10])
def test_two_classes_stay_binary_with_the_strays_wrong(labels):
    run = load_columns({"expected": labels, "output": answering("maybe", "I cannot say", labels=labels)})
    split = run.splits["val"]
    assert (run.task, run.invalid_class) == ("binary", None)
    assert np.flatnonzero(split.prediction != split.label).tolist() == [0, 1] and split.prediction.min() == 0


@pytest.mark.parametrize(
    ("answers", "others", "is_class"),
    [
        (["bird"], {}, True),
        (["bird", "fish"], {}, True),
        (["bird", "fish", "frog"], {}, False),
        (["bird", "fish", "frog"], {"confidence": np.linspace(0.5, 1, 24)}, True),
        (["bird", "Dog."], {}, False),
        (["bird", "I think that this one is a dog"], {}, False),
        (["bird", "PARSE_ERROR"], {}, False),
        (["bird"], {"text": [f"a note {i}" for i in range(24)]}, False),
    ],
)
def test_a_classifier_may_predict_a_class_that_the_labels_lack(answers, others, is_class):
    assert ("bird" in load_columns({"y_true": PETS, "y_pred": answering(*answers), **others}).classes) == is_class


@pytest.mark.parametrize(("each", "is_class"), [(4, True), (5, False)])
def test_few_labels_may_well_lack_classes(each, is_class):
    labels = PETS[:3] * each
    run = load_columns({"y_true": labels, "y_pred": answering("bird", "fish", "frog", labels=labels)})
    assert ("bird" in run.classes) == is_class


def test_a_class_anywhere_in_the_run_is_no_stray():
    val = pd.DataFrame({"expected": PETS, "output": answering("Bird", "what?")})
    listed = load({"val": val, "classes": ["cat", "dog", "sea lion", "bird"]})
    trained = load({"val": val, "train": pd.DataFrame({"expected": [*PETS, "bird"]})})
    for run in (listed, trained):
        assert named(run, run.splits["val"].prediction[:2]) == ["bird", NO_CLASS]
    assert trained.splits["train"].prediction is None


def test_scores_have_a_column_for_the_extra_class():
    scores = {f"proba_{name}": np.full(24, 0.25) for name in ("cat", "dog", "sea lion", "bird")}
    run = load_columns({"expected": PETS, "output": answering("bird", "what?"), **scores})
    assert run.splits["val"].stray_answers.tolist() == ["what?"]
    assert run.splits["val"].scores[0].tolist() == [0.25] * 4 + [0]


def test_a_split_that_was_not_asked_has_no_empty_answers():
    frame = pd.DataFrame({"split": ["train"] * 12 + ["val"] * 12, "expected": PETS, "output": [None] * 13 + PETS[13:]})
    splits = load(frame).splits
    assert splits["train"].stray_answers is None and splits["val"].stray_answers.to_dict() == {0: ""}


def test_sealed_answers_add_no_class():
    val, test = (pd.DataFrame({"expected": PETS, "output": answering(*own)}) for own in ((), ("Cat.", "hm", "")))
    run = load({"val": val, "test": test}, seal_test=True)
    clean = load({"val": val, "test": val}, seal_test=True)
    assert (run.classes, run.assumptions) == (clean.classes, clean.assumptions)


def test_thousands_of_different_strays_are_not_too_many_classes():
    labels = PETS * 100
    run = load_columns({"expected": labels, "output": answering(*(f"no {i}" for i in range(2100)), labels=labels)})
    assert len(run.splits["val"].stray_answers) == 2100


def test_another_vocabulary_is_still_refused():
    assert "is not among the labels" in refusal(pd.DataFrame({"expected": PETS, "output": ["A", "B", "C"] * 8}))
