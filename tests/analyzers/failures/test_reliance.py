"""Overall importance, and the signs of a linear model."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen.analyzers.failures.features import ANALYZER
from reportgen.analyzers.failures.reliance import whole_percents
from reportgen.assembly.sections import section_of
from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from reportgen.study import Study


def features_of(table, weights=None, **options):
    run = {"val": table}
    if weights:
        run["coefficients"] = pd.DataFrame({"feature": list(weights), "coefficient": list(weights.values())})
    found = section_of(ANALYZER, Study(load_run(run, Settings(**options))))
    assert found.status == "ran", found.reason
    return found


def linear(closeness, weights, rows=2000):
    rng = np.random.default_rng(0)
    first, noise, other = rng.normal(size=(3, rows))
    twin = closeness * first + (1 - closeness**2) ** 0.5 * noise
    table = pd.DataFrame({"first": first, "twin": twin, "other": 10 * other, "flag": rng.random(rows) < 0.98})
    scores = expit(table[list(weights)].astype(float) @ list(weights.values()))
    return table.assign(flag=table.flag * 1, y_score=scores, y_true=(rng.random(rows) < scores) * 1)


WEIGHTS = {"first": 2.0, "twin": -0.8, "other": 0.05, "flag": 1.0}


def test_importance_is_the_mean_distance_of_a_term_from_its_mean():
    table = linear(0.2, WEIGHTS)
    terms = table[list(WEIGHTS)] * pd.Series(WEIGHTS)
    sizes = (terms - terms.mean()).abs().mean()
    found = features_of(table, WEIGHTS)
    assert found.values["importance"] == pytest.approx((sizes / sizes.sum()).to_dict())
    assert sum(bar.value for bar in found.blocks[0].bars) == pytest.approx(1)


def test_shap_columns_give_their_mean_size():
    table = linear(0.2, WEIGHTS)
    found = features_of(table.assign(shap_first=3 * np.sign(table["first"]), shap_twin=-np.sign(table.twin)))
    assert found.values["importance"] == pytest.approx({"first": 0.75, "twin": 0.25})


def test_rounded_shares_add_to_a_hundred():
    for shares in np.random.default_rng(0).dirichlet(np.ones(11), 50):
        percents = whole_percents(shares)
        assert percents.sum() == 100 and np.abs(percents - 100 * shares).max() < 1


@pytest.mark.parametrize("positive", ["1", "0"])
def test_a_sign_that_contradicts_the_features_own_relation(positive):
    table = linear(0.95, WEIGHTS)
    found = features_of(
        table.assign(y_score=table.y_score if positive == "1" else 1 - table.y_score), WEIGHTS, positive=positive
    )
    terms = {term["feature"]: term for term in found.values["coefficients"]}
    assert [name for name, term in terms.items() if term["contradicts"]] == ["twin"]
    others = table[["first", "other", "flag"]]
    explained = LinearRegression().fit(others, table.twin).score(others, table.twin)
    assert terms["twin"]["inflation"] == pytest.approx(1 / (1 - explained))
    assert abs(terms["twin"]["correlation"]) == pytest.approx(table.twin.corr(table.y_true))
    assert "“twin” contradicts" in found.verdict and "redundant" not in found.verdict


@pytest.mark.parametrize(("closeness", "said"), [(0.87, False), (0.92, True)])
def test_closely_correlated_inputs_are_told_of_with_or_without_coefficients(closeness, said):
    weights = WEIGHTS | {"twin": 0.8}
    verdict = features_of(linear(closeness, weights), weights).verdict
    assert ("too correlated" in verdict) == said and "contradict" not in verdict
    assert ("Closely correlated" in features_of(linear(closeness, weights)).verdict) == said


def test_signs_are_not_turned_round_to_suit_the_labels():
    table = linear(0.2, {"first": 1.0, "twin": 1.0, "other": 0.1})
    weights = {"first": -1.0, "twin": -1.0, "other": 0.1}
    found = features_of(table.assign(y_score=expit(table[list(weights)] @ list(weights.values()))), weights)
    assert {term["feature"] for term in found.values["coefficients"] if term["contradicts"]} == {"first", "twin"}


def test_a_pipelines_coefficients_are_tabled():
    table = linear(0.95, WEIGHTS, rows=600)
    X, y = table[list(WEIGHTS)], table.y_true
    model = make_pipeline(StandardScaler(), LogisticRegression(C=100)).fit(X, y)
    terms = reportgen.from_estimator(model, val=(X, y)).sections["features"].values["coefficients"]
    found = {term["feature"]: term["coefficient"] for term in terms}
    assert found == pytest.approx(dict(zip(WEIGHTS, model[-1].coef_[0], strict=True)))
