"""A regression tree grown too deep, with the bias-variance trade-off that shows the right depth.

Data: the diabetes study in Efron, Hastie, Johnstone and Tibshirani, "Least Angle Regression" (2004), as bundled
with scikit-learn.
"""

from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

import reportgen

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=0.3, random_state=0)
model = DecisionTreeRegressor(max_depth=8, random_state=0).fit(X_train, y_train)

report = reportgen.from_estimator(
    model, train=(X_train, y_train), val=(X_val, y_val), refit=True, vary={"max_depth": [1, 2, 3, 4, 6, 8, 12]}
)
report.save("diabetes.html")
print(report.verdict.text)
print(report.sections["validation_curve"].verdict)
