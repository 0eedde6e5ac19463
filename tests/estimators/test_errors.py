import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LinearRegression, RidgeClassifier

import reportgen
from tests.estimators.helpers import INTERCEPT, WEIGHTS, contributions_of, customers, errors_of, raised, total_of

MISMATCH = "coefficients-mismatch"


def table_of(weights):
    return pd.DataFrame({"feature": list(weights), "coefficient": list(weights.values())})


def linear_run(weights=None, output=lambda margin: {"y_score": expit(margin)}):
    splits = {}
    for seed, name in enumerate(("train", "val")):
        X, margin, y = customers(600, seed)
        splits[name] = X.assign(y_true=y, **output(margin))
    return splits | {"coefficients": table_of(weights or WEIGHTS | {"intercept": INTERCEPT})}


def test_worst_rows_are_ranked_with_both_kinds_and_exact_contributions():
    run = linear_run()
    train, val = run["train"], run["val"]
    errors = errors_of(reportgen.build(run))
    wrongness = (val.y_score - val.y_true).abs().sort_values(ascending=False)
    assert [entry["row"] for entry in errors["worst"][:10]] == list(wrongness.index[:10])
    assert {entry["kind"] for entry in errors["worst"]} == {"false positive", "false negative"}
    assert sum(group["errors"] for group in errors["by_kind"]) == (wrongness > 0.5).sum()
    centre = {"income": train.income.mean(), "age": train.age.mean(), "visits": 0, "member": 0}
    for entry in errors["worst"]:
        row = val.loc[entry["row"]]
        expected = {name: (row[name] - centre[name]) * weight for name, weight in WEIGHTS.items()}
        assert contributions_of(entry) == pytest.approx({name: x for name, x in expected.items() if x})
        amounts = list(contributions_of(entry).values())
        assert amounts == sorted(amounts, reverse=entry["label"] == "0")
        assert expit(total_of(entry)) == pytest.approx(row.y_score)


def test_every_error_is_grouped_by_its_most_responsible_feature():
    run = linear_run()
    val, centre = run["val"], run["train"][list(WEIGHTS)].mean() * [1, 1, 0, 0]
    wrong = val[(val.y_score >= 0.5) != val.y_true]
    push = ((wrong[list(WEIGHTS)] - centre) * pd.Series(WEIGHTS)).mul(1 - 2 * wrong.y_true, axis=0)
    errors = errors_of(reportgen.build(run))
    counted = {group["feature"]: group["errors"] for group in errors["by_feature"] + errors["by_rare_feature"]}
    assert counted == push[push.max(axis=1) > 0].idxmax(axis=1).value_counts().to_dict()


@pytest.mark.parametrize("intercept", [{"intercept": INTERCEPT}, {}])
@pytest.mark.parametrize(
    "output",
    [
        lambda margin: {"y_score": expit(margin).round(2)},
        lambda margin: {"y_score": margin},
        lambda margin: {"y_pred": (margin > 0.4).astype(int)},
    ],
    ids=["rounded", "raw", "labels"],
)
def test_coefficients_are_accepted_in_every_usual_form(output, intercept):
    report = reportgen.build(linear_run(WEIGHTS | intercept, output))
    assert MISMATCH not in raised(report)
    assert errors_of(report)["attribution"]["method"] == "exact linear contributions"


@pytest.mark.parametrize(
    "change",
    [{"income": 0.8}, {"age": 0.05}, {"intercept": -0.7}, {"tenure": 0.5, "member": 0.0}],
    ids=["scaled", "sign", "intercept", "absent feature"],
)
def test_wrong_coefficients_raise_a_mismatch_and_explain_nothing(change):
    report = reportgen.build(linear_run(WEIGHTS | {"intercept": INTERCEPT} | change))
    assert MISMATCH in raised(report)
    assert [entry["contributions"] for entry in errors_of(report)["worst"]] == [[]] * 20


