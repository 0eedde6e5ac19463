"""A synthetic run with a few realistic faults, for trying the tool without any data."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, learning_curve

from reportgen.core.errors import InputError
from reportgen.core.settings_file import SETTINGS_FILE

TICKETS, CUSTOMERS = 12_000, 800
SETTINGS = """\
# A synthetic run, written by `reportgen demo`.
title = "Support ticket escalation (synthetic data)"
label = "outcome"
positive = "escalated"
group = "customer"
cost_fn = 4
"""
FEATURES = ["hours_waiting", "replies", "sentiment", "is_billing", "is_mobile", "customer_history"]


def write_demo(folder: Path) -> Path:
    """Writes the run and returns its folder."""
    run = folder / "run"
    settings = run / SETTINGS_FILE
    try:
        is_ours = settings.is_file() and settings.read_bytes().startswith(SETTINGS.splitlines()[0].encode())
        if not is_ours and (any(run.glob("*")) or any(folder.glob("report.*"))):
            raise InputError(
                f"{folder} already holds a run or reports that the demo would replace. Name another folder."
            )
        run.mkdir(parents=True, exist_ok=True)
        settings.write_text(SETTINGS, encoding="utf-8")
        for name, table in _tables().items():
            table.to_csv(run / f"{name}.csv", index=False, lineterminator="\n")
    except OSError as error:
        raise InputError(f"Cannot write the demo to {folder}: {error.strerror}. Name another folder.") from error
    return run


def _tickets(rng: np.random.Generator) -> pd.DataFrame:
    split = np.repeat(["train", "val", "test"], [TICKETS * 3 // 5, TICKETS // 5, TICKETS // 5])
    # The first fault: tickets were split by date alone, so most held-out customers are in training too.
    is_new = (split != "train") & (rng.random(TICKETS) < 0.4)
    customer = rng.integers(CUSTOMERS, size=TICKETS) + CUSTOMERS * is_new
    tickets = pd.DataFrame(
        {
            "id": [f"T{number:05}" for number in range(TICKETS)],
            "split": split,
            "timestamp": pd.date_range("2025-01-01", periods=TICKETS, freq="43min"),
            "customer": [f"C{number:04}" for number in customer],
            "channel": rng.choice(["chat", "email", "phone"], TICKETS, p=[0.4, 0.4, 0.2]),
            "hours_waiting": rng.gamma(2, 6, TICKETS).round(1),
            "replies": rng.poisson(3, TICKETS),
            "sentiment": rng.normal(0, 0.4, TICKETS).round(2),
            "is_billing": rng.binomial(1, 0.3, TICKETS),
            "is_mobile": rng.binomial(1, 0.15, TICKETS),
        }
    )
    # The second: sentiment points the wrong way for mobile tickets. The third: the model never sees the channel.
    risk = (
        0.09 * tickets.hours_waiting
        + 0.25 * tickets.replies
        + np.where(tickets.is_mobile, 3.5, -3.0) * tickets.sentiment
        + 0.6 * tickets.is_billing
        + 1.6 * (tickets.channel == "phone")
        + rng.normal(0, 1.7, 2 * CUSTOMERS)[customer]
    )
    return tickets.assign(outcome=np.where(rng.random(TICKETS) < expit(risk - 3.7), "escalated", "resolved"))


def _tables() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(7)
    tickets = _tickets(rng)
    training, escalated = tickets.split == "train", tickets.outcome == "escalated"
    # Each customer's escalation rate over their other training tickets, shrunk towards the overall rate.
    known = pd.DataFrame({"tickets": training, "escalated": training & escalated})
    others = known.groupby(tickets.customer).transform("sum") - known
    tickets["customer_history"] = ((others.escalated + 2 * escalated[training].mean()) / (others.tickets + 2)).round(3)
    # A new customer has no history, and is given that of a random known one.
    new = ~tickets.customer.isin(tickets.customer[training])
    tickets.loc[new, "customer_history"] = rng.choice(tickets.customer_history[training], new.sum())

    x, y = tickets.loc[training, FEATURES], escalated[training]
    model = LogisticRegression(max_iter=1000).fit(x, y)
    tickets["y_score"] = model.predict_proba(tickets[FEATURES])[:, 1].round(6)
    sizes, train_scores, val_scores = learning_curve(
        model, x, y, train_sizes=np.geomspace(0.02, 1, 6), cv=KFold(5), scoring="roc_auc"
    )
    return {
        **{str(name): rows.drop(columns="split") for name, rows in tickets.groupby("split")},
        "coefficients": pd.DataFrame(
            {"feature": ["intercept", *FEATURES], "coefficient": np.r_[model.intercept_, model.coef_[0]].round(8)}
        ),
        "learning_curve": pd.DataFrame(
            {"train_size": sizes.repeat(5), "train_score": train_scores.ravel(), "val_score": val_scores.ravel()}
        ).round(5),
    }
