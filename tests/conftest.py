from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """Other people's files, which are kept outside the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the folder of real data files is not beside the project")
    return REAL_DATA


@pytest.fixture(scope="module")
def few_resamples():
    """For tests that make many comparisons; test_paired.py checks the full bootstrap."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("reportgen.stats.paired.RESAMPLES", 40)
        yield
