"""A color space, in which a histogram is a solid: a mass at the point of each bin."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cornerpoint.arrays import FloatArray
from cornerpoint.color.basis import euclidean_points
from cornerpoint.color.emd import emd_distances
from cornerpoint.color.reduced import reduced_distances
from cornerpoint.color.similarity import rgb_similarity
from cornerpoint.errors import InvalidError

SolidMetric = Literal["quadratic", "reduced", "emd"]

# Enough for 64 shares that were each rounded to three decimals.
MASS_TOLERANCE = 0.01


class ColorSpace:
    """The bins of a histogram as points, at distances that follow from their similarities.

    Parameters
    ----------
    similarity : the bins' symmetric matrix, shape (n, n); by default `rgb_similarity()`.

    References
    ----------
    *Multi-vector feature space based on pseudo-Euclidean space and oblique basis*.
    """

    def __init__(self, similarity: ArrayLike | None = None) -> None:
        self._points = euclidean_points(rgb_similarity() if similarity is None else similarity)
        self.bins, self.dimensions = self._points.shape
        self.ground: FloatArray = np.array(
            [np.linalg.norm(self._points - point, axis=1) for point in self._points]
        )
        """Shape (bins, bins): ‖e_i − e_j‖, the cost of moving mass between two bins."""

    def check_histogram(self, histogram: ArrayLike) -> None:
        """Raise an error unless `histogram`, shape (bins,), holds shares that sum to 1."""
        self._shares(np.asarray(histogram)[np.newaxis])

    def centroids(self, histograms: ArrayLike) -> FloatArray:
        """Return shape (n, dimensions). Their Euclidean distance is the `quadratic` distance."""
        return self._shares(histograms) @ self._points

    def distances(
        self, metric: SolidMetric, histogram: ArrayLike, histograms: ArrayLike
    ) -> FloatArray:
        """Return the distance of `histogram` from each row of `histograms`, shape (n,)."""
        query, others = self._shares(np.asarray(histogram)[np.newaxis])[0], self._shares(histograms)
        if metric == "emd":
            return emd_distances(self.ground, query, others)
        if metric == "reduced":
            return reduced_distances(self.ground, query, others)
        if metric == "quadratic":
            lengths: FloatArray = np.linalg.norm((others - query) @ self._points, axis=1)
            return lengths
        raise InvalidError(f'the metric is "quadratic", "reduced" or "emd", not {metric!r}')

    def _shares(self, histograms: ArrayLike) -> FloatArray:
        """Return checked rows of exactly equal mass, on which the centroid bound rests."""
        shares = np.array(histograms, dtype=np.float64, order="C")
        if shares.ndim != 2 or shares.shape[1] != self.bins:
            raise InvalidError(f"a histogram has the shape ({self.bins},), not {shares.shape[1:]}")
        if not shares.min(initial=0) >= 0:
            row, color = np.argwhere(~(shares >= 0))[0]
            raise InvalidError(f"bin {color} is {shares[row, color]}, and a share is at least 0")
        masses = shares.sum(axis=1, keepdims=True)
        for mass in masses[np.abs(masses - 1) > MASS_TOLERANCE][:1]:
            raise InvalidError(f"a histogram sums to {mass:g}; divide it by that, to sum to 1")
        shares /= masses
        return shares
