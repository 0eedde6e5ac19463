from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """Other people's files, which are kept outside the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the folder of real data files is not beside the project")
    return REAL_DATA
