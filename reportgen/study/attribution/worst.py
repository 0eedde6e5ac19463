"""The most wrong rows, each with the features most responsible."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.core.blocks import Cell, Contribution, Example
from reportgen.core.record import Record, optional
from reportgen.core.run import Run, Split
from reportgen.stats.binning import date_of
from reportgen.study.attribution.explainer import Attribution, Explainer, has_class_outputs
from reportgen.study.attribution.shading import shaded
from reportgen.study.examples import as_given, id_of, name_of, place_of, with_values_as_given
from reportgen.study.scoring import own_points
from reportgen.tasks.scored import Scored
from reportgen.wording import plural

MOST_SHOWN, LEAST_PER_KIND = 20, 5  # the worst of all; a kind that has fewer among them is made up to this
SHOWN_LINES, LISTED_FEATURES = 5, 100  # on the page; in the JSON report


@dataclass(frozen=True)
class Push(Record):
    feature: str
    contribution: float


@dataclass(frozen=True)
class Neighbour(Record):
    row: int
    label: str | float | None
    similarity: float
    place: str


@dataclass(frozen=True)
class WorstRow(Record):
    row: int
    kind: str
    label: str | float | list[str]
    prediction: str | float | list[str]
    score: float | None
    id: str | None
    place: str
    contributions: Sequence[Push]
    reference: float | None = optional()
    other_contributions: float | None = optional()
    neighbours: Sequence[Neighbour] | None = optional()
    cause: str | None = optional()


def directions(errors: Scored) -> np.ndarray:
    return errors.task.error_directions(errors)


def wrongness(errors: Scored, scored: Scored, explainer: Explainer | None) -> tuple[np.ndarray, str]:
    """How wrong each error is, and that order in words."""
    if stated := errors.task.wrongness(errors, scored):
        return stated
    if explainer is not None and explainer.most_rows:
        parts = np.array_split(np.arange(len(errors)), -(-len(errors) // explainer.most_rows))
        totals = np.concatenate([explainer.explain(errors.take(part)).total for part in parts])
        if np.isfinite(totals).all():
            return directions(errors) * totals, "Largest total push towards the wrong answer first."
    return np.zeros(len(errors)), "Hard labels do not say which error is worse, so these are a random sample."


def highest(rows: Scored, values: np.ndarray, among: np.ndarray, most: int) -> np.ndarray:
    """The places `among` with the highest values, highest first. Ties do not depend on the rows' order."""
    if len(among) > most:
        among = among[values[among] >= np.partition(values[among], -most)[-most]]
    tiebreak = among if rows.ticket is None else rows.ticket[among]
    return among[np.lexsort((tiebreak, -values[among]))[:most]]


def most_wrong(errors: Scored, how_wrong: np.ndarray) -> Scored:
    """The worst MOST_SHOWN, and after them the worst of a kind that those would all but hide."""
    kinds, direction = errors.task.error_kinds, directions(errors)
    of_each = [highest(errors, how_wrong, np.flatnonzero(direction == sign), LEAST_PER_KIND) for sign in kinds]
    chosen = np.unique(np.concatenate([highest(errors, how_wrong, np.arange(len(errors)), MOST_SHOWN), *of_each]))
    return errors.take(highest(errors, how_wrong, chosen, len(chosen)))


def blamed_features(errors: Scored, attribution: Attribution) -> pd.DataFrame:
    """Per feature that pushes hardest towards some wrong answer: those errors, and their share of the weight."""
    push = attribution.contribution * directions(errors)[:, None]
    strongest = np.arange(len(errors)), push.argmax(axis=1)
    pushed = push[strongest] > 0
    feature, size = attribution.feature[strongest][pushed], len(attribution.names)
    counts, share = np.bincount(feature, minlength=size), np.bincount(feature, errors.weight[pushed], size)
    blamed = np.flatnonzero(counts)
    names = [attribution.names[index] for index in blamed.tolist()]
    table = pd.DataFrame({"feature": names, "errors": counts[blamed], "share": share[blamed] / errors.total}, blamed)
    return table.sort_values("share", ascending=False, kind="stable")