def test_wrong_coefficients_are_caught_with_hard_labels():
    run = linear_run(WEIGHTS | {"age": 0.0}, lambda margin: {"y_pred": (margin > 0).astype(int)})
    assert MISMATCH in raised(reportgen.build(run))


def test_coefficients_without_their_features_raise_no_alarm():
    run = linear_run()
    report = reportgen.build({"val": run["val"][["y_true", "y_score"]], "coefficients": run["coefficients"]})
    assert MISMATCH not in raised(report)
    assert errors_of(report)["attribution"] is None


def test_rounded_files_with_one_hot_names_and_a_positive_class_that_sorts_first(tmp_path):
    random = np.random.default_rng(0)
    size, color = random.normal(size=500), random.choice(["red", "green", "blue"], 500)
    margin = 1.23456 * size + 0.98765 * (color == "red") - 0.55555 * (color == "green") + 0.7
    label = np.where(random.random(500) < expit(margin), "stay", "leave")
    columns = {"y_true": label, "proba_stay": expit(margin), "proba_leave": expit(-margin), "size": size}
    pd.DataFrame(columns).round(3).assign(color=color).to_csv(tmp_path / "val.csv", index=False)
    weights = {"size": 1.23, "color_red": 0.99, "color_green": -0.56, "color_pink": 2.0, "intercept": 0.7}
    table_of(weights).to_csv(tmp_path / "coefficients.csv", index=False)
    report = reportgen.build(tmp_path)
    assert report.positive == "leave"
    for entry in errors_of(report)["worst"]:
        assert total_of(entry) == pytest.approx(-margin[entry["row"]], abs=0.03)
        assert ("color_red" in contributions_of(entry)) == (color[entry["row"]] == "red")


@pytest.mark.parametrize("with_intercept", [True, False])
@pytest.mark.parametrize("link", [lambda z: softmax(z, axis=1), lambda z: expit(z) / expit(z).sum(1, keepdims=True)])
def test_multiclass_contributions_are_predicted_minus_true(link, with_intercept):
    random, classes = np.random.default_rng(1), ["a", "b", "c"]
    X, weights = random.normal(size=(400, 4)), random.normal(size=(5, 3))
    margin = X @ weights[:4] + weights[4]
    val = pd.DataFrame(np.hstack([X, link(margin)]), columns=[*"stuv", "proba_a", "proba_b", "proba_c"])
    val["y_true"] = np.array(classes)[(margin + random.gumbel(size=margin.shape)).argmax(axis=1)]
    table = pd.DataFrame(weights, columns=classes).assign(feature=[*"stuv", "intercept"])
    errors = errors_of(reportgen.build({"val": val, "coefficients": table if with_intercept else table[:4]}))
    for entry in errors["worst"]:
        lead = margin[entry["row"], [classes.index(entry["prediction"]), classes.index(entry["label"])]] @ [1, -1]
        assert total_of(entry) == pytest.approx(lead, abs=1e-3)
    assert sum(pair["errors"] for pair in errors["by_pair"]) == errors["errors"]


def test_regression_lists_the_largest_misses():
    X, margin, _ = customers(300, 0)
    val = X.assign(y_pred=margin, y_true=margin + np.random.default_rng(5).normal(size=300))
    worst = errors_of(reportgen.build({"val": val, "coefficients": table_of(WEIGHTS)}))["worst"]
    assert [entry["row"] for entry in worst[:10]] == list((val.y_pred - val.y_true).abs().nlargest(10).index)
    assert [total_of(entry) for entry in worst] == pytest.approx([entry["prediction"] for entry in worst])


def test_shap_columns_are_used_as_given():
    val = linear_run()["val"]
    shap = {f"shap_{name}": (val[name] - val[name].median()) * weight for name, weight in WEIGHTS.items()}
    errors = errors_of(reportgen.build(val.assign(**shap)))
    assert errors["attribution"]["units"] == "log-odds"
    for entry in errors["worst"]:
        assert contributions_of(entry)["income"] == shap["shap_income"][entry["row"]]
        assert expit(total_of(entry)) == pytest.approx(val.y_score[entry["row"]])


