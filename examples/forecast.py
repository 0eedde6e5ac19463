"""Tomorrow's demand in twelve stores, with bounds that should hold it nine times in ten.

Data: synthetic. Demand grows, follows the week and the year, rises in a promotion, and has good and bad spells.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen

rng = np.random.default_rng(0)
days = pd.date_range("2023-01-02", "2024-12-31")
week = np.array([0.9, 0.85, 0.9, 0.95, 1.15, 1.4, 0.85])[days.day_of_week]
year = 1 + 0.15 * np.sin(2 * np.pi * days.day_of_year / 365)
growth = np.linspace(1, 1.3, len(days))


def store(name):
    spell = pd.Series(rng.normal(0, 0.3, len(days))).ewm(alpha=0.1, adjust=False).mean().to_numpy()
    promotion = rng.random(len(days)) < 0.1
    demand = pd.Series(rng.poisson(rng.uniform(40, 200) * week * year * growth * np.exp(spell + 0.3 * promotion)))
    # Each feature is known the evening before.
    known = {"promotion": promotion * 1, "weekday": days.day_of_week, "month": days.month}
    known |= {"yesterday": demand.shift(1), "last_7_days": demand.shift(1).rolling(7).mean()}
    return pd.DataFrame({"date": days, "store": name, "demand": demand, **known}).dropna()


sales = pd.concat([store(f"Store {letter}") for letter in "ABCDEFGHIJKL"], ignore_index=True)
sales["split"] = np.select([sales.date < "2024-07-01", sales.date < "2024-10-01"], ["train", "val"], "test")
train = sales.split == "train"

X = pd.get_dummies(sales.weekday).add_prefix("day_").join(np.log(sales[["yesterday", "last_7_days"]]))
X = X.assign(promotion=sales.promotion)
model = make_pipeline(StandardScaler(), PoissonRegressor(alpha=0.001)).fit(X[train], sales.demand[train])
sales["y_pred"] = model.predict(X)
low, high = (sales.demand / sales.y_pred)[train].quantile([0.05, 0.95])
sales["q5"], sales["q95"] = low * sales.y_pred, high * sales.y_pred

report = reportgen.build(sales, label="demand", time="date", group="store", horizon=1, title="Store demand")
report.save("forecast.html")
print(report.verdict.text)
