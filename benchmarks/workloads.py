"""Seeded synthetic run folders for the speed benchmark. Each function writes one of a given size."""

import pickle

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.ensemble import RandomForestClassifier

ARGUMENTS = "arguments.pickle"
SPLITS = {"train": (0, 0.6), "val": (0.6, 0.8), "test": (0.8, 1)}


def _parts(rows):
    return {name: slice(int(start * rows), int(end * rows)) for name, (start, end) in SPLITS.items()}


def _write(frame, folder, csv=False):
    for name, part in _parts(len(frame)).items():
        if csv:
            frame[part].to_csv(folder / f"{name}.csv", index=False)
        else:
            frame[part].to_parquet(folder / f"{name}.parquet", index=False)


def _table(rows, numeric=16, group_size=5, noise=0.0):
    """20 features by default, with users and times. Returns the true logit too."""
    rng = np.random.default_rng(0)
    columns, logit = {}, np.full(rows, -0.8)
    for index in range(numeric):
        columns[f"n{index}"] = rng.normal(size=rows).round(5)
        logit += (-0.85) ** index * columns[f"n{index}"]
    for index, levels in enumerate((2, 3, 5, 8)):
        columns[f"c{index}"] = pd.Categorical.from_codes(rng.integers(levels, size=rows), list("abcdefgh")).astype(str)
    columns["user_id"] = np.arange(rows) // group_size
    columns["timestamp"] = pd.date_range("2024-01-01", periods=rows, freq="3s")
    columns["y_true"] = (rng.random(rows) < expit(logit)).astype(int)
    columns["y_score"] = expit(logit + noise * rng.normal(size=rows)).round(6)
    return pd.DataFrame(columns, copy=False), logit


def binary(folder, rows):
    _write(_table(rows)[0], folder)


def csv(folder, rows):
    _write(_table(rows)[0], folder, csv=True)


def regression(folder, rows):
    frame, logit = _table(rows)
    label = logit + np.random.default_rng(1).normal(size=rows)
    _write(frame.drop(columns="y_score").assign(y_true=label, y_pred=logit), folder)


def underfit(folder, rows):
    """The label follows an interaction that the scores miss, so boosting is tuned and the plan has steps."""
    frame, logit = _table(rows)
    chance = expit(logit + 2 * frame.n0 * frame.n1)
    _write(frame.assign(y_true=(np.random.default_rng(1).random(rows) < chance) * 1), folder)


def leaky(folder, rows):
    """Users are shuffled across the splits, and each has a leaning, so the leak's cost is refitted."""
    rng, (frame, logit) = np.random.default_rng(1), _table(rows)
    chance = expit(logit + 2 * rng.normal(size=rows)[frame.user_id])
    frame = frame.assign(y_true=(rng.random(rows) < chance) * 1, y_score=chance.round(6))
    _write(frame.drop(columns="timestamp").sample(frac=1, random_state=0), folder)


def weights(folder, rows):
    _write(_table(rows)[0].assign(sample_weight=np.random.default_rng(1).uniform(0.5, 2, rows)), folder)


def distinct_groups(folder, rows):
    frame = _table(rows, group_size=1)[0]
    _write(frame.assign(user_id="user-" + frame.user_id.astype(str)), folder)


def baseline(folder, rows):
    (earlier := folder.with_name(folder.name + "-earlier")).mkdir()
    for place, noise in ((folder, 0.3), (earlier, 0.0)):
        _write(_table(rows, noise=noise)[0].assign(id=np.arange(rows)), place)
    (folder / "reportgen.toml").write_text(f'baseline = "../{earlier.name}"\n')


def columns(folder, count):
    _write(_table(10_000, numeric=count - 4)[0], folder)


def categories(folder, count):
    """Columns of text, of 2 to 200 levels, on 10,000 rows."""
    rng, frame = np.random.default_rng(1), _table(10_000, numeric=4)[0]
    names = np.char.add("level ", np.arange(200).astype(str))
    more = {f"k{index}": names[rng.integers(2 + index % 199, size=len(frame))] for index in range(count)}
    _write(pd.concat([frame, pd.DataFrame(more)], axis=1), folder)


