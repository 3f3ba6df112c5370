"""The few longest-lived points of a diagram, which bound its bottleneck distances from below."""

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.compiled import inner_kernel, kernel

SKETCH_POINTS = 16

# More than the rounding of a difference of half-lifetimes in the unit square.
_ROUNDING = 1e-15


def longest_lived(points: FloatArray, count: int) -> FloatArray:
    """Return `count` of the `finite_points`, longest-lived first, with (0, 0) for those lacking."""
    padded = np.concatenate([points, np.zeros((count, 2))])
    shortness = padded[:, 0] - padded[:, 1]
    chosen = shortness.argpartition(count - 1)[:count]
    return padded[chosen[shortness[chosen].argsort()]]


@kernel
def lower_bounds(sketch: FloatArray, sketches: FloatArray) -> FloatArray:
    """Return shape (n,), from the `longest_lived` of one diagram, (m, 2), and of others, (n, m, 2).

    A matching changes no half-lifetime by more than its cost, so neither does it change the j-th
    greatest. And each point needs a partner in the other sketch, or one too short-lived for it.
    """
    bounds = np.empty(len(sketches))
    for case in range(len(sketches)):
        other, bound = sketches[case], 0.0
        for rank in range(len(sketch)):
            bound = max(bound, abs(_half(sketch, rank) - _half(other, rank)))
        bound = _farthest_from_a_partner(sketch, other, bound)
        bound = _farthest_from_a_partner(other, sketch, bound)
        bounds[case] = max(bound - _ROUNDING, 0.0)
    return bounds


@inner_kernel
def _farthest_from_a_partner(own: FloatArray, other: FloatArray, bound: float) -> float:
    for rank in range(len(own)):
        cost = _half(own, rank) - _half(other, len(other) - 1)
        if cost <= bound:
            break
        for partner in range(len(other)):
            births, deaths = own[rank, 0] - other[partner, 0], own[rank, 1] - other[partner, 1]
            cost = min(cost, max(abs(births), abs(deaths)))
        bound = max(bound, cost)
    return bound


@inner_kernel
def _half(points: FloatArray, rank: int) -> float:
    half: float = (points[rank, 1] - points[rank, 0]) / 2
    return half
