"""Accuracy against coverage, and what else a run with many classes leads with."""

import numpy as np
import pytest

from reportgen.core.blocks import Heatmap
from reportgen.core.errors import InputError
from tests.analyzers.quality.support import binary, multiclass, section


def answered(rows, cut):
    is_sure = rows["scores"].max(axis=1) >= cut
    return (rows["scores"].argmax(axis=1) == rows["label"])[is_sure].mean(), is_sure.mean()


def test_the_cut_is_chosen_on_validation_and_scored_on_test():
    val, test = multiclass(600), multiclass(600, seed=1)
    values = section("confidence", val, test=test, operate_at="accuracy=0.9").values
    widest = min(cut for cut in val["scores"].max(axis=1) if answered(val, cut)[0] >= 0.9)
    assert answered(val, values["cut"]) == answered(val, widest)
    assert [each.value for each in values["test"].values()] == pytest.approx(answered(test, values["cut"]))


@pytest.mark.parametrize(("classes", "applies"), [(5, False), (6, True)])
def test_unasked_it_is_for_many_classes(classes, applies):
    assert section("confidence", multiclass(classes=classes)).applicable == applies


def test_an_accuracy_out_of_reach_is_refused():
    rows = multiclass(300)
    rows["label"] = rows["scores"].argmin(axis=1)
    with pytest.raises(InputError, match="no threshold gives more accuracy"):
        section("confidence", rows, operate_at="accuracy=0.9")


@pytest.mark.parametrize("seed", range(5))
def test_redacted_steps_are_ten_rows_apart(seed):
    found = section("confidence", multiclass(200, 8, seed), redact=True)
    counts = np.unique(np.round(200 * np.concatenate([[0, 1], *(each.x for each in found.blocks[0].series)])))
    assert len(counts) > 4 and np.diff(counts).min() >= 10


def test_many_classes_lead_with_the_weakest_and_the_confused_pairs():
    rows = multiclass(3000, 30, sharpness=8)
    rows["label"][(rows["label"] == 7) & (np.arange(3000) % 3 > 0)] = 21
    blocks = section("metrics", rows).blocks
    pairs, weakest = blocks[1:3]
    count = ((rows["label"] == 21) & (rows["scores"].argmax(axis=1) == 7)).sum()
    assert (weakest.bars[0].label, pairs.rows[0]) == ("c7", ["c21", "c7", count])
    assert "validation" in pairs.title and not any(isinstance(block, Heatmap) for block in blocks)
    assert all(getattr(block, "x_label", "") != "False positive rate" for block in section("curves", rows).blocks)


def test_the_confusion_matrix_starts_with_true_positives_as_the_explorer_does():
    matrix = next(block for block in section("metrics", binary()).blocks if isinstance(block, Heatmap))
    cells = section("thresholds", binary()).values["confusion"]
    assert matrix.counts == [[cells["tp"], cells["fn"]], [cells["fp"], cells["tn"]]]