def multiclass(folder, rows):
    """Ten classes, with features."""
    rng, frame = np.random.default_rng(1), _table(rows)[0].drop(columns="y_score")
    logits = frame.filter(regex=r"^n\d").to_numpy() @ rng.normal(0, 0.5, (16, 10))
    shares = pd.DataFrame(softmax(logits, axis=1)).add_prefix("proba_")
    _write(frame.assign(y_true=(logits + rng.gumbel(size=logits.shape)).argmax(axis=1), **shares), folder)


def multilabel(folder, rows):
    """Fifty labels, about three to a row."""
    rng = np.random.default_rng(0)
    shares = expit(2 * rng.standard_normal((rows, 50), dtype=np.float32) - 4)
    marks = (rng.random(shares.shape) < shares).astype(np.int8)
    for name, part in _parts(rows).items():
        np.save(folder / f"{name}_probs.npy", shares[part])
        np.save(folder / f"{name}_labels.npy", marks[part])


def forecast(folder, series):
    """200 days of each series, with a weekly season."""
    rng, day = np.random.default_rng(0), np.arange(200).repeat(series)
    expected = np.tile(rng.lognormal(4, 1, series), 200) * (1 + 0.3 * np.sin(2 * np.pi * day / 7))
    frame = pd.DataFrame({"unique_id": np.tile(np.char.add("shop ", np.arange(series).astype(str)), 200)})
    frame["ds"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    _write(frame.assign(y_true=rng.poisson(expected).astype(float), y_pred=expected), folder)


def embeddings(folder, rows):
    """384 numbers a row, around 200 topics."""
    rng = np.random.default_rng(0)
    topics = rng.standard_normal((200, 384), dtype=np.float32)
    vectors = topics[rng.integers(200, size=rows)] + rng.standard_normal((rows, 384), dtype=np.float32)
    score = expit(vectors[:, :4].sum(axis=1))
    _write(pd.DataFrame({"y_true": (rng.random(rows) < score) * 1, "y_score": score}), folder)
    for name, part in _parts(rows).items():
        np.save(folder / f"{name}_embeddings.npy", vectors[part])


def forest(folder, rows):
    """A fitted random forest and its splits, as the arguments of `from_estimator`."""
    frame = _table(rows)[0]
    X, y = frame.filter(regex=r"^n\d"), frame.y_true
    splits = [(X[part], y[part]) for part in _parts(rows).values()]
    model = RandomForestClassifier(50, min_samples_leaf=20, max_samples=min(rows // 2, 10_000), random_state=0)
    (folder / ARGUMENTS).write_bytes(pickle.dumps([model.fit(*splits[0]), *splits]))


def classes(folder, count):
    """50 rows a class, saved as deep-learning code saves them."""
    rng = np.random.default_rng(0)
    logits = 3 * rng.standard_normal((50 * count, count), dtype=np.float32)
    np.save(folder / "val_probs.npy", softmax(logits, axis=1))
    np.save(folder / "val_labels.npy", (logits + rng.gumbel(size=logits.shape)).argmax(axis=1))


def sparse_text(folder, rows):
    """Twenty words a row, from a vocabulary of five words for every row."""
    rng, vocabulary = np.random.default_rng(0), 5 * rows
    words = (vocabulary ** rng.random((rows, 20))).astype(int) - 1
    matrix = sparse.csr_array((np.ones(words.size), (np.arange(rows).repeat(20), words.ravel())), (rows, vocabulary))
    names, slopes = np.char.add("w", np.arange(vocabulary).astype(str)), rng.normal(0, 0.4, vocabulary)
    score = expit(matrix @ slopes)
    text = [" ".join(row) for row in names[words].tolist()]
    _write(pd.DataFrame({"text": text, "y_true": (rng.random(rows) < score) * 1, "y_score": score}), folder)
    for name, part in _parts(rows).items():
        sparse.save_npz(folder / f"{name}_features.npz", matrix[part])
    (folder / "feature_names.txt").write_text("\n".join(names))
    pd.DataFrame({"feature": names, "coefficient": slopes}).to_csv(folder / "coefficients.csv", index=False)


def log(folder, lines):
    progress, noise = np.linspace(0.01, 1, lines), np.random.default_rng(0).normal(0, 0.01, (2, lines))
    losses = {"loss": np.exp(-3 * progress) + noise[0] + 0.1, "val_loss": 0.4 + (progress - 0.6) ** 2 + noise[1]}
    pd.DataFrame({"step": np.arange(lines), **losses}).round(5).to_csv(folder / "history.csv", index=False)
