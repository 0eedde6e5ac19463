"""Moved to core."""

from reportgen.core.spelling import is_whole, label_key, plain  # noqa: F401
