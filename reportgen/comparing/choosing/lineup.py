"""Chooses the split that the runs are compared on, and puts as many of them as it can on the same rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.comparing.candidate import Asked, Candidate, counted_wrong
from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.pairing import LEAST_SHARED, Unpaired, in_thinnest_sample, judged_like, line_up, rows_beyond
from reportgen.core.errors import InputError
from reportgen.tasks.scored import Scored


@dataclass(frozen=True)
class Lineup:
    split: str
    own_split: dict[Entrant, str]  # what each run calls it; a run that lacks it is absent
    # The paired runs' answers to the same rows in the same order. `Scored.rows` are each run's own positions.
    rows: dict[Entrant, Scored] = field(default_factory=dict)
    failed: dict[Entrant, int] = field(default_factory=dict)  # rows that it did not predict, which count as wrong
    lacking: dict[Entrant, int] = field(default_factory=dict)  # of the rows that the fullest run has


@dataclass(frozen=True, eq=False)
class _Match:
    split: str
    asked: Asked
    place: np.ndarray  # for each of the reference's rows, its place in `asked`, or -1
    stands_for: np.ndarray  # likewise, the rows of the reference's input that it stands for

    def lacking(self, most: float) -> int:
        """Of the `most` rows that any run has."""
        if not rows_beyond(self.asked.stands_for, most):
            return 0
        shared = self.place >= 0
        return rows_beyond(np.maximum(self.stands_for[shared], self.asked.stands_for[self.place[shared]]), most)


def line_up_all(entrants: Sequence[Entrant], is_sealed: bool) -> Lineup:
    scored = [each for each in entrants if each.run.held_out]
    if len(scored) < 2:
        why = "The test split is sealed, and fewer" if is_sealed else "Fewer"
        raise InputError(
            f"{why} than two runs have held-out rows with labels and predictions. Supply each run's validation split."
        )
    runs = {each: each.run for each in scored if isinstance(each.run, Candidate)}
    reference = _reference(list(runs.values()))
    matches = {split: _matches(reference, split, runs) for split in reference.held_out} if reference else {}
    options = {split: _having(split, scored, matches) for split in ("val", "test")}
    # Validation, unless most runs lack it.
    split = "val" if 2 * len(options["val"]) > len(scored) else max(options, key=lambda name: len(options[name]))
    own_split = options[split]
    if len(own_split) < 2:
        return Lineup("test", {each: each.run.held_out[0] for each in scored})
    paired = matches.get(split, {})
    # A lone table is read as validation, though another run may know its rows for the test rows.
    name = "test" if any(match.split == "test" for match in paired.values()) else split
    return _on_shared_rows(Lineup(name, own_split), paired) if len(paired) > 1 else Lineup(name, own_split)


def _reference(runs: Sequence[Candidate]) -> Candidate | None:
    """The run that the others are likeliest to pair with."""

    def labels(run: Candidate) -> tuple[int, float]:
        rows = run.scored[run.held_out[0]]
        return len(rows), round(float(rows.label.sum()), 3)

    def merit(run: Candidate) -> tuple[int, bool, int, int]:
        split = run.study.run.splits[run.held_out[0]]
        return len(run.held_out), split.ids is not None, alike[labels(run)], split.total_rows or split.rows

    alike = Counter(map(labels, runs))
    return max(runs, key=merit, default=None)


def _matches(reference: Candidate, split: str, runs: dict[Entrant, Candidate]) -> dict[Entrant, _Match]:
    own, found = reference.asked(split), {}
    for entrant, run in runs.items():
        for other in sorted(run.held_out, key=split.__ne__):
            with suppress(Unpaired):
                asked = run.asked(other)
                place, _ = line_up(own, asked, reference.study.run.splits[split], run.study.run.splits[other])
                found[entrant] = _Match(other, asked, place, own.stands_for)
                break
    return found


def _having(split: str, entrants: Sequence[Entrant], matches: dict[str, dict[Entrant, _Match]]) -> dict[Entrant, str]:
    having = {}
    for each in entrants:
        if match := matches.get(split, {}).get(each):
            having[each] = match.split
        elif split in each.run.held_out and not any(each in m and m[each].split == split for m in matches.values()):
            having[each] = split
    return having


def _on_shared_rows(lineup: Lineup, matches: dict[Entrant, _Match]) -> Lineup:
    counts = {each: int((match.place >= 0).sum()) for each, match in matches.items()}
    fullest = max(counts, key=counts.__getitem__)
    shared, kept = matches[fullest].place >= 0, set[Entrant]()
    for each in sorted(counts, key=lambda each: -counts[each]):
        fewer = shared & (matches[each].place >= 0)
        # One run that scored few rows must not cost all the others theirs.
        if len(kept) < 2 or fewer.sum() >= LEAST_SHARED * counts[fullest]:
            shared = fewer
            kept.add(each)
    matches = {each: match for each, match in matches.items() if each in kept}
    answered = np.logical_or.reduce([match.asked.answered[match.place] for match in matches.values()])
    taken = [match.asked.take(match.place[shared & answered]) for match in matches.values()]
    asked = dict(zip(matches, in_thinnest_sample(taken), strict=True))
    worst = np.maximum.reduce([each.answered_loss for each in asked.values()])
    group = next((each.rows.group for each in asked.values() if each.rows.group is not None), None)
    first = replace(asked[fullest].rows, group=group)
    rows = {each: judged_like(first, counted_wrong(own, worst)) for each, own in asked.items()}
    most = max(match.asked.stands_for.sum() for match in matches.values())
    failed = {each: count for each, own in asked.items() if (count := int((~own.answered).sum()))}
    lacking = {each: count for each, match in matches.items() if (count := match.lacking(most))}
    return replace(lineup, rows=rows, failed=failed, lacking=lacking)