def test_a_surrogate_is_labelled_with_its_fidelity_and_withheld_when_poor():
    val = linear_run()["val"]
    errors = errors_of(reportgen.build(val))
    assert "surrogate" in errors["attribution"]["method"]
    assert errors["attribution"]["fidelity"] > 0.99
    entry = errors["worst"][0]
    expected = (val.age[entry["row"]] - val.age.mean()) * WEIGHTS["age"]
    assert contributions_of(entry)["age"] == pytest.approx(expected, abs=0.01)
    crossed = val.assign(y_score=expit((val.age - 49) * (val.income - 50_000) / 2e5))
    assert errors_of(reportgen.build(crossed))["attribution"] is None


def test_only_validation_is_searched_and_redaction_removes_rows_and_rare_levels(tmp_path):
    run = linear_run(WEIGHTS | {"town_Tinyville": 9.0, "intercept": INTERCEPT})
    run["val"]["town"] = run["train"]["town"] = "Bigtown"
    margin = customers(600, 1)[1]
    run["val"].loc[:2, ["town", "y_true"]] = "Tinyville", 0
    run["val"].loc[:2, "y_score"] = expit(margin[:3] + 9)
    report = reportgen.build(run | {"test": run["train"]})
    assert {entry["contributions"][0]["feature"] for entry in errors_of(report)["worst"][:3]} == {"town_Tinyville"}
    reportgen.build(run, redact=True).save(tmp_path / "report.json")
    section = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["sections"]["errors"]
    assert section["values"]["worst"] == []
    assert "Tinyville" not in json.dumps(section)


def test_a_perfect_model_has_no_errors_and_a_log_alone_is_skipped():
    perfect = pd.DataFrame({"y_true": [0, 1] * 10, "y_pred": [0, 1] * 10})
    assert errors_of(reportgen.build(perfect))["worst"] == []
    history = pd.DataFrame({"epoch": range(5), "loss": [5, 4, 3, 2, 1.0], "val_loss": [5, 4, 3, 3, 4.0]})
    assert reportgen.build({"history": history}).sections["errors"].status == "skipped"


@pytest.mark.parametrize(
    ("load", "model", "decimals", "explained"),
    [
        (load_diabetes, LinearRegression(), 2, True),
        (load_diabetes, LinearRegression(), 1, False),
        (load_wine, RidgeClassifier(), 1, True),
    ],
)
def test_rounded_features_raise_no_alarm_but_shuffled_ones_do(load, model, decimals, explained):
    X, y = load(return_X_y=True, as_frame=True)
    outcomes = {"y_true": y, "y_pred": model.fit(X, y).predict(X)}
    titles = list(map(str, model.classes_)) if model.coef_.ndim == 2 else ["coefficient"]
    coefficients = pd.DataFrame(np.r_[model.coef_.T, [model.intercept_]], columns=titles)
    coefficients.insert(0, "feature", [*X, "intercept"])
    rounded, shuffled = (
        reportgen.build({"val": each.round(decimals).assign(**outcomes), "coefficients": coefficients})
        for each in (X, X.sample(frac=1, random_state=0, ignore_index=True))
    )
    assert MISMATCH not in raised(rounded)
    assert ("too few decimals" not in repr(rounded.sections["errors"].blocks)) == explained
    assert MISMATCH in raised(shuffled)


def test_a_contribution_misleads_if_it_points_to_the_wrong_answer():
    examples = reportgen.build(linear_run()).sections["errors"].blocks[-1].rows
    assert {example.kind for example in examples} == {"false positive", "false negative"}
    for example in examples:
        for part in example.contributions:
            assert part.misleads == ((part.contribution > 0) == (example.kind == "false positive"))
