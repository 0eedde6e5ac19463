"""A classifier's labels, predictions and scores, brought to one set of classes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING
from reportgen.inputs import names
from reportgen.inputs.infer import classes as vocabularies
from reportgen.inputs.infer import scores, tasks
from reportgen.inputs.infer.class_columns import find_class_scores
from reportgen.inputs.infer.classes import Answers, Classes, conventional_pair, in_order
from reportgen.inputs.infer.roles import Roles
from reportgen.inputs.infer.scores import Scores
from reportgen.inputs.stack import Field
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.numerals import MISSING_MARKS

UNLIKELY_LUCK = 10  # mistakes that the probabilities expect; making none then has a chance of about e^-10


@dataclass(frozen=True, eq=False)
class Classified:
    vocabulary: Classes
    truth: Answers
    answers: Answers | None
    scores: Scores | None
    classes: tuple[str, ...] = ()

    @classmethod
    def read(cls, roles: Roles, label: Field, prediction: Field | None, listed: Sequence[str]) -> Classified:
        vocabulary = _vocabulary(roles, [label, prediction] if prediction else [label], listed)
        truth = _without_placeholders(Answers.of(label, vocabulary), roles)
        answers = Answers.of(prediction, vocabulary) if prediction else None
        seen = in_order({*truth.counts(), *(answers.counts() if answers else ())})
        listed = [vocabulary.listed(name) for name in listed]
        run = cls(vocabulary, truth, answers, _find_scores(roles, vocabulary, seen, listed, answers))
        if not (answers or run.scores):
            raise roles.no_predictions()
        seen = run._real_classes(roles, seen, listed)
        found = scores.with_true_classes(run.scores, seen, answers, roles.notes) if run.scores else None
        classes = listed or in_order({*seen, *(found.classes if found else ())})
        limits.check("classes", len(classes), roles.files)
        run = replace(run, scores=found, classes=tuple(classes))
        run._refuse_predictions_as_labels(roles)
        return run

    @property
    def has_lone_score(self) -> bool:
        return self.scores is not None and self.scores.values.shape[1] == 1

    @property
    def has_bare_score(self) -> bool:
        """One score that names no class."""
        return self.scores is not None and not self.scores.classes

    def error(self, name: str, problem: str) -> InputError:
        """At the first cell that holds this class."""
        return (self.answers if self.answers and name not in self.truth.counts() else self.truth).error(name, problem)

    def _real_classes(self, roles: Roles, seen: list[str], listed: Sequence[str]) -> list[str]:
        """Those that occur, without the words that mark a missing value."""
        named = {*listed, *(self.scores.classes if self.scores else ())}
        if roles.settings.positive in MISSING_MARKS:
            named.add(str(roles.settings.positive))
        two_only = self.has_lone_score and "confidence" not in roles.found
        missing = vocabularies.missing_words(self.truth, self.answers, named, two_only, roles.notes)
        if not set(self.truth.counts()) - missing:
            raise InputError(f"{self.truth.column.place} holds no labels. Fill it in, or name another with --label.")
        if self.answers:
            vocabularies.refuse_strangers(self.truth, self.answers, missing)
        seen = [name for name in seen if name not in missing]
        if listed and (strangers := in_order(set(seen) - set(listed))):
            raise self.error(strangers[0], f"is not among the {len(listed):,} listed classes. Correct the list.")
        return seen

    def _refuse_predictions_as_labels(self, roles: Roles) -> None:
        """AutoGluon and contest submissions name the prediction after the target. It would score as flawless."""
        if self.answers or not self.scores or "label" in roles.chosen:
            return
        values, classes = self.scores.values, self.scores.classes
        if self.has_lone_score:
            # A model that is merely perfect leaves a gap at the threshold.
            if not tasks.within_unit(values) or np.sum(abs(values - 0.5) < 0.05) < 3:
                return
            values, classes = np.column_stack([1 - values, values]), conventional_pair(self.classes) or ()
        elif self.scores.stem:
            return
        flawless = np.array_equal(self.truth.coded(classes), values.argmax(axis=1))
        certain = names.matches(self.truth.column.name, names.LABEL[:1])
        if flawless and not certain and np.sum(1 - values.max(axis=1)) > UNLIKELY_LUCK:
            raise InputError(
                f"{self.truth.column.place} is the likeliest class in every row, so it looks like the prediction, not "
                "the truth. Add the true labels as y_true, or confirm this column with --label."
            )


def _vocabulary(roles: Roles, columns: list[Field], listed: Sequence[str]) -> Classes:
    if roles.settings.task is None:
        vocabularies.refuse_multilabel(columns[0])
    for column in columns:
        limits.check("classes", len(column.levels[1]), f"{column.place},")
    return Classes([spelling for column in columns for spelling in column.levels[1]], listed)


def _without_placeholders(truth: Answers, roles: Roles) -> Answers:
    """Benchmarks hide a test split's labels by writing -1 in every row."""
    codes = truth.codes.copy()
    pieces = np.split(codes, np.cumsum(truth.column.sizes)[:-1])
    code = truth.names.index("-1") if "-1" in truth.names and "0" in truth.names else None
    hidden = [piece for piece in pieces if (piece == code).all()]
    if not hidden or sum(map(len, hidden)) != np.count_nonzero(codes == code):
        return truth
    for piece in hidden:
        piece[:] = MISSING
    roles.notes.assume("A table whose every label is -1 is read as having no labels.")
    return replace(truth, codes=codes)


