import pytest

from reportgen.inputs.sampling import readers
from reportgen.inputs.tables import limits
from tests.inputs.sampling.helpers import LIMIT


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setitem(limits.MOST, "rows", LIMIT)
    monkeypatch.setattr(readers, "MOST_BATCH_ROWS", 9000)
