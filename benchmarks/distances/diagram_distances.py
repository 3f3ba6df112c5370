"""Whole matrices of distances between diagrams, for the benchmarks that score retrieval."""

from collections.abc import Sequence

import numpy as np

from cornerpoint.arrays import ComplexArray, FloatArray
from cornerpoint.compiled import kernel
from cornerpoint.topology.bottleneck import cover
from cornerpoint.topology.polynomial import Transform, warp
from cornerpoint.topology.scanning import order_by_lifetime


def bottleneck_matrix(queries: Sequence[FloatArray], cases: Sequence[FloatArray]) -> FloatArray:
    """Return the bottleneck distances, shape (queries, cases). Inputs are `finite_points`."""
    rows, columns = ([order_by_lifetime(points)[0] for points in side] for side in (queries, cases))
    return np.array([[cover(a, b, 0.0).threshold for b in columns] for a in rows])


def warped_matrix(
    queries: Sequence[FloatArray], cases: Sequence[FloatArray], transform: Transform
) -> FloatArray:
    """Return bottleneck distances between warped points, with the origin as the diagonal."""

    def prepared(points: FloatArray) -> ComplexArray:
        warped = warp(points, transform)
        return warped[np.argsort(-np.abs(warped))]

    rows, columns = (list(map(prepared, side)) for side in (queries, cases))
    return np.array([[_cover(b, a, _cover(a, b, 0.0)) for b in columns] for a in rows])


@kernel
def _cover(own: ComplexArray, other: ComplexArray, floor: float) -> float:
    """Return the least ε ≥ `floor` at which all of `own` with a modulus above ε can be matched."""
    owners, parents = np.full(len(other), -1), np.empty(len(other), np.int64)
    edges, reached = np.empty(len(other)), np.empty(len(other), np.bool_)
    for root in range(len(own)):
        row, through, modulus = root, -1, abs(own[root])
        if modulus <= floor:
            break
        while True:
            # Dijkstra's step on squared lengths, which ends early at a free point within reach.
            nearest, least = -1, modulus**2
            for place in range(len(other)):
                if row == root:
                    edges[place], reached[place] = np.inf, False
                if reached[place]:
                    continue
                step = own[row] - other[place]
                if step.real**2 + step.imag**2 < edges[place]:
                    edges[place], parents[place] = step.real**2 + step.imag**2, through
                if owners[place] < 0 and edges[place] <= floor**2:
                    nearest, least = place, edges[place]
                    break
                if edges[place] < least:
                    nearest, least = place, edges[place]
            if nearest < 0:
                return max(floor, modulus)
            floor = max(floor, np.sqrt(least))
            if owners[nearest] < 0:
                while parents[nearest] >= 0:
                    owners[nearest], nearest = owners[parents[nearest]], parents[nearest]
                owners[nearest] = root
                break
            row, through, reached[nearest] = owners[nearest], nearest, True
    return floor
