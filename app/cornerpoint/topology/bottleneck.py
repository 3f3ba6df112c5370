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

from cornerpoint.arrays import Diagram, FloatArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.topology.bisecting import cover_by_bisecting
from cornerpoint.topology.diagrams import as_pairs, check_diagram, first_invalid
from cornerpoint.topology.scanning import cover_by_scanning, order_by_lifetime

DIAGONAL = -1


class Cover(NamedTuple):
    """A matching that covers one diagram's long-lived points, and one that covers the other's."""

    threshold: float
    partners_of_a: IntArray
    partners_of_b: IntArray


def bottleneck_distance(a: ArrayLike, b: ArrayLike) -> float:
    """Return the least, over all matchings, of the greatest L∞ distance that a point is moved.

    A point may also go to the diagonal. Cornerlines match only cornerlines, so unequal numbers of
    them give infinity.

    Parameters
    ----------
    a, b : diagrams of any values, shapes (n, 2) and (m, 2). A cornerline's death is `inf`.

    References
    ----------
    *Symmetric functions for fast image retrieval with persistent homology*, section 2.
    """
    distance = _scanned_distance(as_pairs(a), as_pairs(b))
    return bottleneck_matching(a, b)[0] if math.isnan(distance) else distance


def bottleneck_matching(a: ArrayLike, b: ArrayLike) -> tuple[float, IntArray]:
    """Return the `bottleneck_distance`, and pairs of a row of `a` and a row of `b`, shape (p, 2).

    Each row is in exactly one pair, and -1 stands for the diagonal. There are no pairs when the
    distance is infinite.

    Parameters
    ----------
    a, b : diagrams of any values, shapes (n, 2) and (m, 2).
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
    alone = np.flatnonzero(np.bincount(partners + 1, minlength=len(diagram_b) + 1)[1:] == 0)
    left = np.concatenate([np.arange(len(diagram_a)), np.full(len(alone), DIAGONAL)])
    return found.threshold, np.column_stack([left, np.concatenate([partners, alone])])


def cover(a: FloatArray, b: FloatArray, floor: float) -> Cover:
    """Return the cheapest cover, at no less than `floor`, of points from `order_by_lifetime`."""
    threshold, partners_of_a, finished = cover_by_scanning(a, b, floor)
    if not finished:
        threshold, partners_of_a = cover_by_bisecting(a, b, threshold, np.full(len(b), DIAGONAL))
    threshold, partners_of_b, finished = cover_by_scanning(b, a, threshold)
    if not finished:
        threshold, partners_of_b = cover_by_bisecting(b, a, threshold, partners_of_a)
    return Cover(threshold, partners_of_a, partners_of_b)


def _cornerline_distance(births_a: FloatArray, births_b: FloatArray) -> float:
    if len(births_a) != len(births_b):
        return math.inf
    with np.errstate(over="ignore"):
        return float(np.abs(np.sort(births_a) - np.sort(births_b)).max(initial=0.0))


@kernel
def _scanned_distance(a: Diagram, b: Diagram) -> float:
    """Return the distance if scans find it, else NaN. One kernel saves the cost of five calls."""
    if max(first_invalid(a, -math.inf, math.inf), first_invalid(b, -math.inf, math.inf)) >= 0:
        return math.nan
    points_a, _, births_a, _ = order_by_lifetime(a)
    points_b, _, births_b, _ = order_by_lifetime(b)
    if not len(births_a) == len(births_b) <= 1:
        return math.nan
    threshold = abs(births_a[0] - births_b[0]) if len(births_a) else 0.0
    threshold, _, finished = cover_by_scanning(points_a, points_b, threshold)
    if finished:
        threshold, _, finished = cover_by_scanning(points_b, points_a, threshold)
    return threshold if finished else math.nan


@kernel
def _merge(partners_of_a: IntArray, partners_of_b: IntArray) -> IntArray:
    """Return partners for the points of a, such that all that either matching covers is covered."""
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
