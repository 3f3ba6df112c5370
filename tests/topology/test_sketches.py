import numpy as np
import pytest

from cornerpoint.topology.bottleneck import bottleneck_distance
from cornerpoint.topology.sketches import longest_lived, lower_bounds


def test_a_sketch_is_sorted_and_padded():
    points = np.array([[0.25, 0.5], [0, 1], [0.5, 1]])
    assert longest_lived(points, 2).tolist() == [[0, 1], [0.5, 1]]
    assert longest_lived(points, 4).tolist() == [[0, 1], [0.5, 1], [0.25, 0.5], [0, 0]]


@pytest.mark.parametrize("size", [1, 3, 16])
def test_bounds_never_pass_the_distance_and_mostly_come_near_it(size):
    random = np.random.default_rng(size)
    diagrams = [
        np.cumsum(random.random((count, 2)) ** [1, 4], axis=1) / 2 for count in range(0, 60, 2)
    ]
    sketches = np.array([longest_lived(diagram, size) for diagram in diagrams])
    bounds = np.array([lower_bounds(sketch, sketches) for sketch in sketches])
    distances = np.array([[bottleneck_distance(a, b) for b in diagrams] for a in diagrams])
    assert (bounds <= distances).all()
    assert bounds.sum() > {1: 0.2, 3: 0.3, 16: 0.8}[size] * distances.sum()
