"""One distance from many: the weights, scales and metrics under which cases are compared."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.descriptor.definitions import ColorMetric
from cornerpoint.descriptor.features import HISTOGRAM, FeatureSet
from cornerpoint.index.distances import feature_distances
from cornerpoint.index.layout import Combine, Weighting


def normalized(weights: FloatArray) -> FloatArray:
    """Return `weights`, of which one is positive, summing to 1, however large or small they are."""
    relative = weights / float(weights.max())
    return relative / float(relative.sum())


@dataclass(frozen=True)
class Distance:
    """D(q, x) = Σ or max of weights · d(q, x) ÷ scales. Rows are those of the index."""

    features: FeatureSet
    weights: FloatArray
    """Shape (features,), summing to 1."""
    scales: FloatArray
    """Shape (features,); the histogram's is that of `color_metric`."""
    units: FloatArray
    combine: Combine
    color_metric: ColorMetric

    @cached_property
    def factors(self) -> FloatArray:
        return self.weights / self.scales

    @cached_property
    def weighting(self) -> Weighting:
        """What the index ranks by. Under `reduced` and `emd` it is a lower bound on D."""
        factors = np.zeros(len(self.features.index_layout.sizes))
        factors[: len(self.features)] = self.factors
        if self.color_metric != "l1":
            histogram = self.features.positions[HISTOGRAM]
            factors[-1], factors[histogram] = factors[histogram], 0.0
        return Weighting(factors, self.units, self.combine)

    def reweighted(self, weights: FloatArray) -> Self:
        return replace(self, weights=normalized(weights))

    def totals(self, distances: FloatArray) -> FloatArray:
        """Return D, shape (...,), from unscaled `distances`, shape (..., features)."""
        return Weighting(self.factors, self.units, self.combine).total(distances)

    def per_feature(self, query: Float32Array, rows: Float32Array) -> FloatArray:
        """Return each feature's unscaled distance, shape (n, features)."""
        indexed = feature_distances(self.features.index_layout, self.units, query, rows)
        return self.from_index(query, rows, indexed)

    def from_index(
        self, query: Float32Array, rows: Float32Array, indexed: FloatArray
    ) -> FloatArray:
        """Return the same from the distances that the index gave for these `rows`."""
        features = self.features
        distances = indexed[:, : len(features)]
        if features.colors is None or self.color_metric == "l1":
            return distances
        distances, colors = distances.copy(), indexed[:, -1]
        columns = features.columns(HISTOGRAM)
        if self.color_metric != "quadratic" and query[columns].any():
            histograms = query[columns].astype(np.float64), rows[:, columns].astype(np.float64)
            colors = features.colors.distances(self.color_metric, *histograms)
        distances[:, features.positions[HISTOGRAM]] = colors
        return distances
