"""One side of the bottleneck distance where nearly every point matters.

Thresholds are tried by bisection, and each by Hopcroft–Karp. The edges are never listed: a k-d tree
hands out each neighbor once, so memory is linear, and repeated points cost no more than others.
"""

import math
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import inner_kernel, kernel

_LEAF_POINTS = 16
_REMOVED = -1


class Tree(NamedTuple):
    """A k-d tree whose points carry keys. Node i has the children 2i and 2i + 1; the root is 1."""

    points: FloatArray
    """Shape (leaves · size, 2), leaf by leaf."""
    rows: IntArray
    """Each point's row in the diagram, and -1 for those that fill up the leaves."""
    boxes: FloatArray
    """Shape (2 · leaves, 4): least birth and death, and greatest birth and death."""
    keys: IntArray
    greatest: IntArray
    """The greatest key under each node."""
    stack: IntArray
    size: int


def cover_by_bisecting(own: FloatArray, other: FloatArray, floor: float) -> tuple[float, IntArray]:
    """Return the least threshold from `floor` up at which `own` is covered, and its partners."""
    tree = _plant(other)
    # Neighbors in space become neighbors in memory.
    rows = _plant(own).rows
    rows = rows[rows >= 0]
    points = own[rows]
    halves = points[:, 1] / 2 - points[:, 0] / 2

    failed = best = np.full(len(own), -1)
    low, high = _loneliest(points, halves, tree, floor), float(halves.max())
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


def _plant(points: FloatArray) -> Tree:
    depth = ((len(points) - 1) // _LEAF_POINTS).bit_length()
    size = -(-len(points) // 2**depth)
    order = np.arange(size << depth)
    coordinates = points.T.take(order, axis=1, mode="wrap")
    boxes = np.zeros((2 << depth, 4))
    for level in range(depth + 1):
        nodes = coordinates.reshape(2, 2**level, -1)
        least, most = nodes.min(axis=2), nodes.max(axis=2)
        boxes[2**level : 2 << level] = np.concatenate([least, most]).T
        if level < depth:
            widest = nodes[(most / 2 - least / 2).argmax(axis=0), np.arange(2**level)]
            halved = widest.argpartition(widest.shape[1] // 2, axis=1)
            moves = (halved + widest.shape[1] * np.arange(2**level)[:, None]).ravel()
            order, coordinates = order[moves], coordinates.take(moves, axis=1)
    rows = np.where(order < len(points), order, -1)
    keys, greatest = np.empty_like(rows), np.empty(len(boxes), np.int64)
    return Tree(coordinates.T.copy(), rows, boxes, keys, greatest, np.arange(depth + 2), size)


@kernel
def _loneliest(points: FloatArray, halves: FloatArray, tree: Tree, floor: float) -> float:
    """Return the lower bound at which every point that needs a partner has a neighbor."""
    _restore(tree)
    for row in range(len(points)):
        if halves[row] > floor:
            _, cost = _nearest(tree, points[row, 0], points[row, 1], np.int64(0), floor, halves[row])
            floor = max(floor, cost)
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

        reached, free = _lay_out(points, tree, owners, limit, queue, roots, layers)
        if free == 0:
            # These points have fewer neighbors than they are many, until one gains a neighbor or
            # may go to the diagonal.
            for row in queue[:reached]:
                high = min(high, halves[row])
                _, high = _nearest(tree, points[row, 0], points[row, 1], np.int64(0), limit, high)
            return False, high

        for place in range(len(layers)):
            tree.keys[place] = layers[place]
        _summarize_keys(tree)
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
    layers: IntArray,
) -> tuple[int, int]:
    """Search breadth first from the `roots` in `queue`; count the rows and free points reached."""
    _restore(tree)
    for place in range(len(layers)):
        layers[place] = _REMOVED
    start, reached, free, layer = 0, roots, 0, 0
    while start < reached and free < 2 * roots:
        end = reached
        for row in queue[start:end]:
            while True:
                x, y = points[row, 0], points[row, 1]
                place, _ = _nearest(tree, x, y, np.int64(0), limit, limit)
                if place < 0:
                    break
                _remove(tree, place)
                layers[place] = layer
                if owners[place] < 0:
                    free += 1
                else:
                    queue[reached] = owners[place]
                    reached += 1
        start, layer = end, layer + 1
    return reached, free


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
    path[0], depth = root, np.int64(0)
    while depth >= 0:
        x, y = points[path[depth], 0], points[path[depth], 1]
        place, _ = _nearest(tree, x, y, depth, limit, limit)
        if place < 0:
            depth -= 1
            continue
        _remove(tree, place)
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
        cost = halves[row] if place < 0 else _gap(tree, place, points[row, 0], points[row, 1])
        greatest = max(greatest, cost)
    return greatest


@inner_kernel
def _nearest(
    tree: Tree, x: float, y: float, key: int, enough: float, limit: float
) -> tuple[int, float]:
    """Return the nearest point within `limit` with a key of at least `key`, or any within `enough`.

    With it comes its distance. Where there is none, return -1 and `limit`.
    """
    leaves, boxes, stack = len(tree.greatest) // 2, tree.boxes, tree.stack
    nearest, stack[0], waiting = -1, 1, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        if tree.greatest[node] < key:
            continue
        away = max(boxes[node, 0] - x, boxes[node, 1] - y, x - boxes[node, 2], y - boxes[node, 3])
        if away > limit or (away == limit and limit > enough):
            continue
        if node < leaves:
            stack[waiting], stack[waiting + 1] = 2 * node + 1, 2 * node
            waiting += 2
            continue
        for place in range((node - leaves) * tree.size, (node - leaves + 1) * tree.size):
            if tree.keys[place] >= key and _gap(tree, place, x, y) <= limit:
                nearest, limit = place, _gap(tree, place, x, y)
                if limit <= enough:
                    return nearest, limit
    return nearest, limit


@inner_kernel
def _gap(tree: Tree, place: int, x: float, y: float) -> float:
    cost: float = max(abs(tree.points[place, 0] - x), abs(tree.points[place, 1] - y))
    return cost


@inner_kernel
def _remove(tree: Tree, place: int) -> None:
    tree.keys[place] = _REMOVED
    leaf = place // tree.size
    node, key = len(tree.greatest) // 2 + leaf, _REMOVED
    for neighbor in range(leaf * tree.size, (leaf + 1) * tree.size):
        key = max(key, tree.keys[neighbor])
    while node and tree.greatest[node] != key:
        tree.greatest[node] = key
        key, node = max(key, tree.greatest[node ^ 1]), node // 2


@inner_kernel
def _restore(tree: Tree) -> None:
    for place in range(len(tree.rows)):
        tree.keys[place] = min(tree.rows[place], 0)
    _summarize_keys(tree)


@inner_kernel
def _summarize_keys(tree: Tree) -> None:
    leaves = len(tree.greatest) // 2
    for leaf in range(leaves):
        key = _REMOVED
        for place in range(leaf * tree.size, (leaf + 1) * tree.size):
            key = max(key, tree.keys[place])
        tree.greatest[leaves + leaf] = key
    for node in range(leaves - 1, 0, -1):
        tree.greatest[node] = max(tree.greatest[2 * node], tree.greatest[2 * node + 1])
