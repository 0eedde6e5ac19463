"""Files, frames and arrays in; a Run out. Every input error starts here."""

from reportgen.inputs.loading import list_models, load_models, load_run
from reportgen.inputs.unsettled import SeveralModels

__all__ = ["SeveralModels", "list_models", "load_models", "load_run"]
