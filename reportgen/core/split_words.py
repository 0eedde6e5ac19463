"""What people and their tools call the three splits, in file names, split columns and logs."""

from __future__ import annotations

import re
from collections.abc import Iterable

# Where a name holds several, the first wins: Hugging Face's eval_test_loss and eval_train_loss are not validation's.
_WORDS = {
    "test": ("test", "testing", "holdout", "heldout"),
    "train": ("train", "training", "trn"),
    "val": ("val", "valid", "validation", "validate", "dev", "eval", "evaluation", "oof"),
}
SPLIT_WORDS = {word: split for split, words in _WORDS.items() for word in words}
# Beside a metric's name these too are splits. In a file's name or a cell they as often mean something else.
LOG_SPLIT_WORDS = SPLIT_WORDS | {"learn": "train", "tr": "train", "cv": "val", "va": "val"}


def split_of(text: str) -> str | None:
    """The split that the whole text names, such as `Valid`, `hold-out` or `test set`."""
    return SPLIT_WORDS.get(re.sub(r"[\W_]+", "", text).casefold().removesuffix("set"))


def split_among(words: Iterable[str], *, in_log: bool = False) -> str | None:
    """The split that a name's lower-case words speak of."""
    known = LOG_SPLIT_WORDS if in_log else SPLIT_WORDS
    named = {known.get(word) for word in words}
    return next((split for split in _WORDS if split in named), None)
