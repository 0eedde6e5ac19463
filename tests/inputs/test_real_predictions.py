"""Other people's predictions give the figures stated for them."""

import pytest

import reportgen
from tests.inputs.helpers import load, refusal

FIGURES = [
    ("pred_asah", {"score": "s100b", "positive": "Poor"}, {"roc_auc": 0.73137}),
    ("pred_asah", {"score": "wfns", "positive": "Poor"}, {"roc_auc": 0.82368}),
    ("pred_yardstick_two_class", {}, {"accuracy": 0.838, "roc_auc": 0.93931, "log_loss": 0.32831}),
    ("pred_yardstick_solubility", {"label": "solubility"}, {"rmse": 0.72211, "mae": 0.54507, "r2": 0.87891}),
    ("pred_mljar_income/linear", {}, {"roc_auc": 0.85777}),
    ("pred_mljar_income/xgboost", {}, {"roc_auc": 0.93120, "log_loss": 0.27311}),
    ("pred_tidymodels_segment/segment_logistic.csv", {}, {"roc_auc": 0.8730, "brier": 0.1398}),
    ("pred_tidymodels_segment/segment_naive_bayes.csv", {}, {"roc_auc": 0.8516, "brier": 0.2161}),
    ("pred_cleanlab_mnist", {}, {"accuracy": 0.9913}),
    ("pred_pycaret", {"label": "PCR"}, {"roc_auc": 0.8162, "accuracy": 0.7826}),
    ("pred_snacks_confidence", {}, {"accuracy": 0.8634, "ece": 0.02443}),
    ("run_goemotions/arrays", {}, {"micro_f1": 0.30956}),
    ("run_goemotions/wide", {}, {"micro_f1": 0.30956}),
    ("run_goemotions/jsonl", {}, {"micro_f1": 0.420139}),
    ("run_goemotions/listcsv", {}, {"micro_f1": 0.420139}),
    ("run_hugging_face/top1_intgold.jsonl", {}, {"accuracy": 0.9325}),
    ("run_hugging_face/allscores.jsonl", {}, {"accuracy": 0.9325}),
    ("run_hugging_face/trainer", {}, {"accuracy": 0.945}),
    ("run_prompts/emotion.jsonl", {"model": "v2"}, {"accuracy": 0.35}),  # with “fear.” as fear
]


@pytest.mark.parametrize(("path", "options", "figures"), FIGURES)
def test_stated_figures(path, options, figures, real_data):
    (split,) = reportgen.build(real_data / path, **options).splits.values()
    assert {name: split.metrics[name].value for name in figures} == pytest.approx(figures, abs=6e-5)


def test_logs_searches_and_annotations_load_from_their_folders(real_data):
    for pattern, kind in (("log_*", "history"), ("search_[go]*", "search"), ("agree_*", "annotations")):
        folders = list(real_data.glob(pattern))
        assert len(folders) >= 2
        assert all(getattr(load(folder), kind) for folder in folders)


def test_a_folder_of_two_models_names_both(real_data):
    assert "segment_logistic.csv and segment_naive_bayes.csv" in refusal(real_data / "pred_tidymodels_segment")
    assert "linear/ and xgboost/" in refusal(real_data / "pred_mljar_income")
