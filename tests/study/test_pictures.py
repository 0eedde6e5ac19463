import io
import os

import numpy as np
import pytest
from PIL import Image

from reportgen.study import pictures
from reportgen.study.pictures import thumbnail


@pytest.fixture
def root(tmp_path):
    (tmp_path / "run" / "images").mkdir(parents=True)
    for path in ("run/images/red.png", "outside.png"):
        Image.new("RGB", (400, 200), "red").save(tmp_path / path)
    return (tmp_path / "run").resolve()


def opened(root, name):
    return Image.open(io.BytesIO(thumbnail(root, name)))


@pytest.mark.parametrize(
    "name", ["images/red.png", "./images/../images/red.png", "images\\red.png", "{}/images/red.png"]
)
def test_a_file_inside_the_folder_is_shown_small(root, name):
    image = opened(root, name.format(root))
    assert (image.format, image.size) == ("JPEG", (96, 48))
    assert image.getpixel((10, 10)) == pytest.approx((255, 0, 0), abs=4)


def test_nothing_outside_the_folder_is_opened(root, monkeypatch):
    (root / "link.png").symlink_to(root.parent / "outside.png")
    (root / "up").symlink_to(root.parent)
    (root / "loop.png").symlink_to(root / "loop.png")
    os.mkfifo(root / "pipe.png")
    tried = []
    monkeypatch.setattr(Image, "open", lambda path, **_: tried.append(path))
    outside = root.parent / "outside.png"
    names = ["../outside.png", str(outside), outside.as_uri(), "link.png", "up/outside.png", "loop.png", "pipe.png"]
    assert {thumbnail(root, name) for name in [*names, "images", "", "gone.png", "a\0b.png"]} == {b""}
    assert thumbnail(None, str(outside)) == b""
    assert not tried


def test_a_broken_file_or_an_unusual_format_gives_no_picture(root):
    (root / "cut.png").write_bytes((root / "images/red.png").read_bytes()[:80])
    (root / "notes.png").write_text("no image")
    Image.new("RGB", (9, 9)).save(root / "other.png", "PPM")
    assert [thumbnail(root, name) for name in ("cut.png", "notes.png", "other.png")] == [b""] * 3


def test_the_pixel_limit(root, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_PIXELS", 400 * 200)
    assert thumbnail(root, "images/red.png")
    monkeypatch.setattr(pictures, "MOST_PIXELS", 400 * 200 - 1)
    assert not thumbnail(root, "images/red.png")


def test_metadata_is_dropped_once_the_picture_is_upright(root):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "private name"
    Image.new("RGB", (400, 200)).save(root / "photo.jpg", exif=exif, comment="private note", icc_profile=b"private")
    assert b"private" not in thumbnail(root, "photo.jpg")
    assert opened(root, "photo.jpg").size == (48, 96)


def test_sixteen_bits_are_not_clipped_and_clear_pixels_are_white(root):
    Image.fromarray(np.tile(np.linspace(1000, 3000, 64).astype(np.uint16), (64, 1))).save(root / "scan.png")
    Image.new("RGBA", (8, 8)).save(root / "clear.png")
    assert opened(root, "scan.png").getpixel((32, 5))[0] == pytest.approx(128, abs=8)
    assert opened(root, "clear.png").getpixel((1, 1)) == (255, 255, 255)