def _find_scores(
    roles: Roles, vocabulary: Classes, seen: list[str], listed: Sequence[str], answers: Answers | None
) -> Scores | None:
    words = [name for name in seen if name not in MISSING_MARKS]
    candidates = list(dict.fromkeys([*seen, *(conventional_pair(words) or ()), *listed]))
    fractional = None if "score" in roles.chosen else roles.found.get("score")
    if found := find_class_scores(roles, vocabulary, candidates, answers):
        roles.found.pop("confidence", None)
        roles.found["score"] = found.columns[0]
    elif column := roles.found.get("confidence") or _score_column(roles, answers):
        roles.found["score"] = column
        found = scores.from_column(column, listed, vocabulary)
    if found:
        _refuse_other_layouts(roles, found)
    if fractional and roles.found["score"] is not fractional:
        roles.notes.left_out[fractional.name] = "another form of the model's scores"
    return found


def _refuse_other_layouts(roles: Roles, found: Scores) -> None:
    """A split whose scores are written another way would otherwise seem to have none."""
    for column in roles.stack:
        is_score = names.matches(column.name, (*names.SCORE[:-1], names.PROBABILITY, names.CLASS_LOGIT))
        if is_score and not any(map(column.meets, found.columns)) and not roles.stack.is_feature_file_column(column):
            raise InputError(
                f"{column.place} holds scores, but {found.columns[0].given[0].table.name} has them in {found.title}. "
                "Use the same columns in every split."
            )


def _score_column(roles: Roles, answers: Answers | None) -> Field | None:
    """The one column that holds the scores, from the most certain names to the least."""
    target = roles.found["label"].key

    def filled(column: Field) -> bool:
        return not column.is_empty

    def agrees(column: Field) -> bool:
        return filled(column) and column.is_numeric and (not answers or tasks.separates(column.numbers(), answers))

    return (
        roles.find("score", (names.exactly(f"{target}_probabilities"), *names.SCORE[:-1]), filled)
        or (roles.find("confidence", (*names.CONFIDENCE, *_ludwigs_confidence(roles)), filled) if answers else None)
        or roles.find(
            "score",
            (names.DOUBTFUL_SCORE, names.exactly("prediction_score")),
            lambda c: tasks.could_be_score(c, answers),
        )
        or roles.find("score", (names.PROBABILITY,), agrees)
        or (roles.find("score", _named_like_prediction(roles), agrees) if answers else None)
        or (roles.find("score", (names.NAMED_SCORE,), lambda c: _is_thresholded(c, answers)) if answers else None)
    )


def _named_like_prediction(roles: Roles) -> list[re.Pattern[str]]:
    """`svm_score` beside `svm_pred`."""
    match = names.TARGET_PREDICTION.fullmatch(roles.found["prediction"].key)
    return [names.exactly(f"{match[1]}_score")] if match and match[1] else []


def _is_thresholded(column: Field, answers: Answers) -> bool:
    """Whether the rows predicted positive are just those with the higher values, which lie within 0 and 1."""
    pair = conventional_pair(answers.counts())
    if not pair or not column.is_numeric:
        return False
    values, codes = column.numbers(), answers.coded(pair)
    low, high = (values[(codes == code) & np.isfinite(values)] for code in (0, 1))
    if min(len(low), len(high)) < 5:  # so few could be apart by chance
        return False
    return low.max() <= high.min() and tasks.has_fractions(values) and tasks.within_unit(values)


def _ludwigs_confidence(roles: Roles) -> list[re.Pattern[str]]:
    target = roles.found["label"].key
    return [names.exactly(f"{target}_probability")] if roles.found["prediction"].key == f"{target}_predictions" else []
