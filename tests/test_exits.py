import os
import subprocess
import sys

import pytest

from reportgen import cli


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "val.csv").write_text("y_true,y_pred\n" + "0,0\n1,1\n1,0\n" * 10)


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        (KeyError("x"), 3),
        (MemoryError(), 3),
        (RecursionError(), 3),
        (EOFError(), 3),
        (BrokenPipeError(32, "Broken pipe"), 3),
        (SystemExit(1), 3),
        (KeyboardInterrupt(), 130),
    ],
)
def test_no_failure_looks_like_the_gate(failure, code, monkeypatch, capsys):
    def fail(*arguments):
        raise failure

    monkeypatch.setattr(cli, "report_on", fail)
    monkeypatch.setattr(sys, "argv", ["reportgen", "build", "val.csv", "-o", "r.json"])
    with pytest.raises(SystemExit) as stop:
        cli.main()
    said = capsys.readouterr().err
    assert stop.value.code == code
    assert "Traceback" not in said and (code == 130 or "Error: " in said)


@pytest.mark.skipif(os.name != "posix", reason="closes descriptors in the child")
@pytest.mark.parametrize(
    ("arguments", "closed", "code"),
    [
        ("build val.csv -o r.json", False, 0),
        ("build val.csv -o r.json --min accuracy=0.9", True, 1),
        ("build --help", False, 0),
        ("build --no-such-option", False, 2),
    ],
)
def test_closed_streams_keep_the_code_that_the_run_earned(arguments, closed, code):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as broken:
        done = subprocess.run(
            [sys.executable, "-m", "reportgen", *arguments.split()],
            stdout=broken,
            stderr=broken,
            preexec_fn=(lambda: os.closerange(1, 3)) if closed else None,
        )
    assert done.returncode == code
    assert os.path.exists("r.json") == ("r.json" in arguments)
