"""Rough placements of one photograph of a lesion on another, for `alignment` to refine and check.

A placement is a matrix, shape (3, 3), from pixels of the moving picture to those of the fixed one.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from cornerpoint.arrays import ByteArray, Float32Array, FloatArray
from cornerpoint.imaging.alignment_windows import Gray, correlatable, window_of

_KEYPOINT_SIDE = 400
_KEYPOINTS = 1_000
_LOWE_RATIO = 0.85
_LEAST_INLIERS = 5
_COARSE_SIDE = 64
_COARSE_MARGIN = 8
_TURNS = range(0, 360, 6)
# A mask's area gives the scale only roughly: two outlines of one lesion differ, and it may grow.
_SCALES = (0.8, 0.9, 1, 1.11, 1.25)


def guesses(fixed: Gray, moving: Gray) -> Iterator[FloatArray]:
    """Yield placements, the more reliable first. A later one is computed only if asked for."""
    if (placement := _by_keypoints(fixed, moving)) is not None:
        yield placement
    yield _by_trying_turns(fixed, moving)


def _by_keypoints(fixed: Gray, moving: Gray) -> FloatArray | None:
    """Match SIFT keypoints (Lowe 2004), and fit a turn, a scale and a shift by RANSAC."""
    (ours, our_looks), (theirs, their_looks) = _keypoints(fixed), _keypoints(moving)
    if min(len(ours), len(theirs)) < _LEAST_INLIERS:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_L2).knnMatch(their_looks, our_looks, k=2)
    clear = [best for best, second in nearest if best.distance < _LOWE_RATIO * second.distance]
    # Many matches to one keypoint would all agree with a scale of zero.
    partners = {m.trainIdx: m.queryIdx for m in sorted(clear, key=lambda m: -m.distance)}
    if len(partners) < _LEAST_INLIERS:
        return None
    matrix, inliers = cv2.estimateAffinePartial2D(
        theirs[list(partners.values())],
        ours[list(partners)],
        ransacReprojThreshold=max(fixed.light.shape) / 100,
        maxIters=5_000,
    )
    return np.vstack([matrix, (0, 0, 1)]) if inliers.sum() >= _LEAST_INLIERS else None


def _keypoints(picture: Gray) -> tuple[Float32Array, Float32Array]:
    """Return places, shape (n, 2), and RootSIFT descriptors, shape (n, 128)."""
    zoom = min(_KEYPOINT_SIDE / max(picture.light.shape), 1)
    light = cv2.resize(picture.light, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    usable = cv2.resize(picture.usable, light.shape[::-1], interpolation=cv2.INTER_NEAREST)
    even: ByteArray = np.asarray(cv2.createCLAHE(3, (4, 4)).apply(light), np.uint8)
    sift = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=0.01)
    points, looks = sift.detectAndCompute(even, usable)
    if not points:
        return np.empty((0, 2), np.float32), np.empty((0, 128), np.float32)
    places = (np.array([point.pt for point in points]) + 0.5) / zoom - 0.5
    return places.astype(np.float32), np.sqrt(looks / looks.sum(axis=1, keepdims=True).clip(1))


def _by_trying_turns(fixed: Gray, moving: Gray) -> FloatArray:
    """Lay one mask's center on the other's, and try every turn with small scales and shifts."""
    side, margin = _COARSE_SIDE, _COARSE_MARGIN
    ours, theirs = window_of(fixed, side), window_of(moving, side)
    widened = _shift(margin, margin)
    scene = correlatable(fixed, widened @ ours, side + 2 * margin)[0]
    # Large enough to fill the window however it is turned and scaled.
    around = _shift(side / 2, side / 2)
    pattern = correlatable(moving, around @ theirs, 2 * side)[0]
    best, placement = -np.inf, np.eye(3)
    for scale in _SCALES:
        for degrees in _TURNS:
            turn = cv2.getRotationMatrix2D((side - 0.5, side - 0.5), degrees, scale)
            tried = np.linalg.inv(around) @ np.vstack([turn, (0, 0, 1)])
            turned = cv2.warpAffine(pattern, tried[:2], (side, side))
            _, score, _, corner = cv2.minMaxLoc(
                cv2.matchTemplate(scene, turned, cv2.TM_CCORR_NORMED)
            )
            if score > best:
                best, placement = score, _shift(*corner) @ tried
    return np.linalg.inv(widened @ ours) @ placement @ around @ theirs


def _shift(x: float, y: float) -> FloatArray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)
