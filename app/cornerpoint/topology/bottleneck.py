"""The exact bottleneck distance, and a matching that attains it.

At a threshold ε only the points further than ε from the diagonal need a partner, and a matching
that covers those of both diagrams exists exactly when one exists for each diagram alone
(Mendelsohn–Dulmage). So the distance is the greater of two one-sided thresholds. Between real
diagrams a few dozen points settle each, and `scanning` finds it at once. Where nearly every point
matters, it gives up, and `bisecting` goes on from where it stopped.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.topology.bisecting import cover_by_bisecting
from cornerpoint.topology.diagrams import check_diagram
from cornerpoint.topology.scanning import cover_by_scanning, order_by_lifetime

DIAGONAL = -1


class Cover(NamedTuple):
    """A matching that covers one diagram's long-lived points, and one that covers the other's."""

    threshold: float
    partners_of_a: IntArray
    partners_of_b: IntArray


def bottleneck_distance(a: ArrayLike, b: ArrayLike) -> float:
    """Return the distance of two diagrams, shapes (n, 2) and (m, 2), of any values.

    Cornerlines match only cornerlines, so unequal numbers of them give infinity.
    """
    points_a, _, births_a, _ = order_by_lifetime(check_diagram(a, None))
    points_b, _, births_b, _ = order_by_lifetime(check_diagram(b, None))
    return cover(points_a, points_b, _cornerline_distance(births_a, births_b)).threshold


def bottleneck_matching(a: ArrayLike, b: ArrayLike) -> tuple[float, IntArray]:
    """Return the distance, and pairs of a row of `a` and a row of `b`, shape (pairs, 2).

    Each row is in exactly one pair, and -1 stands for the diagonal. There are no pairs when the
    distance is infinite.
    """
    diagram_a, diagram_b = check_diagram(a, None), check_diagram(b, None)
    points_a, rows_a, births_a, lines_a = order_by_lifetime(diagram_a)
    points_b, rows_b, births_b, lines_b = order_by_lifetime(diagram_b)
    found = cover(points_a, points_b, _cornerline_distance(births_a, births_b))
    if found.threshold == math.inf:
        return math.inf, np.empty((0, 2), dtype=np.int64)

    merged = _merge(found.partners_of_a, found.partners_of_b)
    partners = np.full(len(diagram_a), DIAGONAL)
    partners[rows_a[merged >= 0]] = rows_b[merged[merged >= 0]]
    partners[lines_a[births_a.argsort()]] = lines_b[births_b.argsort()]
    alone = np.setdiff1d(np.arange(len(diagram_b)), partners)
    left = np.concatenate([np.arange(len(diagram_a)), np.full(len(alone), DIAGONAL)])
    return found.threshold, np.column_stack([left, np.concatenate([partners, alone])])


def cover(a: FloatArray, b: FloatArray, floor: float) -> Cover:
    """Return the cheapest cover, at no less than `floor`, of points from `order_by_lifetime`."""
    threshold, partners_of_a = _cover_one_side(a, b, floor)
    threshold, partners_of_b = _cover_one_side(b, a, threshold)
    return Cover(threshold, partners_of_a, partners_of_b)


def _cover_one_side(own: FloatArray, other: FloatArray, floor: float) -> tuple[float, IntArray]:
    threshold, partners, finished = cover_by_scanning(own, other, floor)
    return (threshold, partners) if finished else cover_by_bisecting(own, other, threshold)


def _cornerline_distance(births_a: FloatArray, births_b: FloatArray) -> float:
    if len(births_a) != len(births_b):
        return math.inf
    distance = 0.0
    for first, second in zip(sorted(births_a.tolist()), sorted(births_b.tolist()), strict=True):
        distance = max(distance, abs(first - second))
    return distance


@kernel
def _merge(partners_of_a: IntArray, partners_of_b: IntArray) -> IntArray:
    """Return partners for the points of a that leave nobody alone who had one in either matching."""
    merged = np.empty(len(partners_of_a), np.int64)
    taken = np.zeros(len(partners_of_b), np.int64)
    for a in range(len(merged)):
        merged[a] = partners_of_a[a]
        if merged[a] >= 0:
            taken[merged[a]] = 1
    for start in range(len(partners_of_b)):
        # Each point claims its own partner, and whoever it displaces does the same.
        b = DIAGONAL if taken[start] else start
        while b >= 0 and partners_of_b[b] >= 0:
            a = partners_of_b[b]
            merged[a], b = b, merged[a]
    return merged
