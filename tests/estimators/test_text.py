import csv

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import reportgen
from reportgen.core.blocks import Examples
from reportgen.outputs import html
from reportgen.stats.words import split_words
from reportgen.study.attribution.shading import shaded
from tests.estimators.helpers import customers, errors_of, raised, reviews, total_of

TRAIN, VAL = reviews(1500, 0), reviews(600, 1)


def examples_of(report):
    return next(block for block in report.sections["errors"].blocks if isinstance(block, Examples)).rows


def assert_the_opinion_word_is_darkest(report):
    for example in examples_of(report):
        assert "".join(piece for piece, _ in example.text) == VAL[0][example.row]
        assert max(example.text, key=lambda piece: piece[1]) == (VAL[0][example.row].split()[-1][:-1], 1)


@pytest.mark.parametrize(
    "vectorizer", [CountVectorizer(), HashingVectorizer(n_features=2**12)], ids=["named", "hashed"]
)
def test_single_words_miss_negation(vectorizer):
    report = reportgen.from_estimator(make_pipeline(vectorizer, LogisticRegression()).fit(*TRAIN), TRAIN, VAL)
    (finding,) = report.sections["negation"].findings
    assert (finding.id, finding.severity) == ("negation", "note")
    assert "not_good" in finding.advice
    assert finding.evidence["negated"] == sum(" not " in text for text in VAL[0])
    assert_the_opinion_word_is_darkest(report)


def test_a_not_that_changes_nothing_is_no_finding():
    def scattered(texts, labels):
        return [text.replace(" is ", " is not ") if i % 4 == 0 else text for i, text in enumerate(texts)], labels

    plain = [
        zip(*[pair for pair in zip(*split, strict=True) if " not " not in pair[0]], strict=True)
        for split in (TRAIN, VAL)
    ]
    train, val = (scattered(*split) for split in plain)
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*train)
    section = reportgen.from_estimator(model, train, val).sections["negation"]
    assert section.values["negated"] > 100
    assert not section.findings


def test_bigrams_cure_it():
    model = make_pipeline(CountVectorizer(ngram_range=(1, 2)), LogisticRegression()).fit(*TRAIN)
    report = reportgen.from_estimator(model, TRAIN, VAL)
    assert report.sections["negation"].status == "ran"
    assert "negation" not in raised(report)
    for entry in errors_of(report)["worst"]:
        assert total_of(entry) == pytest.approx(model.decision_function([VAL[0][entry["row"]]])[0])


def test_files_with_sparse_features_get_the_same(tmp_path):
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*TRAIN)
    words = list(model[0].get_feature_names_out())
    table = pd.DataFrame({"y_true": VAL[1], "y_score": model.predict_proba(VAL[0])[:, 1], "text": VAL[0]})
    table.to_csv(tmp_path / "val.csv", index=False)
    sparse.save_npz(tmp_path / "val_features.npz", model[0].transform(VAL[0]))
    (tmp_path / "feature_names.txt").write_text("\n".join(words))
    weights = {"feature": [*words, "intercept"], "coefficient": np.r_[model[1].coef_[0], model[1].intercept_]}
    pd.DataFrame(weights).iloc[::-1].to_csv(tmp_path / "coefficients.csv", index=False)
    report = reportgen.build(tmp_path)
    assert "negation" in raised(report)
    assert_the_opinion_word_is_darkest(report)


def test_negation_is_skipped_without_text():
    X, margin, y = customers(100, 0)
    assert reportgen.build(X.assign(y_true=y, y_score=margin)).sections["negation"].status == "skipped"


def test_a_negation_reaches_three_words_within_its_clause():
    words = split_words(pd.Series(["It isn’t very good, nice case", None, "Not", "Fine but never on time ever again"]))
    assert [words.vocabulary[word] for word in words.word[words.negated]] == ["very", "good", "on", "time", "ever"]


def test_shading_shares_an_ngram_among_its_words_and_keeps_the_text():
    pieces = shaded("<b>Not a good</b> goodie", [("tfidf__not good", -2.0), ("goodie", 2.0), ("(", 1.0)])
    assert pieces == [("<b>", 0), ("Not a good", -0.5), ("</b> ", 0), ("goodie", 1)]


def test_a_linear_model_of_single_words_is_blind_to_real_negations(real_data):
    path = real_data / "raw_sentiment" / "amazon_cells_labelled.txt"
    data = pd.read_csv(path, sep="\t", names=["text", "label"], quoting=csv.QUOTE_NONE)
    train, val = ((part.text, part.label) for part in train_test_split(data, test_size=0.3, random_state=1))
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*train)
    (finding,) = reportgen.from_estimator(model, train, val).sections["negation"].findings
    assert finding.evidence["single_words_only"]


def test_the_page_says_the_finding_once():
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*reviews(600, 0))
    report = reportgen.from_estimator(model, val=reviews(400, 1), static=True)
    section, (finding,) = report.sections["negation"], report.sections["negation"].findings
    page = html.render(report)
    shown = page.partition('<section id="section-negation"')[2].partition("</section>")[0]
    assert page.count(finding.title) == 1
    assert section.verdict.removeprefix(finding.title).strip() in shown
