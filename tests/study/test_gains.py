import pytest

from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain
from reportgen.study.gains import is_clear, matters
from reportgen.tasks.classification import ROC_AUC
from tests.analyzers.failures.support import calibrated, study_of


def gain(value, low, share=0.1):
    return Gain("roc_auc", "ROC AUC", Estimate(value, low, 2 * value - low), share, "validation")


@pytest.mark.parametrize(
    ("low", "tries", "clear"), [(0.001, 1, True), (-0.001, 1, False), (0.012, 2, False), (0.013, 2, True)]
)
def test_a_gain_is_clear_if_it_survives_the_tries(low, tries, clear):
    assert is_clear(gain(0.1, low), tries) == clear


@pytest.mark.parametrize(
    ("value", "share", "options", "enough"),
    [
        (0.011, 0.021, {}, True),
        (0.009, 0.021, {}, False),
        (0.011, 0.019, {}, False),
        (0.011, 0.021, {"min_change": {"roc_auc": 0.02}}, False),
    ],
)
def test_a_gain_matters_by_its_size_and_its_share(value, share, options, enough):
    assert matters(study_of({"val": calibrated(200)}, **options), ROC_AUC, gain(value, 0.001, share)) == enough
