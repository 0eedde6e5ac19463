"""Score bands, KS and stability, against pandas, SciPy and the textbook formula."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.analyzers.quality.support import binary, multiclass, section


def test_bands_are_deciles():
    rows = binary(1000, offset=-1)
    table = pd.DataFrame(rows)
    deciles = table.groupby(pd.qcut(-table.scores, 10, labels=False)).sum()
    bands = pd.DataFrame(map(dict, section("risk", rows).values["bands"]))
    assert bands.rows.tolist() == [100] * 10 and bands.observed.tolist() == deciles.label.tolist()
    assert bands.expected.tolist() == pytest.approx(deciles.scores.tolist())
    assert bands.lift.tolist() == pytest.approx((deciles.label / 100 / table.label.mean()).tolist())
    assert bands.gain.tolist() == pytest.approx((deciles.label.cumsum() / table.label.sum()).tolist())


def test_tied_scores_share_a_band_and_weights_count():
    rows = binary(500)
    rows |= {"scores": (4 * rows["scores"]).round() * 100, "weight": 1.0 + rows["label"]}
    bands = section("risk", rows).values["bands"]
    assert [band["rows"] for band in bands] == np.unique(rows["scores"], return_counts=True)[1][::-1].tolist()
    assert sum(band["observed"] for band in bands) == 2 * rows["label"].sum() and bands[0]["expected"] is None


@pytest.mark.parametrize("sign", [1, -1])
def test_ks_is_scipys(sign):
    rows = binary(400)
    scores = sign * rows["scores"].round(2)
    expected = stats.ks_2samp(scores[rows["label"] == 1], scores[rows["label"] == 0]).statistic
    assert section("risk", rows | {"scores": scores}).values["ks"]["val"].value == pytest.approx(expected)


def test_redacted_bands_end_on_the_explorers_steps():
    bands = section("risk", binary(300), redact=True).values["bands"]
    steps = section("thresholds", binary(300), redact=True).blocks[-1].thresholds
    assert {band["threshold"] for band in bands[:-1]} <= set(steps) and min(band["rows"] for band in bands) >= 10


def index(first, second):
    return float(((first - second) * np.log(first / second)).sum())


def test_the_stability_index_of_the_score_and_a_feature():
    def with_feature(rows, shares):
        levels = np.repeat(["a", "b", "c"], np.multiply(shares, len(rows["label"])).astype(int))
        return rows | {"features": pd.DataFrame({"kind": pd.Categorical(levels)})}

    shares = np.array([[0.5, 0.25, 0.25], [0.25, 0.25, 0.5]])
    train, val = with_feature(binary(1000), shares[0]), with_feature(binary(800, 1, offset=1), shares[1])
    edges = [0, *np.sort(train["scores"])[99:-1:100], 1]
    later = pd.cut(val["scores"], edges).value_counts().to_numpy() / 800
    found = section("risk", val, train=train)
    assert found.values["stability"]["score"]["val"] == {"psi": pytest.approx(index(0.1, later)), "moved": True}
    assert found.values["stability"]["features"]["kind"]["val"]["psi"] == pytest.approx(index(*shares))
    assert "shift in the score" in found.verdict


@pytest.mark.parametrize(("rows", "offset", "moved"), [(60, 0, False), (20_000, 0.55, False), (20_000, 0.75, True)])
def test_a_shift_is_both_large_and_beyond_chance(rows, offset, moved):
    found = section("risk", binary(rows, 1, offset=offset), train=binary(rows))
    assert found.values["stability"]["score"]["val"]["moved"] == moved


def test_sealed_scores_play_no_part():
    first, second = (section("risk", binary(), test=binary(seed=1, offset=each), seal_test=True) for each in (0, 3))
    assert first.values == second.values and not first.values["stability"]["score"]


@pytest.mark.parametrize(
    "rows", [multiclass(), binary(19), {"label": np.arange(50) % 2, "prediction": np.ones(50, int)}]
)
def test_other_runs_do_not_get_the_section(rows):
    assert not section("risk", rows).applicable
