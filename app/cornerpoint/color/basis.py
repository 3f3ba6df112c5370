"""Vectors e_1 … e_n, one a color bin, whose inner products are the bins' similarities."""

import numpy as np
from numpy.typing import ArrayLike

from cornerpoint.arrays import ComplexArray, FloatArray
from cornerpoint.errors import InvalidError

# A matrix that was saved as float32, or to six decimals, is off by this much in an entry.
ROUNDING = 1e-6


def check_similarity(similarity: ArrayLike) -> FloatArray:
    """Return `similarity`, shape (n, n), if it is finite and symmetric, with a unit diagonal."""
    try:
        matrix = np.asarray(similarity, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidError(f"the similarity matrix is not a table of numbers: {error}") from error
    if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1]:
        raise InvalidError(f"the similarity matrix must be square, not of the shape {matrix.shape}")
    _refuse(matrix, ~(np.abs(matrix) <= np.finfo(np.float32).max), "must be finite in float32")
    _refuse(matrix, np.abs(matrix - matrix.T) > ROUNDING, "must be symmetric")
    _refuse(matrix, np.diag(np.abs(np.diag(matrix) - 1) > ROUNDING), "must have 1 on its diagonal")
    symmetric = (matrix + matrix.T) / 2
    np.fill_diagonal(symmetric, 1.0)
    return symmetric


def oblique_basis(similarity: ArrayLike) -> FloatArray:
    """Return the upper triangular E, shape (n, n), with EᵀE = `similarity`. Its columns are e_i.

    Parameters
    ----------
    similarity : a symmetric matrix with a unit diagonal, shape (n, n), positive definite.

    References
    ----------
    *Multi-vector feature space based on pseudo-Euclidean space and oblique basis*, appendix 1.1.
    """
    try:
        return np.linalg.cholesky(check_similarity(similarity)).T.astype(np.float64)
    except np.linalg.LinAlgError as error:
        raise InvalidError(
            "the similarity matrix is not positive definite; it has a pseudo-Euclidean basis"
        ) from error


def pseudo_euclidean_basis(similarity: ArrayLike) -> ComplexArray:
    """Return E, shape (2n, n), with EᵀE = `similarity`, be that singular or indefinite.

    The first n rows are real and upper triangular, with a unit diagonal. Each column has one
    imaginary coordinate below them, which brings its squared length back to 1. The product is
    taken without conjugation, so a squared distance can be negative.

    Parameters
    ----------
    similarity : a symmetric matrix with a unit diagonal, shape (n, n).

    References
    ----------
    *Multi-vector feature space based on pseudo-Euclidean space and oblique basis*, appendix 1.1.
    """
    matrix = check_similarity(similarity)
    upper = np.eye(len(matrix))
    with np.errstate(over="ignore", invalid="ignore"):
        for i in range(len(matrix)):
            upper[i, i + 1 :] = matrix[i, i + 1 :] - upper[:i, i] @ upper[:i, i + 1 :]
        imaginary = np.linalg.norm(np.triu(upper, 1), axis=0)
        basis = np.vstack([upper, 1j * np.diag(imaginary)])
        faithful = np.allclose(basis.T @ basis, matrix, rtol=0, atol=ROUNDING)
    if not faithful:
        raise InvalidError("this matrix's pseudo-Euclidean basis grows past what float64 can hold")
    return basis


def euclidean_points(similarity: ArrayLike) -> FloatArray:
    """Return points, shape (n, dimensions), at the same distances from one another as the e_i.

    Histograms of equal mass differ by a vector that sums to zero, so only such vectors need a real
    length. A matrix that gives one of them a negative squared length is refused.
    """
    matrix = check_similarity(similarity)
    centered = matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()
    variances, axes = np.linalg.eigh(centered)
    if variances[0] < -ROUNDING * len(matrix):
        raise InvalidError(
            "the similarity matrix puts some histograms at a negative squared distance, such as "
            f"those that differ most in the bins {axes[:, 0].argmax()} and {axes[:, 0].argmin()}; "
            "it must be positive semidefinite on vectors that sum to zero"
        )
    dimensions = int((variances > 1e-12).sum())
    if not dimensions:
        raise InvalidError("the similarity matrix is 1 throughout, so it tells no colors apart")
    points: FloatArray = axes[:, -dimensions:] * np.sqrt(variances[-dimensions:])
    return np.ascontiguousarray(points[:, ::-1])


def _refuse(matrix: FloatArray, faults: ArrayLike, rule: str) -> None:
    for row, column in np.argwhere(faults)[:1]:
        raise InvalidError(
            f"the similarity matrix {rule}: row {row}, column {column} is {matrix[row, column]}"
        )
