import numpy as np
import pandas as pd
import pytest

from tests.inputs.helpers import binary, load, load_columns, refusal

LABEL, SCORE = binary()
FRAME = pd.DataFrame({"y_true": LABEL, "y_score": SCORE})
VECTORS = np.random.default_rng(0).normal(size=(60, 16)).astype(np.float32)
FILES = [f"images/{i}.JPG" for i in range(60)]


@pytest.mark.parametrize(
    "source",
    [
        {"val": FRAME, "val_embeddings": VECTORS},
        {"val": FRAME, "embeddings": VECTORS.astype(float)},
        {"val": FRAME.assign(id=range(60)), "val_embeddings": pd.DataFrame(VECTORS).assign(id=range(60))[::-1]},
        FRAME.assign(embedding=list(VECTORS)),
        FRAME.assign(embedding=[str(row) for row in VECTORS.tolist()]),
        FRAME.join(pd.DataFrame(VECTORS).add_prefix("emb_")),
    ],
)
def test_embeddings_are_never_features(source):
    split = load(source).splits["val"]
    assert split.embeddings.dtype == np.float32 and np.array_equal(split.embeddings, VECTORS)
    assert split.features.empty and split.context.empty


def test_a_few_numbered_columns_stay_features():
    assert load(FRAME.join(pd.DataFrame(VECTORS[:, :15]).add_prefix("emb_"))).splits["val"].features.shape[1] == 15


def test_an_array_is_not_copied():
    assert np.shares_memory(load({"val": FRAME, "val_embeddings": VECTORS}).splits["val"].embeddings, VECTORS)


def test_files_follow_a_split_column_and_broken_rows_are_missing(tmp_path):
    FRAME.assign(split=["train", "test"] * 30).to_csv(tmp_path / "predictions.csv", index=False)
    broken = VECTORS[1::2].copy()
    broken[3, 0] = np.inf
    np.save(tmp_path / "train_embeddings.npy", VECTORS[::2])
    np.save(tmp_path / "test_embeddings.npy", broken)
    splits = load(tmp_path).splits
    assert np.array_equal(splits["train"].embeddings, VECTORS[::2])
    assert np.isnan(splits["test"].embeddings).sum(axis=1).tolist() == [0] * 3 + [16] + [0] * 26


def test_a_training_table_brings_its_embeddings_to_out_of_fold_rows():
    oof = FRAME.assign(id=range(60), fold=[0, 1, 2] * 20).drop(columns="y_true")[::-1]
    run = load({"oof": oof, "train": FRAME[["y_true"]].assign(id=range(60)), "train_embeddings": VECTORS})
    assert np.array_equal(run.splits["val"].embeddings, VECTORS[::-1])


def test_rows_and_widths_are_checked():
    assert "has 59 rows" in refusal({"val": FRAME, "val_embeddings": VECTORS[1:]})
    assert "not a matrix" in refusal({"val": FRAME, "val_embeddings": VECTORS[:, 0]})
    both = {"val": FRAME, "val_embeddings": VECTORS, "test": FRAME, "test_embeddings": VECTORS[:, :8]}
    assert "differ in width" in refusal(both)
    assert any("Not read" in said for said in load({"val": FRAME, "embeddings": VECTORS[1:]}).assumptions)


def test_images_are_found_by_their_values(tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "train" / "1.jpg").touch()
    FRAME.assign(mask=[f"m{i}.png" for i in range(60)], what=FILES).to_csv(tmp_path / "val.csv", index=False)
    for source in (tmp_path, tmp_path / "val.csv"):
        run = load(source)
        assert (run.columns["image"], run.image_root) == ("what", tmp_path.resolve())
        assert run.splits["val"].images.tolist() == FILES and run.splits["val"].features.empty
    assert load(tmp_path, image="mask", image_root=str(tmp_path / "train")).image_root.name == "train"
    assert "not a folder" in refusal(tmp_path, image_root=str(tmp_path / "none"))


def test_a_frame_has_no_folder_and_a_url_is_no_file():
    run = load(FRAME.assign(image_id=FILES))
    assert (run.columns["id"], run.columns["image"], run.image_root) == ("image_id", "image_id", None)
    assert "image" not in load_columns({**FRAME, "u": [f"https://example.com/{name}" for name in FILES]}).columns
