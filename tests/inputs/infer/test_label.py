"""The truth, its prediction and their scores, under other people's names."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.inputs.helpers import binary, load, load_columns, multiclass, refusal

Y, P = binary(200)
HARD, WORDS = (P >= 0.5).astype(int), np.array(["paid", "late"])
TRUE, GUESS, NOISE = 50 + 20 * P, 50 + 20 * P + np.sin(np.arange(200)), np.cos(np.arange(200))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Actual_Renewal": Y, "renewal_proba": P}, ["Actual_Renewal", "renewal_proba"]),
        ({"loan_gt": WORDS[Y], "pred": WORDS[HARD]}, ["loan_gt", "pred"]),
        ({"target_price": TRUE, "forecast": GUESS}, ["target_price", "forecast"]),
        ({"class": Y, "actual_price": TRUE, "predicted_price": GUESS}, ["actual_price", "predicted_price"]),
        ({"actual_days": NOISE, "y": Y, "y_score": P}, ["y", "y_score"]),
        ({"status": WORDS[Y], ".pred_class": WORDS[HARD], "age": NOISE}, ["status", ".pred_class"]),
        (
            {"last": GUESS + NOISE, "sales": TRUE, "prediction": GUESS, "residual": TRUE - GUESS},
            ["sales", "prediction"],
        ),
        ({"id": range(200), "Survived": HARD, "Actual": Y}, ["Actual", "Survived", "id"]),
        (
            {"true_label": WORDS[Y], "predicted_label": np.char.add("a ", WORDS[HARD]), "predicted_class": WORDS[HARD]},
            ["true_label", "predicted_class"],
        ),
        ({"no_call": 1 - P, "call": P, "pred": HARD, "target": Y}, ["target", "pred", "call"]),
    ],
)
def test_no_option_is_needed(columns, expected):
    assert list(load_columns(columns).columns.values()) == expected


def test_features_alone_never_become_the_truth():
    assert "--label" in refusal(pd.DataFrame({"smoker": Y, "age": NOISE, "prediction": HARD}))


@pytest.mark.parametrize("option", [{"label": "true_tax"}, {"prediction": "pred_tax"}])
def test_naming_one_of_a_pair_selects_its_partner(option):
    frame = pd.DataFrame({"true_price": TRUE, "pred_price": GUESS, "true_tax": NOISE, "pred_tax": NOISE / 2})
    assert "multi-output" in refusal(frame)
    run = load(frame, **option)
    assert (list(run.columns.values()), list(run.splits["val"].features)) == (["true_tax", "pred_tax"], [])


def test_one_message_names_every_option():
    frame = pd.DataFrame({"y_true": WORDS[Y], "actual": WORDS[HARD], "a_prob": P, "b_prob": P**2})
    assert all(option in refusal(frame) for option in ("--label", "--model", "--positive"))
    assert "--label, and --prediction or --score" in refusal(pd.DataFrame({"a": Y, "b": P}))


def test_a_score_belongs_to_the_class_predicted_where_it_is_high():
    run = load_columns({"y_true": WORDS[1 - Y], "y_pred": WORDS[1 - HARD], "probability": P})
    assert run.classes == ("late", "paid")
    benign = load_columns({"y_true": Y, "y_pred": HARD, "Probability_Benign": 1 - P})
    assert_allclose(benign.splits["val"].scores, P)


def test_positive_is_the_positive_class():
    assert load_columns({"y_true": np.where(Y, "negative", "positive"), "y_score": P}).classes == (
        "negative",
        "positive",
    )


def test_a_column_of_exact_matches_makes_numbers_classes():
    truth = np.arange(40) * 997
    guess = np.r_[truth[:2], truth[2:] + 300]
    frame = pd.DataFrame({"true_answer": truth, "predicted_answer": guess, "fine": truth == guess})
    assert (load(frame).task, load(frame.drop(columns="fine")).task) == ("multiclass", "regression")


def test_scores_counted_from_another_start_are_refused():
    label, scores = multiclass()
    assert "classes.txt" in refusal(
        pd.DataFrame({"y_true": label} | {f"proba_{i + 1}": scores[:, i] for i in range(3)})
    )


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({"qid": [1, 1, 2], "relevance": [0, 2, 1], "score": [0.1, 0.9, 0.3]}, "ranking"),
        (
            {"reference": [f"a b {i}" for i in range(9)], "prediction": [f"b c {i}" for i in range(9)]},
            "text generation",
        ),
        ({"y_true": [[0.5, 1.5], [2.5, 1.0]], "y_pred": [[0.4, 1.4], [2.0, 1.0]]}, "multi-output"),
        ({"labels": [["O", "O", "PER"], ["O", "O"]], "y_pred": [["O", "O", "O"], ["O", "O"]]}, "sequence labelling"),
    ],
)
def test_unsupported_kinds_are_told_so(columns, kind):
    assert f"a {kind} run, which reportgen does not support" in refusal(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"y_true": ["secret", "hidden"], "y_pred": [0, 1]}, {}),
        ({"y_true": ["secret", "hidden"], "y_score": [0.1, 0.9]}, {}),
        ({"y_true": ["secret", "hidden"], "y_score": [0.1, 0.9]}, {"positive": "x"}),
        ({"y_true": ["secret", "hidden", "b"], "y_score": [0.1, 0.9, 0.5]}, {}),
        ({"secret": [0, 1], "hidden": [1, 0], "c": [3, 4]}, {}),
        ({"id": [1, 2, 1, 2], "who": ["secret"] * 2 + ["hidden"] * 2, "y_true": [0, 1] * 2, "y_pred": 1}, {}),
    ],
)
def test_redacted_refusals_quote_no_cell(columns, options):
    assert "secret" in refusal(pd.DataFrame(columns), **options)
    message = refusal(pd.DataFrame(columns), redact=True, **options)
    assert "secret" not in message
    assert "hidden" not in message
