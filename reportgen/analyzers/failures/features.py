"""Which features the model relies on, and which carry nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.failures.coefficients import Term, coefficient_tables, shared_terms, sign_sentences, terms_of
from reportgen.analyzers.failures.reliance import Reliance, reliance_chart, reliance_of, shareable
from reportgen.core.blocks import Bar, BarChart, Block, Share, Table, Text
from reportgen.core.record import Record, optional
from reportgen.core.run import Coefficients
from reportgen.stats.binning import is_numeric
from reportgen.stats.correlation import correlations
from reportgen.study import Study
from reportgen.study.small_groups import parts_few
from reportgen.wording import listing, number, percent, plural, quote

MOST_DRAWN, MOST_LISTED = 12, 100
REDUNDANT = 0.98  # a correlation at which one feature adds next to nothing to the other
CORRELATED = 0.9  # from here a model can use either of two features for the other
MOST_CORRELATED, CORRELATED_ROWS, FEWEST_CORRELATED_ROWS = 1000, 3000, 20

Pair = tuple[str, str, float]  # two features and their correlation


@dataclass(frozen=True)
class Values(Record):
    association: dict[str, float] | None = optional()
    importance: dict[str, float] | None = optional()
    importance_method: str | None = optional()
    coefficients: list[Term] | None = optional()
    zero_coefficients: int | None = optional()
    constant: list[str] | None = optional()
    redundant: list[Pair] | None = optional()
    correlated: list[Pair] | None = optional()
    missing: dict[str, float] | None = optional()


@dataclass(frozen=True)
class Part:
    sentences: Sequence[str] = ()
    blocks: Sequence[Block] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    advice: str = ""


def analyze(study: Study) -> Result:
    sample, model, reliance = study.sample, study.run.coefficients, reliance_of(study)
    if not sample.described and model is None and reliance is None:
        raise Skipped("Supply the features, or the model's coefficients.")
    model = model or (reliance.linear if reliance else None)  # a pipeline's are known only to its explainer
    terms = terms_of(study, model, reliance) if model else []
    parts = [
        _importance(study, reliance),
        _coefficients(study, model, terms, reliance) if model else Part(),
        _condition(study, any(term.is_entangled for term in terms)) if sample.described else Part(),
    ]
    sentences = [sentence for part in parts for sentence in part.sentences if sentence]
    return Result(
        " ".join(sentences or ["The features themselves were not given."])
        + (sample.note(sample.described) if sample.described else ""),
        " ".join(part.advice for part in parts if part.advice),
        [block for part in parts for block in part.blocks],
        values=Values(**{key: value for part in parts for key, value in part.values.items()}),
    )


def _importance(study: Study, reliance: Reliance | None) -> Part:
    """What the model relies on or, where nothing says, what goes with the label."""
    strongest = list(study.sample.strongest.items())
    values: dict[str, Any] = {"association": dict(strongest[:MOST_LISTED]) or None}
    if reliance:
        shares = {name: reliance.shares[name] for name in shareable(study, reliance.shares)[:MOST_LISTED]}
        values |= {"importance": shares, "importance_method": reliance.method}
        charts, sentence = reliance_chart(study, reliance)
        if charts:
            return Part([sentence], charts, values)
    if not strongest:
        return Part(values=values)
    bars = [Bar(name, strength) for name, strength in strongest[:MOST_DRAWN]]
    title = f"{quote(strongest[0][0])} is most associated with the label"
    return Part([f"{title}."], [BarChart(title, "Association with the label (0 to 1)", bars)], values)


def _coefficients(study: Study, model: Coefficients, terms: Sequence[Term], reliance: Reliance | None) -> Part:
    shared, zero = shared_terms(study, terms), int(np.count_nonzero(~model.weights.any(axis=1)))
    sentences = sign_sentences(shared)
    blocks = [] if reliance else _coefficient_chart(study, model)
    blocks += coefficient_tables(study, terms)
    if zero:
        sentences.append(
            f"{zero:,} of {len(model.names):,} coefficients are exactly zero, so those features are unused."
        )
        blocks += _zero_list(study, model)
    advice = "Before giving a sign as a reason, drop or combine the correlated inputs, or add a ridge penalty."
    is_unsure = any(term.contradicts and term.is_entangled for term in shared)
    return Part(sentences, blocks, {"coefficients": shared, "zero_coefficients": zero}, advice * is_unsure)


def _condition(study: Study, is_entangled: bool) -> Part:
    """`is_entangled` says that the coefficients' sentences already tell of correlated inputs."""
    (constant, missing), pairs = _constant_and_missing(study), _correlated(study)
    redundant = [pair for pair in pairs if abs(pair[2]) >= REDUNDANT]
    sentences = _upkeep(constant, redundant, missing)
    if pairs and not redundant and not is_entangled:
        first, second, closeness = pairs[0]
        sentences.append(
            f"Closely correlated: {plural(len(pairs), 'pair')}, such as {quote(first)} and {quote(second)} "
            f"({number(closeness, 2)}), which can trade importance."
        )
    if not sentences and not is_entangled:
        sentences.append("No feature is constant or redundant.")
    idle = ["the constant features"] * bool(constant) + ["one of each redundant pair"] * bool(redundant)
    values = {"constant": constant, "redundant": redundant, "correlated": pairs, "missing": missing}
    return Part(sentences, _upkeep_tables(pairs, missing), values, f"Try dropping {listing(idle)}." if idle else "")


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
    return shareable(study, names) == names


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
        values = column.to_numpy() if is_numeric(column) else column.array.codes
        absent = np.count_nonzero(np.isnan(values) if is_numeric(column) else values < 0)
        if absent and not (study.settings.redact and parts_few([absent, split.rows - absent])):
            missing[name] = absent / split.rows
        if absent == split.rows or (not absent and values[0] == values[-1] and values.min() == values.max()):
            constant.append(name)
    return constant, dict(sorted(missing.items(), key=lambda item: -item[1])[:MOST_LISTED])


def _correlated(study: Study) -> list[Pair]:
    sampled = study.sample.splits[study.sample.described]
    names = study.sample.shared(list(study.sample.strongest) or study.sample.features, study.sample.described)
    names = [name for name in names if is_numeric(sampled.columns[name])][:MOST_CORRELATED]
    if len(names) < 2 or len(sampled.rows) < FEWEST_CORRELATED_ROWS:
        return []
    matrix = np.triu(correlations(np.array([sampled.columns[n].to_numpy()[:CORRELATED_ROWS] for n in names], float)), 1)
    pairs = np.argwhere(np.abs(matrix) >= CORRELATED)
    pairs = pairs[np.argsort(-np.abs(matrix[tuple(pairs.T)]).round(9), kind="stable")[:MOST_LISTED]]
    return [(names[first], names[second], float(matrix[first, second])) for first, second in pairs]


def _upkeep(constant: list[str], redundant: list[Pair], missing: dict[str, float]) -> list[str]:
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
    return sentences


def _upkeep_tables(pairs: list[Pair], missing: dict[str, float]) -> list[Table]:
    shares = [(name, Share(share)) for name, share in missing.items()]
    tables = [
        Table("Correlated features", ["Feature", "With", "Correlation"], pairs[:20], folded=True),
        Table("Missing values", ["Feature", "Missing"], shares[:20], folded=True),
    ]
    return [table for table in tables if table.rows]


ANALYZER = Analyzer(
    "features",
    "Features",
    "Importance is a feature's mean effect on the model's output, as a share of all features'. Association is with "
    "the label, of each feature alone. Neither proves a cause.",
    analyze,
    needs=[needs.one_answer],
)
