import math

import numpy as np
import pytest

from cornerpoint import limits
from cornerpoint.errors import InvalidError, TooLargeError
from cornerpoint.topology.diagrams import check_diagram, finite_points

INF, NAN = math.inf, math.nan


@pytest.mark.parametrize(
    ("diagram", "points"),
    [
        ([], []),
        ([[0.5, 0.5]], []),
        ([[0.25, INF], [1, INF]], [[0.25, 1]]),
        ([[0.25, INF], [0.9, 0.9]], [[0.25, 1]]),
        ([[0, INF], [0.25, 0.5], [0.25, 0.5]], [[0, 0.5], [0.25, 0.5], [0.25, 0.5]]),
        ([[0.5, INF], [0.75, INF], [0.25, 0.5]], [[0.25, 0.5]]),
    ],
)
def test_cornerlines_are_ended_and_diagonal_points_dropped(diagram, points):
    found = finite_points(diagram)
    assert (found.tolist(), found.shape[1]) == (points, 2)


def test_the_range_is_mapped_onto_the_unit_interval():
    assert finite_points([[-10, INF], [0, 20]], (-10, 30)).tolist() == [[0, 0.75], [0.25, 0.75]]


def test_any_layout_of_array_is_read():
    frozen = np.frombuffer(np.array([0.25, 0.5]).tobytes()).reshape(1, 2)
    strided = np.array([[0.25, 9], [0.5, 9]], dtype=np.float32).T[:1]
    assert finite_points(frozen).tolist() == finite_points(strided).tolist() == [[0.25, 0.5]]


@pytest.mark.parametrize(
    ("point", "cause"),
    [
        ([NAN, 1], "not a number"),
        ([0, NAN], "not a number"),
        ([INF, INF], "infinite birth"),
        ([-INF, 1], "infinite birth"),
        ([0.5, 0.25], "death below its birth"),
        ([0.5, -INF], "death below its birth"),
        ([0, 255], r"outside the range \[0, 1\]; set `range`"),
        ([-0.1, 0.5], "outside the range"),
        ([2, INF], "outside the range"),
    ],
)
def test_a_bad_point_is_named_with_its_fault(point, cause):
    with pytest.raises(InvalidError, match=f"^point 1 .*{cause}"):
        check_diagram([[0, 1], point], (0, 1))


def test_without_a_range_any_finite_value_is_allowed():
    assert check_diagram([[-1e300, 1e300]], None).tolist() == [[-1e300, 1e300]]


@pytest.mark.parametrize("diagram", [[[0, 0.5, 1]], [0, 1], [[0, 1], [0]], [["a", "b"]], 3])
def test_other_shapes_are_refused(diagram):
    with pytest.raises(InvalidError, match="a diagram"):
        check_diagram(diagram, None)


@pytest.mark.parametrize("value_range", [(1, 1), (1, 0), (0, INF), (-1e308, 1e308), (NAN, 1)])
def test_a_range_must_have_a_finite_width(value_range):
    with pytest.raises(InvalidError, match="finite and increasing"):
        finite_points([], value_range)


def test_too_many_points_are_refused():
    with pytest.raises(TooLargeError):
        check_diagram(np.zeros((limits.DIAGRAM_POINTS + 1, 2)), None)
