"""The earth mover's distance between solids that are simplified to a few points.

The mass that two histograms share is taken away first, so no point is spent on it. What is left
of each gathers around its heaviest bins, and each group stands at its centroid. That keeps the
centroid of the whole, so the quadratic distance is a lower bound of this one too.
"""

import math

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import inner_kernel, kernel

POINTS = 4

_GROUPS = 2 * POINTS  # The first half are the sources, and the second the sinks.

# Costs are rounded to integers, whose sums are exact: float errors could make negative cycles.
_GRAINS = 2.0**46


@kernel
def reduced_distances(
    ground: FloatArray, histogram: FloatArray, histograms: FloatArray
) -> FloatArray:
    """Return the distance of `histogram` from each row of `histograms`, shape (n,).

    Each has the mass 1. `ground`, shape (bins, bins), holds Euclidean distances between the bins.
    """
    bins = len(histogram)
    colors, groups, surplus = np.empty(bins, np.int64), np.empty(bins, np.int64), np.empty(bins)
    centers, masses = np.empty(_GROUPS, np.int64), np.empty(_GROUPS)
    costs, flows = np.empty((_GROUPS, _GROUPS)), np.empty((_GROUPS, _GROUPS))
    reach, previous = np.empty(_GROUPS), np.empty(_GROUPS, np.int64)
    grain = 0.0
    for color in range(bins):
        grain = max(grain, ground[0, color] / _GRAINS)
    distances = np.empty(len(histograms))
    for row in range(len(histograms)):
        count = 0
        for color in range(bins):
            colors[count], surplus[count] = color, histogram[color] - histograms[row, color]
            count += int(surplus[count] != 0)
        _group(ground, colors[:count], surplus, centers, groups, masses)
        _centroid_distances(ground, colors[:count], surplus, groups, masses, grain, costs)
        distances[row] = grain * _transport(masses, costs, flows, reach, previous)
    return distances


@inner_kernel
def _group(
    ground: FloatArray,
    colors: IntArray,
    surplus: FloatArray,
    centers: IntArray,
    groups: IntArray,
    masses: FloatArray,
) -> None:
    """Fill in each color's group, that of the nearest heavy color on its side, and the masses."""
    for group in range(_GROUPS):
        masses[group] = 0.0
    for i in range(len(colors)):
        first = 0 if surplus[i] > 0 else POINTS
        lightest = first
        for group in range(first + 1, first + POINTS):
            if masses[group] < masses[lightest]:
                lightest = group
        if abs(surplus[i]) > masses[lightest]:
            centers[lightest], masses[lightest] = colors[i], abs(surplus[i])

    for i in range(len(colors)):
        first = 0 if surplus[i] > 0 else POINTS
        least = math.inf
        for group in range(first, first + POINTS):
            if masses[group] > 0 and ground[colors[i], centers[group]] < least:
                groups[i], least = group, ground[colors[i], centers[group]]
    for group in range(_GROUPS):
        masses[group] = 0.0
    for i in range(len(colors)):
        masses[groups[i]] += abs(surplus[i])


@inner_kernel
def _centroid_distances(
    ground: FloatArray,
    colors: IntArray,
    surplus: FloatArray,
    groups: IntArray,
    masses: FloatArray,
    grain: float,
    costs: FloatArray,
) -> None:
    """Fill in costs[source, sink] without leaving the table of distances between bins.

    The squared distance of two centroids is the mean squared distance across the two groups, less
    half of that within each.
    """
    for a in range(_GROUPS):
        for b in range(_GROUPS):
            costs[a, b] = 0.0
    for i in range(len(colors)):
        surplus[i] = abs(surplus[i]) / masses[groups[i]]
        for j in range(i):
            a, b = min(groups[i], groups[j]), max(groups[i], groups[j])
            costs[a, b] += surplus[i] * surplus[j] * ground[colors[i], colors[j]] ** 2
    for a in range(POINTS):
        for b in range(POINTS, _GROUPS):
            squared = max(costs[a, b] - costs[a, a] - costs[b, b], 0.0)
            costs[a, b] = math.ceil(math.sqrt(squared) / grain)


@inner_kernel
def _transport(
    masses: FloatArray, costs: FloatArray, flows: FloatArray, reach: FloatArray, previous: IntArray
) -> float:
    """Return the least cost of emptying the sources into the sinks, a shortest path at a time."""
    for source in range(POINTS):
        for sink in range(POINTS, _GROUPS):
            flows[source, sink] = 0.0
    total = 0.0
    for start in range(POINTS):
        while masses[start] > 0:
            _shortest_paths(start, costs, flows, reach, previous)
            end = -1
            for sink in range(POINTS, _GROUPS):
                if masses[sink] > 0 and (end < 0 or reach[sink] < reach[end]):
                    end = sink
            if end < 0:  # The two sides differed by rounding.
                return total

            amount, source = min(masses[start], masses[end]), previous[end]
            while source != start:
                amount = min(amount, flows[source, previous[source]])
                source = previous[previous[source]]
            source = previous[end]
            flows[source, end] += amount
            while source != start:
                sink = previous[source]
                flows[source, sink] -= amount
                source = previous[sink]
                flows[source, sink] += amount
            masses[start] -= amount
            masses[end] -= amount
            total += amount * reach[end]
    return total


@inner_kernel
def _shortest_paths(
    start: int, costs: FloatArray, flows: FloatArray, reach: FloatArray, previous: IntArray
) -> None:
    """Bellman–Ford. A path may undo a flow, and so earn its cost back."""
    for group in range(_GROUPS):
        reach[group] = math.inf
    reach[start] = 0.0
    for _ in range(POINTS):
        settled = True
        for sink in range(POINTS, _GROUPS):
            for source in range(start + 1):
                if reach[source] + costs[source, sink] < reach[sink]:
                    reach[sink], previous[sink] = reach[source] + costs[source, sink], source
            for source in range(start):
                back = reach[sink] - costs[source, sink]
                if flows[source, sink] > 0 and back < reach[source]:
                    reach[source], previous[source], settled = back, sink, False
        if settled:
            return
