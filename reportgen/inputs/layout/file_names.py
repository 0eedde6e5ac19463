"""What the name of a file, or a mapping's key, says about the part of the run that it holds."""

from __future__ import annotations

import re
from pathlib import Path

from reportgen.core.split_words import SPLIT_WORDS, split_among, split_of
from reportgen.core.table_files import stem
from reportgen.inputs.names import normal

Key = tuple[str | None, str]  # the split, if one is named, and the kind: "table", "features", "labels", "history"...

# The words of a file's name, other than its split, and what the file then holds. The first kind named wins.
FILE_WORDS = {
    **dict.fromkeys(("features", "feats", "x"), "features"),
    **dict.fromkeys(("coefficients", "coefficient", "coefs", "coef", "coeffs"), "coefficients"),
    **dict.fromkeys(("probs", "prob", "proba", "probas", "probabilities", "pyx", "scores", "score"), "probs"),
    "logits": "logits",
    **dict.fromkeys(("predictions", "prediction", "preds", "pred", "predicted"), "predictions"),
    **dict.fromkeys(("labels", "label", "targets", "target", "true", "y"), "labels"),
    **dict.fromkeys(("embeddings", "embedding", "embeds", "embs", "emb"), "embeddings"),
}
FILLER_WORDS = frozenset(("set", "data", "df", "split", "out", "of", "fold", "folds", "cv", "with", "snappy"))
NAME_LISTS = {
    **dict.fromkeys(("classes", "class_names", "classnames", "label_names"), "classes"),
    **dict.fromkeys(("feature_names", "vocabulary"), "feature_names"),
}
_JOINED = "|".join((*FILE_WORDS, *FILLER_WORDS, "final", "results?", "outputs?"))
_TEST = "|".join(word for word, split in SPLIT_WORDS.items() if split == "test")


def key_of(title: str, is_array: bool) -> tuple[Key, bool] | None:
    """What a name says, and whether it says nothing else: `val_predictions` is exact, `xgb_val_v2` is not."""
    if kind := NAME_LISTS.get(normal(title)):
        return (None, kind), True
    words = _words(title)
    split = split_among(words)
    said = {FILE_WORDS[word] for word in words if word in FILE_WORDS}
    if "embeddings" in said:
        said.discard("features")  # X_val_emb.npy
    kind = next((kind for kind in FILE_WORDS.values() if kind in said), None)
    if not (split or kind):
        return None
    if not is_array and kind in (None, "predictions", "probs", "logits") and "labels" not in said:
        kind = "table"
    exact = all(word in SPLIT_WORDS or word in FILE_WORDS or word in FILLER_WORDS for word in words)
    return ((None if kind == "coefficients" else split, kind), exact) if kind else None


def mentions_test(path: Path) -> bool:
    """Also where words run together, as in `testset`, `ytest` and `test2`, but not in `latest` or `contest`."""
    words = _words(stem(path))
    if any(re.fullmatch(rf"\d*({_JOINED})?({_TEST})({_JOINED})?\d*", word) for word in words):
        return True
    return split_among(words) is None and split_of(path.absolute().parent.name) == "test"


def _words(title: str) -> list[str]:
    return normal(title).replace("hold_out", "holdout").replace("held_out", "heldout").split("_")
