"""Which of two classes is the positive one, where the user does not say."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from reportgen.wording import quote

_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("negative", "positive"))


def conventional_pair(seen: Collection[str]) -> tuple[str, str] | None:
    by_word = {name.casefold(): name for name in seen}
    pairs = (pair for pair in _PAIRS if len(by_word) == len(seen) and set(by_word) <= set(pair))
    return next(((by_word.get(no, no), by_word.get(yes, yes)) for no, yes in pairs), None)


def default_pair(counts: Mapping[str, float]) -> tuple[tuple[str, str], str]:
    first, second = counts
    if pair := conventional_pair(counts):
        reason = f"that is the convention for {pair[0]}/{pair[1]} labels"
    else:
        pair = (second, first) if counts[first] < counts[second] else (first, second)
        reason = "no class is rarer" if counts[first] == counts[second] else "it is the rarer class"
    return pair, f"The positive class is {quote(pair[1])}, because {reason}; --positive changes it."
