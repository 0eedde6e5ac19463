"""The sizes and kinds of run that reportgen refuses."""

from __future__ import annotations

from reportgen.core.errors import InputError

MOST = {"rows": 20_000_000, "columns": 20_000, "sparse columns": 5_000_000, "classes": 2_000}
_REMEDIES = {
    "rows": "Report on a random sample of them.",
    "columns": "Leave some out, or save the features as a SciPy sparse .npz.",
    "sparse columns": "Leave out the columns that the model does not use.",
    "classes": "If the label is a quantity, pass --task regression; otherwise merge or leave out rare classes.",
}


def check(what: str, count: int, place: str) -> None:
    if count > MOST[what]:
        raise InputError(f"{place} has {count:,} {what}; the limit is {MOST[what]:,}. {_REMEDIES[what]}")


def multilabel(evidence: str) -> InputError:
    return InputError(
        f"{evidence}, so this is a multilabel or multi-output run, which reportgen does not analyse. "
        "Report on one label at a time, naming its columns with --label and --prediction or --score."
    )
