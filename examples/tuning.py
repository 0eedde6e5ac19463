"""A grid search over too narrow a range, then a random search with log-uniform priors, checked by nested folds.

Data: Breast Cancer Wisconsin (Diagnostic) by Wolberg, Street and Mangasarian, from the UCI Machine Learning
Repository, as bundled with scikit-learn.
"""

from scipy.stats import loguniform
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import reportgen

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target_names[data.target]
X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=0.4, stratify=y, random_state=0)
splits = {"train": (X_train, y_train), "val": (X_val, y_val)}
model = make_pipeline(StandardScaler(), SVC())

grid = GridSearchCV(model, {"svc__C": [0.003, 0.01, 0.03, 0.1], "svc__gamma": [0.003, 0.01, 0.03, 0.1]})
report = reportgen.from_estimator(grid.fit(X_train, y_train), **splits, title="Grid search")
report.save("grid_search.html")
print("Grid:", report.sections["search"].verdict, *(finding.title for finding in report.sections["search"].findings))

priors = {"svc__C": loguniform(1e-2, 1e3), "svc__gamma": loguniform(1e-4, 1)}
random = RandomizedSearchCV(model, priors, n_iter=16, cv=3, random_state=0)
report = reportgen.from_estimator(random.fit(X_train, y_train), **splits, title="Random search", refit=True)
report.save("random_search.html")
print("Random:", report.sections["search"].verdict, report.sections["nested_cv"].verdict)
