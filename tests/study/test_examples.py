import base64
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import reportgen
from reportgen.outputs import html, json, write_reports
from reportgen.study import Study, examples
from tests.media import answered, clustered, embedded_run, report_on


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos").resolve()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)).save(folder / "noise.png")
    return folder


def pictured(folder, held_out="noise.png", **options):
    run = embedded_run(clustered(150, 0, 1.0), clustered(150, 1, 1.0), **options)
    names = {"train": str(folder / "noise.png"), "val": held_out}
    splits = {name: replace(split, images=pd.Series([names[name]] * 150)) for name, split in run.splits.items()}
    return replace(run, splits=splits, image_root=folder)


def test_pictures_are_on_the_page_and_nowhere_else(folder, tmp_path):
    report = report_on(pictured(folder))
    page = html.render(report, static=True)
    addresses = re.findall(r'<img src="data:image/jpeg;base64,([^"]+)"', page)
    assert len(addresses) == page.count('<img src="') >= 40
    assert base64.b64decode(addresses[0]).startswith(b"\xff\xd8")
    assert re.search(r"img-src ([^;\"]*)", page)[1] == "data:"
    paths = [tmp_path / name for name in ("r.json", "r.md", "r.xml")]
    write_reports(report, paths)
    for text in (path.read_text() for path in paths):
        assert addresses[0][-60:] not in text and str(folder) not in text
    assert str(folder) not in page


def test_a_static_page_gives_up_pictures_to_keep_its_size(folder, monkeypatch):
    report = report_on(pictured(folder))
    assert len((page := html.render(report, static=True)).encode()) <= html.MOST_BYTES_STATIC and "<img" in page
    monkeypatch.setattr(html, "MOST_BYTES_STATIC", 150_000)
    assert len((page := html.render(report, static=True)).encode()) <= 150_000
    assert "The pictures are left out" in page


def test_missing_files_are_counted(folder):
    assert "20 of 80 pictures cannot be shown" in html.render(report_on(pictured(folder, "gone.png")), static=True)


def test_redact_opens_no_file(folder, monkeypatch):
    monkeypatch.setattr(examples, "thumbnail", None)
    page = html.render(report_on(pictured(folder, redact=True)), static=True)
    assert "<img" not in page and "img-src" not in page


def test_a_sealed_row_shows_no_prediction():
    run = embedded_run(clustered(30, 0), clustered(30, 1))
    splits = {**run.splits, "test": replace(run.splits["val"], name="test")}
    study = Study(replace(run, splits=splits, settings=replace(run.settings, seal_test=True)))
    shown = [examples.example_of(study, split, 1, "copy") for split in ("val", "test")]
    assert [(each.label, each.prediction) for each in shown] == [("bee", "bee"), ("bee", "–")]


def test_a_listed_row_gives_its_line_and_its_image_without_an_absolute_path(tmp_path):
    frame = answered(*clustered(60, 0, 1.0)).assign(split=["train", "val"] * 30)
    for row in frame.index:
        Image.new("RGB", (4, 4)).save(tmp_path / f"{row}.png")
    frame.assign(path=[str(tmp_path / f"{row}.png") for row in frame.index]).to_csv(tmp_path / "all.csv", index=False)
    report = reportgen.build(tmp_path / "all.csv")
    page, worst = html.render(report, static=True), report.sections["errors"].private_values["worst"][0]
    assert worst.place == f"all.csv line {2 * worst.row + 3}"
    assert worst.place in page and f">{2 * worst.row + 1}.png<" in page and "<img" in page
    assert tmp_path.name not in page + json.render(report)
