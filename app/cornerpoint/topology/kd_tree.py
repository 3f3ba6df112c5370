"""A k-d tree for the greatest of the differences in birth and in death, whose points carry keys.

A search skips the points with a key below the one asked for, and whole nodes of them at once.
"""

from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import any_int, inner_kernel

REMOVED = -1

_LEAF_POINTS = 16


class Tree(NamedTuple):
    """Node i has the children 2i and 2i + 1; the root is 1."""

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


def plant(points: FloatArray) -> Tree:
    """Return the tree of at least one point. Its keys are yet to be set."""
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


@inner_kernel
def find(
    tree: Tree, x: float, y: float, key: int, enough: float, limit: float
) -> tuple[int, float]:
    """Return the nearest point within `limit` with a key of at least `key`, or any within `enough`.

    With it comes its distance. Where there is none, return -1 and `limit`.
    """
    leaves, stack = len(tree.greatest) // 2, tree.stack
    nearest, stack[0], waiting = -1, 1, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        if tree.greatest[node] < key:
            continue
        away = _away(tree.boxes, node, x, y)
        if away > limit or (away == limit and limit > enough):
            continue
        if node < leaves:
            first = 2 * node
            if limit > enough and _away(tree.boxes, first + 1, x, y) < _away(
                tree.boxes, first, x, y
            ):
                first += 1
            stack[waiting], stack[waiting + 1] = first ^ 1, first
            waiting += 2
            continue
        for place in range((node - leaves) * tree.size, (node - leaves + 1) * tree.size):
            if (tree.keys[place] >= key) & (gap(tree.points, place, x, y) <= limit):
                nearest, limit = place, gap(tree.points, place, x, y)
                if limit <= enough:
                    return nearest, limit
    return nearest, limit


@inner_kernel
def take_all(tree: Tree, x: float, y: float, limit: float, taken: IntArray, count: int) -> int:
    """Remove the points within `limit`, add them to the `count` in `taken`, and count anew."""
    leaves, stack = len(tree.greatest) // 2, tree.stack
    stack[0], waiting = 1, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        if node < leaves:
            for child in range(2 * node, 2 * node + 2):
                stack[waiting] = child
                waiting += (tree.greatest[child] > REMOVED) & (
                    _away(tree.boxes, child, x, y) <= limit
                )
            continue
        before = count
        for place in range((node - leaves) * tree.size, (node - leaves + 1) * tree.size):
            taken[count] = place
            count += (tree.keys[place] > REMOVED) & (gap(tree.points, place, x, y) <= limit)
        if count > before:
            for entry in range(before + 1, count):
                tree.keys[taken[entry]] = REMOVED
            set_key(tree, taken[before], any_int(REMOVED))
    return count


@inner_kernel
def set_key(tree: Tree, place: int, key: int) -> None:
    tree.keys[place] = key
    leaf = place // tree.size
    node, key = len(tree.greatest) // 2 + leaf, _greatest_in_leaf(tree.keys, leaf, tree.size)
    while node and tree.greatest[node] != key:
        tree.greatest[node] = key
        key, node = max(key, tree.greatest[node ^ 1]), node // 2


@inner_kernel
def set_all_keys(tree: Tree, key: int) -> None:
    leaves = len(tree.greatest) // 2
    for place in range(len(tree.rows)):
        tree.keys[place] = key if tree.rows[place] >= 0 else REMOVED
    for leaf in range(leaves):
        tree.greatest[leaves + leaf] = _greatest_in_leaf(tree.keys, leaf, tree.size)
    for node in range(leaves - 1, 0, -1):
        tree.greatest[node] = max(tree.greatest[2 * node], tree.greatest[2 * node + 1])


@inner_kernel
def gap(points: FloatArray, place: int, x: float, y: float) -> float:
    cost: float = max(abs(points[place, 0] - x), abs(points[place, 1] - y))
    return cost


@inner_kernel
def _away(boxes: FloatArray, node: int, x: float, y: float) -> float:
    below = max(boxes[node, 0] - x, boxes[node, 1] - y)
    away: float = max(below, max(x - boxes[node, 2], y - boxes[node, 3]))
    return away


@inner_kernel
def _greatest_in_leaf(keys: IntArray, leaf: int, size: int) -> int:
    key = REMOVED
    for place in range(leaf * size, (leaf + 1) * size):
        key = max(key, keys[place])
    return key
