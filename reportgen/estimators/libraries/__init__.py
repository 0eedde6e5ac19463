"""A module for each library that departs from scikit-learn's ways. None of them is a dependency."""

from __future__ import annotations

from typing import Any

from reportgen.estimators.libraries.adapter import Adapter
from reportgen.estimators.libraries.catboost import CatBoost
from reportgen.estimators.libraries.lightgbm import LightGBM
from reportgen.estimators.libraries.statsmodels import Statsmodels
from reportgen.estimators.libraries.xgboost import XGBoost

_ADAPTERS = {"xgboost": XGBoost, "lightgbm": LightGBM, "catboost": CatBoost, "statsmodels": Statsmodels}


def adapter_for(model: Any) -> Adapter:
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((_ADAPTERS[package] for package in packages if package in _ADAPTERS), Adapter)(model)
