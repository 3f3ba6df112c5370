"""The segments of a JPEG file, so that its metadata can be changed without touching its pixels."""

import re
from collections.abc import Iterator

from cornerpoint import limits
from cornerpoint.errors import TooLargeError

START, END = b"\xff\xd8", b"\xff\xd9"
JFIF, EXIF, PROFILE, ADOBE, SCAN = 0xE0, 0xE1, 0xE2, 0xEE, 0xDA
_COMMON_CODINGS = {0xC0, 0xC1, 0xC2}  # Huffman-coded DCT: baseline, extended and progressive.
_PROGRESSIVE_CODINGS = {0xC2, 0xCA}
_TABLES = {0xC4, 0xDB, 0xDD}
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_CODED_DATA = 0
_PROFILE_PIECE = 65_000
# Inside coded data, 0xFF is followed only by a stuffed zero, a restart marker or more padding.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


def segment(marker: int, payload: bytes) -> bytes:
    return bytes([0xFF, marker]) + (len(payload) + 2).to_bytes(2) + payload


def profile_segments(profile: bytes) -> bytes:
    """Return an ICC profile cut into numbered segments."""
    pieces = [profile[at : at + _PROFILE_PIECE] for at in range(0, len(profile), _PROFILE_PIECE)]
    return b"".join(
        segment(PROFILE, b"ICC_PROFILE\0" + bytes([number, len(pieces)]) + piece)
        for number, piece in enumerate(pieces, 1)
    )


def is_common(data: bytes) -> bool:
    """Whether `data` is a JPEG of the kind that browsers show and that decodes at reduced size."""
    if data.startswith(START):
        for marker, _ in _segments(data):
            if marker in _COMMON_CODINGS or marker == SCAN:
                return marker != SCAN
    return False


def names_its_colors(data: bytes) -> bool:
    """Whether a header says if the three components are RGB or YCbCr."""
    return any(_color_header(marker, whole) for marker, whole in _segments(data))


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
