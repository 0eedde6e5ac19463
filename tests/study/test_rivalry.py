import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain
from reportgen.stats.intervals import Z95, Difference
from reportgen.study import rivalry
from reportgen.study.closure import Closure
from tests.analyzers.failures.support import calibrated, study_of
from tests.analyzers.plan.support import curved, found, thirds
from tests.runs import alarms, build


def gain_with(z, value=0.05):
    return Difference(Estimate(value, value - Z95 * value / z, value + Z95 * value / z), z)


@pytest.mark.parametrize(("new", "compared"), [(49, 149), (50, 50)])
def test_copies_of_training_rows_are_not_compared_where_enough_others_remain(monkeypatch, new, compared):
    monkeypatch.setattr(rivalry, "_owes_nothing", lambda *given: False)
    frame = calibrated(200 + new)
    assert len(rivalry.rivalry_of(study_of({"train": frame[:200], "val": frame[100:]}), []).held.model) == compared


@pytest.mark.parametrize(
    ("share", "z", "is_listed"), [(0.08, 50, False), (0.082, 50, True), (0.117, 2.1, False), (0.118, 2.1, True)]
)
def test_a_new_model_must_be_likely_to_remove_enough(monkeypatch, share, z, is_listed):
    frame = calibrated(600).assign(y_score=lambda rows: 1 / (1 + np.exp(-rows.x - rows.z)))
    contest = rivalry.rivalry_of(study_of({"train": frame[:300], "val": frame[300:]}), [])
    gain = Gain("roc_auc", "ROC AUC", gain_with(z).estimate, share, "validation")
    monkeypatch.setattr(rivalry, "_gain", lambda *given: gain)
    assert bool(contest.gain()) == is_listed


@pytest.mark.parametrize(("share", "metric"), [(0.099, None), (0.101, "mae")])
def test_mae_can_prove_a_large_lead_that_outliers_blur(monkeypatch, share, metric):
    def gain(study, contest, metric):
        z, removed = (5, 0.2) if metric.name == "mae" else (1.5, share)
        return Gain(metric.name, "", gain_with(z).estimate, removed, "validation")

    monkeypatch.setattr(rivalry, "_gain", gain)
    found = rivalry.rivalry_of(study_of(thirds(curved(600))), []).gain()
    assert (found and found.metric) == metric


@pytest.mark.parametrize(("options", "is_allowed_for"), [({}, True), ({"text": "words"}, False)])
def test_a_model_that_reads_more_may_differ_by_knowing_more(options, is_allowed_for):
    frame = calibrated(600).assign(words=[f"note {row}" for row in range(600)])
    study = study_of(thirds(frame if options else frame.drop(columns="words")), **options)
    assert rivalry._implies_a_lead(study, rivalry.rivalry_of(study, []).challenger) == is_allowed_for


def test_a_drifting_series_is_measured_on_its_latest_rows():
    wear, noise = np.linspace(0, 9, 900) ** 1.01, np.random.default_rng(0).normal(size=900)
    frame = pd.DataFrame({"wear": wear, "y_true": wear + noise / 2, "y_pred": wear.clip(max=wear[599])})
    contest = rivalry.rivalry_of(study_of({"train": frame[:600], "val": frame[600:]}, declared=True), [])
    gain, later = contest.gain(), frame[750:]
    assert gain.rows == "the later half of validation"
    assert gain.estimate.value == pytest.approx(np.sqrt(np.mean((later.y_true - later.y_pred) ** 2)) - 0.5, abs=0.1)


@pytest.mark.parametrize(("poorest_on_new", "compared"), [(True, 400), (False, 200)])
def test_all_rows_measure_a_lead_only_if_it_is_as_large_where_no_leak_reaches(poorest_on_new, compared):
    frame = calibrated(800)
    frame["y_score"] = frame.y_score.mask((frame.index >= 600) == poorest_on_new, 1 / (1 + np.exp(-frame.z)))
    leak = found("near-duplicates", closure=Closure(untouched={"val": np.arange(400) >= 200}))
    study = study_of({"train": frame[:400].drop(columns="y_score"), "val": frame[400:]}, declared=True)
    assert len(rivalry.rivalry_of(study, [leak]).held.model) == compared


@pytest.mark.parametrize(("peer_noise", "is_kept"), [(0.3, True), (3.0, False)])
def test_a_very_strong_input_is_denied_only_where_it_is_taken_for_a_leak(peer_noise, is_kept):
    rng = np.random.default_rng(0)
    size = rng.normal(size=1500)
    frame = pd.DataFrame({"size": size, "peer": size + peer_noise * rng.normal(size=1500), "y_pred": size.round()})
    frame["y_true"] = size + 0.12 * rng.normal(size=1500)
    contest = rivalry.rivalry_of(study_of({"train": frame[:1000], "val": frame[1000:]}, declared=True), [])
    assert ("size" in contest.challenger.columns) == is_kept
    assert (contest.gain() is not None) == is_kept


@pytest.mark.parametrize("model", [DecisionTreeRegressor(random_state=0), KNeighborsRegressor()])
def test_a_good_model_of_a_very_strong_undeclared_input_can_be_beaten(model):
    size, other, noise, *idle = np.random.default_rng(0).normal(size=(6, 2400))
    inputs = pd.DataFrame({"size": size, "peer": size + 0.45 * other, "a": idle[0], "b": idle[1]})
    label = size + 0.12 * other + 0.08 * noise
    frame = inputs.assign(y_true=label, y_pred=model.fit(inputs[:1600], label[:1600]).predict(inputs))
    run = {"train": frame[:1600], "val": frame[1600:]}
    assert "size" in rivalry.rivalry_of(study_of(run), []).challenger.columns
    report = build(run)
    assert {"overfit", "underfit"} & set(alarms(report))
    assert report.plan.steps[0].action == "stronger-model"
