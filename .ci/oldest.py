"""Prints pip constraints that hold each dependency at its lower bound in pyproject.toml."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for dependency in project["dependencies"]:
    bound = re.match(r"([\w.-]+)>=([\d.]+)", dependency)
    if bound is None:
        raise SystemExit(f"{dependency} needs a lower bound, written first, as in name>=1.2")
    print(f"{bound[1]}=={bound[2]}")
