"""Laying one photograph of a lesion over another: a turn, a scale, a shift and a gain in color.

Nothing is stretched or bent, and colors are matched on the skin alone, so that a lesion's change
of shape or color is not fitted away.
"""

from typing import NamedTuple

import cv2
import numpy as np

from cornerpoint.arrays import ByteArray, FloatArray
from cornerpoint.imaging.alignment_guesses import guesses
from cornerpoint.imaging.alignment_windows import Gray, correlatable, gray_of, scale_of, window_of
from cornerpoint.imaging.lesion import Lesion

VISIBLE_STRETCH = 1.08
"""Left in, it moves a round lesion's border by 2% of its diameter."""
_LEAST_AGREEMENT = 0.3
_SIDE = 160
_GREATEST_ZOOM = 5.0
_LEAST_PIXELS = 2_500
_FLAT = 0.01  # Below this the detail is rounding error, which correlates too.
_LEAST_SKIN = 0.01
_BORDER = np.ones((15, 15), np.uint8)
_ECC_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3


class Alignment(NamedTuple):
    matrix: FloatArray
    """Shape (3, 3), from the moving lesion's `pixels` to the fixed one's; (0, 0) is a center."""
    agreement: float
    """The correlation of the two pictures' fine detail, in and around the lesion."""
    stretch: float
    """By what factor one picture is longer than the other one way, against across. It stays."""
    gains: FloatArray | None = None
    """What the moving picture's red, green and blue are multiplied by. None without shared skin."""


def align(fixed: Lesion, moving: Lesion) -> Alignment | None:
    """Return how `moving` lies on `fixed`, or None if no placement makes their detail agree."""
    ours, theirs = gray_of(fixed.pixels, fixed.mask), gray_of(moving.pixels, moving.mask)
    for guess in guesses(ours, theirs):
        if not _is_plausible(ours, theirs, guess):
            continue
        found = _refined(ours, theirs, guess)
        if found and _is_plausible(ours, theirs, found.matrix):
            gains = _skin_gains(fixed, moving, ours.usable, theirs.usable, found.matrix)
            return found._replace(gains=gains)
    return None


def _is_plausible(fixed: Gray, moving: Gray, matrix: FloatArray) -> bool:
    """Whether lesion lands on lesion. Dust on a lens, or a ruler, matches wherever they lie."""
    scale = scale_of(matrix)
    apart = float(np.linalg.norm((matrix @ (*moving.center, 1))[:2] - fixed.center))
    is_near = apart < max(fixed.diameter, scale * moving.diameter) / 2
    return is_near and 1 / _GREATEST_ZOOM < scale < _GREATEST_ZOOM


def _refined(fixed: Gray, moving: Gray, guess: FloatArray) -> Alignment | None:
    """Improve a guess by ECC (Evangelidis and Psarakis 2008), unless the detail disagrees."""
    window = window_of(fixed, _SIDE)
    ours, our_part = correlatable(fixed, window, _SIDE)
    theirs, their_part = correlatable(moving, window @ guess, _SIDE)
    shared = our_part & their_part
    if shared.sum() < _LEAST_PIXELS or min(ours.std(), theirs.std()) < _FLAT:
        return None
    start = np.eye(2, 3, dtype=np.float32)
    try:
        # A dermatoscope's plate stretches skin a little, which must not count against a match.
        agreement, warp = cv2.findTransformECC(
            ours, theirs, start, cv2.MOTION_AFFINE, _ECC_STOP, shared, 1
        )
    except cv2.error:  # Its way of saying that the pictures do not correlate.
        return None
    if agreement < _LEAST_AGREEMENT:
        return None
    correction = np.linalg.inv(np.vstack([_without_stretch(np.asarray(warp, float)), (0, 0, 1)]))
    matrix = np.linalg.inv(window) @ correction @ window @ guess
    return Alignment(matrix, agreement, stretch=float(np.linalg.cond(warp[:, :2])))


def _without_stretch(affine: FloatArray) -> FloatArray:
    """Return the nearest turn, scale and shift, shape (2, 3), exact at the window's center."""
    (a, b), (c, d) = affine[:, :2]
    linear = np.array([[a + d, b - c], [c - b, a + d]]) / 2
    center = np.full(2, (_SIDE - 1) / 2)
    return np.column_stack([linear, affine @ (*center, 1) - linear @ center])


def _skin_gains(
    fixed: Lesion, moving: Lesion, our_part: ByteArray, their_part: ByteArray, matrix: FloatArray
) -> FloatArray | None:
    size = fixed.mask.shape[::-1]
    their_skin = cv2.warpAffine(
        _skin(moving, their_part), matrix[:2], size, flags=cv2.INTER_NEAREST
    )
    shared = np.logical_and(_skin(fixed, our_part), their_skin)
    if shared.mean() < _LEAST_SKIN:
        return None
    laid = cv2.warpAffine(moving.pixels, matrix[:2], size, flags=cv2.INTER_NEAREST)
    # Medians pass over hair, glare and ink.
    ours, theirs = (np.median(pixels[shared], axis=0).clip(1) for pixels in (fixed.pixels, laid))
    return np.asarray(ours / theirs)


def _skin(lesion: Lesion, usable: ByteArray) -> ByteArray:
    return np.asarray(usable > cv2.dilate(lesion.mask.astype(np.uint8), _BORDER), np.uint8)
