import pandas as pd
import pytest

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.table import read_table
from tests.inputs.helpers import write


def test_partition_values_come_back_as_they_went_in(tmp_path, monkeypatch):
    places = ["New York", "a/b", "007", None]
    pd.DataFrame({"n": range(4), "place": places, "kind": "x"}).to_parquet(tmp_path, partition_cols=["place", "kind"])
    table = read_table(tmp_path, "t", Settings())
    assert dict(zip(table.numbers("n"), table.cells("place").to_pylist(), strict=True)) == dict(enumerate(places))
    assert set(table.text("kind")) == {"x"}
    monkeypatch.setitem(limits.MOST, "rows", 3)
    with pytest.raises(InputError, match="more than 3 rows"):
        read_table(tmp_path, "t", Settings())


def test_csv_parts_that_start_differently(tmp_path):
    for number, text in enumerate(["", "a,b\n0.5,x\n", "a,b\n1,y\n"]):
        write(tmp_path, f"part-{number}.csv", text)
    assert list(read_table(tmp_path, "t", Settings()).numbers("a")) == [0.5, 1]
