"""The pictures that are kept for a case: every pixel stays, and every tag goes."""

import io

import cv2
import numpy as np
from PIL import ExifTags, Image

from cornerpoint.arrays import ByteArray
from cornerpoint.imaging import jpeg
from cornerpoint.imaging.decoding import Size, is_decoded_reduced, open_photograph
from cornerpoint.imaging.lesion import Lesion
from cornerpoint.imaging.masks import resized_mask
from cornerpoint.imaging.opening import load_upright, orientation
from cornerpoint.imaging.srgb import color_transform, to_srgb

_LEAST_HALVED_SIDE = 480


def storable_picture(image: bytes) -> tuple[bytes, str]:
    """Return a file from which `read_lesion` gets the very same pixels, and its media type."""
    picture, image = open_photograph(image)
    if jpeg.is_common(image):
        turn = orientation(picture)
        # A camera-size JPEG cannot be turned without a loss, or else a file many times its size.
        if turn == 1 or is_decoded_reduced(image, picture.size):
            profile = picture.info["icc_profile"] if color_transform(picture) else b""
            metadata = _orientation_segment(turn) + jpeg.profile_segments(profile)
            return jpeg.stripped(image, metadata), "image/jpeg"
    pixels = to_srgb(load_upright(picture, "image")[0])
    return _encoded(".png", pixels), "image/png"


def thumbnail(lesion: Lesion) -> bytes:
    """Return a small JPEG of the whole frame. Halving is far faster than any other reduction."""
    pixels = lesion.pixels
    if max(lesion.mask.shape) >= _LEAST_HALVED_SIDE:
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5), np.uint8)
    return _encoded(".jpg", pixels, cv2.IMWRITE_JPEG_QUALITY, 85)


def storable_mask(lesion: Lesion) -> bytes:
    """Return the mask as a 1-bit PNG at the size at which it is described."""
    options = cv2.IMWRITE_PNG_BILEVEL, 1, cv2.IMWRITE_PNG_COMPRESSION, 2
    return _encoded(".png", lesion.mask.view(np.uint8), *options)


def frame_mask_png(stored_mask: bytes, frame_size: Size) -> bytes:
    """Return a stored mask as a 0/255 PNG of the whole upright frame."""
    mask = np.asarray(Image.open(io.BytesIO(stored_mask)).convert("L")) > 0
    return _encoded(".png", resized_mask(mask, frame_size) * np.uint8(255))


def _orientation_segment(turn: int) -> bytes:
    if turn == 1:
        return b""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = turn
    return jpeg.segment(jpeg.EXIF, exif.tobytes())


def _encoded(extension: str, pixels: ByteArray, *options: int) -> bytes:
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(extension, ordered, options)[1].tobytes()
