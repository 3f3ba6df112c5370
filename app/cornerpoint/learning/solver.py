"""Least squares over non-negative weights, by accelerated projected gradient."""

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.compiled import summing_kernel

MOST_STEPS = 20_000
# Both are relative to the size of the targets.
GRADIENT_TOLERANCE = 1e-7
RESIDUAL_TOLERANCE = 1e-5


def nonnegative_least_squares(
    matrix: FloatArray, targets: FloatArray, start: FloatArray
) -> FloatArray:
    """Return x ≥ 0, shape (n,), that minimizes ‖matrix·x − targets‖, descending from `start`.

    `matrix` has shape (m, n). Where many x fit equally well, the start picks the one.
    """
    if matrix.shape != (len(targets), len(start)):
        raise ValueError(f"a matrix of shape {matrix.shape} fits neither the targets nor the start")
    lengths = np.linalg.norm(matrix, axis=0)
    if not lengths.any():
        return start.astype(np.float64)
    solution, converged = _solve(matrix, targets, start)
    if not converged:
        # Columns of very unequal lengths starve the short ones of steps; equal lengths do not.
        lengths[lengths == 0] = 1.0
        solution = _solve(matrix / lengths, targets, solution * lengths)[0] / lengths
    return solution


def _solve(matrix: FloatArray, targets: FloatArray, start: FloatArray) -> tuple[FloatArray, bool]:
    rows, columns = matrix.shape
    # AᵀA and AAᵀ have the same largest eigenvalue.
    gram = matrix @ matrix.T if rows < columns else matrix.T @ matrix
    step = 1.0 / float(np.linalg.eigvalsh(gram)[-1])
    size = float(np.linalg.norm(targets) or np.linalg.norm(matrix @ start))
    solution = np.array(start, dtype=np.float64)
    converged = _descend(
        np.array(matrix, dtype=np.float64, order="C"),
        np.array(targets, dtype=np.float64),
        solution,
        step,
        GRADIENT_TOLERANCE * size * np.linalg.norm(matrix, axis=0),
        (RESIDUAL_TOLERANCE * size) ** 2,
    )
    return solution, converged


@summing_kernel
def _descend(
    matrix: FloatArray,
    targets: FloatArray,
    solution: FloatArray,
    step: float,
    flat_slopes: FloatArray,
    small_error: float,
) -> bool:
    """Run FISTA on `solution`, in place, and return whether it converged."""
    rows, columns = matrix.shape
    ahead = solution.copy()
    gradient = solution.copy()
    momentum = 1.0
    for _ in range(MOST_STEPS):
        error = 0.0
        for column in range(columns):
            gradient[column] = 0.0
        for row in range(rows):
            residual = -targets[row]
            for column in range(columns):
                residual += matrix[row, column] * ahead[column]
            error += residual * residual
            for column in range(columns):
                gradient[column] += residual * matrix[row, column]

        next_momentum = 0.5 + np.sqrt(0.25 + momentum * momentum)
        carry = (momentum - 1.0) / next_momentum
        uphill = 0.0
        steep = 0
        infeasible = 0
        for column in range(columns):
            slope = min(gradient[column], ahead[column] / step)  # the projected gradient
            moved = max(0.0, ahead[column] - step * gradient[column])
            steep += abs(slope) > flat_slopes[column]
            infeasible += ahead[column] < 0.0
            uphill += slope * (moved - solution[column])
            ahead[column] = moved + carry * (moved - solution[column])
            solution[column] = moved
        if steep == 0 or (error <= small_error and infeasible == 0):
            return True

        momentum = next_momentum
        if uphill > 0.0:  # the momentum overshot: dropping it makes convergence linear
            momentum = 1.0
            for column in range(columns):
                ahead[column] = solution[column]
    return False
