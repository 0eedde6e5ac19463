from pathlib import Path

import pytest

from reportgen.core.errors import InputError, ReportWarning
from reportgen.core.settings_file import load_settings, stored_options


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    "source",
    [
        "run",
        "run/val.csv",
        "run/test/predictions.csv",
        "run/scored",
        "run/scored/split=val/part-0.parquet",
        {"train": object(), "val": "run/val.csv", "test": "other/test.csv"},
    ],
)
def test_every_way_of_naming_a_run_finds_its_settings(source):
    for name in ("run/val.csv", "run/test/predictions.csv", "run/scored/split=val/part-0.parquet", "other/test.csv"):
        write(name)
    write("run/reportgen.toml", 'redact = true\nbaseline = "../old"\n[min]\nf1 = 0.5')
    settings = load_settings(source, {})
    assert (settings.redact, settings.min, Path(settings.baseline)) == (True, {"f1": 0.5}, Path("old").resolve())
    assert stored_options(source)["redact"]


def test_folders_must_agree_unless_an_option_settles_it():
    source = {"train": write("a/train.csv"), "val": write("b/val.csv")}
    write("a/reportgen.toml", "redact = true\nmin.f1 = 0.5")
    write("b/reportgen.toml", "redact = false\nmin.recall = 0.7")
    with pytest.raises(InputError, match=r"a/reportgen.toml and b/reportgen.toml disagree on redact"):
        load_settings(source, {})
    assert load_settings(source, {"redact": True}).min == {"f1": 0.5, "recall": 0.7}


@pytest.mark.parametrize("name", [".reportgen.toml", "reportgen.yaml", "report_gen.toml", "reportgen.toml.txt"])
def test_a_misnamed_file_is_refused(name):
    write(f"run/{name}")
    with pytest.raises(InputError, match="would not be read"):
        load_settings("run", {})


@pytest.mark.parametrize("name", ["runs/reportgen.toml", "reportgen.toml", "pyproject.toml"])
def test_a_misplaced_file_is_mentioned(name):
    write("runs/42/val.csv")
    write(name, "[tool.reportgen]\nredact = true")
    with pytest.warns(ReportWarning, match=f"{name} are not used.*42/reportgen.toml"):
        assert not load_settings("runs/42", {}).redact


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("drop = " + "[" * 5000 + "]" * 5000, "reportgen.toml"),
        ("[" + "min." * 3000 + "f1]", "reportgen.toml"),
        ("seal-test = true\nseal_test = false", "twice"),
    ],
    ids=["deep lists", "deep tables", "two spellings"],
)
def test_a_bad_file_is_bad_input(text, said):
    write("run/reportgen.toml", text)
    with pytest.raises(InputError, match=said):
        load_settings("run", {})
