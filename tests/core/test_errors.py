import traceback

import pytest

import reportgen
from reportgen.core.errors import InputError, RedactedError, private, redacting

SECRET = "Jane Roe"
CLEAN = "y_true,y_score\n" + "0,0.25\n1,0.75\n" * 20
FAULTS = {
    "a line": ("val.csv", f"{CLEAN}1,0.5,{SECRET}\n", "line 42"),
    "a cell": (
        "val.csv",
        "y_true,y_score,sample_weight\n" + "0,0.25,1\n1,0.75,2\n" * 20 + f"1,0.5,{SECRET}\n",
        "row 41",
    ),
    "a first row taken for the header": ("val.csv", f"{SECRET},{SECRET}\n0,1\n", "2 columns"),
    "JSON": ("val.jsonl", f'{{"y_true": 1}}\n{{"y_true": {SECRET}}}\n', "line 2"),
}


def everything_in(error):
    hidden = "" if error.__context__ is None else everything_in(error.__context__)
    return "".join(traceback.format_exception_only(error)) + repr(vars(error)) + repr(error.args) + hidden


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("whose", ["run", "baseline"])
def test_a_redacted_error_gives_only_the_place(fault, whose, tmp_path):
    name, text, place = FAULTS[fault]
    for folder in ("run", "baseline"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / (name if folder == whose else "val.csv")).write_text(text if folder == whose else CLEAN)
        (tmp_path / folder / "reportgen.toml").write_text(f"redact = {str(folder == 'run').lower()}")
    with pytest.raises(InputError, match=place) as raised:
        reportgen.build(tmp_path / "run", baseline=tmp_path / "baseline")
    assert SECRET not in everything_in(raised.value)


def test_an_unexpected_exception_keeps_its_type_and_place_only():
    with pytest.raises(RedactedError, match="ValueError") as raised, redacting(True), redacting(False):
        float(SECRET)
    assert SECRET not in everything_in(raised.value)
    assert "float(SECRET)" in "".join(traceback.format_exception(raised.value))
    assert private(SECRET) == SECRET
