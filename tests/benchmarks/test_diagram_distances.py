import itertools

import numpy as np
import pytest

from benchmarks.distances.diagram_distances import warped_matrix
from cornerpoint.topology.polynomial import warp


def test_the_warped_distance_equals_brute_force():
    random = np.random.default_rng(0)
    diagrams = [np.sort(random.random((3, 2)), axis=1) * 0.3 for _ in range(25)]
    # The origin stands in as often as the other diagram has points.
    padded = [np.append(warp(points), np.zeros(3)) for points in diagrams]
    orders = np.array(list(itertools.permutations(range(6))))
    expected = [[np.abs(a - b[orders]).max(axis=1).min() for b in padded] for a in padded]
    assert warped_matrix(diagrams, diagrams, "R") == pytest.approx(np.array(expected))
