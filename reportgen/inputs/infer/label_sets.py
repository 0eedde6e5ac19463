"""Labels given as lists, or as a mark per class. One class to a row is multiclass, and more is multilabel."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema, Use
from reportgen.inputs import lists, names, values
from reportgen.inputs.answers import check_class_count
from reportgen.inputs.column_values import truth_values
from reportgen.inputs.evidence import Evidence, claim
from reportgen.inputs.field import Field
from reportgen.inputs.infer.label import named_label, truths_by_subject
from reportgen.inputs.infer.vocabulary import in_order
from reportgen.inputs.subjects import model_beside, reading_of
from reportgen.inputs.tables.vectors import is_vectors
from reportgen.inputs.unsettled import unsupported

_SEPARATORS = "|;, "


def find_marked_labels(evidence: Evidence) -> Schema:
    """Columns of 0 and 1 that each have an output named after them: `joy` with `prob_joy`, `true_a` with `pred_a`."""
    if evidence.has("label", "prediction", "score") or named_label(evidence, names.LABEL[:-1]):
        return Schema()
    truths = truths_by_subject(evidence)
    subjects = {reading.key for c in evidence.open_to("score") if (reading := reading_of(c.name)).is_output}
    columns = [column for key, column in truths.items() if key in subjects] or _scored_by_models(truths, subjects)
    if len(columns) < 2 or not all(map(values.holds_marks, columns)):
        return Schema()
    marks = np.column_stack([truth_values(column) for column in columns])
    if len(columns) == 2 and np.array_equal(marks[:, 0], marks[:, 1], equal_nan=True):
        return Schema()
    titles = [reading_of(c.name).subject if reading_of(c.name).kind == "truth" else c.name for c in columns]
    pairs = zip(columns, titles, strict=True)
    uses = tuple(Use(c.name, "label", "marks one class with 0 or 1", classes=(title,)) for c, title in pairs)
    return Schema(uses) if _is_one_hot(evidence, marks) else Schema(uses, "multilabel", tuple(titles))


def _scored_by_models(truths: dict[str, Field], subjects: set[str]) -> list[Field]:
    """The columns for which two or more models each have an output: `bert_prob_joy` and `cnn_prob_joy`."""
    said = {word for subject in subjects for word in subject.split("_")}
    keys = [key for key in truths if said.issuperset(key.split("_"))]
    models = {key: {model_beside(subject, [key]) for subject in subjects} - {None} for key in keys}
    several = {key: own for key, own in models.items() if len(own) > 1}
    commonest = max(several.values(), key=list(several.values()).count, default=None)
    return [truths[key] for key, own in several.items() if own == commonest]


def settle_listed_labels(evidence: Evidence) -> Schema:
    """A label column that holds a list in each row."""
    uses, task = evidence.decided.having("label"), evidence.settings.task
    if uses[0].classes:
        return Schema()
    label = evidence.label
    listing_parts = tuple(part if part and is_vectors(part.table, part.name) else None for part in label.parts)
    if any(listing_parts) and (marks := marks_in(replace(label, parts=listing_parts))) is not None:
        classes = tuple(map(str, range(marks.shape[1])))
        if _is_one_hot(evidence, marks):
            return claim(label, "label", uses[0].reason, form="list", classes=classes)
        classes = _by_position(evidence, label, len(classes))
        return claim(label, "label", uses[0].reason, form="list", classes=classes) + Schema((), "multilabel", classes)
    if task not in (None, "multilabel") and label.is_text:
        return Schema()  # text in brackets may be the class's own name, such as the bin `(0, 10]`
    separator = separator_in(label, certain=task == "multilabel")
    if not separator and not _holds_lists(label) and task != "multilabel":
        return Schema()
    _refuse_other_lists(evidence, label)
    listed = lists.listed_names(label, separator)
    check_class_count(len(listed), f"{label.place},")
    found = claim(label, "label", uses[0].reason, form="names", separator=separator)
    return found + Schema((), "multilabel", tuple(in_order(listed)))


def marks_in(column: Field) -> np.ndarray | None:
    """Rows × classes, where every cell is a list of that many zeros and ones."""
    try:
        marks = column.vectors()
    except InputError:
        return None
    is_marks = marks.shape[1] > 1 and (np.isin(marks, (0, 1)) | np.isnan(marks)).all()
    return marks if is_marks else None


def separator_in(column: Field, certain: bool) -> str:
    """`cat|dog` is two classes if `cat` and `dog` also occur alone; `tench, Tinca tinca` is one."""
    if column.is_numeric or column.is_vectors:
        return ""
    known = set(column.levels[1][:5000])
    for separator in _SEPARATORS:
        compound = [[piece.strip() for piece in word.split(separator)] for word in known if separator in word]
        built = sum(known.issuperset(pieces) for pieces in compound)
        recurring = Counter(piece for pieces in compound for piece in pieces)
        recombined = separator in "|;" and len(compound) > len(recurring) and len({*map(len, compound)}) > 1
        if built > max(0 if separator in "|;" else 1, len(compound) / 2) or recombined:
            return separator
        if certain and compound and (separator != " " or built):
            return separator
    return ""


def _holds_lists(column: Field) -> bool:
    if not column.is_vectors or not column.is_text:
        return column.is_vectors
    head = column.head()
    return bool(head.str.contains("[, ]").any() or head.isin(["[]"]).any())


def _is_one_hot(evidence: Evidence, marks: np.ndarray) -> bool:
    totals = marks.sum(axis=1)
    is_one_each = bool((totals[~np.isnan(totals)] == 1).all())
    if not is_one_each and evidence.settings.task not in (None, "multilabel"):
        raise _not_one_class(evidence)
    return is_one_each and evidence.settings.task != "multilabel"


def _not_one_class(evidence: Evidence) -> InputError:
    return InputError(
        f"{evidence.stack.files}: the labels do not mark exactly one class in every row, so the task is not "
        f"{evidence.settings.task}. Pass --task multilabel, or name one label's column with --label."
    )


def _by_position(evidence: Evidence, label: Field, width: int) -> tuple[str, ...]:
    listed = evidence.listed_classes
    if listed and len(listed) != width:
        raise InputError(
            f"{label.place} has {width} marks per row, but {len(listed)} classes are listed. Correct the list."
        )
    return listed or tuple(map(str, range(width)))


def _refuse_other_lists(evidence: Evidence, label: Field) -> None:
    """Several quantities to a row, or a tag for each token."""
    cells = [lists.names_in(cell, "") for cell in label.head(200)] if label.is_vectors else []
    if any(re.fullmatch(r"-?\d*\.\d*(e[-+]?\d+)?", name) for cell in cells for name in cell):
        remedy = "Save one target's true values and predictions as columns of their own."
        raise unsupported(f"{label.place} holds several quantities in each row", "multi-output", remedy)
    if sum(len(set(cell)) < len(cell) for cell in cells) > 0.2 * len(cells):
        remedy = "Save a row for each token, with its sentence in a column named by --group."
        raise unsupported(f"{label.place} holds a sequence in each row", "sequence labelling", remedy)
    if evidence.settings.task not in (None, "multilabel"):
        raise _not_one_class(evidence)
