"""The true distance of each feature, accumulated in float64.

The square of any float32, denormals included, is a normal float64, so nothing is rescaled.
"""

import math

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.compiled import summing_kernel
from cornerpoint.index.layout import Layout, Metric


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
    units = np.require(units, np.float64, "CW")
    left, right = np.require(left, np.float32, "CW"), np.require(right, np.float32, "CW")
    if not units.shape == left.shape[1:] == right.shape[1:] == (layout.width,):
        raise ValueError(f"units and rows must have {layout.width} columns")
    distances = np.empty((len(right), len(layout.sizes)))
    metrics = np.array(layout.metrics, np.int64)
    _fill_distances(layout.offsets, metrics, units, left, right, distances)
    return distances


@summing_kernel
def _fill_distances(
    offsets: IntArray,
    metrics: IntArray,
    units: FloatArray,
    left: Float32Array,
    right: Float32Array,
    distances: FloatArray,
) -> None:
    for row in range(len(right)):
        a, b = left[min(row, len(left) - 1)], right[row]
        for feature in range(len(metrics)):
            start, stop = offsets[feature], offsets[feature + 1]
            distances[row, feature] = feature_distance(
                metrics[feature], units[start:stop], a[start:stop], b[start:stop]
            )


@summing_kernel
def feature_distance(metric: int, units: FloatArray, a: Float32Array, b: Float32Array) -> float:
    total = 0.0
    if metric == Metric.MODULUS:
        for j in range(len(a) // 2):
            real = np.float64(a[2 * j]) - b[2 * j]
            imaginary = np.float64(a[2 * j + 1]) - b[2 * j + 1]
            total += math.sqrt(real * real + imaginary * imaginary)
        return total
    if metric == Metric.L1:
        for j in range(len(a)):
            total += units[j] * abs(np.float64(a[j]) - b[j])
        return total
    if metric == Metric.L2:
        for j in range(len(a)):
            total += (np.float64(a[j]) - b[j]) ** 2
        return math.sqrt(total)
    aa = bb = 0.0
    for j in range(len(a)):
        total += np.float64(a[j]) * b[j]
        aa += np.float64(a[j]) * a[j]
        bb += np.float64(b[j]) * b[j]
    if aa == 0 or bb == 0:
        return 0.0 if aa == bb else 1.0
    return min(max(1 - total / math.sqrt(aa * bb), 0.0), 2.0)
