"""Ten classes, a model with only a decision function, and a learning curve from refits.

Data: Optical Recognition of Handwritten Digits by Alpaydin and Kaynak, from the UCI Machine Learning Repository,
as bundled with scikit-learn.
"""

from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split

import reportgen

X, y = load_digits(return_X_y=True, as_frame=True)
X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=0.4, stratify=y, random_state=0)
model = RidgeClassifier().fit(X_train, y_train)

report = reportgen.from_estimator(model, train=(X_train, y_train), val=(X_val, y_val), refit=True)
report.save("digits.html")
print(report.verdict.text)
print(report.sections["errors"].verdict)
