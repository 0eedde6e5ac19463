import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import reportgen

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
START = "import os, sys; from reportgen.stats import sidecar; sidecar.start()\n"


def printed(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    return done.stdout.split()


def test_work_is_done_apart_until_an_error_which_is_raised_in_place():
    script = """
print(sidecar.call(os.getpid) != os.getpid())
try:
    sidecar.call(int, "x")
except ValueError:
    print(sidecar.call(os.getpid) == os.getpid())
"""
    assert printed(START + script) == ["True", "True"]


def test_it_ends_with_a_parent_that_never_cleans_up():
    # Its output is read to the end, which comes only once the child has gone too.
    assert printed(START + "print(sidecar.call(os.getpid) != os.getpid(), flush=True); os._exit(0)") == ["True"]


def test_the_command_never_loads_scikit_learn_itself_and_reports_what_python_does(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    rng = np.random.default_rng(0)
    (run := tmp_path / "run").mkdir()
    for split in ("train", "val"):
        frame = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "z"])
        frame.assign(y_true=frame.x**2 + frame.z, y_pred=frame.z + 1).to_parquet(run / f"{split}.parquet")
    script = "import atexit, sys; from reportgen.cli import main\n"
    script += "atexit.register(lambda: print('sklearn' in sys.modules)); main()"
    assert printed(script, "build", run, "-o", tmp_path / "command.json")[-1] == "False"
    reportgen.build(run).save(tmp_path / "python.json")
    assert "boosting" in (tmp_path / "command.json").read_text()
    assert (tmp_path / "command.json").read_text() == (tmp_path / "python.json").read_text()


def test_scikit_learn_starts_to_load_before_the_analyses_do(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 10)), columns=["y_true", "y_pred", *"abcdefgh"])
    for split in ("train", "val"):
        frame.to_parquet(tmp_path / f"{split}.parquet")
    script = "import sys, reportgen; from reportgen.stats import sklearn_models\n"
    script += "sklearn_models.start_import = lambda: print('reportgen.analyzers' in sys.modules)\n"
    assert printed(script + "reportgen.build(sys.argv[1])", tmp_path)[0] == "False"
