import pytest

from reportgen.core.blocks import Estimate, Exact, Share
from reportgen.outputs.html_tables import aligned


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        ([Estimate(0.8131, 0.798, 0.826), Estimate(0.6149, 0.57, 0.66), 0.00454], ["0.813", "0.615", "0.005"]),
        ([1337.0, 95.3, 0.0, None], ["1,337.0", "95.3", "0.0", "–"]),
        ([39_420.0, 0.812], ["39,400", "0.812"]),
        ([Estimate(0.00123, 0.0012, 0.00126), Estimate(0.9, 0.85, 0.95)], ["0.00123", "0.90"]),
        ([0.9, 0.00003], ["0.900", "0.0000300"]),
        ([0.00123, 0.0004], ["0.00123", "0.00040"]),
        ([Share(0.33), Share(0.069), Share(None)], ["33.0%", "6.9%", "–"]),
        ([1200, Exact(1999.7), 0.5, "text"], ["1,200", "1999.7", "0.500", "text"]),
    ],
)
def test_a_column_has_one_precision_where_that_loses_nothing(cells, written):
    assert [cell.text for cell in aligned(cells)] == written


def test_an_interval_follows_its_column():
    assert aligned([Estimate(0.8131, 0.798, 0.826), Estimate(0.6149, 0.57, 0.66)])[1].interval == "0.570 to 0.660"
