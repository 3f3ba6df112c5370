import numpy as np
import pytest

from cornerpoint.color.basis import euclidean_points, oblique_basis, pseudo_euclidean_basis
from cornerpoint.color.similarity import rgb_similarity
from cornerpoint.errors import InvalidError

HUES = np.arange(12) * np.pi / 6
CIRCULAR = np.cos(HUES[:, None] - HUES)
INDEFINITE = np.array([[1, 0.9, 0], [0.9, 1, 0.9], [0, 0.9, 1]])
# Indefinite too, but only along vectors that do not sum to zero.
OPPOSED = np.array([[1, -0.9, -0.9], [-0.9, 1, -0.9], [-0.9, -0.9, 1]])


def test_default_similarities_come_from_cielab():
    import cv2

    centers = (np.indices((4, 4, 4)).reshape(3, 1, -1).T + 0.5) / 4
    colors = cv2.cvtColor(centers.astype(np.float32), cv2.COLOR_RGB2Lab)
    distances = np.linalg.norm(colors - colors[:, 0], axis=-1)
    np.testing.assert_allclose(rgb_similarity(), 1 - distances / distances.max(), atol=0.005)


def test_oblique_basis_is_triangular_with_the_similarities_as_inner_products():
    basis = oblique_basis(rgb_similarity())
    np.testing.assert_allclose(basis.T @ basis, rgb_similarity(), atol=1e-12)
    assert not np.tril(basis, -1).any()


@pytest.mark.parametrize("similarity", [CIRCULAR, INDEFINITE, OPPOSED])
def test_other_matrices_have_only_a_pseudo_euclidean_basis(similarity):
    with pytest.raises(InvalidError, match="not positive definite"):
        oblique_basis(similarity)
    basis, bins = pseudo_euclidean_basis(similarity), len(similarity)
    np.testing.assert_allclose(basis.T @ basis, similarity, atol=1e-10)
    np.testing.assert_array_equal(np.tril(basis[:bins]), np.eye(bins))
    assert not basis[:bins].imag.any()
    assert not basis[bins:].real.any()


def test_a_basis_that_float64_cannot_hold_is_refused():
    with pytest.raises(InvalidError, match="grows past"):
        pseudo_euclidean_basis(2 * np.eye(64) - 1)


@pytest.mark.parametrize(
    ("similarity", "dimensions"), [(rgb_similarity(), 63), (CIRCULAR, 2), (OPPOSED, 2)]
)
def test_euclidean_points_lie_as_far_apart_as_the_basis_vectors(similarity, dimensions):
    points, basis = euclidean_points(similarity), pseudo_euclidean_basis(similarity).T
    assert points.shape == (len(similarity), dimensions)
    np.testing.assert_allclose(
        ((points[:, None] - points) ** 2).sum(axis=-1),
        ((basis[:, None] - basis) ** 2).sum(axis=-1),
        atol=1e-10,
    )


def test_a_singular_matrix_is_accepted_after_rounding():
    points = euclidean_points(CIRCULAR.round(6))
    np.testing.assert_allclose(points @ points.T, CIRCULAR, atol=1e-5)


@pytest.mark.parametrize(
    ("similarity", "cause"),
    [
        (INDEFINITE, "negative squared distance"),
        ([[1, 2], [2, 1]], "negative squared distance"),
        ([[1, 0.5], [0.4, 1]], "symmetric: row 0, column 1 is 0.5"),
        ([[1, 0], [0, 0.5]], "diagonal: row 1, column 1"),
        ([[1, np.nan], [np.nan, 1]], "finite"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
        ([[1, 0], [0]], "not a table"),
        (np.ones((3, 3)), "tells no colors apart"),
    ],
)
def test_unusable_matrices_are_refused(similarity, cause):
    with pytest.raises(InvalidError, match=cause):
        euclidean_points(similarity)
