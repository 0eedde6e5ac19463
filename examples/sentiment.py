"""A bag of words that reads "not good" as "good": the finding, the fix and the measured change.

    python sentiment.py amazon_cells_labelled.txt

Data: Sentiment Labelled Sentences by Kotzias, Denil, de Freitas and Smyth (2015), from the UCI Machine Learning
Repository. Any file with a sentence, a tab and a label on each line will do, or a folder that holds that file.
"""

import argparse
import csv
import re
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import reportgen

NEGATED = re.compile(r"(\bnot|\bno|\bnever|n't)((?:\s+\w+){1,3})")


def mark_negations(text):
    """Turns "not very good" into "not not_very not_good"."""
    return NEGATED.sub(lambda match: match[1] + re.sub(r"(\w+)", r"not_\1", match[2]), text.lower())


def fitted(**options):
    return make_pipeline(CountVectorizer(stop_words="english", **options), LogisticRegression()).fit(X_train, y_train)


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("path", type=Path)
path = parser.parse_args().path
path = path / "amazon_cells_labelled.txt" if path.is_dir() else path
data = pd.read_csv(path, sep="\t", names=["text", "label"], quoting=csv.QUOTE_NONE)
X_train, X_val, y_train, y_val = train_test_split(data.text, data.label, test_size=0.4, random_state=0)
splits = {"train": (X_train, y_train), "val": (X_val, y_val)}

before = reportgen.from_estimator(fitted(), **splits, title="Single words")
before.save("sentiment_before.html")
before.save_run("sentiment_before")
print("Before:", before.sections["negation"].verdict)
for finding in before.sections["negation"].findings:
    print(f"Finding {finding.id}: {finding.advice}")

model = fitted(preprocessor=mark_negations)
after = reportgen.from_estimator(model, **splits, title="Negations marked", baseline="sentiment_before")
after.save("sentiment_after.html")
print("After:", after.sections["negation"].verdict)
print("Change:", after.comparison.summary)
