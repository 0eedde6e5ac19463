from reportgen.core.split_words import split_among, split_of


def test_a_whole_text_names_a_split():
    assert [*map(split_of, ["Valid", "hold-out", "TrainingSet", "cv", "latest"])] == [
        "val",
        "test",
        "train",
        None,
        None,
    ]


def test_eval_yields_to_the_other_splits_and_short_words_count_only_in_logs():
    assert split_among(["eval", "train", "loss"]) == "train"
    assert (split_among(["cv", "auc"]), split_among(["cv", "auc"], in_log=True)) == (None, "val")
