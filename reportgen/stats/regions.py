"""The search for groups of similar rows that go wrong more often than expected.

Only the rows marked `finds` show their outcome to the search, so that the others can confirm what it proposes.
"""

from __future__ import annotations

import numpy as np

from reportgen.stats.words import Words

SEEDS, FOLLOWED, STEPS = 200, 6, 3  # errors tried as a centre; the best of them, and how often each is moved
FEWEST, LARGEST_SHARE = 8, 0.35  # of the finding rows, in a group


def near_errors(vectors: np.ndarray, finds: np.ndarray, evidence: np.ndarray) -> list[np.ndarray]:
    """Masks of the rows around centres of errors. The vectors are centred, and the rows in random order.

    `evidence` is each finding row's log likelihood ratio, which is positive for an error.
    """
    own, others = vectors[finds], vectors[~finds]
    seeds = np.flatnonzero(evidence > 0)[:SEEDS]
    if not len(seeds) or LARGEST_SHARE * len(own) < FEWEST:
        return []
    around = [_best_top(closeness, evidence) for closeness in own[seeds] @ own.T]
    around.sort(key=lambda members: -evidence[members].sum())
    groups: list[np.ndarray] = []
    covered = np.zeros(len(own), bool)
    for members in around:
        if len(groups) == FOLLOWED:
            break
        if covered[members].mean() > 0.5:
            continue
        covered[members] = True
        for _ in range(STEPS):
            # An error counts twice: enough to draw the centre, while likeness still decides who belongs.
            pull = 1 + (evidence[members] > 0).astype(np.float32)
            centre = pull @ own[members]
            closeness = own @ centre
            closeness[members] -= pull * (own[members] ** 2).sum(axis=1)  # no row vouches for itself
            members = _best_top(closeness, evidence)
        covered[members] = True
        group = np.zeros(len(vectors), bool)
        group[np.flatnonzero(finds)[members]] = True
        # The same share of the other rows, since those that made the centre are a little closer to it.
        count = round(len(members) * len(others) / len(own))
        group[np.flatnonzero(~finds)[np.argsort(-(others @ centre), kind="stable")[:count]]] = True
        groups.append(group)
    return groups


def with_a_word(words: Words, finds: np.ndarray, evidence: np.ndarray) -> list[np.ndarray]:
    """Masks of the texts that hold one of the words with the most evidence. No text lists a word twice."""
    by_text = np.zeros(len(finds))
    by_text[finds] = evidence
    sums, counts = (np.bincount(words.word, each[words.text]) for each in (by_text, finds))
    sums[(counts < FEWEST) | (counts > LARGEST_SHARE * finds.sum())] = 0
    best = [word for word in np.argsort(-sums, kind="stable")[:FOLLOWED] if sums[word] > 0]
    return [np.bincount(words.text[words.word == word], minlength=len(finds)) > 0 for word in best]


def _best_top(closeness: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """The closest rows, as many as give the most evidence."""
    order = np.argsort(-closeness)[: int(LARGEST_SHARE * len(closeness))]
    return order[: FEWEST + int(np.cumsum(evidence[order])[FEWEST - 1 :].argmax())]
