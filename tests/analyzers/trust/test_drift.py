"""Features that change between splits."""

import numpy as np
import pandas as pd
import pytest

from tests.analyzers.trust.support import binary
from tests.runs import build, finding, frames


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("missing", lambda f: {"x0": f.x0.mask(f.index % 5 == 0)}),
        ("new", lambda f: {"plan": f.plan.astype(str).mask(f.index % 15 == 0, "trial")}),
    ],
)
def test_drift_is_found_in_a_split_without_labels(kind, change):
    run = frames()
    run["test"] = run["test"].assign(**change(run["test"])).drop(columns="y_true")
    report = build(run)
    assert finding(report, "feature-drift").evidence["kind"] == kind
    assert report.splits["test"].metrics == {}


def test_drift_in_a_few_columns_that_do_not_explain_the_scores_is_a_note():
    def run(columns):
        rng = np.random.default_rng(9)
        return {
            name: binary(800, seed=moved).join(pd.DataFrame(rng.normal(moved, size=(800, columns))).add_prefix("m"))
            for moved, name in enumerate(["val", "test"])
        }

    assert finding(build(run(8)), "feature-drift").severity == "note"
    assert finding(build(run(9)), "feature-drift").severity == "warning"
    inputs = {name: rows.assign(m1=np.log(rows.y_score)) for name, rows in run(2).items()}
    assert finding(build(inputs), "feature-drift").severity == "warning"


def test_the_finding_leads_with_a_column_that_was_not_accepted():
    run = frames()
    run["test"] = run["test"].assign(x8=run["test"].x8 + 3, x9=run["test"].x9 + 1)
    found = finding(build(run, ignore="feature-drift:x8"), "feature-drift")
    assert (found.columns, found.accepted) == (["x9", "x8"], False)


@pytest.mark.parametrize(("value", "too_few", "enough"), [("b", 0.09, 0.11), (None, 0.045, 0.055), ("c", 0.018, 0.022)])
def test_a_change_must_affect_enough_rows(value, too_few, enough):
    train = binary(10_000).assign(kind=["a", "b"] * 5000)
    for share, found in ((too_few, False), (enough, True)):
        val = train.assign(kind=train.kind.mask((train.index < 20_000 * share) & (train.kind == "a"), value))
        assert bool(finding(build({"train": train, "val": val}), "feature-drift")) == found
