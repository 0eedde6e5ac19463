import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.training import learning_curve
from reportgen.core.errors import InputError
from reportgen.stats.extrapolation import by_size, doubling
from tests.analyzers.training.support import ids, page_of, section

SIZES = np.repeat([100, 200, 400, 800, 1600], 5)


def rising(size):
    return 0.95 - 3 / np.sqrt(size)


def run_of(val, train=0.99):
    return {"learning_curve": pd.DataFrame({"train_size": SIZES, "train_score": train, "val_score": val})}


def noise(seed, sd=0.005):
    return np.random.default_rng(seed).normal(0, sd, len(SIZES))


def test_a_rising_curve_says_what_twice_the_data_would_buy(tmp_path):
    run = run_of(rising(SIZES) + noise(0))
    result = section(learning_curve, run)
    assert ids(result) == ["more-data"]
    assert result.values["gain_from_doubling"]["value"] == pytest.approx(rising(3200) - rising(1600), abs=0.004)
    assert "3,200 rows" in page_of(run, tmp_path)


def test_the_interval_covers_the_true_gain():
    gains = [doubling(by_size(SIZES, rising(SIZES) + noise(seed))).gain for seed in range(200)]
    assert np.mean([gain.low <= rising(3200) - rising(1600) <= gain.high for gain in gains]) >= 0.92


@pytest.mark.parametrize("shape", [0.85, 0.85 - np.exp(-SIZES / 60)])
def test_a_level_curve_stays_quiet(shape):
    assert not any(ids(section(learning_curve, run_of(shape + noise(seed, 0.01)))) for seed in range(20))


@pytest.mark.parametrize(
    ("score", "gain", "expected"),
    [(0.6, 0.011, []), (0.6, 0.013, ["more-data"]), (0.98, 0.0028, []), (0.98, 0.0032, ["more-data"])],
)
def test_the_gain_that_counts(score, gain, expected):
    shape = (rising(SIZES) - rising(1600)) / (rising(3200) - rising(1600))
    assert ids(section(learning_curve, run_of(score + gain * shape + noise(0, 1e-5)))) == expected


def test_an_error_called_score_improves_downwards():
    result = section(learning_curve, run_of(1 - rising(SIZES) + noise(0), train=0.01))
    assert ids(result) == ["more-data"]


@pytest.mark.parametrize(
    ("column", "sealed", "said"),
    [("test_auc", False, "stands in"), ("test_score", True, "validation folds"), ("test_auc", True, "sealed test")],
)
def test_a_column_called_test_is_explained_or_hidden(column, sealed, said):
    result = section(learning_curve, {"learning_curve": {"train_size": SIZES, column: rising(SIZES)}}, seal_test=sealed)
    assert said in (result.reason or repr(result.blocks))
    assert (result.status == "skipped") == (said == "sealed test")


def test_failed_fits_are_left_out():
    scores = np.where(np.arange(len(SIZES)) < 7, np.nan, rising(SIZES))
    assert section(learning_curve, run_of(scores)).values["sizes"] == [200, 400, 800, 1600]


def test_too_few_points_or_no_table_give_no_forecast():
    few = {"learning_curve": {"train_size": [10, 20], "val_score": [0.5, 0.9]}}
    assert section(learning_curve, few).values["gain_from_doubling"] is None
    assert section(learning_curve, few).outcome == "unclear"
    assert section(learning_curve, run_of(0.85 + noise(0, 0.001))).outcome == "passed"
    assert section(learning_curve, {"history": {"val_loss": [1.0]}}).status == "skipped"


@pytest.mark.parametrize(
    ("table", "message"),
    [({"train_size": [0], "val_score": [1]}, "not a training size"), ({"train_size": [5]}, "needs the columns")],
)
def test_a_bad_table_gets_a_clear_error(table, message):
    with pytest.raises(InputError, match=message):
        section(learning_curve, {"learning_curve": table})
