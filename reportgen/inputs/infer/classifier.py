"""A classifier's labels, predictions and scores, brought to one set of classes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.schema import NO_CLASS, Schema, Use
from reportgen.inputs import lists, names, values
from reportgen.inputs.answers import check_class_count
from reportgen.inputs.evidence import Evidence, assume
from reportgen.inputs.field import Field
from reportgen.inputs.infer import vocabulary as vocabularies
from reportgen.inputs.infer.prediction import no_predictions
from reportgen.inputs.infer.score_search import find_scores
from reportgen.inputs.infer.scores import Scores, with_true_classes
from reportgen.inputs.infer.vocabulary import ClassColumn, Vocabulary, in_order
from reportgen.inputs.one_hot import class_column
from reportgen.inputs.positive import conventional_pair
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.inputs.unsettled import unsupported

UNLIKELY_LUCK = 10  # mistakes that the probabilities expect; making none then has a chance of about e^-10


@dataclass(frozen=True, eq=False)
class Classifier:
    vocabulary: Vocabulary
    truth: ClassColumn
    prediction: ClassColumn | None
    scores: Scores | None
    classes: tuple[str, ...]
    decisions: Schema  # made on the way

    def error(self, name: str, problem: str) -> InputError:
        """At the first cell that holds this class."""
        return (self.prediction if self.prediction and name not in self.truth.counts else self.truth).error(
            name, problem
        )

    def spelled(self, evidence: Evidence, classes: Sequence[str]) -> Schema:
        """Says what every cell of the label, the prediction and the scores means."""
        known, uses = {*classes, NO_CLASS}, list[Use]()
        for own in filter(None, (evidence.decided.having("label"), evidence.decided.having("prediction"))):
            name_of = _namer(self.vocabulary, own[0].spellings)
            meanings = ((text, name_of(text)) for text in sorted(class_column(evidence.stack, own).levels[1]))
            spellings = {t: name if name in known else None for t, name in meanings if t != name or name not in known}
            if "" in own[0].spellings:  # an empty cell is no level
                spellings[""] = own[0].spellings[""]
            uses += [replace(use, spellings=spellings) for use in own]
        if self.scores is None:
            return Schema(tuple(uses))
        listed = lists.listed_names(self.scores.columns[0]) if self.scores.form == "pairs" else ()
        return Schema(tuple(uses)) + self.scores.claimed({text: self.vocabulary.name(text) for text in sorted(listed)})


def read_classifier(evidence: Evidence) -> Classifier:
    vocabulary, truth, prediction = _class_columns(evidence)
    listed = [vocabulary.listed(name) for name in evidence.listed_classes]
    ignored = vocabularies.placeholders(truth, listed)
    truth = truth.without(ignored)
    if prediction:
        prediction = prediction.without({NO_CLASS, *ignored, *vocabularies.failed_predictions(truth, prediction)})
    scores, spare = find_scores(evidence, vocabulary, _seen(truth, prediction), listed, prediction)
    if not (prediction or scores):
        raise no_predictions(evidence)
    named = {*listed, *(scores.classes if scores else ())}
    if evidence.settings.positive in MISSING_MARKS:
        named.add(str(evidence.settings.positive))
    two_only = scores is not None and scores.is_lone and not scores.is_confidence
    missing, said = vocabularies.missing_words(truth, prediction.counts if prediction else {}, named, two_only)
    truth, prediction = truth.without(missing), prediction and prediction.without(missing)
    if not truth.counts:
        raise InputError(f"{truth.column.place} holds no labels. Fill it in, or name another with --label.")
    if prediction:
        vocabularies.refuse_strangers(truth, prediction)
    seen = _seen(truth, prediction)
    found = Classifier(vocabulary, truth, prediction, scores, tuple(seen), spare + assume(*ignored.values()) + said)
    if listed and (strangers := in_order(set(seen) - set(listed))):
        raise found.error(strangers[0], f"is not among the {len(listed):,} listed classes. Correct the list.")
    if scores:
        scores, said = with_true_classes(scores, seen, prediction)
        found = replace(found, scores=scores, decisions=found.decisions + said)
    found = replace(found, classes=tuple(listed or in_order({*seen, *(scores.classes if scores else ())})))
    check_class_count(len(found.classes), evidence.stack.files)
    if not evidence.is_chosen("label"):
        _refuse_predictions_as_labels(found)
    return found


def _seen(truth: ClassColumn, prediction: ClassColumn | None) -> list[str]:
    return in_order({*truth.counts, *(prediction.counts if prediction else ())})


def _namer(vocabulary: Vocabulary, meanings: Mapping[str, str | None]) -> Callable[[str], str]:
    return lambda text: vocabulary.name(meanings.get(text) or text)


def _class_columns(evidence: Evidence) -> tuple[Vocabulary, ClassColumn, ClassColumn | None]:
    label, prediction = evidence.label, evidence.column("prediction")
    if prediction and evidence.settings.task is None:
        _refuse_generation(label, prediction)
    meanings = {label: evidence.decided.having("label")[0].spellings}
    if prediction:
        meanings[prediction] = evidence.decided.having("prediction")[0].spellings
    for column, own in meanings.items():
        check_class_count(len(column.levels[1]) - len(own), f"{column.place},")
    spellings = [word for column, own in meanings.items() for word in vocabularies.by_frequency(column, own)]
    vocabulary = Vocabulary([word for word in spellings if word != NO_CLASS], evidence.listed_classes)
    truth, *predicted = (ClassColumn.of(column, _namer(vocabulary, own)) for column, own in meanings.items())
    return vocabulary, truth, next(iter(predicted), None)


def _refuse_generation(label: Field, prediction: Field) -> None:
    """Sentences that seldom recur, and that the predictions seldom match."""
    codes, levels = label.levels
    if len(levels) <= max(5, 0.5 * np.count_nonzero(codes >= 0)) or label.is_numeric:
        return
    if np.average(levels.str.count(" "), weights=label.counts) >= 2 and prediction.levels[1].isin(levels).mean() < 0.5:
        remedy = "To count only exact matches as right, pass --task multiclass."
        raise unsupported(f"{label.place} holds free text", "text generation", remedy)


def _refuse_predictions_as_labels(found: Classifier) -> None:
    """AutoGluon and contest submissions name the prediction after the target. It would score as flawless."""
    if found.prediction or not found.scores or names.matches(found.truth.column.name, names.LABEL[:1]):
        return
    given, classes = found.scores.values, found.scores.classes
    if found.scores.is_lone:
        # A model that is merely perfect leaves a gap at the threshold.
        if not values.within_unit(given) or np.sum(abs(given - 0.5) < 0.05) < 3:
            return
        given, classes = np.column_stack([1 - given, given]), conventional_pair(found.classes) or ()
    elif found.scores.stem:
        return
    flawless = np.array_equal(found.truth.coded(classes), given.argmax(axis=1))
    if flawless and np.sum(1 - given.max(axis=1)) > UNLIKELY_LUCK:
        raise InputError(
            f"{found.truth.column.place} is the likeliest class in every row, so it looks like the prediction, not "
            "the truth. Add the true labels as y_true, or confirm this column with --label."
        )
