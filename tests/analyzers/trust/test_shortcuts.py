import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import reportgen
from reportgen.analyzers.trust.shortcuts import shortcut_finding
from tests.analyzers.trust.fitted import study_of
from tests.analyzers.trust.support import binary

FILLER = ["the", "phone", "case", "battery", "screen", "was", "is", "it", "and", "my", "sound", "cable", "very"]


def reviews(tag=str, share=0.0):
    """Synthetic. Half of each class's texts hold its own strong word, anywhere."""
    frame, rng = binary(600), np.random.default_rng(1)
    words = [[*rng.choice(FILLER, 8), ["terrible", "great"][y] if rng.random() < 0.5 else "ok"] for y in frame.y_true]
    text = pd.Series([" ".join(rng.permutation(each)) + "." for each in words])
    marked = (frame.y_true == 0) & (rng.random(len(frame)) < share)
    return frame.assign(text=text.mask(marked, text.map(tag)), y_score=frame.y_score.mask(marked, 0.01))


def found(run, **options):
    return shortcut_finding(study_of(run, **options))


def test_a_tag_on_a_whole_class_is_a_leak():
    finding = found(reviews(lambda text: f"{text} [Refund requested]", 1))
    assert (finding.id, finding.severity) == ("target-leak", "critical")
    assert "“[refund requested]” closes 100% of “0” texts" in finding.title


@pytest.mark.parametrize("tag", ["RE: {}", "{} Please call us back.", "so <escalated> {}"])
def test_a_tag_on_part_of_a_class_is_a_question_with_the_score_without_it(tag):
    finding = found(reviews(tag.format, 0.4))
    assert (finding.id, finding.severity) == ("suspect-feature", "warning")
    assert finding.evidence["without"].value < 0.88


def test_strong_words_and_a_rare_tag_are_quiet():
    assert not found(reviews())
    assert not found(reviews("{} [refund]".format, 0.03))


def test_a_ticket_number_is_never_quoted():
    finding = found(reviews(lambda text: f"{text} ticket #{len(text) * 7919}", 1), redact=True)
    assert finding.evidence["phrase"] == "ticket #0"


def test_the_words_of_real_intents_are_quiet_and_a_tag_among_them_is_not(real_data):
    run = {name: pd.read_parquet(real_data / "run_banking77" / f"{name}.parquet") for name in ("train", "test")}
    assert not found(real_data / "run_banking77")
    for frame in run.values():
        frame["text"] = frame.text.mask(frame.label == run["train"].label[0], frame.text + " [via chat]")
    assert found(run).evidence["phrase"].endswith("[via chat]")


def test_a_vectorisers_columns_and_their_phrase_are_one_leak():
    frame = reviews("{} [refund requested]".format, 1)
    train, val = ((part.text, part.y_true) for part in (frame[:400], frame[400:]))
    report = reportgen.from_estimator(make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(*train), train, val)
    (leak,) = [each for each in report.findings if each.id == "target-leak"]
    assert "[refund requested]" in leak.title and report.headline.expected.estimate.value < 0.95
