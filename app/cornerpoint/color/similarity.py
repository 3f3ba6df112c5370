"""How alike the bins of the 4×4×4 RGB histogram look."""

import itertools

import numpy as np

from cornerpoint.arrays import FloatArray

LEVELS = 4

_XYZ_FROM_LINEAR_SRGB = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)


def rgb_similarity() -> FloatArray:
    """Return 1 − distance ÷ greatest distance of the bins' centers in CIELAB, shape (64, 64).

    A bin's index is 16·r + 4·g + b.
    """
    centers = (np.array(list(itertools.product(range(LEVELS), repeat=3))) + 0.5) / LEVELS
    colors = _cielab(centers)
    distances = np.linalg.norm(colors[:, None] - colors, axis=-1)
    similarity: FloatArray = 1 - distances / distances.max()
    return similarity


def _cielab(srgb: FloatArray) -> FloatArray:
    """No bin's center is dark enough for the linear pieces of either curve."""
    linear = ((srgb + 0.055) / 1.055) ** 2.4
    white = _XYZ_FROM_LINEAR_SRGB.sum(axis=1)
    x, y, z = np.cbrt(linear @ _XYZ_FROM_LINEAR_SRGB.T / white).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
