"""Files past a limit are refused before they are unpacked. The limits are lowered, to keep this quick."""

import bz2
import gzip
import json
import lzma
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pytest
from scipy import sparse

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.tables import limits, survey
from reportgen.inputs.tables.documents import read_json
from reportgen.inputs.tables.table import read_table
from tests.inputs.helpers import load, refusal, write

CODECS = [".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip"]
ROWS = {
    "t.csv": lambda rows: "a,b\n" + "0,1\n" * rows,
    "mac.csv": lambda rows: "a,b\r" + "0,1\r" * rows,
    "spaced.csv": lambda rows: "a,b\r\r\n" + "0,1\r\r\n" * rows,
    "quoted.csv": lambda rows: "a,b\n" + '0,"x\ny"\n' * rows,
    "t.jsonl": lambda rows: '{"a": "}{\\"[", "b": {"c": "\\\\"}}\n' * rows,
    "records.json": lambda rows: json.dumps([{"a": 0, "b": "x,y"}] * rows),
    "columns.json": lambda rows: json.dumps({"a": [0] * rows, "b": [1] * rows}),
}


def packed(path, text):
    content = text.encode()
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(path.stem, content)
    elif path.suffix in (".zst", ".lz4"):
        with pa.output_stream(path) as stream:
            stream.write(content)
    else:
        pack = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lambda data: lzma.compress(data, preset=0)}
        path.write_bytes(pack.get(path.suffix, bytes)(content))
    return path


def read(path, **options):
    return read_table(path, path.name, Settings(**options))


def forbid_parsing(monkeypatch):
    for module, parser in ((pyarrow.csv, "read_csv"), (pyarrow.json, "read_json"), (json, "loads")):
        monkeypatch.setattr(module, parser, lambda *arguments: pytest.fail("The file was parsed."))


@pytest.mark.parametrize("codec", ["", *CODECS])
@pytest.mark.parametrize("name", ROWS)
def test_rows_are_counted_before_they_are_parsed(name, codec, tmp_path, monkeypatch):
    monkeypatch.setitem(limits.MOST, "rows", 40)
    monkeypatch.setattr(survey, "BLOCK_BYTES", 7)  # cuts escapes, strings and line ends in two
    assert read(packed(tmp_path / (name + codec), ROWS[name](40))).rows == 40
    path = packed(tmp_path / (name + codec), ROWS[name](41))
    forbid_parsing(monkeypatch)
    with pytest.raises(InputError, match="has more than 40 rows; the limit is 40"):
        read(path)


@pytest.mark.parametrize("codec", CODECS)
def test_text_too_large_to_keep_is_unpacked_again(codec, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "KEPT_BYTES", 10)
    table = read(packed(tmp_path / f"t.csv{codec}", "a,b\n0.50,x\n0.25,y\n"))
    assert (list(table.numbers("a")), list(table.text("a"))) == ([0.5, 0.25], ["0.50", "0.25"])


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("rows_before", [0, 2000])
def test_a_long_line_is_refused_without_being_held(codec, rows_before, tmp_path, monkeypatch):
    monkeypatch.setitem(limits.MOST, "bytes in a row", 10_000)
    monkeypatch.setattr(survey, "BLOCK_BYTES", 4096)
    path = packed(tmp_path / f"t.csv{codec}", ROWS["t.csv"](rows_before) + "0," + "x" * 4_000_000)
    forbid_parsing(monkeypatch)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="has a row of more than"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.fixture
def small_unpacked_size(monkeypatch):
    for limit in [limit for limit in limits.MOST if limit.startswith("unpacked")]:
        monkeypatch.setitem(limits.MOST, limit, 10_000)
    monkeypatch.setattr(limits, "EXPANSION", 4)


@pytest.mark.parametrize("name", ROWS)
def test_text_that_unpacks_too_far(name, small_unpacked_size, tmp_path):
    assert read(packed(tmp_path / name, ROWS[name](5000))).rows == 5000
    with pytest.raises(InputError, match="unpacks to more than"):
        read(packed(tmp_path / f"{name}.gz", ROWS[name](5000)))


def test_other_formats_that_unpack_too_far(small_unpacked_size, tmp_path):
    frame = pd.DataFrame({"y_true": np.zeros(50_000), "y_pred": 0})
    frame.to_parquet(tmp_path / "val.parquet")
    frame.to_feather(tmp_path / "val.feather")
    frame[:1000].to_excel(tmp_path / "val.xlsx", index=False)
    np.savez_compressed(tmp_path / "val.npz", **frame)
    for path in tmp_path.iterdir():
        assert "unpacks to more than" in refusal(path), path.name
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_array(np.ones((4, 9000))[:, :1].repeat(9, 1).repeat(1000, 0)))
    examples = pd.DataFrame({"y_true": [0, 1] * 2000, "y_pred": 0})
    assert "unpacks to more than" in refusal({"val": examples, "val_features": tmp_path / "x.npz"})


@pytest.mark.parametrize("name", ["val.json", "val.jsonl"])
@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_json_is_refused_and_ignored_where_it_is_unrelated(name, depth, tmp_path):
    deep = '{"a":' * depth + "1" + "}" * depth
    assert "levels of nesting" in refusal(write(tmp_path, name, deep))
    with pytest.raises(InputError, match="levels of nesting"):
        read_json((tmp_path / name).rename(tmp_path / "config.json"), "config.json")
    write(tmp_path, "model.csv", "y_true,y_pred\n0,1\n1,1\n")
    assert [file.name for file in load(tmp_path).inputs] == ["model.csv"]


def test_brackets_in_text_are_no_nesting(tmp_path):
    text = '\\"' + "[" * 500
    for encoding in ("utf-8", "utf-16"):
        assert read_json(write(tmp_path, "t.json", json.dumps([text]), encoding), "t.json", encoding) == [text]
