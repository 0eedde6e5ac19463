import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

import reportgen
from tests.estimators.helpers import customers, value

X, MARGIN, Y = customers(200, 0)
FRAME = X.assign(y_true=Y, y_score=MARGIN)


def test_options_that_need_a_baseline_or_a_function_become_comments(tmp_path):
    reportgen.build(FRAME).save_run(tmp_path / "earlier")
    reportgen.build(
        FRAME,
        baseline=tmp_path / "earlier",
        only_new=True,
        fail_on="critical",
        metrics={"kappa": reportgen.maximize(cohen_kappa_score)},
        metric="kappa",
        min={"kappa": 0.1, "val.roc_auc": 0.6},
        min_change={"kappa": 0.1, "roc_auc": 0.05},
        analyzers={"own": lambda splits: None},
        ignore=["own-finding", "target-leak:age", "overfit"],
    ).save_run(tmp_path / "run")
    assert reportgen.build(tmp_path / "run").run.settings.chosen() == {
        "fail_on": "critical",
        "min": {"val.roc_auc": 0.6},
        "min_change": {"roc_auc": 0.05},
        "ignore": ("target-leak:age", "overfit"),
    }
    text = (tmp_path / "run" / "reportgen.toml").read_text()
    assert '# metric = "kappa"' in text
    assert str(tmp_path) not in text


def test_the_chosen_model_and_columns_are_kept(tmp_path):
    rows = X.assign(id=np.arange(200), churn=Y)
    both = pd.concat([rows.assign(model="good", p=MARGIN), rows.assign(model="bad", p=-MARGIN)], ignore_index=True)
    report = reportgen.build(both, model="bad", label="churn", score="p", drop=["age"], context=["visits"])
    report.save_run(tmp_path)
    again = reportgen.build(tmp_path)
    assert value(again, "roc_auc") == value(report, "roc_auc") < 0.3
    assert again.run.schema == report.run.schema
