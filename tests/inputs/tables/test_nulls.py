import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.tables.nulls import null_if_empty
from tests.inputs.helpers import binary, load


def test_chunks_and_slices_keep_their_cells():
    cells = pa.chunked_array([["a", "", "b"], [], [None, "", "c"]], pa.string())
    assert null_if_empty(cells[1:]).to_pylist() == [None, "b", None, None, "c"]


def test_slices_of_one_frame_never_meet_the_fault_of_old_pyarrow(monkeypatch):
    if_else = pc.if_else

    def faulty(condition, *choices):
        for choice in choices:
            assert not any("string" in str(chunk.type) and chunk.offset for chunk in getattr(choice, "chunks", ()))
        return if_else(condition, *choices)

    monkeypatch.setattr(pc, "if_else", faulty)
    label, score = binary()
    texts = [f"review number {row}" if row % 7 else "" for row in range(len(label))]
    frame = pd.DataFrame({"y_true": label, "y_score": score, "text": texts, "size": ["1", "NA", "2,5"] * 20})
    run = load({"train": frame[:30], "val": frame[30:]})
    assert [text if isinstance(text, str) else "" for text in run.splits["val"].text] == texts[30:]
