"""What a report says about its sample."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import compress

from reportgen.inputs.tables import limits
from reportgen.wording import listing

_UNITS = {
    "series": "whole series",
    "time": "stretches of time",
    "group": "whole groups",
    "id": "rows by their ids",
    "content": "rows by their content",
    "row": "rows by their content",
    "position": "rows by their position",
}
_FAVOURED = ("of the rare classes", "of the rows with an outsized error, weight or cost")


def account_of(
    total: int, units: Collection[str], steps: Mapping[str, int], favoured: tuple[bool, bool], matched: int
) -> list[str]:
    """`favoured` has a flag for each of `_FAVOURED`."""
    drawn = listing(list(dict.fromkeys(words for unit, words in _UNITS.items() if unit in units)))
    more = f", with more {listing(list(compress(_FAVOURED, favoured)))}" if any(favoured) else ""
    said = [
        f"The run has {total:,} rows, which is past the limit of {limits.MOST['rows']:,}, so it was sampled: "
        f"{drawn}{more}. Weights make metrics and totals stand for all rows; counts of rows are the sample's."
    ]
    if steps.get("train", 1) > 1 and len(steps) > 1:
        said.append(
            f"Near-copies, and groups that no column names, are looked for in about 1 of every {steps['train']:,} "
            "training rows, so those checks see only that share of them."
        )
    if matched:
        said.append(
            f"The sample also holds {matched:,} training rows that share a group, an id or their features with a "
            "held-out row. They have no weight, and serve only to show the overlap."
        )
    return said
