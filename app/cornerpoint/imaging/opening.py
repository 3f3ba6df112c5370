"""Opening a picture file: what is refused, in which words, and which way is up."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, UnidentifiedImageError

from cornerpoint import limits
from cornerpoint.errors import CornerpointError, NotAnImageError, TooLargeError
from cornerpoint.imaging import jpeg

# Pillow knows many more, some of which start other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_SIGNATURES = {
    b"%PDF": "a PDF document",
    b"PK\3\4": "a ZIP archive or an office document",
    b"ftyphei": "a HEIC picture",
    b"\xff\xd8\xff": "a truncated or damaged JPEG, or one of more than 8 bits",
    b"\x89PNG": "a truncated or damaged PNG",
    b"II*\0": "a truncated TIFF, or one of an unusual kind",
    b"MM\0*": "a truncated TIFF, or one of an unusual kind",
}
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@contextmanager
def refusing_damage(role: str) -> Iterator[None]:
    """Turn a decoder's complaint about the "image" or the "mask" into a refusal."""
    try:
        yield
    except (CornerpointError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        message = f"The {role} claims more pixels than the limit of {limits.PIXELS:,}."
        raise TooLargeError(message) from error
    except Exception as error:  # On damaged files, decoders raise nearly every built-in class.
        raise NotAnImageError(f"The {role} is truncated or damaged: {error!s:.200}") from error


def check_size(width: int, height: int, role: str) -> None:
    if width * height > limits.PIXELS:
        raise TooLargeError(
            f"The {role} has {width}x{height} pixels, more than the limit of {limits.PIXELS:,}."
        )
    if max(width, height) > limits.PICTURE_SIDE:
        raise TooLargeError(
            f"The {role} has {width}x{height} pixels; the limit is {limits.PICTURE_SIDE:,} a side."
        )


def open_picture(data: bytes, role: str) -> Image.Image:
    """Read the header only, and refuse a picture that is past a limit."""
    if data.startswith(jpeg.START):
        jpeg.check_structure(data)
    with refusing_damage(role):
        try:
            picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        except UnidentifiedImageError:
            raise NotAnImageError(
                f"The {role} is {_what_it_is(data)}. Send a JPEG, PNG, TIFF, BMP or WebP image."
            ) from None
    check_size(*picture.size, role)
    return picture


def orientation(picture: Image.Image) -> int:
    """Return the EXIF orientation, 1 to 8. It is 1, upright, where the block is broken."""
    try:
        value = picture.getexif().get(ExifTags.Base.Orientation)
        return int(value) if value in _TURNS else 1
    except Exception:
        return 1


def load_upright(picture: Image.Image, role: str) -> tuple[Image.Image, bool]:
    """Decode the pixels and turn them upright. Also say whether width and height changed places."""
    with refusing_damage(role):
        picture.load()
    # Only now: Pillow turns a TIFF as it loads it, and a PNG may keep its EXIF at the end.
    turn = orientation(picture)
    return (picture.transpose(_TURNS[turn]) if turn in _TURNS else picture), turn >= 5


def _what_it_is(data: bytes) -> str:
    known = (name for signature, name in _SIGNATURES.items() if signature in data[:12])
    return next(known, "not a picture in a known format") if data else "an empty file"
