"""The directories of a TIFF file: which one is the real picture, and whether it is a raw file."""

import io
from collections.abc import Iterator
from typing import Literal

from PIL import ExifTags
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

OPTIONAL_CODINGS = ("lzma", "zstd", "webp", "tiff_jpeg")
"""What Pillow knows by name, and its build of libtiff may lack."""

_TAGS = ExifTags.Base
_SENSOR_DATA = (32803, 34892)  # Photometric interpretations: a color filter array, linear raw.
_MOST_DIRECTORIES = 32


def is_raw(data: bytes) -> bool:
    return any(
        _TAGS.DNGVersion in tags or tags.get(_TAGS.PhotometricInterpretation) in _SENSOR_DATA
        for _, tags in _directories(data)
    )


def past_previews(data: bytes) -> bytes:
    """Return the file with its real picture first, where a preview of it comes before."""
    directories = list(_directories(data))
    if len(directories) < 2:
        return data
    first = directories[0][1]
    offset, largest = max(directories, key=lambda found: _size(found[1])[0] * _size(found[1])[1])
    flagged = first.get(_TAGS.NewSubfileType, 0) & 1 or first.get(_TAGS.SubfileType) == 2
    if largest is first or not (flagged or is_preview(_size(first), _size(largest))):
        return data
    width, order = _layout(data)
    return data[:width] + offset.to_bytes(width, order) + data[2 * width :]


def is_preview(size: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether a picture of `size` has the proportions of `other`, and at most half its width."""
    (width, height), (other_width, other_height) = size, other
    alike = abs(width * other_height - height * other_width) <= 0.05 * width * other_height
    return alike and 2 * width <= other_width


def is_whole(data: bytes) -> bool:
    """Whether all the pixel data that the first directory lists lies within the file."""
    for _, tags in _directories(data):
        starts = tags.get(_TAGS.StripOffsets) or tags.get(_TAGS.TileOffsets)
        counts = tags.get(_TAGS.StripByteCounts) or tags.get(_TAGS.TileByteCounts)
        return bool(starts and counts and starts[-1] + counts[-1] <= len(data))
    return False


def _size(tags: Directory) -> tuple[int, int]:
    return tags.get(_TAGS.ImageWidth, 0), tags.get(_TAGS.ImageLength, 0)


def _layout(data: bytes) -> tuple[int, Literal["little", "big"]]:
    """Return how many bytes an offset has, and their order."""
    return 8 if b"+" in data[2:4] else 4, "little" if data.startswith(b"II") else "big"


def _directories(data: bytes) -> Iterator[tuple[int, Directory]]:
    """Yield the directories with their offsets, those below others too."""
    header, file = data[: 2 * _layout(data)[0]], io.BytesIO(data)
    offsets = [Directory(header).next]
    for offset in offsets:
        if not offset or offset >= len(data):
            continue
        tags = Directory(header)
        tags.next = 0  # A directory that is cut short would keep the header's.
        file.seek(offset)
        tags.load(file)
        yield offset, tags
        below = tags.get(_TAGS.SubIFDs, ())
        for other in [*(below if isinstance(below, tuple) else [below]), tags.next]:
            if len(offsets) < _MOST_DIRECTORIES and other not in offsets:
                offsets.append(other)
