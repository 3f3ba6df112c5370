"""Where a case lies as seen from the collection's center: in which direction, and how far out.

Lesions of one kind depart from the usual in the same way, though not equally far. So examples
carry over to new cases much better in these polar coordinates than in the vectors themselves.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.compiled import summing_kernel
from cornerpoint.descriptor.calibration import typical
from cornerpoint.index.layout import Layout, Metric

# Both are in typical radii. CORE gives a case at the very center a direction, and FARTHEST keeps
# one outlying number from deciding a case's direction.
CORE = 0.1
FARTHEST = 3.0
EMPHASIS = 0.75
"""The power of the weights. Terms are squared here, so at 1 the light features would vanish."""


def fit_center(layout: Layout, units: FloatArray, sample: Float32Array) -> FloatArray:
    """Return the center of `sample`, shape (n, width), and then each feature's usual radius."""
    rows = _without_cosine_lengths(layout, sample).astype(np.float64)
    if len(rows) == 0:
        return np.concatenate([np.zeros(layout.width), np.ones(len(layout.sizes))])
    ordered, tail = np.sort(rows, axis=0), (len(rows) + 95) // 100
    center = np.clip(rows, ordered[tail], ordered[-1 - tail]).mean(axis=0)
    squares = np.add.reduceat(((rows - center) * units) ** 2, layout.offsets[:-1], axis=1)
    return np.concatenate([center, typical(np.sqrt(squares))])


@dataclass(frozen=True)
class PolarEmbedding:
    """Polar coordinates about the center, in which each feature counts by its weight."""

    layout: Layout
    center: FloatArray
    """Shape (width,)."""
    stretches: FloatArray
    """Shape (width,): what takes each column to its feature's typical radii."""
    weights: FloatArray
    """Shape (features,), of Euclidean length 1, so that a typical case lies at radius 1."""

    @classmethod
    def of(cls, layout: Layout, units: FloatArray, found: FloatArray, weights: FloatArray) -> Self:
        """`found` is what `fit_center` returned. At least one of `weights` is positive."""
        center, radii = found[: layout.width].copy(), found[layout.width :]
        if not units.shape == center.shape or not radii.shape == weights.shape:
            raise ValueError("the center, the units and the weights do not fit the layout")
        weights = (weights / weights.max()) ** EMPHASIS
        stretches = units / np.repeat(radii, layout.sizes)
        return cls(layout, center, stretches, weights / np.linalg.norm(weights))

    @cached_property
    def columns(self) -> IntArray:
        """The columns of the features that count."""
        return np.flatnonzero(np.repeat(self.weights > 0, self.layout.sizes))

    def places(self, rows: Float32Array) -> Float32Array:
        """Return shape (n, len(columns) + 2): a unit direction, then the log of the radius.

        The direction's last coordinate is toward the center itself.
        """
        rows = np.require(_without_cosine_lengths(self.layout, rows), np.float32, ["C", "W"])
        if rows.shape[1:] != self.center.shape:
            raise ValueError(f"rows must have {self.layout.width} columns")
        places = np.empty((len(rows), len(self.columns) + 2), np.float32)
        _fill_places(self.layout.offsets, self.center, self.stretches, self.weights, rows, places)
        return places

    def row(self, direction: FloatArray, radius: float) -> FloatArray:
        """Return the `columns` of the case at `radius` along `direction`, of any length."""
        columns = self.columns
        gains = (self.stretches * np.repeat(self.weights, self.layout.sizes))[columns]
        offsets = direction[:-1] * (radius / (np.linalg.norm(direction) or 1.0))
        row: FloatArray = self.center[columns] + offsets / gains
        return row


def gaps(places: Float32Array, others: Float32Array) -> FloatArray:
    """Return the Euclidean distances between two sets of places, shape (places, others)."""
    if places.shape[1] != others.shape[1]:
        raise ValueError("the places are of different embeddings")
    distances = np.empty((len(places), len(others)))
    _fill_gaps(places, others, distances)
    return distances


def _without_cosine_lengths(layout: Layout, rows: Float32Array) -> Float32Array:
    if Metric.COSINE not in layout.metrics:
        return rows
    rows = rows.copy()
    for feature, metric in enumerate(layout.metrics):
        if metric is Metric.COSINE:
            part = rows[:, layout.columns(feature)]
            lengths = np.linalg.norm(part.astype(np.float64), axis=1, keepdims=True)
            part[:] = part / np.where(lengths > 0, lengths, 1.0)
    return rows


@summing_kernel
def _fill_places(
    offsets: IntArray,
    center: FloatArray,
    stretches: FloatArray,
    weights: FloatArray,
    rows: Float32Array,
    places: Float32Array,
) -> None:
    for case in range(len(rows)):
        place, filled = places[case], 0
        for feature in range(len(weights)):
            weight, start, stop = weights[feature], offsets[feature], offsets[feature + 1]
            if weight > 0:
                row, middle = rows[case, start:stop], center[start:stop]
                stretch, part = stretches[start:stop], place[filled:]
                for j in range(len(row)):
                    offset = (row[j] - middle[j]) * stretch[j]
                    part[j] = weight * min(max(offset, -FARTHEST), FARTHEST)
                filled += len(row)
        place[filled], place[filled + 1] = CORE, 0.0
        square = np.float32(0.0)
        for j in range(len(place)):
            square += place[j] * place[j]
        shrink = np.float32(1.0 / math.sqrt(square))
        for j in range(len(place)):
            place[j] *= shrink
        place[filled + 1] = 0.5 * math.log(square)


@summing_kernel
def _fill_gaps(places: Float32Array, others: Float32Array, distances: FloatArray) -> None:
    for case in range(len(places)):
        for other in range(len(others)):
            square = np.float32(0.0)
            for j in range(places.shape[1]):
                difference = places[case, j] - others[other, j]
                square += difference * difference
            distances[case, other] = math.sqrt(square)
