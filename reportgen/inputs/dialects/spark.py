"""Spark ML: a model predicts the numbers that StringIndexer gave the classes, which go by frequency."""

from __future__ import annotations

import re

import numpy as np

from reportgen.core.schema import Schema
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, assume, claim, leave_out
from reportgen.inputs.field import Field
from reportgen.wording import quote

_INDEXED = re.compile(r".*(index|idx|encoded).*")


def recognise(evidence: Evidence) -> Schema:
    free = evidence.free
    prediction, probability = free.get("prediction"), free.get("probability") or free.get("rawPrediction")
    if prediction is None or probability is None or not probability.is_vectors:
        return Schema()
    label = evidence.column("label") or evidence.find("label", names.LABEL)
    if label is None or label.is_vectors:
        return Schema()
    numbers = [str(i) for i in range(probability.vectors().shape[1])]
    indexes = [
        column
        for column in free.values()
        if column is not label and _INDEXED.fullmatch(column.key) and _numbers_classes(column, label, numbers)
    ]
    if not indexes:
        return Schema()
    (codes, words), (own_codes, own_words) = indexes[0].levels, label.levels
    pairs = np.unique(np.column_stack([codes, own_codes])[(codes >= 0) & (own_codes >= 0)], axis=0)
    known = {words[code]: own_words[own] for code, own in pairs}
    spellings = {number: known.get(number, f"class {number}") for number in numbers}
    reason = f"Spark's class numbers, as in {quote(indexes[0].name)}"
    found = claim(prediction, "prediction", reason, spellings=spellings)
    if not evidence.has("score"):
        found += claim(probability, "score", reason, form="list", classes=tuple(spellings.values()))
    said = (
        f"The predictions number the classes as {quote(indexes[0].name)} does, and are named as in {quote(label.name)}."
    )
    return found + leave_out(indexes, "the label, spelled another way") + assume(said)


def _numbers_classes(column: Field, label: Field, numbers: list[str]) -> bool:
    return column.is_numeric and column.levels[1].isin(numbers).all() and values.same_partition(column, label)
