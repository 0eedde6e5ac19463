import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reportgen.inputs.tables.dates import from_iso

PLAIN = ["2024-01-31", "2024-02-29T10:05", "1969-12-31 23:59:59", "2024-01-31 10:00:00.123456"]


@pytest.mark.parametrize("last", [None, "2024-01-31 10:00:00+01:00", "2023-02-29", "31/01/2024"])
def test_iso_dates_read_the_same_whatever_else_the_column_holds(last):
    moments = from_iso(pa.chunked_array([PLAIN * 50, [last]], pa.string()))
    assert moments[:4] == pytest.approx([pd.Timestamp(each).timestamp() for each in PLAIN], abs=1e-6)
    if last and last.endswith("+01:00"):
        assert moments[-1] == pd.Timestamp(last).timestamp()
    else:
        assert np.isnan(moments[-1])
