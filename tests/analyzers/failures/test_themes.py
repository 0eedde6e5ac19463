import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.analyzer import NotApplicable
from reportgen.analyzers.failures import themes
from reportgen.study import Study
from tests.analyzers.failures.support import calibrated, flipped, study_of
from tests.media import report_on, reviews, run_with


def about_batteries(rows=800, every=10):
    frame = reviews(rows)
    members = frame.index % every == 0
    return frame.assign(text=frame.text.mask(members, frame.text.str[:-7] + " battery")), members


def hard(frame):
    return frame.assign(y_pred=(frame.y_score > 0.5) * 1).drop(columns="y_score")


@pytest.mark.parametrize("form", [lambda frame: frame, hard])
def test_a_theme_is_named_by_its_word(form):
    frame, members = about_batteries()
    result = themes.analyze(study_of(form(flipped(frame, members))))
    [finding], [theme] = result.findings, result.values.themes
    assert (finding.id, finding.columns, theme.words) == ("weak-slice", ["text"], ["battery"])
    assert result.private_values.members == [np.flatnonzero(members).tolist()]
    assert theme.error_rate == pytest.approx((flipped(frame, members).y_true != (frame.y_score > 0.5))[members].mean())
    assert 25 < theme.confirming_rows < 55


def test_a_cluster_of_embeddings_is_found():
    frame = reviews(1000).drop(columns="text")
    embeddings = np.random.default_rng(1).normal(size=(1000, 64)).astype(np.float32) + 5
    embeddings[:80, :8] += 2.5
    run = run_with(flipped(frame, frame.index < 80), {"val": {"embeddings": embeddings}})
    [members] = themes.analyze(Study(run)).private_values.members
    assert np.mean(np.array(members) < 80) > 0.85 and len(members) > 65


def test_errors_that_the_model_expects_are_no_theme():
    frame, members = about_batteries(2000)
    frame.loc[members, "y_score"] = np.resize([0.49, 0.49, 0.51, 0.51], members.sum())
    frame.loc[members, "y_true"] = np.resize([0, 1], members.sum())
    assert themes.analyze(study_of(frame)).outcome == "passed"


def test_repeats_of_one_text_do_not_confirm_each_other():
    wrong = pd.DataFrame({"text": ["the battery died within a week"] * 60, "y_true": 0, "y_score": 0.95})
    assert not themes.analyze(study_of(pd.concat([reviews(600), wrong], ignore_index=True))).findings


def test_one_bad_group_does_not_confirm_itself():
    frame, members = about_batteries()
    frame = flipped(frame, members).assign(user=np.where(members, 0, frame.index // 4 + 1))
    assert not themes.analyze(study_of(frame, group="user")).findings


def test_clean_runs_pass_or_are_too_small():
    assert {themes.analyze(study_of(reviews(300, seed))).outcome for seed in range(10)} == {"passed"}
    assert [themes.analyze(study_of(reviews(rows))).outcome for rows in (299, 12)] == ["unclear"] * 2


@pytest.mark.parametrize(("every", "found"), [(100, True), (400, False)])
def test_a_theme_must_hold_enough_of_the_errors(every, found):
    frame, members = about_batteries(6000, every)
    assert bool(themes.analyze(study_of(flipped(frame, members))).findings) == found


def test_the_order_of_rows_changes_nothing():
    frame = flipped(*about_batteries())
    first, second = (themes.analyze(study_of(rows)).values for rows in (frame, frame.sample(frac=1, random_state=0)))
    assert first == second


def test_a_table_has_no_themes():
    with pytest.raises(NotApplicable):
        themes.analyze(study_of(calibrated(100)))


@pytest.mark.parametrize("form", [lambda frame: frame, hard])
def test_long_texts_that_fail_are_one_finding_about_length(form):
    frame = reviews(800)
    long = frame.index % 8 == 0
    frame["text"] = frame.text.mask(long, frame.text + " " + reviews(800, 1).text + " " + reviews(800, 2).text)
    report = report_on(run_with(form(flipped(frame, long)), {}))
    [finding] = [finding for finding in report.findings if finding.id == "weak-slice"]
    assert "text length" in finding.title
    assert "text length (characters)" in report.sections["levels"].values
