import csv
import itertools
import math

import gudhi.hera
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cornerpoint import limits
from cornerpoint.errors import InvalidError
from cornerpoint.topology.bisecting import cover_by_bisecting
from cornerpoint.topology.bottleneck import bottleneck_distance, bottleneck_matching
from cornerpoint.topology.scanning import cover_by_scanning, order_by_lifetime

INF = math.inf

# Few distinct values make ties, repeated points and diagonal points common.
values = st.integers(-3, 6).map(float) | st.floats(-4, 4, width=16)
points = st.tuples(values, values).map(sorted) | st.tuples(values, st.just(INF))
small_diagrams = st.lists(points, max_size=4)


def cost(p, q):
    """The cost of one pair, where None is the diagonal."""
    if p is None or q is None:
        birth, death = p or q or (0, 0)
        return (death - birth) / 2
    return max(abs(p[0] - q[0]), 0 if p[1] == q[1] else abs(p[1] - q[1]))


def brute_force(a, b):
    if not a:
        return max((cost(None, q) for q in b), default=0)
    choices = [(None, b), *((q, b[:j] + b[j + 1 :]) for j, q in enumerate(b))]
    return min(max(cost(a[0], q), brute_force(a[1:], rest)) for q, rest in choices)


def hera(a, b):
    return gudhi.hera.bottleneck_distance(a[a[:, 0] < a[:, 1]], b[b[:, 0] < b[:, 1]], delta=0)


def proven_distance(a, b):
    """Return the distance, having checked that the matching is whole and attains it."""
    distance, pairs = bottleneck_matching(a, b)
    assert distance == bottleneck_distance(a, b) == bottleneck_distance(b, a)
    if distance < INF:
        a, b = ([*np.reshape(diagram, (-1, 2)).tolist(), None] for diagram in (a, b))
        for rows, diagram in zip(pairs.T, (a, b), strict=True):
            assert sorted(rows[rows >= 0]) == list(range(len(diagram) - 1))
        assert max((cost(a[i], b[j]) for i, j in pairs), default=0) == distance
    return distance


def uniform(random, count):
    return np.sort(random.random((count, 2)), axis=1)


def shaped_pair(shape, random, count):
    a, b = uniform(random, count), uniform(random, random.integers(count * 9 // 10, count + 1))
    return {
        "uniform": (a, b),
        "near-identical": (a, np.sort(a + random.normal(0, 1e-3, a.shape), axis=1)[::-1]),
        "far from the diagonal": (a + np.array([0, 5]), uniform(random, count) + np.array([0, 5])),
        "on a grid": (np.round(a * 40), np.round(b * 40)),
        "equal births": (a * [0, 1], b * [0, 1]),
        "mostly noise": tuple(np.cumsum(x ** np.array([1, 30]), axis=1) for x in (a, b)),
    }[shape]


SHAPES = [
    "uniform",
    "near-identical",
    "far from the diagonal",
    "on a grid",
    "equal births",
    "mostly noise",
]


@pytest.mark.parametrize(
    ("a", "b", "distance"),
    [
        ([], [], 0),
        ([], [[1, 4]], 1.5),
        ([[2, 2], [7, 7]], [], 0),
        ([[0, 10]], [[1, 12]], 2),
        ([[0, 10], [0, 10]], [[0, 10]], 5),
        ([[0, INF], [5, INF]], [[6, INF], [-2, INF]], 2),
        ([[0, INF], [0, 9]], [[1, INF]], 4.5),
        ([[0, INF]], [[0, 1]], INF),
        ([[-1e308, 1e308]], [], 1e308),
        ([[0, 2e-310]], [[0, 3e-310], [0, 1e-311]], 3e-310 - 2e-310),
    ],
)
def test_known_distances(a, b, distance):
    assert bottleneck_distance(a, b) == bottleneck_matching(b, a)[0] == distance


def test_matching_names_the_rows_as_given():
    distance, pairs = bottleneck_matching([[3, 3], [0, INF], [0, 9]], [[1, 9], [4, 5], [0, INF]])
    assert (distance, pairs.tolist()) == (1, [[0, -1], [1, 2], [2, 0], [-1, 1]])


@given(small_diagrams, small_diagrams)
def test_equals_brute_force(a, b):
    assert proven_distance(a, b) == brute_force(a, b)


def test_equals_brute_force_on_crowded_integer_diagrams():
    random = np.random.default_rng(0)
    for sizes in itertools.product(range(1, 5), range(1, 5), range(25)):
        a, b = (np.sort(random.integers(0, 12, (n, 2)), axis=1).tolist() for n in sizes[:2])
        assert proven_distance(a, b) == brute_force(a, b)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [30, 350])
def test_equals_exact_hera(shape, count):
    a, b = shaped_pair(shape, np.random.default_rng(count), count)
    assert proven_distance(a, b) == pytest.approx(hera(a, b), rel=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_scanning_and_bisecting_agree(shape):
    random = np.random.default_rng(1)
    for count in [*range(2, 60), *range(2, 60)]:
        a, b = (order_by_lifetime(diagram)[0] for diagram in shaped_pair(shape, random, count))
        threshold, _, finished = cover_by_scanning(a, b, 0.0)
        assert finished
        assert cover_by_bisecting(a, b, 0.0, np.full(len(b), -1))[0] == threshold


def test_equals_the_published_test_cases_of_hera(public_data):
    folder = public_data / "bottleneck"
    cases = list(csv.DictReader((folder / "cases.csv").read_text().splitlines()))
    assert cases
    for case in cases:
        a, b = (
            [[float(value) for value in line.split()] for line in lines if line.strip()]
            for lines in ((folder / case[side]).read_text().splitlines() for side in "ab")
        )
        assert proven_distance(a, b) == pytest.approx(float(case["distance"]), rel=1e-5), case


def test_repeated_points_count_up_to_the_limit():
    half = limits.DIAGRAM_POINTS // 2
    # Taking the first neighbor leaves half of the points without one.
    a = np.repeat([[1.0, 101.0], [0.0, 99.0]], half, axis=0)
    b = np.repeat([[0.0, 100.0], [2.0, 102.0]], half, axis=0)
    assert bottleneck_distance(a, b) == 1
    assert bottleneck_distance(a[:-1], b) == 50


def test_a_bad_point_is_named():
    with pytest.raises(InvalidError, match=r"point 1 .* death below its birth"):
        bottleneck_distance([[0, 1]], [[0, 1], [3, 2]])
