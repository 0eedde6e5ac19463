"""Seeded synthetic runs with really fitted models: clean, or with one planted fault of a given strength.

A clean run has users in one split only, splits in time order, a context column that says nothing, and a model that
suits how the labels were made.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn import ensemble, linear_model, neural_network, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TASKS = ("binary", "multiclass", "regression")
FAMILIES = ("linear", "boosting", "forest", "network")
NUMERIC = [f"x{index}" for index in range(10)]
CLASSES = np.array(["ant", "bee", "cat", "dog"])
MOST_FITTED = 20_000  # larger training splits are fitted on their first rows

# Fault → the finding that names it, what its strength is, and strengths from weak to clear.
FAULTS = {
    "overfit": ("overfit", "depth of a single tree", (6, 9, 30)),
    "underfit": ("underfit", "share of the signal in an interaction that a linear model misses", (0.1, 0.25, 0.6)),
    "never-rare": ("misleading-accuracy", "share of the majority class, always predicted", (0.7, 0.9, 0.98)),
    "miscalibrated": ("miscalibrated", "factor on the logits", (1.5, 2, 3)),
    "target-leak": ("target-leak", "signal to noise of a copy of the label", (3, 6, 20)),
    "scaler-leak": ("preprocessing-leak", "columns standardised on all rows", (1, 3, 10)),
    "imputer-leak": ("preprocessing-leak", "share of one column filled with the mean of all rows", (0.005, 0.02, 0.1)),
    "group-overlap": ("group-overlap", "share of held-out rows from training users", (0.02, 0.1, 0.5)),
    "duplicates": ("duplicate-rows", "share of test rows copied from training", (0.015, 0.03, 0.1)),
    "time-overlap": ("time-overlap", "share of held-out rows dated among training rows", (0.02, 0.1, 1)),
    "label-shift": ("label-shift", "tilt of the test labels, in log-odds or per deviation", (0.25, 0.5, 1)),
    "drift": ("feature-drift", "shift of one test feature, in deviations", (0.2, 0.4, 0.8)),
    "confounder": ("confounder", "effect of a hidden column, in logits or noise deviations", (0.3, 0.6, 1.2)),
    "weak-slice": ("weak-slice", "share of labels shuffled in a tenth of the rows", (0.3, 0.6, 1)),
    "missing": ("missing-predictions", "share of held-out rows without a prediction", (0.005, 0.02, 0.3)),
    "trivial": ("no-better-than-trivial", "share of all predictions shuffled", (0.7, 0.9, 1)),
    "worse-on-test": ("worse-on-test", "share of test predictions shuffled", (0.1, 0.25, 0.6)),
    "decay": (
        "worsens-over-time",
        "share of labels shuffled by the last held-out row, rising from none",
        (0.2, 0.5, 1),
    ),
    "permuted": ("permuted-classes", "classes whose predictions are rotated", (2, 3, 4)),
    "mismatch": ("prediction-mismatch", "share of predicted classes changed after scoring", (0.01, 0.05, 0.3)),
    "never-predicted": (
        "class-never-predicted",
        "share of one class's predictions given to the next best",
        (0.9, 0.99, 1),
    ),
    "costly-threshold": ("costly-threshold", "stated cost of a miss, at a threshold of 0.5", (2, 4, 10)),
    "rare-underrated": ("miscalibrated", "factor by which a rare event's odds are understated", (1.5, 3, 7)),
}
# Findings that a fault makes true as well.
ALSO_TRUE = {
    "never-rare": {"underfit", "no-better-than-trivial"},  # a constant model has learned nothing
    "weak-slice": {"miscalibrated"},  # it is sure of rows whose labels are random
    "trivial": {"underfit"},  # the features allow far better
    "never-predicted": {"underfit"},
    "worse-on-test": {"no-better-than-trivial"},  # an answer meant for another row is worse than the mean
    "decay": {"no-better-than-trivial"},
}
_ONLY_FOR = {
    **dict.fromkeys(("never-rare", "miscalibrated", "mismatch"), ("binary", "multiclass")),
    **dict.fromkeys(("permuted", "never-predicted"), ("multiclass",)),
    **dict.fromkeys(("costly-threshold", "rare-underrated"), ("binary",)),
}


def tasks_of(fault):
    return _ONLY_FOR.get(fault, TASKS)


@dataclass(frozen=True)
class Spec:
    rows: int = 3000
    task: str = "binary"
    family: str = "linear"
    fault: str = "clean"
    strength: float | None = None  # the clear strength by default
    seed: int = 0
    rare: bool = False  # about 5% positives, not 35%
    user_effect: float = 0.0  # how much one user's labels move together
    hard_labels: bool = False

    def planted(self, fault):
        """The fault's strength in this run, or 0."""
        return (self.strength or FAULTS[fault][2][-1]) if self.fault == fault else 0

    @property
    def options(self):
        """For reportgen. The model never sees the region."""
        cost = self.planted("costly-threshold")
        return {"context": "region"} | ({"cost_fn": cost} if cost else {})


