"""A binary classifier, where a missed cancer costs ten times a false alarm.

Data: Breast Cancer Wisconsin (Diagnostic) by Wolberg, Street and Mangasarian, from the UCI Machine Learning
Repository, as bundled with scikit-learn.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target_names[data.target]
X_train, X_rest, y_train, y_rest = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)
X_val, X_test, y_val, y_test = train_test_split(X_rest, y_rest, test_size=0.5, stratify=y_rest, random_state=0)
model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X_train, y_train)

report = reportgen.from_estimator(
    model, train=(X_train, y_train), val=(X_val, y_val), test=(X_test, y_test), positive="malignant", cost_fn=10
)
report.save("breast_cancer.html")
print(report.verdict.text)
