"""What a logged metric's name says: the rows it was measured on, and which way is better."""

from __future__ import annotations

import re

from reportgen.core.paths import holds_path
from reportgen.core.split_words import LOG_SPLIT_WORDS, split_among

_JOINED = re.compile(r"^((?i:train(?:ing)?|val(?:id(?:ation)?)?|test))(?=(?<=[a-z])[A-Z]|loss|acc)")  # ValLoss
_LOWER = (
    r"\w*loss(es)?|\w*error|err|r?msl?e|\w?mae|s?mape|mphe|nll|\w*nloglik|\w*entropy|ce|bce|perplexity|ppl|wer|cer"
    r"|l1|l2|huber|quantile|poisson|tweedie|deviance|brier|ece|multiclass|cost"
)
_HIGHER = (
    r"acc\d*|accs|\w*accurac(y|ies)|\w*auc\w*|auroc|auprc|ap|map\d*|ndcg|mrr|\w*f1|fbeta|precision|recall"
    r"|specificity|r2|m?iou|dice|mcc|matthews|kappa|bleu|rouge\w*|pearson|spearmanr?|psnr|ssim|reward"
)


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def split_and_metric(name: str) -> tuple[str | None, str]:
    """("val", "loss") for val_loss, Loss/valid or Validation Loss; no split for a bare name."""
    pieces = re.split(r"([_/\s.-]+)", _JOINED.sub(r"\1_", re.sub(r"^v(?=loss$|acc$)", "val", name)))
    words = [piece.lower() for piece in pieces[::2]]
    kept = [
        piece + separator
        for piece, separator in zip(pieces[::2], [*pieces[1::2], ""], strict=True)
        if piece.lower() not in LOG_SPLIT_WORDS
    ]
    metric = "".join(kept).strip("_/ .-")
    if holds_path(name) and not holds_path(metric):
        metric = f"/{metric}"  # by which it is still recognised as a path, and hidden
    return split_among(words, in_log=True), metric


def higher_is_better(metric: str) -> bool | None:
    """None where the name does not say."""
    words = words_of(metric)
    if "neg" in words:
        return True
    for pattern, higher in ((_LOWER, False), (_HIGHER, True)):
        if any(re.fullmatch(pattern, word) for word in words):
            return higher
    return None
