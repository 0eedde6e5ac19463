"""A credit scorecard, as its reviewers ask to see it: score bands, a cut-off, costs, signs and disparities.

The data is synthetic. It has two faults planted for the report to find: card balance nearly repeats utilisation, and
young applicants are declined far more often, although the model never sees age.
"""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import reportgen

FEATURES = ["utilisation", "card_balance", "late_payments", "years_of_history", "debt_to_income", "recent_enquiries"]
rng = np.random.default_rng(0)


def applicants(rows: int) -> pd.DataFrame:
    age, utilisation = rng.integers(21, 70, rows), rng.beta(2, 3, rows).round(3)
    table = pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["female", "male"], rows),
            "utilisation": utilisation,
            "card_balance": (10 * utilisation + rng.normal(2, 0.6, rows)).round(2),  # in thousands
            "late_payments": rng.poisson(0.5, rows),
            "years_of_history": ((age - 19) * rng.uniform(0.3, 0.9, rows)).round(1),
            "debt_to_income": rng.gamma(4, 0.08, rows).round(3),
            "recent_enquiries": rng.poisson(1.2, rows),
            "loss_if_default": rng.lognormal(8, 0.5, rows).round(-1),
        }
    )
    log_odds = table[FEATURES] @ [5.5, -0.25, 0.7, -0.06, 2.5, 0.25] - 3.4
    return table.assign(default=(rng.random(rows) < expit(log_odds)).astype(int))


splits = {"train": applicants(12_000), "val": applicants(4_000), "test": applicants(4_000)}
model = LogisticRegression(C=100, max_iter=1000).fit(splits["train"][FEATURES], splits["train"]["default"])
run = {name: table.assign(y_score=model.predict_proba(table[FEATURES])[:, 1]) for name, table in splits.items()}
coefficients = pd.DataFrame({"feature": [*FEATURES, "intercept"], "coefficient": [*model.coef_[0], *model.intercept_]})

report = reportgen.build(
    {**run, "coefficients": coefficients},
    title="Credit scorecard (synthetic data)",
    label="default",
    context=["age", "sex"],  # the model did not see these
    protected=["age", "sex"],
    operate_at="alerts=25%",  # decline the riskiest quarter
    cost_fp=600,  # the margin lost on a good applicant
    cost_fn="loss_if_default",
)
report.save("scorecard.html")
print(report.verdict.text)
