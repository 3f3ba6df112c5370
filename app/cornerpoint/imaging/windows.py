"""The squares that networks see: the whole frame squeezed, or a window around the lesion."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, FloatArray

_MARGIN = 1.15
_LEAST_SHARE = 0.2


class Window(NamedTuple):
    """A square in a frame, in pixels, where the first pixel's middle is (0, 0)."""

    x: float
    y: float
    side: float

    def matrix(self, size: int, degrees: float = 0) -> FloatArray:
        """Return the affine map, shape (2, 3), from the frame to a picture of the window."""
        matrix = cv2.getRotationMatrix2D((self.x, self.y), degrees, size / self.side)
        matrix[:, 2] += (size - 1) / 2 - np.array([self.x, self.y])
        return np.asarray(matrix, np.float64)


def lesion_window(mask: BoolArray) -> Window:
    """Return the square around the lesion, which evens out the cameras' magnifications."""
    height, width = mask.shape
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    (x, y), radius = cv2.minEnclosingCircle(np.concatenate(outlines))
    side = max(2 * radius * _MARGIN, _LEAST_SHARE * max(height, width))
    side = min(side, math.sqrt(height * width))
    return Window(_kept_inside(x, side, width), _kept_inside(y, side, height), side)


def _kept_inside(middle: float, side: float, length: int) -> float:
    half = min(side, length) / 2
    return min(max(middle, half - 0.5), length - half - 0.5)


def cut(pixels: ByteArray, window: Window, size: int, degrees: float = 0) -> ByteArray:
    """Return the window as (size, size, channels). Past its edges the frame is mirrored."""
    fine = 2 * size  # Halving averages away the detail that sampling alone would alias.
    matrix = window.matrix(fine, degrees)
    warped = cv2.warpAffine(pixels, matrix, (fine, fine), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


def squeezed(pixels: ByteArray, size: int) -> ByteArray:
    """Return the whole frame as (size, size, channels)."""
    square = cv2.resize(pixels, (4 * size, 4 * size))
    for side in (2 * size, size):  # OpenCV halves far faster than it averages other areas.
        square = cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(square, np.uint8)


class Pose(NamedTuple):
    """One of the eight ways to turn and mirror a square."""

    rows: int
    columns: int
    transposed: bool

    def apply(self, square: np.ndarray) -> np.ndarray:
        flipped = square[:: self.rows, :: self.columns]
        return flipped.swapaxes(0, 1) if self.transposed else flipped

    def undo(self, square: np.ndarray) -> np.ndarray:
        return (square.swapaxes(0, 1) if self.transposed else square)[:: self.rows, :: self.columns]


def canonical_pose(square: ByteArray) -> Pose:
    """Return the pose that puts the brighter side down and then right.

    A network has no symmetry of its own. In this pose it sees the same picture, however the
    photograph was turned or mirrored.
    """
    green, ramp = square[..., 1], np.arange(len(square)) - (len(square) - 1) / 2
    down, across = green.sum(axis=1) @ ramp, green.sum(axis=0) @ ramp
    return Pose(1 if down >= 0 else -1, 1 if across >= 0 else -1, bool(abs(across) > abs(down)))
