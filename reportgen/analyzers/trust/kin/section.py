"""One section for synthetic rows, near-copies and hidden groups, since each also looks like the next."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.analyzers.trust.duplicates import copies_found
from reportgen.analyzers.trust.groups import group_overlaps
from reportgen.analyzers.trust.kin import results
from reportgen.analyzers.trust.kin.clumps import HiddenGroups, clumped_groups
from reportgen.analyzers.trust.kin.faint import faint_traces
from reportgen.analyzers.trust.kin.identifiers import identified_groups
from reportgen.analyzers.trust.kin.interpolation import synthetic_rows
from reportgen.analyzers.trust.kin.near_copies import NearCopies, near_copies
from reportgen.analyzers.trust.kin.pairs import FEWEST_COLUMNS, Pairs
from reportgen.analyzers.trust.overlap import unchecked
from reportgen.core.report import Section
from reportgen.core.rows import Flag
from reportgen.core.run import MISSING
from reportgen.stats.spacing import MOST_TWINS
from reportgen.study import Study
from reportgen.study.clock import runs_forward
from reportgen.study.closure import Closure
from reportgen.study.leak_cost import refit_cost
from reportgen.study.leftovers import are_metadata
from reportgen.study.spaces import space_of
from reportgen.wording import plural

FEWEST_ROWS = 50  # with fewer, even a copy of every row may not show
# A key with this many rows is a thing measured many times, unless the rows are this close, beside unrelated ones.
SEVERAL_ROWS, ALL_BUT_EQUAL = 3, 0.15


def analyze(study: Study) -> Result:
    pairs = _pairs(study)
    if not len(pairs):
        return Result("Too few rows could be compared to rule out a leak.", outcome="unclear")
    result = _found(pairs)
    if pairs.space.kind == "features" and not (result and _is_proven(study, result)) and are_metadata(study):
        raise Skipped("Supply the model's features, text or embeddings: these columns do not explain its scores.")
    return result or _nothing_found(pairs)


def _is_proven(study: Study, result: Result) -> bool:
    """A model that has memorised its rows is hard to imitate, but a stand-in that memorises them answers like it."""
    if any(each.severity == "critical" or each.id == "synthetic-rows" for each in result.findings):
        return True
    return any(refit_cost(study, each.closure) for each in result.findings if isinstance(each.closure, Closure))


def _pairs(study: Study) -> Pairs:
    if study.continues_series:
        raise NotApplicable("The held-out rows carry on the training series, and are meant to resemble them.")
    if (space := space_of(study)) is None:
        raise Skipped("Supply the features, the text or embeddings.")
    has_folds = study.run.splits[space.source].fold is not None
    held_out = space.splits[1:] if space.source == "train" else space.splits[:has_folds]
    if not held_out:
        raise Skipped(f"Supply the training split with its {space.kind}, or a fold column.")
    return Pairs.of(study, space, held_out)


def _found(pairs: Pairs) -> Result | None:
    if synthetic := synthetic_rows(pairs):
        return results.of_synthetic_rows(pairs, synthetic)
    copied, grouped = _named_elsewhere(pairs)
    copies = near_copies(pairs, copied | grouped)
    # A few altered copies among many exact ones have the same cause.
    if copies and (copies.copied & ~copied).sum() < copied.sum() / 2:
        return results.of_more_copies(pairs, copies.copied & ~copied)
    unexplained = pairs.take(~copied & ~grouped)
    can_hide = len(unexplained) > len(pairs) / 2 and not grouped.any() and not pairs.study.task.has_label_sets
    # A model that is tried on later rows is meant to know the things that it has met.
    can_hide = can_hide and not runs_forward(pairs.study)
    groups = identified_groups(unexplained, bool(copies)) if can_hide and pairs.space.kind == "features" else None
    leads = groups is not None and (not copies or _outweighs(groups, copies, pairs))
    if groups and leads and (result := results.of_hidden_groups(pairs, groups)):
        return result
    if copies:
        result = results.of_near_copies(pairs, copies, copied)
        # A few plain copies may be the clearest of many.
        return (can_hide and result.findings[0].severity == "note" and _faintly(unexplained)) or result
    if can_hide and pairs.space.kind in ("features", "embeddings") and (groups := clumped_groups(unexplained)):
        return results.of_hidden_groups(pairs, groups)
    return _faintly(unexplained) if can_hide else None


def _faintly(pairs: Pairs) -> Result | None:
    traces = faint_traces(pairs)
    return results.of_faint_traces(pairs, traces) if traces else None


def _named_elsewhere(pairs: Pairs) -> list[np.ndarray]:
    """The rows that are exact copies, and those whose named group is in training."""
    study, marks = pairs.study, []
    exact = [damage.overlap for damage in copies_found(study).damages.values()]
    for found in (exact, [overlap for overlap in group_overlaps(study) if overlap.is_material]):
        none = {name: np.zeros(study.run.splits[name].rows, bool) for name in pairs.splits}
        marks.append(pairs.gathered(none | {overlap.split: overlap.seen for overlap in found}))
    return marks


def _outweighs(groups: HiddenGroups, copies: NearCopies, pairs: Pairs) -> bool:
    apart = np.median(pairs.distance[copies.copied, 0]) / np.sqrt(pairs.space.strangers)
    are_copies = apart <= ALL_BUT_EQUAL and copies.beyond_doubt and groups.sizes.mean() <= 2 * MOST_TWINS
    return bool(groups.sizes.mean() >= SEVERAL_ROWS and not are_copies)


def _nothing_found(pairs: Pairs) -> Result:
    study, overlaps = pairs.study, pairs.overlaps(np.zeros(len(pairs), bool))
    compared = {name: np.ones(study.run.splits[name].rows, bool) for name in pairs.space.splits}
    doubt = unchecked(study, overlaps, compared)
    if len(pairs) < FEWEST_ROWS:
        doubt = doubt or "Too few rows could be compared to rule out a leak."
    elif pairs.space.kind == "features" and len(pairs.space.columns) < FEWEST_COLUMNS:
        doubt = doubt or "So few features cannot tell a copy from a neighbour."
    if pairs.source.total_rows:
        doubt = doubt or "They were compared with a sample of the rows only, which misses most twins."
    if any(named.any() for named in _named_elsewhere(pairs)):
        doubt = doubt or "The exact copies or named groups that were found could hide more."
    sought = "near-copies" if pairs.space.kind == "text" else "near-copies, synthetic rows or hidden groups"
    verdict = f"No sign of {sought} in {plural(len(pairs), 'held-out row')}, compared by their {pairs.space.kind}."
    result = results.of_natural_likeness(pairs) or Result(verdict)
    return replace(result, verdict=f"{result.verdict} {doubt}".strip(), outcome="unclear" if doubt else "passed")


def flags(study: Study, section: Section) -> list[Flag]:
    """Blank for the rows that were not in the sample."""
    if not any(finding.id == "near-duplicates" for finding in section.findings):
        return []
    pairs = _pairs(study)
    copied, grouped = _named_elsewhere(pairs)
    copies = near_copies(pairs, copied | grouped)
    found = pairs.overlaps(copies.copied & ~copied) if copies else []
    return [Flag("near_copy", {each.split: np.where(each.seen | each.clear, each.seen, MISSING) for each in found})]


ANALYZER = Analyzer(
    "near-copies",
    "Near-copies and hidden groups",
    "Each held-out row is set beside its nearest training rows. Honest data has close rows too, so they count only "
    "where they stand clear of the next nearest, lie exactly between two others, or share a label too reliably.",
    analyze,
    raises=["synthetic-rows", "near-duplicates", "hidden-groups"],
    leak="near-copies",
    flags=flags,
)
