import numpy as np
import pytest

from cornerpoint.index.distances import feature_distances, paired_distances
from cornerpoint.index.layout import Layout, Metric
from tests.index.oracle import MIXED, lesion_like, plain_distances


def test_each_metric_on_numbers_that_can_be_checked_by_eye():
    layout = Layout((4, 2, 2, 2), tuple(Metric))
    query = np.array([0, 0, 1, 1, 0, 0, 1, 1, 2, 0], np.float32)
    row = np.array([[3, 4, 6, 13, 1, -2, 4, 5, 0, 7]], np.float32)
    assert feature_distances(layout, np.arange(10.0), query, row).tolist() == [[18, 14, 5, 1]]


@pytest.mark.parametrize("size", [1e-40, 1, 1e32])
def test_distances_equal_the_plain_formulas_at_any_size(size):
    random = np.random.default_rng(0)
    rows, units = lesion_like(random, 50) * np.float32(size), random.random(MIXED.width)
    expected = plain_distances(MIXED, units, rows[0], rows[1:])
    np.testing.assert_allclose(feature_distances(MIXED, units, rows[0], rows[1:]), expected, 1e-10)


def test_pairs_are_measured_row_by_row():
    left, right = lesion_like(np.random.default_rng(1), 10).reshape(2, 5, -1)
    units = np.ones(MIXED.width)
    expected = [feature_distances(MIXED, units, left[at], right)[at] for at in range(5)]
    assert np.array_equal(paired_distances(MIXED, units, left, right), expected)


def test_a_zero_vector_has_a_defined_cosine_distance():
    rows = np.array([[0, 0], [1, 2]], np.float32)
    distances = feature_distances(Layout((2,), (Metric.COSINE,)), np.ones(2), rows[0], rows)
    assert distances.tolist() == [[0], [1]]


def test_shapes_that_do_not_fit_never_reach_the_kernel():
    rows, units = np.zeros((3, MIXED.width), np.float32), np.ones(MIXED.width)
    with pytest.raises(ValueError, match="columns"):
        feature_distances(MIXED, units, rows[0, 1:], rows)
    with pytest.raises(ValueError, match="paired"):
        paired_distances(MIXED, units, rows[:2], rows)
