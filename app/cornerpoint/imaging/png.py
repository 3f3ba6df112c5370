"""Short cuts for masks as plain gray PNGs, on which the libraries spend half a JPEG's time."""

import struct

import numpy as np
from zlib_ng import zlib_ng

from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.compiled import any_int, kernel
from cornerpoint.imaging.opening import check_size

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_START = _SIGNATURE + b"\0\0\0\x0dIHDR"
# After the size: bits, gray, deflate, adaptive filters, no interlacing.
_PLAIN_KINDS = (b"\1\0\0\0\0", b"\x08\0\0\0\0")
_HEADER_END = 33
# Other chunks may turn the picture, or make a part of it transparent.
_IGNORED_CHUNKS = {b"pHYs", b"gAMA", b"sRGB", b"cHRM", b"tIME", b"bKGD"}
_UP, _AVERAGE, _PAETH = 2, 3, 4


def plain_gray(data: bytes, role: str) -> ByteArray | None:
    """Return the levels, shape (h, w), of an intact gray PNG of 1 or 8 bits, and else None."""
    if not data.startswith(_START) or data[24:29] not in _PLAIN_KINDS:
        return None
    width, height, bits = struct.unpack_from(">IIB", data, len(_START))
    check_size(width, height, role)
    size = height * (1 + (width * bits + 7) // 8)
    if not (width and height and (stream := _compressed_lines(data))):
        return None
    inflater = zlib_ng.decompressobj()
    try:
        inflated = inflater.decompress(stream, size + 1)
    except zlib_ng.error:  # type: ignore[misc]
        return None
    if len(inflated) != size or not inflater.eof:
        return None
    lines = np.frombuffer(inflated, np.uint8).reshape(height, -1)
    if max(lines[:, 0].tobytes()) > _PAETH:
        return None
    levels = _unfiltered(lines)
    return levels if bits == 8 else np.unpackbits(levels, axis=1, count=width)


def one_bit(mask: BoolArray) -> bytes:
    """Return a `mask`, shape (h, w), as a PNG."""
    height, width = mask.shape
    lines = np.zeros((height, 1 + (width + 7) // 8), np.uint8)
    lines[:, 1:] = np.packbits(mask, axis=1)
    header = b"IHDR" + struct.pack(">IIB4x", width, height, 1)
    return _SIGNATURE + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib_ng.crc32(chunk).to_bytes(4)
        for chunk in (header, b"IDAT" + zlib_ng.compress(lines.tobytes(), 2), b"IEND")
    )


def _compressed_lines(data: bytes) -> bytearray | None:
    stream, start = bytearray(), _HEADER_END
    while (kind := data[start + 4 : start + 8]) != b"IEND":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        if kind == b"IDAT":
            stream += data[start + 8 : end]
        elif kind not in _IGNORED_CHUNKS:
            return None
        start = end + 4
    return stream


@kernel
def _unfiltered(lines: ByteArray) -> ByteArray:
    """Add to each byte what the filter, which its line's first byte names, predicts for it."""
    width = lines.shape[1] - 1
    levels = np.empty((len(lines) + 1, width), dtype=np.uint8)
    for x in range(width):
        levels[0, x] = 0
    for y in range(len(lines)):
        kind, line, above, row = lines[y, 0], lines[y, 1:], levels[y], levels[y + 1]
        if kind == 0 or kind == _UP:
            for x in range(width):
                row[x] = line[x] + (above[x] if kind else np.uint8(0))
            continue
        left = corner = 0
        for x in range(width):
            up = any_int(above[x])
            if kind == _AVERAGE:
                left = (left + up) >> 1
            elif kind == _PAETH and up != corner:
                to_left, to_up = abs(up - corner), abs(left - corner)
                to_corner = abs(left + up - 2 * corner)
                if to_left > min(to_up, to_corner):
                    left = up if to_up <= to_corner else corner
            left, corner = (left + line[x]) & 255, up
            row[x] = left
    return levels[1:]
