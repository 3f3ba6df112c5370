"""One distance from many: the weights, scales and metrics under which cases are compared."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.descriptor.definitions import ColorMetric
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.metrics import Metrics, RowPairs, metrics_of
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
    def metrics(self) -> Metrics:
        return metrics_of(self.features, self.color_metric)

    @cached_property
    def weighting(self) -> Weighting:
        """What the index ranks by. Under `reduced` and `emd` it is a lower bound on D."""
        factors = np.zeros(len(self.features.index_layout.sizes))
        factors[self.metrics.indexed.slots] = self.factors
        return Weighting(factors, self.units, self.combine)

    def reweighted(self, weights: FloatArray) -> Self:
        return replace(self, weights=normalized(weights))

    def totals(self, distances: FloatArray) -> FloatArray:
        """Return D, shape (...,), from unscaled `distances`, shape (..., features)."""
        return Weighting(self.factors, self.units, self.combine).total(distances)

    def per_feature(self, query: Float32Array, rows: Float32Array) -> FloatArray:
        """Return each feature's unscaled distance, shape (n, features)."""
        indexed = feature_distances(self.features.index_layout, self.units, query, rows)
        return self.exact(RowPairs(query, rows, indexed))

    def exact(self, pairs: RowPairs) -> FloatArray:
        """Return the same, where the index has already compared the rows."""
        indexed, transport = self.metrics
        distances = indexed.bounds(pairs)
        if transport:
            every, bounds = np.arange(len(distances)), transport.bounds(pairs)
            distances[:, transport.positions] = transport.exact(pairs, every, bounds)
        return distances
