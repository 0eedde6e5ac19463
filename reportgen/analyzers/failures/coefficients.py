"""A linear model's coefficients, and which of their signs cannot be read at face value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from reportgen.analyzers.failures.reliance import Reliance, shareable
from reportgen.core.blocks import Cell, Table
from reportgen.core.record import Record
from reportgen.core.run import Coefficients
from reportgen.stats.correlation import correlations
from reportgen.stats.intervals import critical_z
from reportgen.study import Study
from reportgen.study.attribution.design import design_of
from reportgen.wording import listing, number, quote

INFLATED = 5.0  # a variance inflation factor: the others explain four fifths of the feature, as one at r = 0.89 would
LEAST_RELATION = 0.05  # a weaker correlation with the label has no sign to contradict
MOST_CHECKED, MOST_ROWS, ROWS_PER_FEATURE = 200, 5_000, 10
MOST_LISTED, MOST_KEPT = 30, 100  # on the page; in the JSON report
MOST_UNFOLDED = 12


@dataclass(frozen=True)
class Term(Record):
    feature: str
    coefficient: float
    of_class: str | None = None  # where each class has its own: the one with the largest
    correlation: float | None = None  # the feature's own, with the label
    inflation: float | None = None
    closest: tuple[str, float] | None = None  # the feature most correlated with it
    contradicts: bool = False

    @property
    def is_entangled(self) -> bool:
        return self.inflation is not None and self.inflation >= INFLATED


def terms_of(study: Study, model: Coefficients, reliance: Reliance | None) -> list[Term]:
    """The coefficients that are not zero, the most important first, or else the largest."""
    weights, shares = model.weights, reliance.shares if reliance else {}
    if study.run.task and study.task.has_positive_class and weights.shape[1] == 2:
        weights = np.diff(weights)
    column = np.abs(weights).argmax(axis=1)
    largest = weights[np.arange(len(weights)), column]
    share, size = np.fromiter(map(shares.get, model.names, repeat(0.0)), float), np.abs(largest)
    # A vocabulary has too many terms to rank them all, and most of them have no share.
    contenders = np.flatnonzero((share > 0) | (size >= np.sort(size)[-MOST_CHECKED:].min(initial=np.inf)))
    order = contenders[np.lexsort((-size[contenders], -share[contenders]))]
    order = order[largest[order] != 0][:MOST_CHECKED].tolist()
    if weights.shape[1] > 1:
        return [Term(model.names[i], float(largest[i]), study.run.classes[column[i]]) for i in order]
    # Coefficients may point at either class. Reproducing the scores settles which.
    verified = reliance.linear if reliance else None
    is_same = verified is not None and verified.names == model.names
    is_reversed = bool(verified.weights[:, 0] @ largest < 0) if verified and is_same else None
    checked = _checked(study, {model.names[i]: float(largest[i]) for i in order}, is_reversed)
    return [checked.get(model.names[i]) or Term(model.names[i], float(largest[i])) for i in order]


def _checked(study: Study, coefficients: Mapping[str, float], is_reversed: bool | None) -> dict[str, Term]:
    """The terms that are numeric columns. A level's sign depends on the level that it is measured from."""
    if not (described := study.sample.described):
        return {}
    split, labelled = study.run.splits[described], study.sample.labelled(described)
    rows = study.sample.splits[described].rows[labelled.positions[:MOST_ROWS]]
    every = list(coefficients)
    columns = {every[index]: values[rows] for index, values in design_of(study.run, split, every).numeric.items()}
    names = list(columns)[: len(rows) // ROWS_PER_FEATURE]
    if not names:
        return {}
    matrix = correlations(np.array([*(columns[name] for name in names), labelled.label[:MOST_ROWS]], float))
    among, own = matrix[:-1, :-1], matrix[-1, :-1]
    np.fill_diagonal(among, 1 + 1e-9)
    inverse = np.linalg.inv(among)
    signs = np.sign([coefficients[name] for name in names])
    if is_reversed is None:  # so they are read the way round that agrees with a ridge fit
        refit = np.linalg.solve(among + 0.01 * np.eye(len(own)), own)
        is_reversed = study.task.has_positive_class and bool(signs @ refit < 0)
    is_clear = np.abs(own) >= max(LEAST_RELATION, critical_z(len(names)) / len(rows) ** 0.5)
    contradicts = is_clear & (signs * own * (-1 if is_reversed else 1) < 0)
    np.fill_diagonal(among, 0)
    closest = np.abs(among).argmax(axis=1)
    return {
        name: Term(
            name,
            coefficients[name],
            correlation=float(own[i]),
            inflation=float(inverse[i, i]),
            closest=(names[closest[i]], float(among[i, closest[i]])) if len(names) > 1 else None,
            contradicts=bool(contradicts[i]),
        )
        for i, name in enumerate(names)
    }


def shared_terms(study: Study, terms: Sequence[Term]) -> list[Term]:
    safe = set(shareable(study, [term.feature for term in terms]))
    return [term for term in terms if term.feature in safe][:MOST_KEPT]


def sign_sentences(terms: Sequence[Term]) -> list[str]:
    sentences = []
    if wrong := [quote(term.feature) for term in terms if term.contradicts]:
        subject = "sign of {} contradicts its" if len(wrong) == 1 else "signs of {} contradict their"
        sentences.append(f"The {subject.format(listing(wrong))} own relation to the label.")
    if entangled := [term for term in terms if term.is_entangled and term.closest]:
        example = max(entangled, key=lambda term: (term.contradicts, abs(term.closest[1]) if term.closest else 0))
        assert example.closest
        sentences.append(
            f"{len(entangled):,} of the inputs {'is' if len(entangled) == 1 else 'are'} too correlated with others for "
            f"a single coefficient to be trusted, such as {quote(example.feature)} with {quote(example.closest[0])} "
            f"({number(example.closest[1], 2)})."
        )
    return sentences


def coefficient_tables(study: Study, terms: Sequence[Term]) -> list[Table]:
    allowed = shared_terms(study, terms) if study.settings.redact else terms
    chosen = {term.feature for term in sorted(allowed, key=lambda term: not term.contradicts)[:MOST_LISTED]}
    if not (listed := [term for term in allowed if term.feature in chosen]):
        return []
    columns: dict[str, list[Cell]] = {
        "Feature": [term.feature for term in listed],
        "Class": [term.of_class for term in listed],
        "Coefficient": [term.coefficient for term in listed],
        "Correlation with the label": [term.correlation for term in listed],
        "Variance inflation": [None if term.inflation is None else min(term.inflation, 1000.0) for term in listed],
        "Caution": [_caution(term) for term in listed],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    notes = ["The coefficients are as the model holds them, in the units of its inputs after any scaling."]
    notes += ["Each feature's largest is shown."] * ("Class" in columns)
    notes += [f"These are the first {len(listed)}."] * (len(listed) < len(terms))
    table = Table(
        "Coefficients",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        " ".join(notes),
        folded=len(listed) > MOST_UNFOLDED or not any(term.contradicts for term in listed),
        private=len(shared_terms(study, listed)) < len(listed),
    )
    return [table]


def _caution(term: Term) -> str:
    return "; ".join(["opposite sign"] * term.contradicts + ["correlated"] * term.is_entangled)
