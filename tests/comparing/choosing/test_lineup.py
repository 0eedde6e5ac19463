import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.comparing.choosing.helpers import by_name, compared, run


def test_shared_rows_are_paired_in_any_order_and_the_rest_reported():
    full, short = run(), run(1.0, model=1)[1:].sample(frac=1, random_state=0)
    report = reportgen.compare({"full": full, "short": short})
    found = {each.name: each for each in report.candidates}
    assert found["short"].paired
    assert found["full"].value == pytest.approx(roc_auc_score(full.y_true[1:], full.y_score[1:]))
    assert any("“short” lacks 1" in getattr(block, "note", "") for block in report.sections["leaderboard"].blocks)


def test_a_model_gains_nothing_by_failing_on_the_rows_that_it_gets_wrong():
    honest = run()
    is_wrong = (honest.y_score >= 0.5) != honest.y_true
    shy = honest.assign(y_score=honest.y_score.mask(is_wrong & (np.arange(len(honest)) % 4 == 0)))
    found = by_name(compared({"shy": shy, "honest": honest}, metric="accuracy"))
    assert found["shy"]["value"] == found["honest"]["value"] == pytest.approx(1 - is_wrong.mean())


def test_the_choice_is_made_on_validation_whatever_test_says():
    runs = {"a": {"val": run(0.1), "test": run(2.0, data=1)}, "b": {"val": run(2.0), "test": run(0.1, data=1)}}
    document, test = compared(runs), runs["a"]["test"]
    assert (document["split"], document["recommended"]) == ("val", "a")
    assert document["expected"]["value"] == pytest.approx(roc_auc_score(test.y_true, test.y_score))


def test_a_lone_table_of_the_test_rows_is_compared_on_test_and_says_so():
    document = compared({"both": {"val": run(), "test": run(data=1)}, "lone": run(2.0, data=1)})
    assert document["split"] == "test" and all(each["paired"] for each in document["candidates"])
    assert "made on test rows" in document["verdict"]["text"]


def test_one_run_without_validation_rows_does_not_move_the_others_to_test():
    runs = {name: {"val": run(model=at), "test": run(data=1, model=at)} for at, name in enumerate("ab")}
    document = compared(runs | {"lone": run(0.0, data=1)})
    assert document["split"] == "val" and by_name(document)["lone"]["value"] is None


def test_a_run_on_other_rows_is_unpaired_and_leaves_the_rest_paired():
    found = by_name(compared({"other": run(data=5, rows=700), "a": run(), "b": run(model=1)}))
    assert [found[name]["paired"] for name in ("other", "a", "b")] == [False, True, True]


def test_sealed_outputs_do_not_depend_on_test_predictions(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")

    def sealed(noise):
        runs = {name: {"val": run(model=at), "test": run(noise, at, data=1)} for at, name in enumerate("ab")}
        return compared(runs | {"lone": run(noise, data=1)}, seal_test=True, cost_fn=4)

    assert sealed(0.1) == sealed(3.0)
    with pytest.raises(reportgen.InputError, match="sealed"):
        reportgen.compare([{"test": run()}, {"test": run(model=1)}], seal_test=True)
