"""Reading a mask however it was saved, and the rule for specks, holes and parts."""

import math

import cv2
import numpy as np
from PIL import Image

from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.errors import InvalidError, NoLesionError
from cornerpoint.imaging.decoding import Size, resized
from cornerpoint.imaging.opening import load_upright, open_picture
from cornerpoint.imaging.srgb import in_mode

SPECK_SHARE = 0.1
"""A part with less than this share of the largest part's area is a speck."""
LEAST_SIDE = 1 / 64
"""A lesion covers at least a square of this share of the long side: 3 cells of the 192 grid."""
LEAST_PIXELS = 36
_GREATEST_LABEL = 16


def read_mask(data: bytes, pixels: ByteArray, frame_size: Size) -> tuple[BoolArray, list[str]]:
    """Return the cleaned mask on the grid of `pixels`, shape (h, w), and warnings about it."""
    levels = _levels(load_upright(open_picture(data, "mask"), "mask")[0])
    _check_proportions((levels.shape[1], levels.shape[0]), frame_size)
    marked = resized_mask(_marked(levels), (pixels.shape[1], pixels.shape[0]))
    warnings = []
    if _is_negative(marked, pixels):
        marked = ~marked
        warnings.append("The mask was read as a dark lesion on a light ground.")
    mask, parts = cleaned(marked)
    changed = cv2.norm(mask.view(np.uint8), marked.view(np.uint8), cv2.NORM_L1)
    if changed and changed > 0.02 * np.count_nonzero(mask):
        warnings.append("The mask's specks were dropped and its holes were filled.")
    if parts > 1:
        warnings.append(f"The mask has {parts} separate parts, which are described as one lesion.")
    return mask, warnings


def resized_mask(mask: BoolArray, size: Size) -> BoolArray:
    """A new pixel belongs to the lesion when at least half of it does."""
    if mask.shape[::-1] == size:
        return mask
    return resized(mask.view(np.uint8) * np.uint8(255), size) > 127


def cleaned(marked: BoolArray) -> tuple[BoolArray, int]:
    """Drop specks and fill holes. Return the mask and the number of its parts."""
    outlines, _ = cv2.findContours(
        marked.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not outlines:
        raise NoLesionError("No lesion was found: the mask is empty.")
    areas = [cv2.contourArea(outline) for outline in outlines]
    largest = max(areas)
    if largest < max(LEAST_PIXELS, (LEAST_SIDE * max(marked.shape)) ** 2):
        raise NoLesionError("No lesion was found: it covers too few pixels to be described.")
    parts = [
        one for one, area in zip(outlines, areas, strict=True) if area >= SPECK_SHARE * largest
    ]
    mask = np.zeros(marked.shape, np.uint8)
    cv2.drawContours(mask, parts, -1, 1, cv2.FILLED)
    return mask.view(np.bool_), len(parts)


def _check_proportions(size: Size, frame_size: Size) -> None:
    (width, height), (frame_width, frame_height) = size, frame_size
    rounding = max(*size, *frame_size)  # What one pixel more or less makes of the cross product.
    if abs(width * frame_height - height * frame_width) > max(rounding, width * frame_height / 100):
        raise InvalidError(
            f"The mask is {width}x{height} and the upright image is {frame_width}x{frame_height}. "
            "A mask may have another resolution, but not another aspect ratio."
        )


def _levels(picture: Image.Image) -> np.ndarray:
    """Return the one plane, shape (h, w), that holds the drawing."""
    if picture.mode == "1":
        return np.asarray(picture.convert("L"))
    if Image.getmodebands(picture.mode) == 1 and picture.mode != "P":
        return np.asarray(picture)
    transparent = picture.has_transparency_data
    colors = in_mode(picture, "RGBA" if transparent else "RGB")
    red, green, blue = (np.asarray(colors.getchannel(band)) for band in "RGB")
    levels: ByteArray = np.maximum(np.maximum(red, green), blue)
    if levels.min() > 127:  # No dark ground: a color on white shows in its weakest channel.
        levels = np.minimum(np.minimum(red, green), blue)
    alpha = np.asarray(colors.getchannel("A") if transparent else np.uint8(255))
    if alpha.min() < alpha.max():
        return levels * (alpha > 0) if _is_black_and_white(levels[alpha > 0]) else alpha
    if levels.min() < levels.max():
        return levels
    if picture.mode == "P" and np.ptp(indices := np.asarray(picture)):  # Labels without colors.
        return indices
    return np.asarray(np.minimum(levels, alpha))


def _is_black_and_white(levels: ByteArray) -> bool:
    black, white = np.mean(levels < 16), np.mean(levels > 239)
    return bool(black > 0.25 and white > 0 and black + white > 0.95)


def _marked(levels: np.ndarray) -> BoolArray:
    low, high = float(levels.min()), float(levels.max())
    if not math.isfinite(high - low):
        raise InvalidError("The mask holds values that are not finite numbers.")
    if low > 0.9 * high:
        return levels > 0
    if levels.dtype.kind == "f":
        return levels > (low + high) / 2
    if high <= _GREATEST_LABEL:
        return levels > int(low)
    if _is_shaded(levels[:: len(levels) // 16 + 1, :: levels.shape[1] // 16 + 1], low, high):
        raise InvalidError("The mask looks like a photograph. It should be white on black.")
    return levels > int(low + high) // 2


def _is_shaded(sample: np.ndarray, low: float, high: float) -> bool:
    """Whether many levels lie between the extremes, and no few of them cover half of the frame."""
    margin = int(high - low) // 10
    between = (sample > int(low) + margin) & (sample < int(high) - margin)
    if np.count_nonzero(between) < 0.15 * sample.size:
        return False
    counts = np.sort(np.unique(sample, return_counts=True)[1])
    return bool(counts[-3:].sum() < sample.size / 2)


def _is_negative(marked: BoolArray, pixels: ByteArray) -> bool:
    """Whether the marks run all around the frame, and leave out something darker than they are."""
    if not (marked[0, 0] and marked[[0, -1]].all() and marked[:, [0, -1]].all()):
        return False
    try:
        island, _ = cleaned(~marked)
    except NoLesionError:
        return False
    return bool(pixels[island].mean() < pixels[marked].mean())
