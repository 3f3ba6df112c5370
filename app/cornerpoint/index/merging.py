"""Fewer numbers whose distance is still a lower bound, by the triangle inequality.

A feature's distance is a sum of *terms* |d_j|, and |d_1| + |d_2| ≥ |d_1 + u·d_2| whenever |u| = 1.
Where two terms move together, the right u loses almost nothing, and one number does for both.
The merged terms lie in *lines*: complex numbers that hold one complex term, or two real ones.
"""

import math
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import ComplexArray, Float32Array, FloatArray, IntArray
from cornerpoint.compiled import kernel, summing_kernel
from cornerpoint.index.layout import Layout, Metric
from cornerpoint.index.ranges import Ranges

_LOSS_PER_MERGE = 0.25
"""A share of the feature's mean term. Two unrelated terms of that size would lose 0.59."""
_LOSS_PER_FEATURE = 0.06
_TERMS_COMPARED = 128
_SAMPLE = 1_024
_TAMED_SPREADS = 4
_REACH_IN_SPANS = 64


class Merger(NamedTuple):
    """Column c adds coefficients[c] · (value − centers[c]) to lines[c]. Each of shape (width,)."""

    lines: IntArray
    """It is −1 in a cosine feature, which has no bound."""
    coefficients: ComplexArray
    centers: FloatArray
    reaches: FloatArray
    """How far from the center a value is clipped, so that outliers cost no precision."""
    line_features: IntArray
    """Shape (lines,). A feature's lines follow each other, the widest spread first."""


def fit_merger(layout: Layout, units: FloatArray, sample: Float32Array, ranges: Ranges) -> Merger:
    bound = _TAMED_SPREADS * ranges.spreads
    tamed = np.clip(sample[:: math.ceil(len(sample) / _SAMPLE)] - ranges.centers, -bound, bound)
    tamed -= tamed.mean(axis=0)
    lines, coefficients = np.full(layout.width, -1), np.zeros(layout.width, np.complex128)
    line_features: list[int] = []
    for feature, metric in enumerate(layout.metrics):
        if metric != Metric.COSINE:
            at = layout.columns(feature)
            own, coefficients[at] = _lines(metric, units[at], tamed[:, at], ranges.spreads[at])
            lines[at] = len(line_features) + own
            line_features += [feature] * (int(own.max()) + 1)
    spans = np.maximum.reduceat((ranges.highs - ranges.lows) * units, layout.offsets[:-1])
    reaches = _REACH_IN_SPANS * spans[layout.column_features] / units
    return Merger(lines, coefficients, ranges.centers, reaches, np.array(line_features, np.int64))


def _lines(
    metric: Metric, units: FloatArray, tamed: FloatArray, spreads: FloatArray
) -> tuple[IntArray, ComplexArray]:
    """Return the line and the coefficient of each column of one feature."""
    columns = np.arange(len(units))
    if metric == Metric.L1:
        terms, coefficients = columns, units.astype(np.complex128)
    else:
        terms, coefficients = columns // 2, np.where(columns % 2, 1j, 1)
    sizes = np.sqrt(np.bincount(terms, np.abs(coefficients * spreads) ** 2))
    if metric == Metric.L2:
        # Cauchy–Schwarz: the norm is at least Σ c·|pair| for any unit vector c. Near neighbors
        # differ more evenly across the pairs than cases at large do, hence the square root.
        shares = np.sqrt(sizes / (sizes.sum() or 1))
        coefficients, sizes = coefficients * shares[terms], sizes * shares
    values = np.add.reduceat(tamed * coefficients, np.unique(terms, return_index=True)[1], axis=1)
    leaders, turns = np.arange(len(sizes)), np.ones(len(sizes), np.complex128)
    for first in range(0, len(sizes), _TERMS_COMPARED):
        run = slice(first, first + _TERMS_COMPARED)
        products = _products(np.ascontiguousarray(values[:, run].T), sizes[run])
        _merge(products, sizes[run], leaders[run], turns[run])
    places = np.argsort(np.argsort(-sizes))[leaders][terms]
    coefficients *= turns[terms]
    if metric == Metric.L1:
        return places // 2, coefficients * np.where(places % 2, 1j, 1)
    return places, coefficients


@summing_kernel
def _products(values: ComplexArray, sizes: FloatArray) -> ComplexArray:
    """Return the mean of a·conj(b) for all rows a and b of `values`, as if they had `sizes`."""
    count = len(values)
    products, scales = np.empty((count, count), np.complex128), np.empty(count)
    for a in range(count):
        for b in range(a + 1):
            product = 0j
            for case in range(values.shape[1]):
                product += values[a, case] * values[b, case].conjugate()
            if a == b:
                scales[a] = sizes[a] / math.sqrt(product.real) if product.real else 0.0
            products[a, b] = product
        for b in range(a + 1):
            products[a, b] *= scales[a] * scales[b]
            products[b, a] = products[a, b].conjugate()
    return products


@kernel
def _merge(
    products: ComplexArray, sizes: FloatArray, leaders: IntArray, turns: ComplexArray
) -> None:
    """Merge the two terms that lose least, again and again. One that joins another gets size −1."""
    count, whole, lost = len(sizes), sizes.sum(), 0.0
    while True:
        least, kept, joining = math.inf, 0, 0
        for a in range(count):
            for b in range(a if sizes[a] >= 0 else 0):
                if sizes[b] >= 0:
                    joint = math.sqrt(sizes[a] ** 2 + sizes[b] ** 2 + 2 * abs(products[a, b]))
                    if sizes[a] + sizes[b] - joint < least:
                        least, kept, joining = sizes[a] + sizes[b] - joint, b, a
        lost += least
        if least > _LOSS_PER_MERGE * whole / count or lost > _LOSS_PER_FEATURE * whole:
            return
        product = products[kept, joining]
        turn = product / abs(product) if abs(product) > 1e-290 else 1 + 0j
        sizes[kept], sizes[joining] = sizes[kept] + sizes[joining] - least, -1
        former = leaders[joining]
        for term in range(count):
            products[kept, term] += turn * products[joining, term]
            products[term, kept] = products[kept, term].conjugate()
            if leaders[term] == former:
                leaders[term], turns[term] = leaders[kept], turn * turns[term]


@kernel
def merged(merger: Merger, rows: Float32Array) -> FloatArray:
    """Return shape (n, 2·lines), real and imaginary parts in turn, for `rows`, shape (n, width)."""
    lines, coefficients, centers, reaches, line_features = merger
    parts = np.zeros((len(rows), 2 * len(line_features)))
    for row in range(len(rows)):
        for column in range(len(lines)):
            if lines[column] >= 0:
                at, reach = np.uint64(2 * lines[column]), reaches[column]
                value = min(max(rows[row, column] - centers[column], -reach), reach)
                parts[row, at] += coefficients[column].real * value
                parts[row, at + np.uint64(1)] += coefficients[column].imag * value
    return parts
