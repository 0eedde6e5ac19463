"""The predictions and scores of a run with several labels to a row."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema, Use
from reportgen.core.spelling import is_whole
from reportgen.inputs import lists, names, values
from reportgen.inputs.answers import check_class_count
from reportgen.inputs.evidence import BY_NAME, Evidence, assume, claim
from reportgen.inputs.field import Field
from reportgen.inputs.infer.label_sets import marks_in, separator_in
from reportgen.inputs.infer.prediction import no_predictions
from reportgen.inputs.infer.scores import Scores, kind_of, of_column, of_family, of_pairs
from reportgen.inputs.infer.vocabulary import in_order, shown
from reportgen.inputs.subjects import reading_of, without, words


def settle_multilabel(evidence: Evidence) -> Schema:
    if evidence.settings.positive is not None:
        raise InputError("--positive is given, but each row has any number of labels. Remove it.")
    spellings = _numbered(evidence)
    true = [spellings.get(name, name) for name in evidence.decided.classes]
    hard, soft = _families(evidence, true)
    predicted, predicted_names, listed_scores = _prediction(evidence, hard, spellings)
    scores = _scores(evidence.given(predicted), listed_scores, soft, true)
    if not predicted.uses and scores is None:
        raise no_predictions(evidence)
    if predicted_names and true and not predicted_names & set(true):
        raise InputError(
            f"{evidence.stack.files}: the predicted labels ({shown(in_order(predicted_names))}) are not among the true "
            f"ones ({shown(true)}). Write both the same way, or list them in their numbers' order in classes.txt."
        )
    classes = _classes(evidence, true, {*predicted_names, *(scores.classes if scores else ())})
    labels = tuple(replace(use, spellings=spellings) for use in evidence.decided.having("label"))
    found = Schema(labels, classes=classes) + predicted
    if evidence.settings.task is None:
        found += assume(
            f"A row has any number of the {len(classes):,} labels, so the task is multilabel classification."
        )
    if scores is None:
        return found
    if scores.form != "pairs" and (unscored := in_order(set(classes) - set(scores.classes))):
        raise InputError(
            f"{evidence.stack.files}: the scores in {scores.title} have none for {shown(unscored)}. "
            "Name each column proba_LABEL, or list the labels in column order in classes.txt."
        )
    return found + scores.claimed() + kind_of(scores, evidence.is_chosen("score"), exclusive=False)


def _numbered(evidence: Evidence) -> dict[str, str]:
    """classes.txt names the labels that are listed by number."""
    listed = evidence.listed_classes
    return {} if any(map(is_whole, listed)) else {str(i): name for i, name in enumerate(listed)}


def _classes(evidence: Evidence, true: list[str], others: set[str]) -> tuple[str, ...]:
    listed = evidence.listed_classes
    if listed and (strangers := in_order({*true, *others} - set(listed))):
        raise InputError(f"{evidence.stack.files}: classes.txt lacks {shown(strangers)}. Correct the list.")
    is_ordered = bool(evidence.decided.having("label")[0].classes) and others <= set(true)
    classes = listed or tuple(true if is_ordered else in_order({*true, *others}))
    check_class_count(len(classes), evidence.stack.files)
    if not classes:
        raise InputError(f"{evidence.label.place} holds no labels. Fill it in, or name another with --label.")
    return classes


def _families(evidence: Evidence, true: list[str]) -> tuple[dict[str, Field], tuple[str, dict[str, Field]]]:
    """By label, the columns of predicted marks; and the stem and columns of the scores."""
    known = {reading_of(f"prob_{name}").key: name for name in true}
    if model := evidence.decided.model:  # of several side by side
        known |= {
            names.normal(form.format(model, key)): name
            for key, name in known.items()
            for form in ("{0}_{1}", "{1}_{0}")
        }
    families: dict[str, dict[str, Field]] = defaultdict(dict)
    for column in evidence.open_to("score"):
        reading = reading_of(column.name)
        if column.is_vectors or not (values.mostly_numbers(column) or values.holds_marks(column)):
            continue
        if reading.is_output and reading.subject:
            stem = names.normal(without(words(re.escape(reading.subject)), column.name))
            families[stem if stem != column.key else str(reading.kind)][known.get(reading.key, reading.subject)] = (
                column
            )
        elif reading.key in known:
            families[""][known[reading.key]] = column
    complete = {stem: family for stem, family in families.items() if 2 * len(family.keys() & set(true)) > len(true)}
    hard = {stem: family for stem, family in complete.items() if stem and all(map(values.holds_marks, family.values()))}
    soft = [(stem, f) for stem, f in complete.items() if not all(map(values.holds_marks, f.values()))]
    labelled = {name: column for name, column in next(iter(hard.values()), {}).items() if name in true}
    stem, family = min(soft, key=lambda item: names.LOGIT.match(item[0]) is not None, default=("", {}))
    if evidence.decided.having("label")[0].classes:  # the labels are all known, so other subjects are something else
        family = {name: column for name, column in family.items() if name in true}
    return labelled, (stem, family)


def _prediction(
    evidence: Evidence, family: dict[str, Field], spellings: Mapping[str, str]
) -> tuple[Schema, set[str], Field | None]:
    """The decisions, the labels that it names, and the column so named if it holds scores instead."""
    column = evidence.column("prediction") or evidence.find(
        "prediction", (*names.PREDICTION, names.LISTED_PREDICTION), _is_listing
    )
    if column is None:
        if family and (absent := set(evidence.decided.classes) - family.keys()) and not spellings:
            raise InputError(f"{evidence.stack.files}: no column predicts {shown(in_order(absent))}. Add one.")
        uses = tuple(Use(c.name, "prediction", "named after its label", classes=(name,)) for name, c in family.items())
        return Schema(uses), set(family), None
    reason = next((use.reason for use in evidence.decided.having("prediction")), BY_NAME)
    if column.is_vectors and (lists.holds_pairs(column) or _holds_fractions(column)):
        return Schema(), set(), column
    if column.is_vectors and (marks := marks_in(column)) is not None:
        classes = _positions(evidence, column, marks.shape[1])
        return claim(column, "prediction", reason, form="list", classes=classes), set(classes), None
    separator = evidence.decided.having("label")[0].separator or separator_in(column, certain=True)
    listed = {spellings.get(name, name) for name in lists.listed_names(column, separator)}
    return claim(column, "prediction", reason, form="names", separator=separator, spellings=spellings), listed, None


def _is_listing(column: Field) -> bool:
    return not column.is_empty and (column.is_vectors or not column.is_numeric or not reading_of(column.name).subject)


def _holds_fractions(column: Field) -> bool:
    return bool(column.head(50).str.contains(r"(?<![\w'\"])\d*\.\d*[1-9]|\de-\d").any())


def _positions(evidence: Evidence, column: Field, width: int) -> tuple[str, ...]:
    use = evidence.decided.having("label")[0]
    classes = evidence.listed_classes or (evidence.decided.classes if use.classes else tuple(map(str, range(width))))
    if len(classes) != width:
        raise InputError(f"{column.place} has {width} values per row, but there are {len(classes)} labels. Correct it.")
    return classes


def _scores(
    evidence: Evidence, column: Field | None, family: tuple[str, dict[str, Field]], true: list[str]
) -> Scores | None:
    column = evidence.column("score") or evidence.find("score", names.SCORE, lambda c: c.is_vectors) or column
    if column is None:
        return of_family(family[1], family[0], "named after its label") if family[1] else None
    if not column.is_vectors:
        raise InputError(
            f"{column.place} is one score, but there are {len(true)} labels. Give each a proba_LABEL column."
        )
    if lists.holds_pairs(column):
        return of_pairs(column, str, "labels with their scores", exclusive=False)
    return of_column(column, _positions(evidence, column, column.vectors().shape[1]), str, BY_NAME)
