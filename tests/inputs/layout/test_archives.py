import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.inputs.helpers import load, multiclass, named, refusal, write

LABEL, PROBABILITIES = multiclass()
PETS = np.array(["dog", "cat", "emu"])


@pytest.mark.parametrize("name", ["predictions.npz", "bert_outputs.npz"])
def test_the_trainers_predictions_with_the_models_class_names(name, tmp_path):
    np.savez(tmp_path / name, predictions=np.log(PROBABILITIES) + 2, label_ids=LABEL, metrics={"loss": 1})
    write(tmp_path, "config.json", json.dumps({"id2label": dict(enumerate(PETS))}))
    for source in (tmp_path, tmp_path / name, {"val": tmp_path / name}):
        run = load(source)
        assert named(run, run.splits["val"].label) == list(PETS[LABEL])
        assert_allclose(run.splits["val"].scores[:, [run.classes.index(pet) for pet in PETS]], PROBABILITIES)


@pytest.mark.parametrize("config", ['{"id2label": {"0": "LABEL_0", "1": "LABEL_1", "2": "LABEL_2"}}', "[1]", "{"])
def test_a_configuration_without_names_is_ignored(config, tmp_path):
    np.savez(tmp_path / "test.npz", y_true=LABEL, probs=PROBABILITIES)
    write(tmp_path, "config.json", config)
    run = load(tmp_path)
    assert (list(run.splits), run.classes, len(run.inputs)) == (["test"], ("0", "1", "2"), 1)


def test_classes_inside_the_archive(tmp_path):
    np.savez(tmp_path / "val.npz", y_true=LABEL, probs=PROBABILITIES, classes=PETS)
    run = load(tmp_path)
    assert (set(run.classes), len(run.inputs)) == (set(PETS), 1)


def test_arrays_of_other_lengths_and_pickles_are_refused(tmp_path):
    np.savez(tmp_path / "val.npz", y_true=LABEL, y_pred=LABEL[1:])
    assert "“y_pred” has the shape (59,)" in refusal(tmp_path)
    np.savez(tmp_path / "val.npz", y_true=LABEL, y_pred=LABEL.astype(object))
    assert "pickled objects are never opened" in refusal(tmp_path)
