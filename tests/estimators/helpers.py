"""Seeded synthetic data, and shortcuts into a report."""

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen.core.settings_file import load_settings
from reportgen.estimators.loading import load_estimator

WEIGHTS = {"income": 0.00004, "age": -0.05, "visits": 0.4, "member": 1.0}
INTERCEPT = -1.2


def customers(rows, seed):
    """Features in very different units, the true log-odds, and labels drawn from them."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": random.normal(50_000, 20_000, rows).round(),
            "age": random.integers(18, 80, rows),
            "visits": random.poisson(2, rows),
            "member": random.integers(0, 2, rows),
        }
    )
    margin = X.to_numpy() @ np.array(list(WEIGHTS.values())) + INTERCEPT
    return X, margin, (random.random(rows) < expit(margin)).astype(int)


def reviews(rows, seed):
    """A tenth of the labels are noise; a fifth of the texts are negated."""
    random = np.random.default_rng(seed)
    label, negated = random.integers(0, 2, rows), random.random(rows) < 0.2
    words = np.array([["bad", "awful", "poor"], ["good", "great", "lovely"]])
    opinion = words[label ^ negated, random.integers(0, 3, rows)]
    things = random.choice([f"item{i}" for i in range(60)], (rows, 2))
    texts = [
        f"The {a} with {b} is {'not ' * int(n)}{word}."
        for (a, b), n, word in zip(things, negated, opinion, strict=True)
    ]
    return texts, label ^ (random.random(rows) < 0.1)


def errors_of(report):
    section = report.sections["errors"]
    assert section.status == "ran", section.reason
    return dict(section.values) | dict(section.private_values)


def contributions_of(entry):
    return {each["feature"]: each["contribution"] for each in entry["contributions"]}


def total_of(entry):
    return entry["reference"] + entry["other_contributions"] + sum(contributions_of(entry).values())


def raised(report):
    return {finding.id for section in report.sections.values() for finding in section.findings}


def value(report, metric, split="val"):
    assert not report.crashed, [section.reason for section in report.crashed]
    return report.splits[split].metrics[metric].value


def run_of(model, train=None, val=None, test=None, feature_names=None, **options):
    """The run alone, which is much quicker than its report."""
    splits = {"train": train, "val": val, "test": test}
    return load_estimator(model, splits, feature_names, load_settings(None, options)).run
