"""From the bytes of a photograph to upright sRGB pixels at the size at which it is described."""

import io

import cv2
import numpy as np
from PIL import Image, MpoImagePlugin

from cornerpoint.arrays import ByteArray
from cornerpoint.imaging import dicom, jpeg, jpeg2000, tiff
from cornerpoint.imaging.color_spaces import declared_profile
from cornerpoint.imaging.opening import load_upright, open_picture, refusing_damage
from cornerpoint.imaging.srgb import to_eight_bits, to_srgb

WORKING_SIDE = 768
_PICTURE_LIST = 0xB002
Size = tuple[int, int]
"""Width and height."""


def decode_photograph(data: bytes) -> tuple[ByteArray, Size]:
    """Return pixels (h, w, 3) with a long side of at most 768, and the upright original's size."""
    picture, data = open_photograph(data)
    width, height = picture.size
    if is_decoded_reduced(data, picture.size):
        picture.draft(None, fitted(picture.size, WORKING_SIDE))
    picture, transposed = load_upright(picture, "image")
    frame_size = (height, width) if transposed else (width, height)
    pixels = resized(to_srgb(picture), fitted(frame_size, WORKING_SIDE))
    # Numba would compile every kernel a second time for Pillow's read-only arrays.
    return np.require(pixels, requirements="W"), frame_size


def open_photograph(data: bytes) -> tuple[Image.Image, bytes]:
    """Return the picture, with a profile of its color space, and the bytes that code it."""
    data = dicom.unwrapped(data)
    picture = open_picture(data, "image")
    if isinstance(picture, MpoImagePlugin.MpoImageFile) and (start := _past_preview(picture, data)):
        data = data[start:]
        picture = open_picture(data, "image")
    profile = declared_profile(picture, data)
    if picture.format == "JPEG2000" and picture.mode in ("RGB", "RGBA") and jpeg2000.bits(data) > 8:
        with refusing_damage("image"):  # Pillow would turn the brightest values black.
            picture = Image.fromarray(to_eight_bits(jpeg2000.values(data), jpeg2000.bits(data)))
    picture.info["icc_profile"] = profile
    return picture, data


def _past_preview(picture: MpoImagePlugin.MpoImageFile, data: bytes) -> int:
    """Return where the real picture starts in a multi-picture JPEG. It is nearly always first."""
    sizes = [entry["Size"] for entry in (picture.mpinfo or {})[_PICTURE_LIST]]
    if not (largest := sizes.index(max(sizes))):
        return 0
    try:
        other = MpoImagePlugin.MpoImageFile(io.BytesIO(data))
        other.seek(largest)
    except Exception:  # Editors cut the later pictures off, and leave their list.
        return 0
    return other.offset if tiff.is_preview(picture.size, other.size) else 0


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
