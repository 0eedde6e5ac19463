"""The spellings that programs give one label."""

from __future__ import annotations

import re

_WHOLE = re.compile(r"\+?(-?(?:0|[1-9]\d{0,30}))(?:[.,]0+)?|tensor\((-?\d{1,30})\.?\)")
# Unicode's other spaces, such as the no-break one of web pages. Python and Arrow both read this pattern.
OTHER_SPACES = "[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]"


def with_plain_spaces(text: str) -> str:
    return text if text.isascii() else re.sub(OTHER_SPACES, " ", text)


def plain(spelling: str) -> str:
    """`1` for `1.0`, `1,00` and `+1`, and an ordinary space for any other. `01` stays as written."""
    if re.fullmatch(r"-?\d\.\d+e\+\d\d", spelling) and float(spelling).is_integer():  # as numpy.savetxt writes
        return str(int(float(spelling)))
    match = _WHOLE.fullmatch(spelling.replace("−", "-"))
    return str(int(match[1] or match[2])) if match else with_plain_spaces(spelling)


def label_key(label: str) -> str:
    """The same for 1, 1.0, True and TRUE: for matching labels from different files."""
    key = plain(label.strip()).casefold()
    return {"true": "1", "false": "0"}.get(key, key)


def is_whole(spelling: str) -> bool:
    return re.fullmatch(r"-?[0-9]{1,31}", spelling) is not None
