import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from cornerpoint.learning.solver import nonnegative_least_squares


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 40), st.sampled_from([0, 1, 5]))
def test_objective_matches_scipy(seed, rows, columns, decades):
    random = np.random.default_rng(seed)
    alike = random.random((rows, 1)) + 0.3 * random.random((rows, columns))
    matrix = alike * 10 ** random.uniform(-decades, decades, columns)
    start = np.full(columns, 1 / columns)
    targets = (matrix @ start).mean() * random.uniform(0.5, 1.5, rows)

    solution = nonnegative_least_squares(matrix, targets, start)

    assert (solution >= 0).all()
    excess = np.sum((matrix @ solution - targets) ** 2) - nnls(matrix, targets)[1] ** 2
    assert excess <= 1e-6 * (targets @ targets)


def test_the_start_picks_the_nearest_of_many_solutions():
    solution = nonnegative_least_squares(np.ones((1, 2)), np.array([1.2]), np.array([0.9, 0.1]))
    assert solution == pytest.approx([1.0, 0.2], abs=1e-5)


def test_a_matrix_of_zeros_leaves_the_start():
    solution = nonnegative_least_squares(np.zeros((2, 2)), np.ones(2), np.array([0.3, 0.7]))
    assert solution.tolist() == [0.3, 0.7]


def test_shapes_that_disagree_never_reach_the_kernel():
    with pytest.raises(ValueError, match="shape"):
        nonnegative_least_squares(np.ones((2, 3)), np.ones(2), np.ones(2))