class World:
    """One relation between features and labels, from which any number of rows can be drawn."""

    def __init__(self, spec):
        self.spec, self.rng = spec, np.random.default_rng([spec.seed, spec.rows])
        slopes = self.rng.normal(size=(len(NUMERIC), 4 if spec.task == "multiclass" else 1))
        slopes[-2:] = 0
        self.slopes = slopes / np.linalg.norm(slopes, axis=0) * self.rng.uniform(1.8, 2.8)

    def draw(self, rows):
        spec, rng = self.spec, self.rng
        user = np.arange(rows) // 5
        x = rng.normal(size=(rows, len(NUMERIC)))
        x[:, 1] = 0.6 * x[:, 0] + 0.8 * x[:, 1]
        x[:, 2] = rng.gamma(4, 0.5, rows) - 2
        x[:, 3] = (rng.poisson(4, rows) - 4) / 2
        x[:, 4] = rng.normal(size=rows)[user]
        plan, region = rng.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1]), rng.choice(4, rows)
        signal = self._signal(x) + 0.2 * (plan[:, None] - 1) + spec.user_effect * rng.normal(size=(rows, 1))[user]
        signal[:, 0] += spec.planted("confounder") * (2 * (region % 2) - 1) * (1.5 if spec.task == "multiclass" else 1)
        frame = pd.DataFrame(x, columns=NUMERIC).round(5)
        frame["plan"] = pd.Categorical.from_codes(plan, list("abcd"))
        frame["region"] = pd.Categorical.from_codes(region, ["north", "east", "south", "west"])
        return frame.assign(user_id=user, y_true=self._labels(signal))

    def _signal(self, x):
        signal, scale = x @ self.slopes, np.linalg.norm(self.slopes, axis=0)
        if share := self.spec.planted("underfit"):
            crossed = x[:, 5:6] * x[:, 6:7] * np.array([1, -1, 1, -1])[: len(scale)]
            return np.sqrt(1 - share) * signal + np.sqrt(share) * 1.5 * scale * crossed
        if self.spec.family in ("boosting", "forest") and self.spec.fault != "overfit":
            # Steps on a few columns, which trees learn well.
            heights = self.slopes[[0, 5, 6]] + 0.5 * np.sign(self.slopes[[0, 5, 6]])
            return np.sign(x[:, [0, 5, 6]] - 0.2) @ heights / np.linalg.norm(heights, axis=0) * scale
        return signal

    def _labels(self, signal):
        spec, rng = self.spec, self.rng
        majority = spec.planted("never-rare")
        if majority:
            label = (rng.random(len(signal)) > majority) * rng.integers(1, 2 + 2 * (spec.task != "binary"), len(signal))
        elif spec.task == "regression":
            label = 10 + signal[:, 0] + rng.normal(size=len(signal))
        elif spec.task == "binary":
            rare = spec.rare or spec.fault == "rare-underrated"
            label = (rng.random(len(signal)) < expit(signal[:, 0] - (4.6 if rare else 1))).astype(int)
        else:
            label = (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
        return label


def make_model(spec):
    regression = spec.task == "regression"
    if depth := spec.planted("overfit"):
        return (tree.DecisionTreeRegressor if regression else tree.DecisionTreeClassifier)(
            max_depth=int(depth), random_state=0
        )
    if spec.family == "linear" or spec.fault == "underfit":
        return make_pipeline(
            StandardScaler(), linear_model.Ridge() if regression else linear_model.LogisticRegression()
        )
    if spec.family == "boosting":
        kind = ensemble.HistGradientBoostingRegressor if regression else ensemble.HistGradientBoostingClassifier
        return kind(max_depth=2, max_iter=80, early_stopping=True, n_iter_no_change=5, random_state=0)
    if spec.family == "network":
        kind = neural_network.MLPRegressor if regression else neural_network.MLPClassifier
        options = {"hidden_layer_sizes": 6, "activation": "tanh", "solver": "lbfgs", "random_state": 0}
        return make_pipeline(StandardScaler(), kind(alpha=20.0 if regression else 8.0, **options))
    options = {"n_estimators": 30, "min_samples_leaf": 10, "max_features": 0.5, "max_depth": 6, "random_state": 0}
    if regression:
        return ensemble.RandomForestRegressor(**options)
    return CalibratedClassifierCV(ensemble.RandomForestClassifier(**options), cv=2, ensemble=False)


def _plant_in_rows(world, frame, train_end, val_end):
    spec, rng, rows = world.spec, world.rng, len(frame)

    def some(start, share):
        return rng.choice(np.arange(start, rows), round(share * (rows - start)), replace=False)

    if tilt := spec.planted("label-shift"):
        pool = world.draw(4 * rows)
        label = pool.y_true
        odds = np.exp(tilt * ((label - label.mean()) / label.std() * 0.6 if spec.task == "regression" else label == 1))
        chosen = pool.sample(rows - val_end, weights=odds, replace=True, random_state=spec.seed)
        frame = pd.concat([frame[:val_end], chosen.assign(user_id=chosen.user_id + rows)], ignore_index=True)
    if share := spec.planted("duplicates"):
        order = np.arange(rows)
        copies = some(val_end, share)
        order[copies] = rng.choice(train_end, len(copies), replace=False)
        frame = frame.iloc[order].reset_index(drop=True).assign(user_id=frame.user_id)
    moved = some(train_end, spec.planted("group-overlap"))
    frame.loc[moved, "user_id"] = rng.choice(frame.user_id[:train_end], len(moved))
    seconds = np.arange(rows) * (31_536_000 // rows)
    moved = some(train_end, spec.planted("time-overlap"))
    seconds[moved] = rng.choice(seconds[:train_end], len(moved))
    return frame.assign(timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s"))


def _plant_in_features(spec, rng, frame, val_end):
    frame.loc[val_end:, "x8"] += spec.planted("drift")
    if ratio := spec.planted("target-leak"):
        unit = frame.y_true.std() if spec.task == "regression" else 1
        frame["x9"] = frame.y_true + rng.normal(0, unit / ratio, len(frame))
    for name in NUMERIC[: int(spec.planted("scaler-leak"))]:
        frame[name] = (frame[name] - frame[name].mean()) / frame[name].std(ddof=0)
    if share := spec.planted("imputer-leak"):
        gaps = rng.random(len(frame)) < share
        frame.loc[gaps, "x7"] = frame.x7[~gaps].mean()


def _predict(spec, frame, train_end):
    if spec.fault == "never-rare":
        return {"y_pred": CLASSES[0] if spec.task == "multiclass" else 0}
    x = np.c_[frame[NUMERIC], pd.get_dummies(frame.plan)]
    fitted = min(train_end, MOST_FITTED)
    with warnings.catch_warnings(action="ignore"):
        model = make_model(spec).fit(x[:fitted], frame.y_true[:fitted])
    if spec.task == "regression" or spec.hard_labels:
        return {"y_pred": CLASSES[model.predict(x)] if spec.task == "multiclass" else model.predict(x)}
    proba = model.predict_proba(x)
    if factor := spec.planted("miscalibrated"):
        proba = softmax(factor * np.log(proba + 1e-12), axis=1)
    if factor := spec.planted("rare-underrated"):
        proba = softmax(np.log(proba + 1e-12) - [0, np.log(factor)], axis=1)
    if classes := int(spec.planted("permuted")):
        proba[:, :classes] = np.roll(proba[:, :classes], 1, axis=1)
    rng = np.random.default_rng(spec.seed)
    if share := spec.planted("never-predicted"):
        proba[rng.random(len(proba)) < share, -1] = 0
        return {"y_pred": CLASSES[proba.argmax(axis=1)]}
    if share := spec.planted("mismatch"):
        changed = (proba.argmax(axis=1) + (rng.random(len(proba)) < share)) % proba.shape[1]
        return _score_columns(spec, proba) | {"y_pred": changed if spec.task == "binary" else CLASSES[changed]}
    return _score_columns(spec, proba)


def _score_columns(spec, proba):
    if spec.task == "binary":
        return {"y_score": proba[:, 1]}
    return {f"proba_{name}": column for name, column in zip(CLASSES, proba.T, strict=True)}


def _spoiled(spec, answers, train_end, val_end):
    """The model's answers, some of them lost or given to the wrong rows."""
    rng, row = np.random.default_rng([spec.seed, 1]), np.arange(len(answers))
    chance = spec.planted("trivial") + spec.planted("worse-on-test") * (row >= val_end)
    shuffled, source = rng.random(len(row)) < chance, row.copy()
    source[shuffled] = rng.permutation(row[shuffled])
    lost = (row >= train_end) & (rng.random(len(row)) < spec.planted("missing"))
    return answers.iloc[source].reset_index(drop=True).mask(pd.Series(lost), axis=0)


def make_run(spec):
    """Split name → frame. Pass `spec.options` to reportgen with it."""
    world, train_end, val_end = World(spec), spec.rows * 3 // 5, spec.rows * 4 // 5
    frame = world.draw(spec.rows)
    while spec.task != "regression" and np.bincount(frame.y_true[:train_end], minlength=2).min() < 5:
        frame = world.draw(spec.rows)
    frame = _plant_in_rows(world, frame, train_end, val_end)
    _plant_in_features(spec, world.rng, frame, val_end)
    answers = pd.DataFrame(_predict(spec, frame, train_end), index=frame.index)
    frame = frame.join(_spoiled(spec, answers, train_end, val_end))
    # After the fit: a model that had learned to be unsure of the slice would not be wrong about it.
    shuffled = (frame.plan == "d") & (world.rng.random(len(frame)) < spec.planted("weak-slice"))
    lateness = (np.arange(spec.rows) - train_end) / (spec.rows - train_end)
    shuffled |= np.random.default_rng(spec.seed).random(spec.rows) < spec.planted("decay") * lateness
    frame.loc[shuffled, "y_true"] = world.rng.permutation(frame.y_true[shuffled].to_numpy(copy=True))
    if spec.task == "multiclass":
        frame["y_true"] = CLASSES[frame.y_true]
    return {"train": frame[:train_end], "val": frame[train_end:val_end], "test": frame[val_end:]}
