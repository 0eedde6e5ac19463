import pytest

from reportgen.core.saved_runs import PENDING
from reportgen.core.settings import Settings
from reportgen.inputs.layout.discovery import discover
from tests.inputs.helpers import load, write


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


def test_a_save_that_was_cut_short_is_read_as_it_was_meant(tmp_path):
    (tmp_path / PENDING).mkdir()
    for folder, title, rows in ((tmp_path, "old", 1), (tmp_path / PENDING, "new", 2)):
        write(folder, "val.csv", "y_true,y_pred\n" + "0,1\n1,1\n" * rows)
        write(folder, "reportgen.toml", f'title = "{title}"')
    for source in (tmp_path, tmp_path / "val.csv", {"val": tmp_path / "val.csv"}):
        run = load(source)
        assert (run.settings.title, run.splits["val"].rows) == ("new", 4)
    assert load(tmp_path).name == tmp_path.name
