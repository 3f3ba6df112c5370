"""Two photographs made from one, with a known turn, scale, shift and light between them."""

from typing import NamedTuple

import cv2
import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.imaging.lesion import Lesion


class MadePair(NamedTuple):
    fixed: Lesion
    moving: Lesion
    truth: FloatArray
    """Shape (3, 3), from the moving picture's pixels to the fixed one's."""

    def error(self, matrix: FloatArray) -> float:
        """Return how far the worst point of the lesion lands from its place, in diameters."""
        rows, columns = np.nonzero(self.fixed.mask)
        points = np.array([columns, rows, np.ones_like(rows)])
        misses = np.linalg.norm(matrix @ np.linalg.inv(self.truth) @ points - points, axis=0)
        return float(misses.max() / (2 * np.sqrt(len(rows) / np.pi)))


def made_pair(lesion: Lesion, rng: np.random.Generator) -> MadePair:
    height, width = lesion.mask.shape
    center = np.argwhere(lesion.mask).mean(axis=0)[::-1]
    move = cv2.getRotationMatrix2D(tuple(center), rng.uniform(0, 360), 1.5 ** rng.uniform(-1, 1))
    move[:, 2] += rng.uniform(-0.1, 0.1, 2) * (width, height)
    # Mirrored skin fills the corners, so that no edge of the first frame gives the answer away.
    pixels = cv2.warpAffine(lesion.pixels, move, (width, height), borderMode=cv2.BORDER_REFLECT)
    mask = cv2.warpAffine(lesion.mask.astype(np.uint8), move, (width, height))
    # Nor does the outline: the second is drawn more widely or more tightly, and to one side.
    redraw = cv2.dilate if rng.random() < 0.5 else cv2.erode
    reach = 1 + int(rng.uniform(0, 0.1) * np.sqrt(mask.sum()))
    mask = redraw(mask, np.ones((reach, reach), np.uint8), anchor=rng.integers(reach, size=2))
    moving = Lesion(_relit(pixels, rng), mask > 0, lesion.frame_size, "given", ())
    return MadePair(lesion, moving, np.linalg.inv(np.vstack([move, (0, 0, 1)])))


def _relit(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change gamma, each channel's gain and the light's slope; blur, add noise and compress."""
    height, width = pixels.shape[:2]
    across, down = rng.uniform(-0.1, 0.1, 2)
    slope = np.linspace(-across, across, width) + np.linspace(-down, down, height)[:, None]
    gains = rng.uniform(0.75, 1.1) * rng.uniform(0.88, 1.12, 3)
    curves = 255 * np.linspace(0, 1, 256)[:, None, None] ** (1.3 ** rng.uniform(-1, 1)) * gains
    light = cv2.LUT(pixels, curves.astype(np.float32)) * (1 + slope[..., None]).astype(np.float32)
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 1.5))
    light += 2 * rng.standard_normal(light.shape, np.float32)
    file = cv2.imencode(".jpg", light.clip(0, 255).astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, 80))
    return cv2.imdecode(file[1], cv2.IMREAD_COLOR)
