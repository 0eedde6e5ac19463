"""Thumbnails of a run's image files. The names come from a table, so none is trusted."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE, QUALITY = 96, 70  # about 3 KB a photograph
QUALITY_IF_TINY = 92  # the page enlarges one of half that side or less, with its flaws
MOST_PIXELS = 25_000_000  # 100 MB once decoded; a JPEG is counted at the eighth of its size that is read
MOST_FILE_BYTES = 100_000_000
# Pillow reads many more, some by running another program.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")


def thumbnail(root: Path | None, name: str) -> bytes:
    """A small JPEG of the pixels alone; empty unless the name leads to a readable image inside `root`."""
    from PIL import Image, ImageOps

    try:
        if root is None or (path := _file_inside(root, name)) is None:
            return b""
        with Image.open(path, formats=FORMATS) as image:
            image.draft(None, (2 * SIDE, 2 * SIDE))
            if image.width * image.height > MOST_PIXELS:
                return b""
            shown = _in_eight_bits(ImageOps.exif_transpose(image))
        shown.thumbnail((SIDE, SIDE))
        # A new image has none of the original's metadata.
        plain = Image.new("RGB", shown.size, "white")
        plain.paste(shown, mask=shown)
        quality = QUALITY if max(plain.size) > SIDE / 2 else QUALITY_IF_TINY
        plain.save(encoded := io.BytesIO(), "JPEG", quality=quality, optimize=True)
    except Exception:  # decoders raise every kind on a damaged file
        return b""
    return encoded.getvalue()


def _file_inside(root: Path, name: str) -> Path | None:
    # Tables written on Windows have backslashes. Joining first keeps a network share from even being looked up.
    written = Path(os.path.normpath(root / name.replace("\\", "/")))
    if written.drive != root.drive:
        return None
    path = written.resolve()
    is_safe = path.is_relative_to(root) and path.is_file() and path.stat().st_size <= MOST_FILE_BYTES
    return path if is_safe else None


def _in_eight_bits(image: Image) -> Image:
    """RGBA. Scans and depth maps have wider values, which a plain conversion would clip to white."""
    from PIL.Image import fromarray

    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        image = fromarray((255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))
    return image.convert("RGBA")
