"""Which of two classes is the positive one, where nobody said."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from reportgen.wording import natural_order, quote

_PAIRS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("negative", "positive"), ("neg", "pos"))
TRUTH = {word: str(value) for pair in _PAIRS for value, word in enumerate(pair)}


def are_truth_values(spellings: set[str]) -> bool:
    """Single letters count only as the pairs y/n and t/f."""
    letters = {word for word in spellings if len(word) == 1 and word.isalpha()}
    return spellings <= {*TRUTH, "0", "1"} and letters in (set(), {"n", "y"}, {"f", "t"})


def conventional_pair(seen: Collection[str]) -> tuple[str, str] | None:
    """(negative, positive) for 0/1, ±1, false/true, no/yes and negative/positive, even where only one occurs."""
    by_word = {name.casefold(): name for name in seen}
    if not by_word or len(by_word) != len(seen):
        return None
    like = next(iter(seen))
    case = str.upper if like.isupper() else str.title if like.istitle() else str.lower
    for negative, positive in (("0", "1"), ("-1", "1"), *_PAIRS):
        if set(by_word) <= {negative, positive}:
            return by_word.get(negative, case(negative)), by_word.get(positive, case(positive))
    truth = {TRUTH.get(word, word): name for word, name in by_word.items()}
    return (truth["0"], truth["1"]) if are_truth_values(set(by_word)) and set(truth) == {"0", "1"} else None


def default_pair(counts: Mapping[str, float]) -> tuple[tuple[str, str], str]:
    """(negative, positive) from the classes' numbers of labels, and a sentence that says why."""
    if pair := conventional_pair(counts):
        return pair, why_positive(pair[1], f"that is the convention for {pair[0]}/{pair[1]} labels")
    ordered = sorted(counts, key=natural_order)
    rarer = min(reversed(ordered), key=counts.__getitem__)
    reason = "it is the rarer class" if len(set(counts.values())) > 1 else "no class is rarer"
    return (next((name for name in ordered if name != rarer), f"not {rarer}"), rarer), why_positive(rarer, reason)


def why_positive(positive: str, reason: str) -> str:
    return f"The positive class is {quote(positive)}, because {reason}; --positive changes it."
