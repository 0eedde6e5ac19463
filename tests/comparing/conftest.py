import pytest

import reportgen
from tests.sharing import write_run


@pytest.fixture
def compare(tmp_path):
    """Builds one frame, or mapping of splits, against another, through files. `toml` is the baseline's."""

    def build(now, before, toml="", own_toml="", **options):
        now, before = (run if isinstance(run, dict) else {"val": run} for run in (now, before))
        baseline = write_run(tmp_path / "before", toml, **before)
        return reportgen.build(write_run(tmp_path / "now", own_toml, **now), baseline=baseline, **options)

    return build
