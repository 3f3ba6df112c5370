"""From the bytes of a photograph to upright sRGB pixels at the size at which it is described."""

import cv2
import numpy as np

from cornerpoint.arrays import ByteArray
from cornerpoint.imaging import dicom, jpeg
from cornerpoint.imaging.opening import load_upright, open_picture
from cornerpoint.imaging.srgb import to_srgb

WORKING_SIDE = 768
Size = tuple[int, int]
"""Width and height."""


def decode_photograph(data: bytes) -> tuple[ByteArray, Size]:
    """Return pixels (h, w, 3) with a long side of at most 768, and the upright original's size."""
    data = dicom.unwrapped(data)
    picture = open_picture(data, "image")
    width, height = picture.size
    if is_decoded_reduced(data, picture.size):
        picture.draft(None, fitted(picture.size, WORKING_SIDE))
    picture, transposed = load_upright(picture, "image")
    frame_size = (height, width) if transposed else (width, height)
    pixels = resized(to_srgb(picture), fitted(frame_size, WORKING_SIDE))
    # Numba would compile every kernel a second time for Pillow's read-only arrays.
    return np.require(pixels, requirements="W"), frame_size


def is_decoded_reduced(data: bytes, size: Size) -> bool:
    """Whether the decoder can skip the finest detail, and yield a half, a quarter or an eighth."""
    return max(size) >= 2 * WORKING_SIDE and jpeg.is_common(data)


def fitted(size: Size, long_side: int) -> Size:
    """Return `size` shrunk in proportion to `long_side`, and never enlarged."""
    scale = min(long_side / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def resized(pixels: ByteArray, size: Size) -> ByteArray:
    """Shrink by averaging areas, or enlarge by linear interpolation."""
    if pixels.shape[1::-1] == size:
        return pixels
    method = cv2.INTER_AREA if size[0] <= pixels.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)
