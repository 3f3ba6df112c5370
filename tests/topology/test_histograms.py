import numpy as np

from cornerpoint.topology.histograms import PROFILE_SIZE, profiles

POINTS = np.sort(0.2 + 0.4 * np.random.default_rng(0).random((300, 2)) ** 3)


def counts(points):
    return np.expm1(profiles([points])[0, -56:]).reshape(7, 8)


def test_the_counts_are_those_of_tent_shaped_bins():
    middles, lifetimes = POINTS.mean(axis=1), np.diff(POINTS)[:, 0]
    low, median, high = np.percentile(middles, [10, 50, 90])
    rows = np.interp((middles - median) / (high - low + 0.002), [-1, 1], [0, 6])
    columns = np.interp(np.log(lifetimes), np.log([0.0005, 0.4]), [0, 7])
    down = np.maximum(0, 1 - abs(rows - np.arange(7)[:, None]))
    across = np.maximum(0, 1 - abs(columns - np.arange(8)[:, None]))
    np.testing.assert_allclose(counts(POINTS), down @ across.T, atol=1e-4)


def test_a_shift_of_all_values_keeps_the_counts():
    np.testing.assert_allclose(counts(POINTS + 0.3), counts(POINTS), atol=1e-4)


def test_empty_and_single_diagrams_are_finite():
    rows = profiles([np.empty((0, 2)), np.array([[0.0, 1.0]])])
    assert rows.shape == (2, PROFILE_SIZE)
    assert np.isfinite(rows).all()
