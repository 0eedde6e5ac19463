import runpy
import sys
from pathlib import Path

import pytest

from tests.estimators.helpers import raised, reviews

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")

    return run


@pytest.mark.parametrize(
    ("name", "page", "section"),
    [
        ("breast_cancer", "breast_cancer.html", "thresholds"),
        ("scorecard", "scorecard.html", "disparities"),
        ("digits", "digits.html", "learning_curve"),
        ("diabetes", "diabetes.html", "validation_curve"),
        ("tuning", "random_search.html", "nested_cv"),
        ("forecast", "forecast.html", "forecast"),
    ],
)
def test_an_example_writes_its_report(name, page, section, run_example, tmp_path):
    report = run_example(name)["report"]
    assert not report.crashed
    assert report.sections[section].status == "ran"
    assert "<svg" in (tmp_path / page).read_text(encoding="utf-8")


def assert_the_fix_works(names):
    assert "negation" in raised(names["before"]) - raised(names["after"])
    assert names["after"].comparison.metrics["roc_auc"].difference.value > 0


def test_the_sentiment_example_on_synthetic_reviews(run_example, tmp_path):
    lines = [f"{text}\t{label}\n" for text, label in zip(*reviews(1000, 0), strict=True)]
    (tmp_path / "reviews.txt").write_text("".join(lines))
    assert_the_fix_works(run_example("sentiment", "reviews.txt"))


def test_the_sentiment_example_on_real_reviews(run_example, real_data):
    assert_the_fix_works(run_example("sentiment", real_data / "raw_sentiment"))
