"""Whether the predicted classes carry the right names, and follow from the scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.analyzers.quality.mismatch import Disagreement, disagreement, mismatch_finding
from reportgen.analyzers.quality.permuted import Renaming, find_renaming, permuted_finding
from reportgen.core.blocks import Table
from reportgen.core.record import Record
from reportgen.study import Study
from reportgen.wording import percent

ENOUGH_ROWS = 30  # with fewer, even a model that is right under other names could not prove it
MOST_LISTED = 50


@dataclass(frozen=True)
class Values(Record):
    renaming: Renaming | None
    disagreement: Mapping[str, Disagreement]


def analyze(study: Study) -> Result:
    splits, has_classes = study.held_out[::-1], study.task.has_classes
    compared = {split: found for split in splits if (found := disagreement(study, split))}
    if not splits or not (has_classes or compared):
        raise NotApplicable("There are no held-out predicted classes to check.")
    renaming = next(filter(None, (find_renaming(study, split) for split in splits if has_classes)), None)
    mismatch = next((found for found in compared.values() if found.is_mismatch), None)
    values = Values(renaming, compared)

    findings = [permuted_finding(renaming)] if renaming else []
    findings += [mismatch_finding(study, mismatch)] if mismatch else []
    if findings:
        blocks = [_mapping_table(renaming)] if renaming else []
        return Result(findings[0].title, findings[0].advice, blocks, findings, values)
    if max(len(study.scored[split]) for split in splits) < ENOUGH_ROWS:
        return Result("There are too few held-out rows to check the classes.", values=values, outcome="unclear")
    sentences = ["No renaming of the predicted classes is clearly better."] if has_classes else []
    if compared:
        share = max(found.contradicted / found.rows for found in compared.values())
        exceptions = f" on all but {percent(share)} of rows" if share else ""
        sentences.append(f"The predictions follow from the scores{exceptions}.")
    return Result(" ".join(sentences), values=values, outcome="passed")


def _mapping_table(renaming: Renaming) -> Table:
    pairs = list(renaming.mapping.items())
    note = f"The commonest {MOST_LISTED} of {len(pairs):,}; the JSON report has them all."
    return Table(
        "The renaming that fits the labels",
        ["Predicted as", "Stands for"],
        pairs[:MOST_LISTED],
        note=note if len(pairs) > MOST_LISTED else "",
    )


ANALYZER = Analyzer(
    "class_mapping",
    "Class names and scores",
    "A scrambled label map makes a good model look bad, so other names for its classes are tried, on rows that had no "
    "part in choosing them. Predicted classes should also be a threshold on the scores, or the highest of them.",
    analyze,
    raises=["permuted-classes", "prediction-mismatch"],
    needs=[needs.categories, needs.predictions],
)
