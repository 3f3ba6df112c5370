"""Whether a query is one that a collection can speak for, judged beside the collection's own.

A rare lesion is far from its neighbors in all features, in the usual proportions. A picture from
another camera is far in some colors and textures and not in others, a pattern that a Mahalanobis
distance over the features' log distances picks out.
"""

from typing import NamedTuple, Self

import numpy as np

from cornerpoint.arrays import BoolArray, FloatArray

_FLOOR_IN_SCALES = 0.02
_SHRINKAGE = 0.1
_LEAST_DEVIATION = 0.01
# The shares of a collection's own lesions that pass each test.
_NEAR_ENOUGH, _USUAL_PATTERN = 0.965, 0.975


def distance_pattern(scaled: FloatArray) -> FloatArray:
    """Return shape (features,), the log medians of the neighbors' distances ÷ scales."""
    ordered = np.sort(scaled, axis=0)
    pattern: FloatArray = np.log(ordered[len(ordered) // 2] + _FLOOR_IN_SCALES)
    return pattern


class Familiarity(NamedTuple):
    bounds: FloatArray
    """The greatest usual distance to the nearest case, and squared Mahalanobis distance."""
    means: FloatArray
    deviations: FloatArray
    precision: FloatArray
    """The inverse of the features' correlations."""

    @classmethod
    def of(cls, nearest: FloatArray, patterns: FloatArray, stands_for: FloatArray) -> Self:
        """Measure n lesions: their distances to the nearest, and their `distance_pattern`s."""
        parts = stands_for / stands_for.sum()
        means = parts @ patterns
        deviations = np.maximum(np.sqrt(parts @ (patterns - means) ** 2), _LEAST_DEVIATION)
        scores, kept = (patterns - means) / deviations, (1 - _SHRINKAGE) * parts
        precision = np.linalg.inv(scores.T * kept @ scores + _SHRINKAGE * np.eye(len(means)))
        squares = (scores @ precision * scores).sum(axis=1)
        # What each would get had it been left out, as a query is, by Sherman and Morrison.
        squares = squares / (1 - kept * squares) / (1 - parts) ** 2
        bounds = [
            np.quantile(values, share, weights=parts, method="inverted_cdf")
            for values, share in ((nearest, _NEAR_ENOUGH), (squares, _USUAL_PATTERN))
        ]
        return cls(np.array(bounds), means, deviations, precision.astype(np.float64))

    def is_remote(self, nearest: float) -> bool:
        return bool(nearest > self.bounds[0])

    def suggests_another_camera(self, pattern: FloatArray, by_camera: BoolArray) -> bool:
        """`by_camera` marks the features that a camera changes, which must be the ones far off."""
        scores = (pattern - self.means) / self.deviations
        if scores @ self.precision @ scores <= self.bounds[1] or not by_camera.any():
            return False
        others = scores[~by_camera]
        return bool(scores[by_camera].mean() > max(others.mean() if len(others) else 0, 0))
