"""The range, center and spread of each column of a sample, robust to outliers."""

import math
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray

_CLIPPED_SHARE = 0.001
_FEW = 32


class Ranges(NamedTuple):
    """All of shape (columns,)."""

    lows: FloatArray
    highs: FloatArray
    centers: FloatArray
    spreads: FloatArray
    """The mean distance from the center."""


def column_ranges(sample: Float32Array | FloatArray) -> Ranges:
    ordered = np.sort(sample.T, axis=1)
    cut = math.ceil(_CLIPPED_SHARE * len(sample)) if len(sample) > _FEW else 0
    inner = ordered[:, cut : len(sample) - cut].astype(np.float64)
    lows, highs, centers = (inner[:, at].copy() for at in (0, -1, inner.shape[1] // 2))
    inner -= centers[:, None]
    return Ranges(lows, highs, centers, np.abs(inner, out=inner).mean(axis=1))
