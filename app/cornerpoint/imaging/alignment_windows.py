"""Square windows on a lesion, in which two photographs can be compared whatever their light."""

from typing import NamedTuple

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, Float32Array, FloatArray

_BLACK = 40
_RIM = np.ones((9, 9), np.uint8)
_DIAMETERS = 1.4
"""A window's side. Skin has a part in it, since that stays as it was while a lesion changes."""
_FINE, _COARSE, _NEIGHBORHOOD = 1.0, 3.0, 6.0
_NOISE = 0.3


class Gray(NamedTuple):
    light: ByteArray
    """Shape (h, w)."""
    usable: ByteArray
    """Shape (h, w): 0 in the black surround of a lens, which moves with the camera, else 1."""
    center: FloatArray
    """The lesion's, as (x, y)."""
    diameter: float
    """That of a disc with the lesion's area."""


def gray_of(pixels: ByteArray, mask: BoolArray) -> Gray:
    light = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    _, parts = cv2.connectedComponents(((light < _BLACK) & ~mask).view(np.uint8))
    corners = parts[[0, 0, -1, -1], [0, -1, 0, -1]]
    surround = cv2.dilate(np.isin(parts, corners[corners > 0]).view(np.uint8), _RIM)
    moments = cv2.moments(mask.astype(np.uint8))
    center = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    diameter = 2 * float(np.sqrt(moments["m00"] / np.pi))
    return Gray(light, (surround == 0).view(np.uint8), center, diameter)


def window_of(picture: Gray, side: int) -> FloatArray:
    """Return the matrix, shape (3, 3), from the picture to `side`² pixels around its lesion."""
    # A tiny lesion is not enlarged beyond what its pixels hold, and gets more skin around it.
    zoom = side / max(_DIAMETERS * picture.diameter, max(picture.light.shape) / 4)
    x, y = (side - 1) / 2 - zoom * picture.center
    return np.array([[zoom, 0, x], [0, zoom, y], [0, 0, 1]])


def correlatable(picture: Gray, matrix: FloatArray, side: int) -> tuple[Float32Array, ByteArray]:
    """Return a window's detail at an even contrast, and where it has any, each (side, side).

    Without the evening, the border would outweigh all else, and any two round lesions would agree.
    """
    light = np.asarray(picture.light, np.float32)
    if (zoom := scale_of(matrix)) < 1:
        light = _blurred(light, 0.5 / zoom)
    light = np.asarray(cv2.warpAffine(light, matrix[:2], (side, side)), np.float32)
    seen = cv2.warpAffine(picture.usable * np.float32(1), matrix[:2], (side, side)) > 0.99
    weight = seen.astype(np.float32)

    def mean(values: Float32Array, sigma: float) -> Float32Array:
        total = _blurred(values * weight, sigma)
        return np.asarray(total / _blurred(weight, sigma).clip(1e-3), np.float32)

    detail = mean(light, _FINE) - mean(light, _COARSE)
    even = detail * weight / np.sqrt(mean(detail**2, _NEIGHBORHOOD) + _NOISE**2)
    return even.astype(np.float32), seen.view(np.uint8)


def scale_of(matrix: FloatArray) -> float:
    return float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))


def _blurred(values: Float32Array, sigma: float) -> Float32Array:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)
