"""Faults planted in real text: python -m benchmarks.text SEEDS FILE_OR_FOLDER... [--only KIND,KIND]

Each path is one corpus. Its .parquet and .csv files need the columns `text` and `label`; its .txt and .tsv files hold
a text, a tab and a label on each line. Prints a Markdown table, then each false alarm and miss.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import reportgen

MOST_ROWS, MOST_CLASSES = 3_000, 30
COPIED, THEME, RELABELLED = 0.2, 0.1, 0.8  # shares of the held-out rows, and of a theme's rows
WIDTH = 32
POWERS = np.geomspace(0.5, 4, 16)
PHRASE = " [refund requested]"


def read_corpus(path):
    frames = []
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.suffix in (".txt", ".tsv"):
            lines = [line.rpartition("\t") for line in file.read_text(encoding="utf-8").splitlines()]
            frames.append(pd.DataFrame([line[::2] for line in lines if line[1]], columns=["text", "label"]))
        elif file.suffix in (".parquet", ".csv"):
            frames.append((pd.read_parquet if file.suffix == ".parquet" else pd.read_csv)(file)[["text", "label"]])
    corpus = pd.concat(frames).dropna()
    # A corpus's own repeats would be copies in a run that is meant to be clean.
    return corpus[~corpus.text.str.lower().str.replace(r"\W+", "", regex=True).duplicated()]


def split(corpus, rng):
    classes = rng.permutation(corpus.label.unique())[:MOST_CLASSES]
    rows = corpus[corpus.label.isin(classes)].sample(frac=1, random_state=rng).head(MOST_ROWS)
    return [half.reset_index(drop=True) for half in (rows.iloc[::2], rows.iloc[1::2])]


def clean(train, test, rng):
    return train, test


def embedded(train, test, rng):
    """By latent semantic analysis."""
    words = TfidfVectorizer(sublinear_tf=True).fit_transform([*train.text, *test.text])
    vectors = list(normalize(TruncatedSVD(WIDTH, random_state=0).fit_transform(words)))
    return train.assign(embedding=vectors[: len(train)]), test.assign(embedding=vectors[len(train) :])


def copies(train, test, rng):
    copied = train.sample(round(COPIED * len(test)), random_state=rng)
    ends = copied.text.str.rstrip(".!? ") + np.where(copied.text.str.endswith("!"), ".", "!")
    return train, pd.concat([test.iloc[len(copied) :], copied.assign(text=ends)], ignore_index=True)


def shortcut(train, test, rng):
    label = rng.choice(train.label.unique())
    return [rows.assign(text=rows.text.mask(rows.label == label, rows.text + PHRASE)) for rows in (train, test)]


def word_theme(train, test, rng):
    having = CountVectorizer(binary=True).fit_transform(test.text).toarray() > 0
    word = rng.choice(np.argsort(np.abs(having.mean(axis=0) - THEME))[:5])
    return train, relabelled(test, having[:, word], rng)


def topic_theme(train, test, rng):
    """The report is not given the vectors that define the topic."""
    return [rows.drop(columns="embedding") for rows in embedded_theme(train, test, rng)]


def embedded_theme(train, test, rng):
    """The texts nearest to a random one."""
    train, test = embedded(train, test, rng)
    vectors = np.stack(test.embedding)
    closeness = vectors @ vectors[rng.integers(len(test))]
    return train, relabelled(test, closeness >= np.quantile(closeness, 1 - THEME), rng)


def long_texts(train, test, rng):
    length = test.text.str.len()
    return train, relabelled(test, (length >= length.quantile(1 - THEME)).to_numpy(), rng)


def relabelled(rows, members, rng):
    classes, codes = np.unique(rows.label, return_inverse=True)
    moved = members & (rng.random(len(rows)) < RELABELLED)
    return rows.assign(label=classes[(codes + moved * rng.integers(1, len(classes), len(rows))) % len(classes)])


def is_weak_slice(finding):
    return finding.id == "weak-slice"


# How each kind of run is made, and which finding names its fault.
KINDS = {
    "clean": (clean, None),
    "copies": (copies, lambda finding: finding.id in ("near-duplicates", "duplicate-rows")),
    "shortcut": (shortcut, lambda finding: "refund" in finding.title or "requested" in finding.title),
    "word-theme": (word_theme, is_weak_slice),
    "topic-theme": (topic_theme, is_weak_slice),
    "embedded-theme": (embedded_theme, is_weak_slice),
    "long-texts": (long_texts, is_weak_slice),
}


def make_run(corpus, kind, seed):
    """Only the held-out rows get predictions, as from a fine-tuned network."""
    rng = np.random.default_rng(seed)
    train, test = KINDS[kind][0](*split(corpus, rng), rng)
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=3, sublinear_tf=True)
    model, X = LogisticRegression(C=30, solver="newton-cg", tol=1e-3), vectoriser.fit_transform(train.text)
    # A temperature from out-of-fold predictions, or a clean run's model would really be miscalibrated.
    unseen = np.log(cross_val_predict(model, X, train.label, cv=5, method="predict_proba"))
    power = min(POWERS, key=lambda power: log_loss(train.label, softmax(power * unseen, axis=1)))
    stated = softmax(power * model.fit(X, train.label).predict_log_proba(vectoriser.transform(test.text)), axis=1)
    return {"train": train, "val": test.join(pd.DataFrame(stated, columns=[f"prob_{name}" for name in model.classes_]))}


def alarms(run):
    report = reportgen.build(run)
    assert not report.crashed, report.crashed
    return [finding for finding in report.findings if finding.severity != "note"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--only", default=",".join(KINDS))
    options, notes = parser.parse_args(), []
    corpora = {path.name: read_corpus(path) for path in options.corpora}
    print("| run | corpus | runs | named, or if clean with any alarm |\n|---|---|---|---|")
    for kind in options.only.split(","):
        names = KINDS[kind][1]
        for name, corpus in corpora.items():
            results = [alarms(make_run(corpus, kind, seed)) for seed in range(options.seeds)]
            hits = [any(map(names, found)) if names else bool(found) for found in results]
            print(f"| {kind} | {name} | {len(hits)} | {sum(hits)} |", flush=True)
            for seed, (hit, found) in enumerate(zip(hits, results, strict=True)):
                if hit != bool(names):
                    said = {finding.id: finding.title for finding in found}
                    notes.append(f"{'Missed' if names else 'False alarm'}: {kind}, {name}, seed {seed}: {said}")
    print(*notes, sep="\n")


if __name__ == "__main__":
    main()
