"""A fixed linear map from many statistics to a few directions."""

import io
from typing import NamedTuple, Self

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.imaging.models import ModelFile

# A statistic counts for at most this many deviations, so that an unusual camera cannot lead.
_FARTHEST = 4.0
# Projections much shorter than this have no direction to speak of, and stay short.
_SHORT = 1.0


class Projection(NamedTuple):
    means: FloatArray
    """Shape (statistics,)."""
    deviations: FloatArray
    axes: FloatArray
    """Shape (statistics, directions)."""

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        with np.load(io.BytesIO(file.read())) as arrays:
            return cls(**arrays)

    def standardize(self, statistics: FloatArray) -> FloatArray:
        scores = (statistics - self.means) / self.deviations
        return np.minimum(np.maximum(scores, -_FARTHEST), _FARTHEST)

    def direction(self, statistics: FloatArray) -> FloatArray:
        """Project `statistics`, shape (..., statistics), and bring them to nearly unit length."""
        projected = self.standardize(statistics) @ self.axes
        lengths = np.sqrt((projected**2).sum(axis=-1, keepdims=True) + _SHORT**2)
        directions: FloatArray = projected / lengths
        return directions
