import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from reportgen.analyzers.plan import probabilities
from tests.analyzers.failures.support import calibrated
from tests.analyzers.plan.support import followed, found, thirds, tried

NAMES = ["proba_a", "proba_b", "proba_c"]


def distorted(slope, offset, rows=6000):
    frame = calibrated(rows)
    return frame.assign(y_score=expit(slope * logit(frame.y_score) + offset))


def three_classes(temperature=1.0, offsets=(0, 0, 0)):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (6000, 3))
    label = np.array(list("abc"))[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    stated = softmax(logits * temperature + offsets, axis=1)
    return thirds(pd.DataFrame(stated, columns=NAMES).assign(y_true=label))


def reproduced(step, test, stated):
    mended = followed(step, p=stated, classes=list("abc"))["p"]
    return log_loss(test.y_true, stated) - log_loss(test.y_true, mended)


def test_platt_scaling_is_scikit_learns_and_its_code_gives_the_gain():
    run = thirds(distorted(3, 0.5))
    (step,) = tried(probabilities, run).steps
    platt = LogisticRegression(C=1e9, tol=1e-8).fit(logit(run["val"][["y_score"]]), run["val"].y_true)
    assert f"by {platt.coef_[0, 0]:.3g} and add {platt.intercept_[0]:+.2f}" in step.how
    assert reproduced(step, run["test"], run["test"].y_score.to_numpy()) == pytest.approx(step.gain.on_test.value, 1e-3)


def test_the_temperature_is_given():
    run = three_classes(temperature=2.5)
    (step,) = tried(probabilities, run).steps
    assert float(step.title.split()[-1]) == pytest.approx(2.5, rel=0.1)
    assert reproduced(step, run["test"], run["test"][NAMES].to_numpy()) == pytest.approx(step.gain.on_test.value, 1e-3)


def test_another_class_mix_is_corrected_by_offsets():
    run = three_classes(offsets=(1.5, 0, -1.5))
    (step,) = tried(probabilities, run, found("label-shift", evidence={"split": "val"})).steps
    assert step.action == "correct-prior"
    assert followed(step, p=np.ones((1, 3)), classes="abc")["offsets"] == pytest.approx(
        {"a": -1.5, "b": 0, "c": 1.5}, abs=0.15
    )
    assert reproduced(step, run["test"], run["test"][NAMES].to_numpy()) == pytest.approx(step.gain.on_test.value, 1e-3)


@pytest.mark.parametrize(("sealed", "rows"), [(False, ["test"]), (True, [])])
def test_a_shift_in_test_alone_is_measured_there_unless_sealed(sealed, rows):
    run = {"val": calibrated(2000), "test": distorted(1, -1.5)[3000:]}
    section = tried(probabilities, run, found("label-shift", evidence={"split": "test"}), seal_test=sealed)
    assert [step.gain.rows for step in section.steps] == rows


def test_a_small_gain_is_listed_only_beside_its_finding():
    run = {"val": distorted(1.25, 0, rows=10_000)}
    assert tried(probabilities, run).tried == ["recalibrating"]
    assert 0.005 < tried(probabilities, run, found("miscalibrated")).steps[0].gain.share < 0.02


def test_calibrated_models_on_few_rows_are_seldom_sold_a_correction():
    assert not any(tried(probabilities, {"val": calibrated(80, seed=seed)}).steps for seed in range(20))
