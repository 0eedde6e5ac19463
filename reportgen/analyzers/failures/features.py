"""Which features carry the signal, and which carry nothing."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.failures.small_groups import parts_few
from reportgen.core.blocks import Bar, BarChart, Block, Share, Table, Text
from reportgen.core.record import Record, optional
from reportgen.core.run import Coefficients
from reportgen.stats.binning import is_numeric
from reportgen.study import Study
from reportgen.wording import listing, percent, plural, quote

MOST_DRAWN, MOST_LISTED = 12, 100
REDUNDANT = 0.98  # a correlation at which one feature adds next to nothing to the other
MOST_CORRELATED, CORRELATED_ROWS, FEWEST_CORRELATED_ROWS = 1000, 3000, 20


@dataclass(frozen=True)
class Values(Record):
    association: dict[str, float] | None = optional()
    zero_coefficients: int | None = optional()
    constant: list[str] | None = optional()
    redundant: list[tuple[str, str, float]] | None = optional()
    missing: dict[str, float] | None = optional()


def analyze(study: Study) -> Result:
    sample, coefficients = study.sample, study.run.coefficients
    if not sample.described and coefficients is None:
        raise Skipped("Supply the features, or the model's coefficients.")
    blocks: list[Block] = []
    sentences: list[str] = []
    values = Values()
    if strongest := list(sample.strongest.items()):
        bars = [Bar(name, strength) for name, strength in strongest[:MOST_DRAWN]]
        title = f"{quote(strongest[0][0])} is most associated with the label"
        blocks.append(BarChart(title, "Association with the label (0 to 1)", bars))
        sentences.append(f"{title}.")
        values = replace(values, association=dict(strongest[:MOST_LISTED]))
    if coefficients is not None:
        blocks += _coefficient_chart(study, coefficients)
        zero = int(np.count_nonzero(~coefficients.weights.any(axis=1)))
        values = replace(values, zero_coefficients=zero)
        if zero:
            sentences.append(
                f"{zero:,} of {len(coefficients.names):,} coefficients are exactly zero, so those features are unused."
            )
            blocks += _zero_list(study, coefficients)
    idle: list[str] = []
    if sample.described:
        constant, missing = _constant_and_missing(study)
        redundant = _redundant(study)
        values = replace(values, constant=constant, redundant=redundant, missing=missing)
        sentences += _upkeep(constant, redundant, missing)
        blocks += _upkeep_tables(redundant, missing)
        idle = ["the constant features"] * bool(constant) + ["one of each redundant pair"] * bool(redundant)
    return Result(
        " ".join(sentences or ["Only the coefficients were given."])
        + (sample.note(sample.described) if sample.described else ""),
        f"Try dropping {listing(idle)}." if idle else "",
        blocks,
        values=values,
    )


def _deviations(study: Study, names: tuple[str, ...]) -> np.ndarray:
    """Each coefficient's feature's standard deviation; NaN where its values were not given."""
    if not study.sample.described:
        return np.full(len(names), np.nan)
    split, known = study.run.splits[study.sample.described], {}
    if split.sparse is not None:
        means, squares = (np.asarray(matrix.mean(axis=0)).ravel() for matrix in (split.sparse, split.sparse.power(2)))
        deviations = np.sqrt(np.maximum(squares - means**2, 0))
        if names == study.run.sparse_names:
            return deviations
        known = dict(zip(study.run.sparse_names, deviations.tolist(), strict=True))
    for name in split.features:
        column = study.sample.splits[split.name].columns[name]
        if is_numeric(column):
            known[name] = float(column.std(ddof=0))
        else:
            for level, share in column.value_counts(normalize=True).head(MOST_CORRELATED).items():
                known |= {f"{name}{joint}{level}": float(np.sqrt(share * (1 - share))) for joint in "_="}
    return np.array([known.get(name, np.nan) for name in names])


def _is_common(study: Study, names: list[str]) -> bool:
    """Whether these are all whole columns or frequent words, and not a level or a word of a few rows."""
    return set(names) <= {*study.sample.features, *study.sample.context}


def _coefficient_chart(study: Study, coefficients: Coefficients) -> list[Block]:
    deviations = _deviations(study, coefficients.names)
    scaled = not np.isnan(deviations).all()
    weights = np.nan_to_num(coefficients.weights * deviations[:, None]) if scaled else coefficients.weights
    column = np.abs(weights).argmax(axis=1)
    largest = weights[np.arange(len(weights)), column]
    order = [index for index in np.argsort(-np.abs(largest), kind="stable")[:MOST_DRAWN] if largest[index]]
    if not order:
        return []
    names = [coefficients.names[index] for index in order]
    classes = [f" → {study.run.classes[column[index]]}" if weights.shape[1] > 1 else "" for index in order]
    return [
        BarChart(
            f"{quote(names[0])} has the largest " + ("effect on the score" if scaled else "coefficient"),
            "Coefficient × standard deviation" if scaled else "Coefficient as given; units may differ",
            [Bar(name + of, float(largest[index])) for name, of, index in zip(names, classes, order, strict=True)],
            private=not _is_common(study, names),
        )
    ]


def _zero_list(study: Study, coefficients: Coefficients) -> list[Block]:
    names = [coefficients.names[index] for index in np.flatnonzero(~coefficients.weights.any(axis=1))]
    text = f"Set to zero: {listing([quote(name) for name in names], MOST_DRAWN)}."
    return [Text(text, private=not _is_common(study, names[:MOST_DRAWN]))]


def _constant_and_missing(study: Study) -> tuple[list[str], dict[str, float]]:
    split, constant, missing = study.run.splits[study.sample.described], [], {}
    for name, column in split.feature_columns.items():
        values = column.to_numpy() if is_numeric(column) else column.cat.codes.to_numpy()
        absent = np.count_nonzero(np.isnan(values) if is_numeric(column) else values < 0)
        if absent and not (study.settings.redact and parts_few([absent, split.rows - absent])):
            missing[name] = absent / split.rows
        if absent == split.rows or (not absent and values[0] == values[-1] and values.min() == values.max()):
            constant.append(name)
    return constant, dict(sorted(missing.items(), key=lambda item: -item[1])[:MOST_LISTED])


def _redundant(study: Study) -> list[tuple[str, str, float]]:
    sampled = study.sample.splits[study.sample.described]
    names = study.sample.shared(list(study.sample.strongest) or study.sample.features, study.sample.described)
    names = [name for name in names if is_numeric(sampled.columns[name])][:MOST_CORRELATED]
    if len(names) < 2 or len(sampled.rows) < FEWEST_CORRELATED_ROWS:
        return []
    matrix = np.array([sampled.columns[name].to_numpy()[:CORRELATED_ROWS] for name in names], float)
    present = ~np.isnan(matrix)
    matrix = np.where(
        present,
        matrix - np.nansum(matrix, axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1),
        0,
    )
    norms = np.linalg.norm(matrix, axis=1, keepdims=True)
    matrix /= np.where(norms > 0, norms, 1)
    correlation = np.triu(matrix @ matrix.T, 1)
    pairs = np.argwhere(np.abs(correlation) >= REDUNDANT)[:MOST_LISTED]
    return [(names[first], names[second], float(correlation[first, second])) for first, second in pairs]


def _upkeep(constant: list[str], redundant: list[tuple[str, str, float]], missing: dict[str, float]) -> list[str]:
    sentences = []
    if constant:
        sentences.append(f"Constant: {listing([quote(name) for name in constant])}.")
    if redundant:
        first, second, _ = redundant[0]
        sentences.append(f"Redundant: {plural(len(redundant), 'pair')}, such as {quote(first)} and {quote(second)}.")
    if missing:
        name, share = next(iter(missing.items()))
        sentences.append(
            f"Values are missing in {plural(len(missing), 'feature')}, most in {quote(name)} ({percent(share)})."
        )
    return sentences or ["No feature is constant or redundant."]


def _upkeep_tables(redundant: list[tuple[str, str, float]], missing: dict[str, float]) -> list[Table]:
    shares = [(name, Share(share)) for name, share in missing.items()]
    tables = [
        Table("Redundant features", ["Feature", "Repeats", "Correlation"], redundant[:20], folded=True),
        Table("Missing values", ["Feature", "Missing"], shares[:20], folded=True),
    ]
    return [table for table in tables if table.rows]


ANALYZER = Analyzer(
    "features",
    "Features",
    "Association is Cramér's V, or the correlation ratio for regression, of each feature alone: it is no proof of "
    "cause, nor that the model uses it. A coefficient times its feature's deviation can be compared across units.",
    analyze,
    needs=[needs.one_answer],
)
