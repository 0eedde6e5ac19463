"""Files, frames and arrays in; a Run out. Every input error starts here."""

from reportgen.inputs.loading import load_run

__all__ = ["load_run"]
