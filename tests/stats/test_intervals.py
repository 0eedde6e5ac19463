import numpy as np

from reportgen.stats.intervals import Clusters, positive_interval


def test_one_large_loss_leaves_the_others_as_a_floor_and_reaches_as_far_as_one_event_can():
    losses = np.r_[2000, np.random.default_rng(0).normal(size=99) ** 2]
    estimate = positive_interval(*Clusters(None, np.ones(100)).spread_of_mean(losses))
    assert 0.3 < estimate.low < losses[1:].mean()
    assert 5.57 * 20 < estimate.high < 9 * 21  # 5.57 is Poisson's upper bound for one event
