import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.analyzers.trust import encoding_leak
from tests.analyzers.trust.fitted import findings_of, scored, table, training
from tests.runs import build, finding


def encoded(levels):
    frame = table(levels=levels)
    return frame.assign(shop=frame.groupby("shop").y_true.transform("mean"))


def test_the_report_expects_the_honest_score():
    run, honest = scored(encoded(300)), scored(encoded(300), unused=["shop"])["val"]
    report = build(run)
    assert finding(report, "encoding-leak").severity == "critical"
    assert report.headline.estimate.value > 0.8
    assert report.headline.expected.estimate.value == pytest.approx(
        roc_auc_score(honest.y_true, honest.y_score), abs=0.01
    )


def test_a_leak_that_costs_nothing_is_a_warning():
    assert [each.severity for each in findings_of(encoding_leak, scored(encoded(10)))] == ["warning"]


def test_a_column_that_the_model_never_saw_is_no_leak_of_its():
    assert not findings_of(encoding_leak, scored(encoded(300), unused=["shop"]))


def test_an_estimator_is_checked_like_its_files():
    frame = encoded(300)
    train, val = (
        (part.drop(columns="y_true"), part.y_true) for part in (training(frame), frame[len(training(frame)) :])
    )
    report = reportgen.from_estimator(LogisticRegression().fit(*train), train=train, val=val)
    assert finding(report, "encoding-leak").columns == ["shop"]
