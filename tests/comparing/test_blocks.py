import reportgen
from reportgen.core.blocks import Figures, Table
from tests.sharing import predictions, write_run


def test_moved_rows_name_their_split_and_can_be_found(tmp_path):
    runs = [
        write_run(tmp_path / str(model), val=predictions(rows=300, model=model), test=predictions(rows=300, data=1))
        for model in (0, 1)
    ]
    section = reportgen.build(runs[0], baseline=runs[1]).sections["comparison"]
    figures = next(block for block in section.blocks if isinstance(block, Figures))
    table = next(block for block in section.blocks if isinstance(block, Table) and block.private)
    row = section.private_values["broken_rows"][0]
    assert figures.figures[0] == ("Test rows broken", 0)
    assert table.title.startswith("Validation rows broken: the ")
    assert table.rows[0][0] == f"val.csv line {row + 2} (id r0-{row})"
    assert section.private_values["broken_places"][0] == f"val.csv line {row + 2}"
