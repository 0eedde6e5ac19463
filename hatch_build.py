"""Puts the Vega runtime into the package when it is built, since bundling it takes longer than a whole report."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

RUNTIME = "reportgen/charts/vega.bundle.js"
CREDIT = "/*! Vega, Vega-Lite, Vega-Embed: (c) University of Washington Interactive Data Lab, BSD-3-Clause */\n"


class VegaRuntime(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        import vl_convert

        # Written into the source tree, where an editable install finds it too. Git ignores it.
        Path(self.root, RUNTIME).write_text(CREDIT + vl_convert.javascript_bundle(), encoding="utf-8", newline="\n")
        build_data["artifacts"].append(f"/{RUNTIME}")
