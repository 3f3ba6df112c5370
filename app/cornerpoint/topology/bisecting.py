"""One side of the bottleneck distance where nearly every point matters.

Thresholds are tried by bisection, and each by Hopcroft–Karp. The edges are never listed: a k-d tree
hands out each neighbor once, so memory is linear, and repeated points cost no more than others.
"""

import math

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import any_int, inner_kernel, kernel
from cornerpoint.topology.kd_tree import (
    REMOVED,
    Tree,
    find,
    gap,
    plant,
    set_all_keys,
    set_key,
    take_all,
)

# Keys in the tree. Plain integers would make Numba compile the callee once for each value.
_GONE, _PRESENT, _FREE = np.array([REMOVED, 0, 1])


def cover_by_bisecting(
    own: FloatArray, other: FloatArray, floor: float, start: IntArray
) -> tuple[float, IntArray]:
    """Return the least threshold from `floor` up at which `own` is covered, and its partners.

    The search builds on `start`: for each point of `other`, a row of `own` within `floor`, or -1.
    """
    tree = plant(other)
    # The tree's order puts nearby points side by side in memory.
    rows = plant(own).rows
    rows = rows[rows >= 0]
    points = own[rows]
    halves = points[:, 1] / 2 - points[:, 0] / 2

    matched = np.flatnonzero((tree.rows >= 0) & (start[tree.rows] >= 0))
    best = np.full(len(own), -1)
    failed = best.copy()
    failed[start[tree.rows[matched]]] = matched
    failed = np.where(halves > floor, failed[rows], -1)
    low, high = _match_greedily(points, halves, tree, failed, floor), float(halves.max())
    trial, growth = low, 1.1
    while low < high:
        # A largest matching under a lower threshold is a good start under any higher one.
        places = failed.copy()
        covered, bound = _match(points, halves, tree, places, trial, high)
        if covered:
            high, best = bound, places
        else:
            low, failed = bound, places
        trial = min(low * growth, math.sqrt(low) * math.sqrt(high))
        trial, growth = trial if low <= trial < high else low, growth * math.sqrt(growth)

    partners = np.empty_like(best)
    partners[rows] = np.where(best >= 0, tree.rows[best], -1)
    return low, partners


@kernel
def _match_greedily(
    points: FloatArray, halves: FloatArray, tree: Tree, places: IntArray, floor: float
) -> float:
    """Fill `places` at the least threshold that leaves no long-lived point without a neighbor."""
    set_all_keys(tree, _FREE)
    for place in places:
        if place >= 0:
            set_key(tree, place, _PRESENT)
    for row in range(len(points)):
        if halves[row] > floor and places[row] < 0:
            x, y = points[row, 0], points[row, 1]
            place, _ = find(tree, x, y, _FREE, floor, floor)
            if place < 0:
                place, cost = find(tree, x, y, _PRESENT, floor, halves[row])
                floor = max(floor, cost)
            if place >= 0 and tree.keys[place] == _FREE:
                places[row] = place
                set_key(tree, place, _PRESENT)
    return floor


@kernel
def _match(
    points: FloatArray, halves: FloatArray, tree: Tree, places: IntArray, limit: float, high: float
) -> tuple[bool, float]:
    """Enlarge the matching `places` as far as edges within `limit` allow.

    Return true and its cost if it covers the points that need a partner. Otherwise return false
    and the least threshold, up to `high`, at which it might.
    """
    owners, layers = np.empty(len(tree.rows), np.int64), np.empty(len(tree.rows), np.int64)
    taken = np.empty(len(tree.rows) + 1, np.int64)
    queue, path = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    for place in range(len(owners)):
        owners[place] = -1
    for row in range(len(points)):
        if halves[row] <= limit:
            places[row] = -1
        elif places[row] >= 0:
            owners[places[row]] = row

    while True:
        roots = 0
        for row in range(len(points)):
            if halves[row] > limit and places[row] < 0:
                queue[roots] = row
                roots += 1
        if roots == 0:
            return True, _cost(points, halves, tree, places)

        reached, count = _lay_out(points, tree, owners, limit, queue, roots, taken, layers)
        if count == reached - roots:
            # These points outnumber their neighbors (Hall's condition fails). That lasts until the
            # threshold gives one of them a new neighbor, or lets it go to the diagonal.
            for row in queue[:reached]:
                high = min(high, halves[row])
                _, high = find(tree, points[row, 0], points[row, 1], _PRESENT, limit, high)
            return False, high

        set_all_keys(tree, _GONE)
        for entry in range(count):
            set_key(tree, taken[entry], layers[entry])
        for root in queue[:roots]:
            _augment(points, tree, places, owners, limit, root, path)


@inner_kernel
def _lay_out(
    points: FloatArray,
    tree: Tree,
    owners: IntArray,
    limit: float,
    queue: IntArray,
    roots: int,
    taken: IntArray,
    layers: IntArray,
) -> tuple[int, int]:
    """Search breadth first from the `roots` in `queue`, until there are free points enough.

    Return how many rows are in `queue` then, and how many places in `taken`, with their `layers`.
    """
    set_all_keys(tree, _PRESENT)
    start, reached, count, layer = 0, roots, any_int(0), 0
    while start < reached and count - (reached - roots) < roots:
        end, before = reached, count
        for row in queue[start:end]:
            count = take_all(tree, points[row, 0], points[row, 1], limit, taken, count)
        for entry in range(before, count):
            layers[entry] = layer
            if owners[taken[entry]] >= 0:
                queue[reached] = owners[taken[entry]]
                reached += 1
        start, layer = end, layer + 1
    return reached, count


@inner_kernel
def _augment(
    points: FloatArray,
    tree: Tree,
    places: IntArray,
    owners: IntArray,
    limit: float,
    root: int,
    path: IntArray,
) -> None:
    """Search depth first, one layer a step, and flip the path if it ends at a free point."""
    path[0], depth = root, any_int(0)
    while depth >= 0:
        place, _ = find(tree, points[path[depth], 0], points[path[depth], 1], depth, limit, limit)
        if place < 0:
            depth -= 1
            continue
        set_key(tree, place, _GONE)
        if owners[place] >= 0:
            depth += 1
            path[depth] = owners[place]
            continue
        for step in range(depth, -1, -1):
            owners[place] = path[step]
            places[path[step]], place = place, places[path[step]]
        return


@inner_kernel
def _cost(points: FloatArray, halves: FloatArray, tree: Tree, places: IntArray) -> float:
    greatest = 0.0
    for row, place in enumerate(places):
        cost = halves[row] if place < 0 else gap(tree.points, place, points[row, 0], points[row, 1])
        greatest = max(greatest, cost)
    return greatest
