import itertools
import os
import shutil
from contextlib import suppress

import pytest

import reportgen
from reportgen import InputError
from reportgen.core.settings_file import load_settings
from reportgen.inputs.loading import load_run
from tests.estimators.helpers import customers

X, MARGIN, Y = customers(60, 0)
FRAME = X.assign(y_true=Y, y_score=MARGIN)
OPERATIONS = ("rename", "replace", "link", "unlink", "mkdir", "rmdir", "fsync")


@pytest.fixture(scope="module")
def old():
    return reportgen.build({"train": FRAME, "val": FRAME[:50]}, cost_fn=2)


@pytest.fixture(scope="module")
def new():
    frame = FRAME.rename(columns={"y_score": "p"})
    return reportgen.build({"val": frame[:40], "test": frame[:30]}, score="p", cost_fn=3)


def contents(run):
    return run.settings.cost_fn, run.schema, {name: split.rows for name, split in run.splits.items()}


def read(folder):
    return contents(load_run(folder, load_settings(folder, {})))


def interrupt(patch, step, error, lasting):
    """Makes a file operation fail. If it is lasting, as a kill is, so does every later one."""
    count = itertools.count()

    def guarded(operation):
        def call(*arguments, **options):
            if (now := next(count)) == step or (lasting and now > step):
                raise error
            return operation(*arguments, **options)

        return call

    for name in OPERATIONS:
        patch.setattr(os, name, guarded(getattr(os, name)))
    return count


@pytest.mark.parametrize(
    ("error", "lasting"), [(KeyboardInterrupt, False), (OSError(28, "No space left"), False), (SystemExit, True)]
)
def test_a_save_is_old_or_new_wherever_it_is_cut_short(old, new, error, lasting, tmp_path):
    old.save_run(tmp_path / "old")
    (tmp_path / "old" / "notes.txt").write_text("mine")
    seen = []
    for step in itertools.count():
        folder = shutil.copytree(tmp_path / "old", tmp_path / str(step))
        with pytest.MonkeyPatch.context() as patch:
            count = interrupt(patch, step, error, lasting)
            with suppress(KeyboardInterrupt, SystemExit, InputError):
                new.save_run(folder)
        seen.append([contents(old.run), contents(new.run)].index(read(folder)))
        old.save_run(folder)
        assert sorted(os.listdir(folder)) == sorted(os.listdir(tmp_path / "old"))
        assert (folder / "notes.txt").read_text() == "mine"
        if next(count) <= step:
            break
    assert set(seen) == {0, 1}


def test_a_saved_run_is_a_baseline(old, tmp_path):
    old.save_run(tmp_path)
    report = reportgen.build(FRAME[:50], baseline=tmp_path)
    assert report.comparison.paired
    assert report.comparison.metrics["roc_auc"].difference.value == 0


@pytest.mark.parametrize(
    "name", ["val.parquet", "train.parquet", "reportgen.toml", "a.csv", "val_probs.npy", "classes.txt"]
)
def test_a_users_file_is_neither_replaced_nor_mixed_in(old, new, name, tmp_path):
    old.save_run(tmp_path)
    (tmp_path / name).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=f"already holds {name}"):
        new.save_run(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
