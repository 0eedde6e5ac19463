"""The sizes that reportgen refuses."""

from __future__ import annotations

from reportgen.core.errors import InputError

MOST = {
    "rows": 20_000_000,  # held at once
    "rows to sample from": 2_000_000_000,
    "columns": 20_000,
    "sparse columns": 5_000_000,
    "levels of nesting": 100,
    "bytes in a row": 1 << 23,
    # These hold for a file that also unpacks to more than EXPANSION times its size.
    "unpacked bytes": 1_000_000_000,
    "unpacked bytes of JSON": 250_000_000,  # Python's objects take ten times the room of their text
    "unpacked bytes at once": 250_000_000,
}
EXPANSION = 100  # tables of real figures unpack to 3 to 30 times their size
_REMEDIES = {
    "levels of nesting": "Flatten it.",
    "rows": "Save the run as Parquet, which is sampled past the limit.",
    "rows to sample from": "Pass the run as a Spark DataFrame, or report on some of its parts.",
    "columns": "Leave some out, or save the features as a SciPy sparse .npz.",
    "sparse columns": "Leave out the columns that the model does not use.",
}


def check(what: str, count: int, place: str, *, so_far: bool = False) -> None:
    """`so_far` says that the counting stopped early."""
    if count > MOST[what]:
        amount = f"more than {MOST[what]:,}" if so_far else f"{count:,}"
        raise InputError(f"{place} has {amount} {what}; the limit is {MOST[what]:,}. {_REMEDIES[what]}")


def check_line(length: int, place: str) -> None:
    if length > MOST["bytes in a row"]:
        raise long_row(place)


def long_row(place: str) -> InputError:
    return InputError(
        f"{place} has a row of more than {MOST['bytes in a row'] >> 20} MB, which is the limit, "
        "or a quote that is never closed. Correct it."
    )


def check_unpacked(size: int, packed: int, place: str, what: str = "unpacked bytes") -> None:
    if size > max(MOST[what], EXPANSION * packed):
        raise InputError(
            f"{place} unpacks to more than {MOST[what] // 10**6:,} MB and {EXPANSION} times its size, which is the "
            "limit. Report on fewer rows or columns or, if the machine has the memory, save it as plain CSV or .npy."
        )
