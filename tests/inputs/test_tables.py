"""Files as people and spreadsheets save them."""

import datetime
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.tables.table import read_table
from tests.inputs.helpers import load, refusal, write

CLEAN = "id,y_true,y_score,income\n007,0,0.25,1200.5\n7,1,0.75,-30\nNA,1,0.5,45\nx,0,0.125,46\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1200,5", "1.200,5 €").replace("-30", "(30)"),
    "separator line": "sep=;\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "title": "Churn model, second try\n\nExported,2024-01-02,,\n" + CLEAN,
    "header case": CLEAN.replace("id,y_true,y_score", " ID ,Y True,yScore"),
    "empty rows": CLEAN.replace("\n7", "\n,,,\n\n  \n7") + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", ", "),
    "percent": CLEAN.replace("0.25", "25%"),
    "totals": CLEAN + "Total,2,1.625,1261.5\n",
    "units": CLEAN.replace("income\n", "income\n,,,EUR\n"),
    "R's row names": "".join(f'"{i}",{row}' if i else row for i, row in enumerate(CLEAN.splitlines(True))),
}


def column(tmp_path, cells, separator=",", **options):
    path = write(tmp_path, "t.csv", f"a{separator}b\n" + "".join(f'x{separator}"{cell}"\n' for cell in cells))
    return read_table(path, "t.csv", Settings(**options))


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_csv_reads_as_the_clean_one(form, tmp_path):
    val = load(write(tmp_path, "val.csv", SAVED[form])).splits["val"]
    assert (list(val.ids), list(val.label)) == (["007", "7", "NA", "x"], [0, 1, 1, 0])
    assert_allclose(val.scores, [0.25, 0.75, 0.5, 0.125])
    assert val.features.to_dict("list") == {"income": [1200.5, -30, 45, 46]}


def test_other_encodings_need_the_option(tmp_path):
    for encoding in ("cp1252", "utf-16"):
        path = write(tmp_path, "val.csv", "y_true,y_pred\nété,été\nhiver,été\n", encoding)
        assert "--encoding" in refusal(path)
        assert set(load(path, encoding=encoding).classes) == {"été", "hiver"}


def test_a_number_that_reads_both_ways_needs_the_option(tmp_path):
    with pytest.raises(InputError, match="'1,234' could have a decimal point or a decimal comma"):
        column(tmp_path, ["1,234", "12"], ";").numbers("b")
    assert column(tmp_path, ["1,234"], ";", decimal="comma").numbers("b") == [1.234]
    assert column(tmp_path, ["1,234"], ";", decimal="point").numbers("b") == [1234]


@pytest.mark.parametrize(
    "spelling", ["2024-03-14", "14/03/2024", "3/14/24", "14.03.2024", "14 Mar 2024", "2024-03-14T01:00:00+01:00"]
)
def test_date_spellings(spelling, tmp_path):
    table = column(tmp_path, [spelling])
    assert table.is_dates("b")
    assert table.dates("b") == [pd.Timestamp("2024-03-14", tz="UTC").timestamp()]


def test_dates_in_far_years(tmp_path):
    days = [datetime.date(9999, 12, 31), datetime.date(1600, 2, 29), datetime.date(2024, 3, 14)]
    expected = [(day - datetime.date(1970, 1, 1)).days * 86400 for day in days]
    for layout in ("%Y-%m-%d", "%d/%m/%Y", "%d %b %Y", "%Y-%m-%dT05:30:00+0530"):
        assert list(column(tmp_path, [day.strftime(layout) for day in days]).dates("b")) == expected
    frame = pd.DataFrame({"b": [*days, None, datetime.datetime(1970, 1, 1, 1)]})
    assert_allclose(read_table(frame, "val", Settings()).dates("b"), [*expected, np.nan, 3600], rtol=0)


def test_a_date_that_reads_both_ways_needs_the_option(tmp_path):
    with pytest.raises(InputError, match="--date-order"):
        column(tmp_path, ["01/02/2024"]).dates("b")
    assert column(tmp_path, ["01/02/1970"], date_order="month-first").dates("b") == [86400]
    with pytest.raises(InputError, match="data row 2: '03/14/2024' is not a date like the others"):
        column(tmp_path, ["14/03/2024", "03/14/2024"]).dates("b")


def test_a_word_far_down_a_column_of_numbers(tmp_path):
    rows = "".join(f"{i % 2},0.{i + 1}\n" for i in range(3000))
    path = write(tmp_path, "val.csv", f"y_pred,y_true\n{rows}1,oops\n")
    assert "val.csv, column “y_true”, data row 3,001: 'oops' is not a number" in refusal(path)


