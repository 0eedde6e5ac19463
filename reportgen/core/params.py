"""A model's settings as they may be shown or saved: without secrets, and without paths."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from reportgen.core.paths import holds_path

A_PATH = "(a path)"
LONGEST = 120  # characters of a value in a sentence
_SECRET_NAME = re.compile(
    r"passw(or)?d|passphrase|secret|credential|apikey|authorization|webhook|connection_string"
    r"|(^|_)(pwd|pass|auth|bearer|sig|cookies?|dsn|pat|sas|signature)(_|$)"
    r"|(?<!sort_)(?<!label_)(?<!text_)(?<!metric_)(?<!input_)(?<!target_)(?<![a-z])keys?(_id)?$"
    # A tokenizer's pad_token is a setting, and so is max_tokens.
    r"|(?<!pad_)(?<!eos_)(?<!bos_)(?<!unk_)(?<!sep_)(?<!cls_)(?<!mask_)(?<!per_)token$"
)
_SECRET_VALUE = re.compile(
    r"://[^/\s]*@|-----BEGIN |\bBearer\s+\S{8}|\beyJ[\w-]{8,}\.|\bA[KS]IA[A-Z\d]{12}|\bAIza[\w-]{20}"
    r"|\b(sk|pk|rk|hf|gh[pousr]|github_pat|glpat|xox[a-z])[-_](?=[\w-]*[A-Z\d]|[a-z]{16})[\w-]{12}"
)
_INNER_NAME = re.compile(r"--([\w.-]+)|([\w.-]+)['\"]?\s*[=:]")  # in a command line, a query or an object's text
_LONG_WORD = re.compile(r"[A-Za-z\d+]{20,}")
LEAST_NUMBERS = 4  # among a long word's letters, to make it a key or a hash; a model's name has up to three
_PATH_NAME = re.compile(r"(?<!name_or)(^|_)(path|dir|directory|folder|root|file|filename|ur[il]|host|hostname)s?$")
# An address, or a relative path. "org/model" is a model's name on a hub.
_PATH_VALUE = re.compile(r"://|^\.{1,2}[\\/]|^[\w.-]+[\\/]([^\\/]+[\\/]|[^\\/]+\.[a-z]\w{1,10}$)")


def shareable(params: Mapping[str, Any]) -> dict[str, Any]:
    """Of flat settings, in which a list is text. A secret is left out with its name; a path gets a stand-in."""
    names = [name for name, value in params.items() if not _is_secret(name, value) and not holds_path(name)]
    return {name: A_PATH if _is_path(name, params[name]) else params[name] for name in names}


def written(value: Any) -> str:
    """A shareable value inside a sentence."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 2]}…{text[-LONGEST // 2 :]}"


def words_of(name: str) -> str:
    """`train.outputDir` as `train_output_dir`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).strip("_").lower()


def _is_secret(name: str, value: Any) -> bool:
    if _SECRET_NAME.search(words_of(name)) and not isinstance(value, bool):
        return True
    if not isinstance(value, str):
        return False
    is_random = any(len(re.findall(r"\d+", word)) >= LEAST_NUMBERS for word in _LONG_WORD.findall(value))
    names_one = any(_SECRET_NAME.search(words_of("".join(inner))) for inner in _INNER_NAME.findall(value))
    return is_random or names_one or _SECRET_VALUE.search(value) is not None


def _is_path(name: str, value: Any) -> bool:
    if not isinstance(value, str) or not value:
        return False
    is_relative = any(map(_PATH_VALUE.search, re.split(r"[\s\"'=,]+", value)))
    return is_relative or holds_path(value) or _PATH_NAME.search(words_of(name)) is not None
