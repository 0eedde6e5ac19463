import shutil
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.layout.overwriting import InputPaths
from tests.inputs.helpers import binary

FRAME = pd.DataFrame(dict(zip(("y_true", "y_score"), binary(), strict=True)))


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for run in map(Path, ("new", "old")):
        run.mkdir()
        FRAME.to_json(run / "val.json")
        (run / "reportgen.toml").touch()
        (run / "report.json").write_text('{"format": 1, "findings": [], "sections": {}}')
    Path("soft.json").symlink_to("old/val.json")
    Path("hard.json").hardlink_to("old/val.json")
    Path("settings.md").symlink_to("new/reportgen.toml")


@pytest.mark.parametrize("output", ["new/val.json", "new/../old/val.json", "soft.json", "hard.json", "settings.md"])
@pytest.mark.parametrize("baseline", ["old", "old/val.json", "soft.json"])
def test_a_file_that_is_read_is_no_output(output, baseline):
    with pytest.raises(InputError, match="would overwrite"):
        InputPaths.of("new", Settings(baseline=baseline)).refuse_as_outputs([output])


def test_files_that_are_not_read_may_be_replaced():
    shutil.copy("old/val.json", "copy.json")
    inputs = InputPaths.of("new", Settings(baseline="old"))
    assert inputs.refuse_as_outputs(["new/report.json", "old/report.json", "copy.json", "absent.json"]) is None


def test_save_keeps_off_the_baseline_from_any_folder(monkeypatch):
    reportgen.build(FRAME).save("report.json")
    report = reportgen.build(FRAME, baseline="report.json")
    monkeypatch.chdir("new")
    with pytest.raises(InputError, match="would overwrite the baseline's input"):
        report.save("../report.json")
