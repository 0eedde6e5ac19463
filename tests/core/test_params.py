import pytest

from reportgen.core.params import A_PATH, shareable


@pytest.mark.parametrize(
    "params",
    [
        {"api_key": "x"},
        {"wandb.apiKey": "x"},
        {"HF_TOKEN": "x"},
        {"db.password": 1234},
        {"users": '[{"password": "x"}]'},
        {"note": "sk-" + "a1B2" * 6},
        {"note": "0123abcd" * 5},
        {"store": "postgres://me:x@db/runs"},
        {"argv": '["--token", "x"]'},
        {"/home/sam/x": 1},
    ],
)
def test_a_secret_is_left_out(params):
    assert shareable(params) == {}


@pytest.mark.parametrize(
    "path", ["/home/sam/x.csv", "C:\\Users\\sam", "~/x", "s3://bucket/x", "../x", "data/train.csv"]
)
def test_a_path_gives_way_to_a_stand_in(path):
    assert shareable({"data": path, "more": f'["{path}"]'}) == {"data": A_PATH, "more": A_PATH}


def test_ordinary_settings_stay():
    params = {
        "max_tokens": 512,
        "pad_token": "<pad>",
        "token_pattern": r"(?u)\b\w\w+\b",
        "use_auth_token": True,
        "model_name_or_path": "google/flan-t5-small",
        "model": "HistGradientBoostingClassifier",
        "backbone": "EfficientNetV2B3Imagenet21k",
        "sort_key": "length",
        "layers": "[64, 32]",
    }
    assert shareable(params) == params
