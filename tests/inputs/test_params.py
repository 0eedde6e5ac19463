import json

import numpy as np
import pandas as pd
import pytest

from tests.inputs.helpers import load, refusal

FRAME = pd.DataFrame({"y_true": [0, 1, 1], "y_pred": [0, 1, 0]})


def test_nested_keys_are_dotted(tmp_path):
    FRAME.to_csv(tmp_path / "scored.csv")
    (tmp_path / "params.json").write_text(json.dumps({"opt": {"lr": 0.1, "betas": [0.9, 1]}, "cap": float("inf")}))
    assert load(tmp_path).params == {"cap": "inf", "opt.betas": "[0.9, 1]", "opt.lr": 0.1}
    assert load({"val": FRAME, "params": {"depth": np.int64(3), "l2": None}}).params == {"depth": 3, "l2": None}


@pytest.mark.parametrize(
    "text", ['{"lr": ', "[1]", json.dumps(dict.fromkeys(range(1001))), "{}" + " " * 10**6], ids=len
)
def test_a_broken_file_is_stated(tmp_path, text):
    FRAME.to_csv(tmp_path / "val.csv")
    (tmp_path / "params.json").write_text(text)
    run = load(tmp_path)
    assert not run.params and run.assumptions[-1].startswith("Not read: params.json")


def test_what_a_caller_passes_is_meant():
    assert "does not name settings" in refusal({"val": FRAME, "params": [1, 2]})
