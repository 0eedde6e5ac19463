import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from reportgen.analyzers.failures import agreement
from reportgen.core.blocks import Estimate, Heatmap
from reportgen.core.errors import InputError
from reportgen.stats.agreement import cohen, fleiss, krippendorff
from tests.analyzers.training.support import ids, page_of, section, write

TEXTBOOK = pd.DataFrame(
    {"ann": np.repeat(["a", "a", "b", "b"], [50, 20, 10, 20]), "bo": np.repeat(["a", "b", "a", "b"], [50, 20, 10, 20])}
)


def labelled(rng, items, annotators, kappa):
    truth = rng.integers(2, size=items)
    careful = rng.random((annotators, items)) < np.sqrt(kappa)
    return truth, np.where(careful, truth, rng.integers(2, size=(annotators, items)))


def test_the_textbook_table_is_low_agreement(tmp_path):
    result = section(agreement, {"annotations": TEXTBOOK})
    figures = [result.values[name] for name in ("observed", "expected", "cohen_kappa")]
    assert (figures, ids(result)) == (pytest.approx([0.70, 0.54, 0.3478], abs=1e-4), ["low-agreement"])
    assert next(block for block in result.blocks if isinstance(block, Heatmap)).counts == [[50, 20], [10, 20]]
    assert "agree too little" in page_of({"annotations": TEXTBOOK}, tmp_path)


def test_published_figures(real_data):
    diagnoses = section(agreement, real_data / "agree_fleiss1971")
    assert diagnoses.values["fleiss_kappa"] == pytest.approx(0.4302445)
    assert diagnoses.blocks[2].rows[0][3].value == pytest.approx(0.651, abs=1e-3)
    with_gaps = section(agreement, real_data / "agree_krippendorff")
    assert with_gaps.values["krippendorff_alpha"] == pytest.approx(0.74342, abs=1e-5)
    assert with_gaps.values["krippendorff_alpha_ordinal"] == pytest.approx(0.815, abs=1e-3)
    assert (ids(diagnoses), ids(with_gaps)) == (["low-agreement"], [])


def test_cohens_kappa_agrees_with_scikit_learn():
    for first, second in np.random.default_rng(0).integers(4, size=(20, 2, 30)):
        assert cohen(first, second).estimate.value == pytest.approx(cohen_kappa_score(first, second))


@pytest.mark.parametrize("coefficient", [fleiss, krippendorff, lambda item, label: cohen(*label.reshape(3, -1)[:2])])
def test_intervals_cover(coefficient):
    rng, item = np.random.default_rng(0), np.tile(np.arange(150), 3)
    estimates = [coefficient(item, labelled(rng, 150, 3, 0.7)[1].ravel()).estimate for _ in range(400)]
    assert 0.93 <= np.mean([estimate.low <= 0.7 <= estimate.high for estimate in estimates]) <= 0.985


def test_sound_annotators_raise_no_alarm_in_small_samples():
    rng = np.random.default_rng(0)
    tables = (pd.DataFrame(labelled(rng, items, 2, 0.75)[1].T) for items in (8, 30, 100) for _ in range(15))
    assert not any(ids(section(agreement, {"annotations": table})) for table in tables)


def test_a_row_per_label_gives_the_same_figures():
    long = TEXTBOOK.rename_axis("id").reset_index().melt("id", var_name="annotator", value_name="label")
    assert section(agreement, long).values == section(agreement, {"annotations": TEXTBOOK}).values
    with pytest.raises(InputError, match="data row 201: 'b' differs"):
        section(agreement, pd.concat([long, long[:1].assign(label="b")], ignore_index=True))


@pytest.mark.parametrize(
    "text",
    [
        "id,a,b\n1,1,1.0\n2,0,0.0\n3,1,NA\n",
        "a,b\nTrue,1\nFalse,0\nTrue,\n",
        "text,a,b\nso good,Yes,yes\nso bad,No,no\n",
        "a,b\nNone,None\nSome,Some\nSome,nan\n",
    ],
)
def test_spellings_of_one_label_agree(tmp_path, text):
    values = section(agreement, write(tmp_path, "annotations.csv", text)).values
    assert (values["items"], values["cohen_kappa"]) == (2, 1)


