"""The most wrong rows, each with the features most responsible."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.blocks import Cell, Contribution, Example
from reportgen.core.run import Run, Split
from reportgen.study.attribution.explainer import Attribution, Explainer
from reportgen.study.attribution.shading import shaded
from reportgen.study.sample import sample_rows
from reportgen.tasks.scored import Scored
from reportgen.wording import plural

PER_KIND = 10  # so the ten most wrong overall are always among them
SHOWN_LINES, LISTED_FEATURES = 5, 100  # on the page; in the JSON report
KINDS = {
    "binary": {1: "false positive", -1: "false negative"},
    "regression": {1: "too high", -1: "too low"},
    "multiclass": {1: "wrong class"},
}


def directions(errors: Scored) -> np.ndarray:
    """Per row, the sign of a contribution that pushes towards the wrong answer; a key of KINDS."""
    if errors.task == "multiclass":
        return np.ones(len(errors), dtype=np.int8)
    return np.where(errors.prediction > errors.label, np.int8(1), np.int8(-1))


def wrongness(errors: Scored, scored: Scored, explainer: Explainer | None) -> tuple[np.ndarray, str]:
    """How wrong each error is, and that order in words."""
    if errors.task == "regression":
        return errors.loss, "Largest error first."
    if errors.scores is not None and errors.probabilities:
        return -errors.label_probability, "Lowest probability for the true class first."
    if errors.scores is not None and errors.task == "binary":
        assert scored.scores is not None
        positive = scored.prediction == 1
        edges = [scored.scores[positive].min(initial=np.inf), scored.scores[~positive].max(initial=-np.inf)]
        boundary = np.mean([edge for edge in edges if np.isfinite(edge)])
        return directions(errors) * (errors.scores - boundary), "Furthest on the wrong side of the threshold first."
    if errors.scores is not None:
        each = np.arange(len(errors))
        lead = errors.scores[each, errors.prediction] - errors.scores[each, errors.label]
        return lead, "Largest lead of the predicted class over the true one first."
    if errors.confidence is not None:
        return errors.confidence, "Most confident first."
    if explainer is not None and explainer.most_rows:
        parts = np.array_split(np.arange(len(errors)), -(-len(errors) // explainer.most_rows))
        totals = np.concatenate([explainer.explain(errors.take(part)).total for part in parts])
        if np.isfinite(totals).all():
            return directions(errors) * totals, "Largest total push towards the wrong answer first."
    return np.zeros(len(errors)), "Hard labels do not say which error is worse, so these are the first in the file."


def most_wrong(errors: Scored, how_wrong: np.ndarray) -> Scored:
    kinds, direction = KINDS[errors.task], directions(errors)
    most = 2 * PER_KIND // len(kinds)
    chosen = []
    for sign in kinds:
        rows = np.flatnonzero(direction == sign)
        if len(rows) > most:
            rows = rows[how_wrong[rows] >= np.partition(how_wrong[rows], -most)[-most]]
        chosen.append(rows[np.argsort(-how_wrong[rows], kind="stable")[:most]])
    rows = np.sort(np.concatenate(chosen))
    return errors.take(rows[np.argsort(-how_wrong[rows], kind="stable")])


def blamed_features(errors: Scored, attribution: Attribution) -> pd.DataFrame:
    """Per feature that pushes hardest towards some wrong answer: those errors, and their share of the weight."""
    push = attribution.contribution * directions(errors)[:, None]
    strongest = np.arange(len(errors)), push.argmax(axis=1)
    pushed = push[strongest] > 0
    feature, size = attribution.feature[strongest][pushed], len(attribution.names)
    counts, share = np.bincount(feature, minlength=size), np.bincount(feature, errors.weight[pushed], size)
    table = pd.DataFrame({"feature": attribution.names, "errors": counts, "share": share / errors.total})
    return table[counts > 0].sort_values("share", ascending=False, kind="stable")


def explained_sample(errors: Scored, worst: Scored, explainer: Explainer) -> Scored:
    """All the errors if the method is cheap enough, else a seeded sample, else only the worst."""
    return errors.take(sample_rows(len(errors), explainer.most_rows)) if explainer.most_rows else worst


@dataclass(frozen=True, eq=False)
class WorstRows:
    run: Run
    split: Split
    rows: Scored
    attribution: Attribution | None

    def records(self) -> list[dict[str, Any]]:
        return [self._record(place) for place in range(len(self.rows))]

    def examples(self) -> list[Example]:
        return [self._example(place) for place in range(len(self.rows))]

    def _facts(self, place: int) -> dict[str, Any]:
        rows, row = self.rows, int(self.rows.rows[place])
        label, prediction = (
            self.run.classes[values[place]] if self.run.classes else float(values[place])
            for values in (rows.label, rows.prediction)
        )
        score = rows.confidence if rows.scores is None else rows.scores
        if score is not None and score.ndim == 2:
            score = score[np.arange(len(rows)), rows.prediction]
        return {
            "row": row,
            "kind": KINDS[rows.task][directions(rows)[place]],
            "label": label,
            "prediction": prediction,
            "score": None if score is None else float(score[place]),
            "id": None if self.split.ids is None or pd.isna(id := self.split.ids.iloc[row]) else str(id),
        }

    def _ranked(self, place: int) -> list[tuple[str, float]]:
        """The features that contribute anything, most responsible first."""
        if self.attribution is None:
            return []
        amounts = self.attribution.contribution[place]
        order = np.argsort(-amounts * directions(self.rows)[place], kind="stable")
        features = self.attribution.feature[place]
        return [(self.attribution.names[features[slot]], float(amounts[slot])) for slot in order if amounts[slot]]

    def _record(self, place: int) -> dict[str, Any]:
        ranked = self._ranked(place)
        listed = [{"feature": name, "contribution": amount} for name, amount in ranked[:LISTED_FEATURES]]
        record = self._facts(place) | {"contributions": listed}
        if self.attribution is not None:
            record["reference"] = float(self.attribution.reference[place])
            record["other_contributions"] = sum(amount for _, amount in ranked[LISTED_FEATURES:])
        return record

    def _example(self, place: int) -> Example:
        facts, ranked = self._facts(place), self._ranked(place)
        text = None if self.split.text is None else self.split.text.iloc[facts["row"]]
        sign = int(directions(self.rows)[place])
        pieces = shaded(text, [(name, sign * amount) for name, amount in ranked]) if isinstance(text, str) else []
        return Example(**facts, contributions=self._shown(place, ranked), text=pieces)

    def _shown(self, place: int, ranked: list[tuple[str, float]]) -> list[Contribution]:
        """The last line sums whatever else is needed to reach the score from the reference that the page states."""
        rest, titles = 0.0, []
        if self.attribution and self.rows.task == "multiclass" and np.isfinite(self.attribution.reference[place]):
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
        return value if isinstance(value, str) else int(value) if float(value).is_integer() else float(value)
