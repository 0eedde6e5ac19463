"""Where a saved run is whole, even if its save was cut short."""

from __future__ import annotations

from pathlib import Path

# A save renames its finished draft to this, copies the files out of it, and then removes it.
PENDING = ".reportgen-saving"


def current(path: Path) -> Path:
    """A run's folder, or a file in it, as the latest save left it."""
    if (path / PENDING).is_dir():
        return path / PENDING
    pending = path.parent / PENDING
    return pending / path.name if (pending / path.name).is_file() else path
