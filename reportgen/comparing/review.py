"""Everything that is measured and judged between a run and its baseline, before any of it is worded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from reportgen.analyzers.analyzer import Skipped
from reportgen.comparing.baseline import Baseline
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.checks import only_in
from reportgen.comparing.classes import ClassChange, class_changes
from reportgen.comparing.contrast import Contrast, Counterparts, contrast, counterparts
from reportgen.comparing.differences import differences
from reportgen.comparing.judging import LEAST_FAILED, Judgement, judge
from reportgen.comparing.pairing import Pair
from reportgen.comparing.slices import WorseSlice, worse_slices
from reportgen.comparing.tails import wild_errors
from reportgen.study import Study
from reportgen.tasks.binary import COST


@dataclass(frozen=True)
class Review:
    current: Candidate
    baseline: Baseline
    contrast: Contrast
    judgement: Judgement
    searched: Pair | None  # the rows that may be searched and listed
    slices: list[WorseSlice]  # the confirmed ones first
    classes: list[ClassChange]
    differences: list[str]
    new_findings: list[str]
    gone_findings: list[str]

    @property
    def study(self) -> Study:
        return self.current.study

    @property
    def lost_classes(self) -> list[ClassChange]:
        return [each for each in self.classes if each.is_lost]

    @property
    def loses_a_class(self) -> bool:
        """A regression in itself, unless the user has said what errors cost or how large a drop is tolerable."""
        has_own_bar = COST in self.contrast.changes or self.study.headline.name in self.study.settings.min_change
        return not has_own_bar and any(each.confirmed for each in self.lost_classes)

    @property
    def lacks_rows(self) -> bool:
        """Whether many of the baseline's rows are absent from this run, which may have failed on them."""
        pair = self.contrast.on.pair
        if pair is None or (self.searched and self.searched is not pair and len(self.baseline.held_out) == 1):
            return False  # a lone table can hold the rows of both splits
        return pair.only_earlier >= LEAST_FAILED * (len(pair.current) + pair.only_earlier)

    @property
    def is_worse(self) -> bool:
        return bool(self.judgement.regressions) or self.judgement.failures.is_worse or self.loses_a_class

    @property
    def outcome(self) -> Literal["passed", "unclear"]:
        judgement = self.judgement
        of_rows = self.slices or self.lost_classes or self.lacks_rows or judgement.failures.excess > 0
        signs = of_rows or judgement.suspects or judgement.headline.looks_worse
        return "unclear" if signs or judgement.undecided or not judgement.has_rows else "passed"


def review(current: Candidate, baseline: Baseline) -> Review:
    """Skips the section, with the reason, where the runs cannot be compared."""
    if not current.held_out:
        raise Skipped("This run needs a validation split, or an unsealed test split, with labels and predictions.")
    if not baseline.held_out:
        raise Skipped(
            "The baseline's only held-out rows are the sealed test rows, or cannot be told from them. "
            "Name a baseline with validation predictions; ids in both runs tell the splits apart."
        )
    splits = counterparts(current, baseline)
    searched = next((each.pair for each in splits if each.split == current.study.search_split), None)
    first = _review(current, baseline, splits[0], searched)
    # Tuning can flatter the baseline's validation score, but it explains no wild or missing prediction there.
    broken = (_review(current, baseline, each, searched) for each in splits[1:] if _looks_broken(each.pair))
    return first if first.is_worse else next((each for each in broken if each.is_worse), first)


def _looks_broken(pair: Pair | None) -> bool:
    if pair is None:
        return False
    return pair.failed >= LEAST_FAILED * len(pair.current) or wild_errors(pair.current, pair.earlier) is not None


def _review(current: Candidate, baseline: Baseline, on: Counterparts, searched: Pair | None) -> Review:
    study, measured = current.study, contrast(current, baseline, on)
    if not measured.changes:
        raise Skipped("No metric has a value in both runs. Score both models on the same rows.")
    judgement = judge(current, baseline, measured)
    slices = []
    if searched and not judgement.trade:  # a trade raises the error rate near the threshold on purpose
        slices = worse_slices(study.sample, study.search_split, searched.current, searched.earlier)
    return Review(
        current,
        baseline,
        measured,
        judgement,
        searched,
        slices,
        classes=class_changes(current, baseline, measured),
        differences=differences(current.recipe, baseline.recipe),
        new_findings=only_in(current.checks, baseline.checks),
        gone_findings=only_in(baseline.checks, current.checks),
    )