def test_codes_that_look_like_fractions_stay_as_written(tmp_path):
    assert column(tmp_path, ["1.1", "1.10"]).levels("b")[1] == ["1.1", "1.10"]


def test_a_stray_quote_swallows_no_rows(tmp_path):
    text = 'text\ty_true\ty_pred\n"Great phone\t1\t1\nDull\t0\t0\nThe "best" one\t1\t0\n'
    assert list(load(write(tmp_path, "val.tsv", text)).splits["val"].text) == ['"Great phone', "Dull", 'The "best" one']
    assert "line 2: a quote is never closed" in refusal(write(tmp_path, "a.csv", 'y,pred,text\n1,1,"a\n0,0,b\n1,0,c\n'))


def test_json_lines_as_python_writes_them(tmp_path):
    text = '{"label": 1, "pred": 1, "x": {"a": NaN}}\n{"label": "other", "pred": 2, "x": {"a": 2}}\n'
    run = load(write(tmp_path, "val.jsonl", text))
    assert run.classes == ("1", "2", "other")
    assert_allclose(run.splits["val"].features["x.a"], [np.nan, 2])


def test_workbooks(tmp_path):
    moments = [datetime.datetime(2024, 1, 1), datetime.datetime(2024, 1, 1, 6)]
    frame = pd.DataFrame({"y_true": [1, "other"], "y_pred": [1, 1], "timestamp": moments})
    with pd.ExcelWriter(tmp_path / "run.xlsx") as book:
        frame.to_excel(book, sheet_name="old")
        frame.to_excel(book, sheet_name="new", startrow=3, startcol=2)
    assert "--sheet" in refusal(tmp_path / "run.xlsx")
    run = load(tmp_path / "run.xlsx", sheet="new")
    assert (set(run.classes), np.diff(run.splits["val"].time)) == ({"1", "other"}, [6 * 3600])


def test_frames_keep_float32_and_named_indexes():
    frame = pd.DataFrame({"y_true": pd.Categorical(["a", "b"]), "y_pred": "a", "f": np.float32([1, 2]), "id": [5, 6]})
    for source in (frame.set_index("id"), pl.from_pandas(frame), pl.from_pandas(frame).lazy()):
        val = load(source).splits["val"]
        assert (val.features["f"].dtype, list(val.ids)) == (np.float32, ["5", "6"])


@pytest.mark.parametrize("name", ["val.csv", "val.csv.gz", "val.parquet", "val.jsonl", "val.xlsx"])
def test_a_truncated_file_is_refused_without_its_path(name, tmp_path):
    frame, path = pd.DataFrame({"note": ["n" * 99] * 3, "y_true": [0, 1, 1], "y_pred": 1}), tmp_path / name
    writers = {".parquet": frame.to_parquet, ".xlsx": frame.to_excel}
    writers[".jsonl"] = lambda path: frame.to_json(path, orient="records", lines=True)
    writers.get(path.suffix, frame.to_csv)(path)
    path.write_bytes(path.read_bytes()[:-30])
    message = refusal(path)
    assert message.startswith(name)
    assert str(tmp_path) not in message


def test_a_long_cell(tmp_path):
    essay = "word, " * 40_000 + "\nend"
    (tmp_path / "val.csv.gz").write_bytes(gzip.compress(f'text,y_true,y_pred\n"{essay}",1,1\nshort,0,1\n'.encode()))
    assert load(tmp_path).splits["val"].text[0] == essay


@pytest.mark.parametrize(
    ("separator", "header", "row"),
    [
        (",", ["y", "score", "size|colour", "price"], ["0", "0.5", "s|red", "36"]),
        (",", ["y", "pred", "a;b"], ["cat", "dog", "x;z"]),
        (",", ["y", "a|b|c|d"], ["1", "w|x|y|z"]),
        (";", ["y", "score, raw", "size, cm"], ["1", "0,5", "3,5"]),
        ("|", ["name, first", "y", "pred"], ["Doe, J", "cat", "dog"]),
        ("\t", ["y", "p[a,b,c,d]"], ["1", "[0.1,0.2,0.3,0.4]"]),
    ],
)
def test_another_separator_in_every_row_is_just_text(separator, header, row, tmp_path):
    path = write(tmp_path, "t.csv", "".join(separator.join(cells) + "\n" for cells in [header, row, row, row]))
    assert list(read_table(path, "t.csv", Settings()).columns) == header


@pytest.mark.parametrize("after", [0, 5])
def test_a_row_with_a_cell_too_many_is_not_taken_for_the_header(after, tmp_path):
    text = "y_true,y_pred\n" + "0,1\n" * 5 + "1,1,oops\n" + "1,0\n" * after
    assert "line 7: '1,1,oops' has 3 cells" in refusal(write(tmp_path, "val.csv", text))
