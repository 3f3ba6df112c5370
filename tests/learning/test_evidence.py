import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import binomtest

from cornerpoint.learning import evidence
from cornerpoint.learning.familiarity import Familiarity

BASE = np.array([0.7, 0.25, 0.05])


def neighborhoods(count, seed, base=BASE, telling=1.0):
    """Return noisy shares of neighbors, each query's family, and its true chances."""
    random = np.random.default_rng(seed)
    chances = random.dirichlet(2 * base, count)
    near = np.array([random.multinomial(50, row) / 50 for row in chances])
    chances = telling * chances + (1 - telling) * base
    return near, np.array([random.choice(len(base), p=row) for row in chances]), chances


def test_near_neighbors_count_most():
    shares = evidence.weighted_shares(np.array([2, 0, 0]), 3)
    assert shares == pytest.approx(np.array([1 / 7 + 1 / 8, 0, 1 / 6]) / (1 / 6 + 1 / 7 + 1 / 8))


@pytest.mark.parametrize("telling", [1.0, 0.0])
def test_shares_come_close_to_the_true_chances_of_new_queries(telling):
    near, truth, _ = neighborhoods(1_000, 0, telling=telling)
    regression = evidence.fit_regression(near, BASE, truth, np.ones(len(truth)))
    near, _, chances = neighborhoods(500, 1, telling=telling)
    shares = regression.shares(near, BASE)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert np.abs(shares - chances).mean() < 0.04


def test_a_thinned_sample_gives_the_shares_of_the_whole():
    near, truth, _ = neighborhoods(3_000, 0)
    kept = (truth > 0) | (np.arange(len(truth)) % 5 == 0)
    thinned = evidence.fit_regression(near[kept], BASE, truth[kept], np.where(truth, 1, 5)[kept])
    whole = evidence.fit_regression(near, BASE, truth, np.ones(len(truth)))
    assert np.abs(thinned.shares(near, BASE) - whole.shares(near, BASE)).mean() < 0.015


def test_the_gradient_is_that_of_the_loss(monkeypatch):
    def check(loss, start, **_):
        point = np.random.default_rng(0).normal(size=len(start))
        slopes = approx_fprime(point, lambda at: loss(at)[0], 1e-7)
        assert loss(point)[1] == pytest.approx(slopes, abs=1e-3)
        raise StopIteration

    monkeypatch.setattr("scipy.optimize.minimize", check)
    near, truth, _ = neighborhoods(50, 0)
    with pytest.raises(StopIteration):
        evidence.fit_regression(near, BASE, truth, 1.0 + truth)


def test_a_family_that_a_filter_removed_gets_no_share():
    regression = evidence.Regression(np.eye(3), np.zeros(3))
    shares = regression.shares(np.array([0.5, 0.5, 0]), np.array([0.5, 0.5, 0]))
    assert shares == pytest.approx([0.5, 0.5, 0])


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (200, 200)])
def test_intervals_are_wilsons(hits, count):
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    assert evidence.wilson(hits / count, count) == pytest.approx(expected, abs=1e-4)


def test_an_interval_is_wide_where_few_lesions_had_such_a_share():
    seen = np.repeat([[0.5], [0.9]], [400, 4], axis=0)
    alike = evidence.lesions_alike(seen, seen, np.ones(len(seen)))
    for share, count in ((0.5, 400), (0.9, 4), (0.01, 1)):
        _, *ends = evidence.with_interval(share, alike[0])
        assert ends == pytest.approx(evidence.wilson(share, count))
    assert evidence.with_interval(0, alike[0])[0] > 0


def test_an_interval_takes_in_what_was_observed():
    alike = evidence.lesions_alike(np.full((100, 1), 0.2), np.eye(2)[[0, 1] * 50, :1], np.ones(100))
    _, *ends = evidence.with_interval(0.2, alike[0])
    assert ends == pytest.approx([evidence.wilson(0.2, 100)[0], evidence.wilson(0.5, 100)[1]])


def patterns(count, seed):
    """Rare lesions are far in all 20 features at once."""
    random = np.random.default_rng(seed)
    return random.normal(size=(count, 1)) + 0.5 * random.normal(size=(count, 20))


@pytest.mark.parametrize("count", [50, 1_000])
def test_a_shift_in_some_features_is_a_camera_and_a_shift_in_all_is_not(count):
    own, by_camera = patterns(count, 0), np.arange(20) < 12
    familiarity = Familiarity.of(own.mean(axis=1), own, np.ones(count))

    def flagged(shift):
        new = patterns(400, 1) + shift
        return np.mean([familiarity.suggests_another_camera(one, by_camera) for one in new])

    assert flagged(0) < 0.04
    assert flagged(2) < 0.1
    assert flagged(3 * (np.arange(20) < 6)) > 0.6
    assert flagged(3 * ~by_camera) == 0
    assert familiarity.is_remote(3)
    assert not familiarity.is_remote(1)
