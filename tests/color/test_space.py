import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import linprog

from cornerpoint.color.reduced import POINTS
from cornerpoint.color.similarity import rgb_similarity
from cornerpoint.color.space import ColorSpace
from cornerpoint.errors import InvalidError

SPACE = ColorSpace()
METRICS = ["quadratic", "reduced", "emd"]


def histograms(count, colors, bins=64, seed=0):
    random = np.random.default_rng(seed)
    shares = np.zeros((count, bins))
    for row in shares:
        row[random.choice(bins, colors, replace=False)] = random.dirichlet(np.full(colors, 0.5))
    return shares


def linear_program(similarity, h, g):
    ones, identity = np.ones(len(h)), np.eye(len(h))
    margins = np.vstack([np.kron(identity, ones), np.kron(ones, identity)])
    return linprog(np.sqrt(2 - 2 * similarity).ravel(), A_eq=margins, b_eq=[*h, *g]).fun


def test_quadratic_is_the_quadratic_form_and_the_distance_of_centroids():
    shares = histograms(20, 12)
    differences, centroids = shares - shares[0], SPACE.centroids(shares)
    expected = np.sqrt(((differences @ rgb_similarity()) * differences).sum(axis=1))
    np.testing.assert_allclose(SPACE.distances("quadratic", shares[0], shares), expected)
    np.testing.assert_allclose(np.linalg.norm(centroids - centroids[0], axis=1), expected)


@pytest.mark.parametrize("colors", [1, 10, 64])
def test_emd_equals_a_linear_program(colors):
    query, *others = histograms(4, colors)
    expected = [linear_program(rgb_similarity(), query, other) for other in others]
    np.testing.assert_allclose(SPACE.distances("emd", query, others), expected, atol=1e-6)


@pytest.mark.parametrize("similarity", [None, np.eye(64), np.kron(np.eye(32), np.ones((2, 2)))])
def test_reduced_is_emd_where_there_is_nothing_to_simplify(similarity):
    space, shares = ColorSpace(similarity), histograms(300, POINTS)
    for query in shares[:10]:
        exact = space.distances("emd", query, shares)
        np.testing.assert_allclose(space.distances("reduced", query, shares), exact, atol=1e-12)


def test_reduced_moves_groups_from_their_centroids():
    # On a line, bin 1 joins bin 0, so that together they stand at the sink between them.
    positions = np.array([0, 0.2, 0.1, *range(1, POINTS)]) / POINTS
    space = ColorSpace(1 - (positions[:, None] - positions) ** 2 / 2)
    h, g = np.array([0.25, 0.05, 0, *[0.7 / (POINTS - 1)] * (POINTS - 1)]), np.eye(POINTS + 2)[2]
    expected = 0.3 * abs(positions[1] / 6 - positions[2]) + h[3:] @ (positions[3:] - positions[2])
    assert space.distances("reduced", h, [g]) == pytest.approx([expected])
    assert space.distances("emd", h, [g])[0] > expected


@pytest.mark.parametrize("metric", ["reduced", "emd"])
@pytest.mark.parametrize("colors", [3, 12, 64])
def test_centroids_bound_a_symmetric_distance_from_below(metric, colors):
    shares = histograms(40, colors).astype(np.float32)
    found = np.array([SPACE.distances(metric, row, shares) for row in shares])
    bounds = np.array([SPACE.distances("quadratic", row, shares) for row in shares])
    assert (bounds <= found + 1e-12).all()
    assert not found.diagonal().any()
    np.testing.assert_allclose(found, found.T, atol=1e-12)


def test_solids_with_one_centroid_are_told_apart_by_transport_alone():
    hues = np.arange(4) * np.pi / 2
    space = ColorSpace(np.cos(hues[:, None] - hues))
    found = [space.distances(metric, [0.5, 0, 0.5, 0], [[0, 0.5, 0, 0.5]])[0] for metric in METRICS]
    assert found == pytest.approx([0, np.sqrt(2), np.sqrt(2)])


@pytest.mark.parametrize("metric", METRICS)
def test_no_histograms_give_no_distances(metric):
    assert SPACE.distances(metric, np.eye(64)[0], np.empty((0, 64))).shape == (0,)


@pytest.mark.parametrize(
    ("histogram", "cause"),
    [
        (np.ones(64), "sums to 64"),
        (np.zeros(64), "sums to 0"),
        ([1.5, -0.5] + [0] * 62, "bin 1 is -0.5"),
        ([np.nan] * 64, "bin 0 is nan"),
        ([1], r"shape \(64,\)"),
    ],
)
def test_what_is_no_histogram_is_refused(histogram, cause):
    with pytest.raises(InvalidError, match=cause):
        SPACE.check_histogram(histogram)


def test_pot_is_imported_late_and_leaves_pytorch_alone(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('PyTorch was imported')")
    script = (
        "import sys; from cornerpoint.color.space import ColorSpace;"
        "assert 'ot' not in sys.modules;"
        "print(ColorSpace([[1, 0.5], [0.5, 1]]).distances('emd', [1, 0], [[0, 1]]))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"[1.]"
