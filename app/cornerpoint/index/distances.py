"""The true distance of each feature, accumulated in float64.

The square of any float32, denormals included, is a normal float64, so nothing overflows.
The order of every sum is fixed, so equal cases tie exactly, wherever they are kept.
"""

import math
from typing import Any, Final

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.compiled import inner_kernel, kernel
from cornerpoint.index import lanes
from cornerpoint.index.layout import Layout, Metric

_PLAIN: Final = ("C", "W")


def feature_distances(
    layout: Layout, units: FloatArray, query: Float32Array, rows: Float32Array
) -> FloatArray:
    """Return shape (n, features): from `query`, shape (width,), to `rows`, shape (n, width)."""
    return _distances(layout, units, np.reshape(query, (1, -1)), rows)


def paired_distances(
    layout: Layout, units: FloatArray, left: Float32Array, right: Float32Array
) -> FloatArray:
    """Return shape (n, features): from each row of `left` to the same row of `right`."""
    if len(left) != len(right):
        raise ValueError(f"{len(left)} rows cannot be paired with {len(right)}")
    return _distances(layout, units, left, right)


def _distances(
    layout: Layout, units: FloatArray, left: Float32Array, right: Float32Array
) -> FloatArray:
    # Read-only arrays would be compiled for separately.
    units = np.require(units, np.float64, _PLAIN)
    left, right = np.require(left, np.float32, _PLAIN), np.require(right, np.float32, _PLAIN)
    if not units.shape == left.shape[1:] == right.shape[1:] == (layout.width,):
        raise ValueError(f"units and rows must have {layout.width} columns")
    return row_distances(layout.offsets, layout.metric_codes, units, left, right)


@kernel
def row_distances(
    offsets: IntArray, metrics: IntArray, units: FloatArray, left: Float32Array, right: Float32Array
) -> FloatArray:
    """Return shape (n, features). `left` has one row, or as many as `right`."""
    distances, unscaled = np.empty((len(right), len(metrics))), np.ones(len(units), np.float32)
    for row in range(len(right)):
        a = lanes.floats_at(left[min(row, len(left) - 1)].ctypes.data)
        b = lanes.floats_at(right[row].ctypes.data)
        for feature in range(len(metrics)):
            start, stop = offsets[feature], offsets[feature + 1]
            distances[row, feature] = feature_distance(
                metrics[feature], start, stop, units, a, b, unscaled
            )
    return distances


@inner_kernel
def feature_distance(
    metric: int, start: int, stop: int, units: FloatArray, a: Any, b: Any, unscale: Any
) -> float:
    """Return the distance of a[start:stop] from (b·unscale)[start:stop]: arrays or pointers."""
    sums = squares_a = squares_b = lanes.zeros_like(lanes.load_reals(a, start, stop))
    moduli = lanes.zeros_like(lanes.pair_roots(sums))
    for at in range(start, stop, lanes.REALS):
        x = lanes.load_reals(a, at, stop)
        y = lanes.multiply(lanes.load_reals(b, at, stop), lanes.load_reals(unscale, at, stop))
        gap = lanes.subtract(x, y)
        if metric == Metric.MODULUS:
            moduli = lanes.add(moduli, lanes.pair_roots(lanes.multiply(gap, gap)))
        elif metric == Metric.L1:
            sizes = lanes.multiply(lanes.absolute(gap), lanes.load_reals(units, at, stop))
            sums = lanes.add(sums, sizes)
        elif metric == Metric.L2:
            sums = lanes.add(sums, lanes.multiply(gap, gap))
        else:
            sums = lanes.add(sums, lanes.multiply(x, y))
            squares_a = lanes.add(squares_a, lanes.multiply(x, x))
            squares_b = lanes.add(squares_b, lanes.multiply(y, y))
    total: float = lanes.total(moduli) if metric == Metric.MODULUS else lanes.total(sums)
    if metric == Metric.L2:
        return math.sqrt(total)
    if metric != Metric.COSINE:
        return total
    # A zero vector has no direction: it is at 0 from another one, and at 1 from all else.
    square_a, square_b = lanes.total(squares_a), lanes.total(squares_b)
    if square_a == 0 or square_b == 0:
        return 0.0 if square_a == square_b else 1.0
    return min(max(1 - total / math.sqrt(square_a * square_b), 0.0), 2.0)


@inner_kernel
def least_moduli(start: int, stop: int, a: Any, b: Any, unscale: Any) -> float:
    """Return a little less than the modulus distance, from float32, which is twice as quick."""
    moduli = lanes.zeros_like(lanes.float_pair_roots(lanes.load_floats(a, start, stop)))
    for at in range(start, stop, lanes.FLOATS):
        y = lanes.multiply(lanes.load_floats(b, at, stop), lanes.load_floats(unscale, at, stop))
        gap = lanes.subtract(lanes.load_floats(a, at, stop), y)
        moduli = lanes.add(moduli, lanes.float_pair_roots(lanes.multiply(gap, gap)))
    total: float = lanes.total(moduli)
    # A square may have overflowed, or been rounded up to the least denormal.
    return max(total * 0.9999 - 1e-22 * (stop - start), 0.0) if total < math.inf else 0.0
