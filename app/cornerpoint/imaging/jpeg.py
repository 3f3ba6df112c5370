"""The segments of a JPEG file, so that its metadata can be changed without touching its pixels."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from cornerpoint import limits
from cornerpoint.errors import TooLargeError

START, END = b"\xff\xd8", b"\xff\xd9"
JFIF, EXIF, PROFILE, ADOBE, SCAN = 0xE0, 0xE1, 0xE2, 0xEE, 0xDA
_COMMON_CODINGS = {0xC0, 0xC1, 0xC2}  # Huffman-coded DCT: baseline, extended and progressive.
_PROGRESSIVE_CODINGS = {0xC2, 0xCA}
_TABLES = {0xC4, 0xDB, 0xDD}
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_LS = 0xF7
_CODED_DATA = 0
_PROFILE_NAME = b"ICC_PROFILE\0"
_PROFILE_PIECE = 65_000
# Inside coded data, 0xFF is followed only by a stuffed zero, a restart marker or more padding.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


class Frame(NamedTuple):
    """What the frame header says."""

    is_jpeg_ls: bool
    bits: int
    height: int
    width: int
    components: bytes
    """Three bytes each: a name, the sampling, and a quantization table."""


def segment(marker: int, payload: bytes) -> bytes:
    return bytes([0xFF, marker]) + (len(payload) + 2).to_bytes(2) + payload


def profile_segments(profile: bytes) -> bytes:
    """Return an ICC profile cut into numbered segments."""
    pieces = [profile[at : at + _PROFILE_PIECE] for at in range(0, len(profile), _PROFILE_PIECE)]
    return b"".join(
        segment(PROFILE, _PROFILE_NAME + bytes([number, len(pieces)]) + piece)
        for number, piece in enumerate(pieces, 1)
    )


def first_profile(data: bytes) -> bytes:
    """Return the ICC profile, of which a careless program may have added a second copy."""
    pieces: dict[int, bytes] = {}
    for marker, whole in _segments(data):
        if marker == PROFILE and whole[4:16] == _PROFILE_NAME and len(whole) > 18:
            pieces.setdefault(whole[16], bytes(whole[18:]))
    return b"".join(pieces[number] for number in sorted(pieces))


def with_profile(data: bytes, profile: bytes) -> bytes:
    """Return the file with `profile` in place of any that it has."""
    kept = (whole for marker, whole in _segments(data) if marker != PROFILE)
    end = END if END in data[data.rfind(b"\xff\xda") :] else b""  # A cut must still show.
    return b"".join([START, profile_segments(profile), *kept, end])


def frame_header(data: bytes) -> Frame | None:
    for marker, whole in _segments(data) if data.startswith(START) else ():
        if (marker in _FRAME_HEADERS or marker == _JPEG_LS) and len(whole) > 10:
            bits, height, width = struct.unpack_from(">BHH", whole, 4)
            return Frame(marker == _JPEG_LS, bits, height, width, bytes(whole[10:]))
    return None


def is_common(data: bytes) -> bool:
    """Whether `data` is a JPEG of the kind that browsers show and that decodes at reduced size."""
    if data.startswith(START):
        for marker, _ in _segments(data):
            if marker in _COMMON_CODINGS or marker == SCAN:
                return marker != SCAN
    return False


def may_be_rgb(data: bytes) -> bool:
    """Whether nothing in the stream says how its three components are coded.

    A header may. So does coding two of them more coarsely, which is done only to chroma.
    """
    frame = frame_header(data)
    if not frame or any(_color_header(marker, whole) for marker, whole in _segments(data)):
        return False
    return len(set(frame.components[1::3])) == len(set(frame.components[2::3])) == 1


def check_structure(data: bytes) -> None:
    """Refuse endless segments or scans. Each takes a few bytes, and a scan costs a whole pass."""
    components, scans = None, 0
    for marker, whole in _segments(data):
        if marker in _FRAME_HEADERS and marker not in _PROGRESSIVE_CODINGS:
            components = whole[9:10]
        scans += marker == SCAN
        if marker == SCAN and scans == 1 and whole[4:5] == components:
            return  # This scan is the whole picture, and the decoder takes no other.
        if scans > limits.JPEG_SCANS:
            raise TooLargeError(f"The JPEG has more scans than the limit of {limits.JPEG_SCANS}.")


def stripped(data: bytes, metadata: bytes) -> bytes:
    """Return the first picture in `data` with only what decoding needs, plus `metadata`."""
    headers, picture = [], []
    for marker, whole in _segments(data):
        if marker in _COMMON_CODINGS or marker in _TABLES or marker in (SCAN, _CODED_DATA):
            picture.append(whole)
        else:
            headers.append(_color_header(marker, whole))
    return b"".join([START, *headers, metadata, *picture, END])


def _color_header(marker: int, whole: memoryview) -> bytes:
    """Return a bare copy of a segment that says how colors are coded, and nothing for others."""
    if marker == JFIF and bytes(whole[4:9]) == b"JFIF\0" and len(whole) >= 18:
        return segment(JFIF, b"JFIF\0\1\1\0\0\1\0\1\0\0")
    if marker == ADOBE and bytes(whole[4:9]) == b"Adobe" and len(whole) >= 16:
        return segment(ADOBE, bytes(whole[4:16]))
    return b""


def _segments(data: bytes) -> Iterator[tuple[int, memoryview]]:
    """Yield each marker with its whole segment, and each scan's coded data, up to the end."""
    view, found = memoryview(data), _MARKER.search(data)
    for _ in range(limits.JPEG_SEGMENTS + 1):
        if not found or found[0] == END:
            return
        start, marker = found.start(), found[0][1]
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield marker, view[start:end]
        found = _MARKER.search(data, end)
        if marker == SCAN:
            yield _CODED_DATA, view[end : found.start() if found else len(data)]
    raise TooLargeError(f"The JPEG has more segments than the limit of {limits.JPEG_SEGMENTS:,}.")
