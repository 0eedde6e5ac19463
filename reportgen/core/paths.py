"""Keeps absolute paths, which often hold a user's or a host's name, out of the names and values that are shown."""

from __future__ import annotations

import re
from collections import Counter

_HOME = r"[\\/](?:home|users?|documents and settings)[\\/]+"
_START = re.compile(
    "|".join(
        [
            r"\bfile:[\\/]|\b[a-z]+:///",
            r"(?<![a-z\d])[a-z]:[\\/]",  # a drive
            r"(?<!\\)\\\\+[\w.?$-]+\\",  # a network share
            r"(?<![^\W_])~[\w.-]*[\\/]|^~[a-z][\w.-]*$",
            r"(?<![^\W_])(?<![./)\]}<*…])(?!(?<=:)//)/+[^\s/]+/|^/[\w.-]+$",  # but not a/b/c, or a web address
            _HOME,
        ]
    ),
    re.IGNORECASE,
)
_OWNER = re.compile(rf"(?:{_HOME}|~)([^\\/]*)", re.IGNORECASE)
_DATA_FILE = r".+\.(bin|ckpt|csv|gz|h5|joblib|jsonl?|keras|np[yz]|onnx|parquet|pkl|pth?|safetensors|tsv|txt|vec|ya?ml)"
_CLOSING_QUOTES = {"'": "'", '"': '"', "“": "”"}


def holds_path(text: str) -> bool:
    return _START.search(text) is not None


class PathHider:
    """Gives each path a stand-in of its own: `…/glove.txt`, or `(path 1)` where its last part may be a person."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def __call__(self, text: str) -> str:
        pieces, done = [], 0
        while found := _START.search(text, done):
            end = _end_of_path(text, found.start())
            pieces += [text[done : found.start()], self._stand_in(text[found.start() : end])]
            done = end
        return "".join(pieces) + text[done:]

    def _stand_in(self, path: str) -> str:
        if path not in self._stand_ins:
            name = _harmless_name(path)
            self._uses[name] += 1
            count = self._uses[name]
            if not name:
                self._stand_ins[path] = f"(path {count})"
            else:
                self._stand_ins[path] = f"…/{name}" if count == 1 else f"…/{name} ({count})"
        return self._stand_ins[path]


def _end_of_path(text: str, start: int) -> int:
    """A path may hold spaces and commas, so only its closing quote ends it before the text does."""
    closing = _CLOSING_QUOTES.get(text[start - 1]) if start else None
    quoted = re.compile(rf"{closing}(?!\w)").search(text, start) if closing else None
    return quoted.start() if quoted else max(len(text.rstrip(")]}>")), start + 1)


def _harmless_name(path: str) -> str:
    """The last part, if it is a data file's name or lies within a home folder, and does not name the owner."""
    name = re.split(r"[\\/]", path.rstrip("\\/"))[-1]
    owners = _OWNER.findall(path)
    owner_words = re.findall(r"[^\W_]+", " ".join(owners).lower())
    if not re.fullmatch(r"[\w.+=-]+", name) or any(word in name.lower() for word in owner_words):
        return ""
    return name if owner_words or re.fullmatch(_DATA_FILE, name) else ""