def test_numbered_label_columns_are_compared_rather_than_the_annotators_names(tmp_path):
    text = "id,annotator_1,label_1,annotator_2,label_2\n1,a,spam,b,spam\n2,b,ham,c,ham\n3,c,ham,a,spam\n4,a,ham,c,ham\n"
    assert section(agreement, write(tmp_path, "annotations.csv", text)).values["observed"] == 0.75


def test_measurements_are_compared_by_distance():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(500, 1)) + rng.normal(0, 1 / 3, (500, 3)))
    result = section(agreement, {"annotations": table})
    assert (result.values["krippendorff_alpha_interval"], ids(result)) == (pytest.approx(0.9, abs=0.02), [])


def test_one_label_is_undefined_and_no_shared_item_is_skipped():
    assert section(agreement, {"annotations": {"a": ["x", "x"], "b": ["x", "x"]}}).values["cohen_kappa"] is None
    assert section(agreement, {"annotations": {"a": ["x", None], "b": [None, "x"]}}).status == "skipped"
    assert section(agreement, {"history": {"val_loss": [1.0]}}).status == "skipped"


def test_the_model_is_set_beside_the_annotators_unless_sealed_or_unrelated():
    truth, (first, second, model) = labelled(np.random.default_rng(0), 300, 3, 0.7)
    rows = pd.DataFrame({"id": np.arange(300), "y_true": truth, "y_pred": model})
    notes = pd.DataFrame({"id": np.arange(300), "a": first, "b": second})
    shuffled = notes.sample(frac=1, random_state=0)
    expected = {
        "split": "test",
        "rows": 300,
        "annotators": pytest.approx(np.mean(first == second)),
        "model": pytest.approx(np.mean([model == first, model == second])),
    }
    assert dict(section(agreement, {"test": rows, "annotations": shuffled}).values["ceiling"]) == expected
    assert dict(section(agreement, {"test": rows, "annotations": notes[["a", "b"]]}).values["ceiling"]) == expected
    assert "ceiling" not in section(agreement, {"test": rows, "annotations": shuffled[["a", "b"]]}).values
    assert "ceiling" not in section(agreement, {"test": rows, "annotations": notes}, seal_test=True).values


def test_redacting_hides_a_label_that_few_items_have(tmp_path):
    table = pd.concat([TEXTBOOK, pd.DataFrame({"ann": ["Zebulon"], "bo": ["a"]})], ignore_index=True)
    assert "Zebulon" in page_of({"annotations": table}, tmp_path)
    assert "Zebulon" not in page_of({"annotations": table}, tmp_path, redact=True)


@pytest.mark.parametrize(
    ("value", "low", "at_most", "outcome", "word"),
    [
        (0.59, 0.5, 0.66, "flagged", "low"),
        (0.59, 0.5, 0.67, "unclear", "looks low"),
        (0.61, 0.59, 0.66, "unclear", "may yet"),
        (0.79, 0.61, 0.9, "passed", "moderate"),
        (0.81, 0.61, 0.9, "passed", "good"),
    ],
)
def test_agreement_passes_only_where_it_cannot_be_low(value, low, at_most, outcome, word):
    result = agreement._judge(agreement._Judged("kappa", Estimate(value, low, 0.95), at_most, "", []))
    assert ("flagged" if result.findings else result.outcome) == outcome
    assert word in result.verdict


def test_a_redacted_heatmap_parts_no_few_items():
    for rows, drawn in ((TEXTBOOK, True), (TEXTBOOK.drop(index=70), False)):
        blocks = section(agreement, {"annotations": rows}, redact=True).blocks
        assert any(isinstance(block, Heatmap) for block in blocks) == drawn


def test_ids_with_a_no_break_space_find_their_rows():
    truth, (first, second, model) = labelled(np.random.default_rng(0), 300, 3, 0.7)
    names = [f"item\u00a0{row}" for row in range(300)]
    rows = pd.DataFrame({"id": names, "y_true": truth, "y_pred": model})
    notes = pd.DataFrame({"id": names, "a": first, "b": second}).melt("id", var_name="annotator", value_name="label")
    assert section(agreement, {"test": rows, "annotations": notes}).values["ceiling"]["rows"] == 300
