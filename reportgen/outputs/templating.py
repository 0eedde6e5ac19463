"""Where the templates are, and the one Jinja environment that renders them."""

from __future__ import annotations

from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reportgen import wording

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the templates inside the package; a checkout keeps them beside it.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


@cache
def environment() -> Environment:
    """Escapes HTML in every template, whatever its suffix. Templates format numbers through `wording`."""
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # folding constants costs more than it saves in one rendering
    )
    jinja.globals["wording"] = wording
    return jinja


def compile_page() -> None:
    """Takes a tenth of a second, best spent while other processes have work to do."""
    for name in environment().list_templates(filter_func=lambda name: fnmatch(name, "page/*.j2")):
        environment().get_template(name)