def explained_sample(errors: Scored, worst: Scored, explainer: Explainer) -> Scored:
    """All the errors if the method is cheap enough, else a seeded sample, else only the worst."""
    return errors.sample(explainer.most_rows) if explainer.most_rows else worst


@dataclass(frozen=True, eq=False)
class WorstRows:
    run: Run
    split: Split
    rows: Scored
    attribution: Attribution | None

    def records(self) -> list[WorstRow]:
        return [self._record(place) for place in range(len(self.rows))]

    def examples(self) -> list[Example]:
        return [self._example(place) for place in range(len(self.rows))]

    def _ranked(self, place: int) -> list[tuple[str, float]]:
        """The features that contribute anything, most responsible first."""
        if self.attribution is None:
            return []
        amounts = self.attribution.contribution[place]
        order = np.argsort(-amounts * directions(self.rows)[place], kind="stable")
        features = self.attribution.feature[place]
        return [(self.attribution.names[features[slot]], float(amounts[slot])) for slot in order if amounts[slot]]

    def _record(self, place: int) -> WorstRow:
        bare, ranked = self._bare_example(place), self._ranked(place)
        answers: list[str | float | list[str]] = [bare.label, bare.prediction]
        if self.rows.task.has_label_sets:
            sides = (self.rows.label[place], self.rows.prediction[place])
            answers = [[self.run.classes[code] for code in np.flatnonzero(side)] for side in sides]
        listed = [Push(*pair) for pair in ranked[:LISTED_FEATURES]]
        row, id = self.split.input_row(bare.row), id_of(self.split, bare.row)
        record = WorstRow(row, bare.kind, answers[0], answers[1], bare.score, id, bare.place, listed)
        if self.attribution is None:
            return record
        others = sum(amount for _, amount in ranked[LISTED_FEATURES:])
        return replace(record, reference=float(self.attribution.reference[place]), other_contributions=others)

    def _bare_example(self, place: int) -> Example:
        rows, task, row = self.rows, self.rows.task, int(self.rows.rows[place])
        label, prediction = (task.written(side[place], self.run.classes) for side in (rows.label, rows.prediction))
        kind, scores = task.error_kinds[int(directions(rows)[place])], task.shown_scores(rows)
        score = None if scores is None else own_points(self.run, float(scores[place]))
        return Example(row, kind, label, prediction, score, name_of(self.split, row), place=place_of(self.split, row))

    def _example(self, place: int) -> Example:
        bare, ranked = self._bare_example(place), self._ranked(place)
        text = None if self.split.text is None else self.split.text.iloc[bare.row]
        sign = int(directions(self.rows)[place])
        pieces = shaded(text, [(name, sign * amount) for name, amount in ranked]) if isinstance(text, str) else []
        return with_values_as_given(replace(bare, contributions=self._shown(place, ranked), text=pieces))

    def _shown(self, place: int, ranked: list[tuple[str, float]]) -> list[Contribution]:
        """The last line sums whatever else is needed to reach the score from the reference that the page states."""
        rest, titles = 0.0, []
        if self.attribution and has_class_outputs(self.rows) and np.isfinite(self.attribution.reference[place]):
            rest, titles = float(self.attribution.reference[place]), ["reference"]  # it differs by pair of classes
        most = SHOWN_LINES - (len(ranked) + len(titles) > SHOWN_LINES)
        row, sign = self.rows.rows[place], int(directions(self.rows)[place])
        shown = [Contribution(name, push, self._value(name, row), sign * push > 0) for name, push in ranked[:most]]
        titles += [plural(len(ranked) - most, "other feature")] * (len(ranked) > most)
        rest += sum(amount for _, amount in ranked[most:])
        return [*shown, Contribution(f"({' and '.join(titles)})", rest, misleads=sign * rest > 0)] if titles else shown

    def _value(self, feature: str, row: int) -> Cell:
        if feature not in self.split.features:
            return None
        value = self.split.features[feature].iloc[row]
        if pd.isna(value):
            return "missing"
        if feature in self.run.date_columns:
            return date_of(value)
        return as_given(value if isinstance(value, str) else float(str(value)))  # as text, a float32 keeps its digits
