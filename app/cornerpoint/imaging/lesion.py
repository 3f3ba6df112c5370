"""A photograph, and perhaps a mask, become a lesion that can be described."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.decoding import Size, decode_photograph
from cornerpoint.imaging.masks import read_mask
from cornerpoint.imaging.segmentation import find_mask

_LEAST_FRAME_SIDE = 16
_BLACK = 24
_FLAT = 3
# What a JPEG decoder puts where data is missing, if the file still has its end marker.
_FILLER = b"\x80"


@dataclass(frozen=True, eq=False)
class Lesion:
    pixels: ByteArray
    """Upright 8-bit sRGB, shape (h, w, 3), with a long side of at most 768."""
    mask: BoolArray
    """Shape (h, w), not empty, without specks or holes."""
    frame_size: Size
    """Width and height of the upright original."""
    mask_source: Literal["given", "found"]
    warnings: tuple[str, ...]


MaskFinder = Callable[[ByteArray], tuple[BoolArray, list[str]]]
"""From pixels to a mask, and warnings where it is doubtful."""


def read_lesion(image: bytes, mask: bytes | None, find: MaskFinder = find_mask) -> Lesion:
    """Decode a photograph and its mask. Without a mask, or with a blank field, find the lesion."""
    pixels, frame_size = decode_photograph(image)
    if min(pixels.shape[:2]) < _LEAST_FRAME_SIDE:
        width, height = frame_size
        raise NoLesionError(
            f"No lesion was found: a {width}x{height} image is too small or narrow."
        )
    if _is_blank(pixels):
        raise NoLesionError("No lesion was found: the image is blank or black.")
    region, warnings = read_mask(mask, pixels, frame_size) if mask else find(pixels)
    if not pixels[-1].tobytes().strip(_FILLER):
        warnings.append("The image ends in flat gray, as a JPEG does that was cut short.")
    return Lesion(pixels, region, frame_size, "given" if mask else "found", tuple(warnings))


def _is_blank(pixels: ByteArray) -> bool:
    reds = pixels[::64, ::64, 0].tobytes()  # A few pixels clear nearly every photograph.
    if max(reds) > max(_BLACK, min(reds) + _FLAT):
        return False
    return bool(pixels.max() <= _BLACK or np.ptp(pixels, axis=(0, 1)).max() <= _FLAT)
