"""Small runs that once passed although broken, or raised an alarm although sound."""

import pytest

from tests.runs import alarms, build, finding


@pytest.fixture
def case(real_data):
    folder = real_data.parent / "cases"
    if not folder.is_dir():
        pytest.skip("the folder of small cases is not beside the project")
    return lambda name, **options: build(folder / name, fail_on="warning", **options)


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("missing-scores", "missing-predictions"),
        ("test-collapses", "worse-on-test"),
        ("worse-than-mean", "no-better-than-trivial"),
        ("permuted-classes", "permuted-classes"),
        ("rare-events-underrated", "miscalibrated"),
        ("predictions-against-scores", "prediction-mismatch"),
    ],
)
def test_a_broken_run_fails_for_its_own_reason(case, name, id):
    report = case(name)
    assert alarms(report) == {id}
    assert not report.passed
    assert report.verdict.level != "clear"


def test_a_training_score_meets_no_limit(case):
    report = case("only-training-scored", min={"roc_auc": 0.85})
    assert [limit.passed for limit in report.limits] == [False]


def test_a_model_worse_than_the_mean_is_told_so_and_why(case):
    found = finding(case("worse-than-mean"), "no-better-than-trivial")
    assert "worse" in found.title
    assert "1.5" in found.title + found.advice


@pytest.mark.parametrize("name", ["good-but-few-rows", "unused-outcome-column"])
def test_a_sound_run_passes(case, name):
    report = case(name)
    assert report.passed
    assert report.verdict.level == "clear"
