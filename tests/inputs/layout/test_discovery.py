import pytest

from reportgen.core.settings import Settings
from reportgen.inputs.layout.discovery import discover
from tests.inputs.helpers import write


def splits(path, **options):
    return [split for split, _ in discover(path, Settings(**options)).found]


@pytest.mark.parametrize(
    ("name", "sealed"),
    [
        *((name, "test") for name in ("test_results", "final_test_preds", "TestResults", "xgb-holdout-v2")),
        *((name, "test") for name in ("testset", "testpreds", "test2", "test/predictions")),
        *((name, None) for name in ("latest", "contest_preds", "testosterone", "results", "test/xgb_val_v2")),
    ],
)
def test_a_loosely_named_table_is_the_test_split_only_under_the_seal(name, sealed, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    path = write(tmp_path, f"{name}.csv", "y_true,y_pred\n0,1\n1,1\n")
    for source in (path, path.parent):
        assert (splits(source), splits(source, seal_test=True)) == ([None], [sealed])
