"""JPEG 2000 and its high-throughput form, at any depth. Pillow reduces color to 8 bits wrongly."""

import numpy as np

from cornerpoint.imaging.boxes import first_box

_SYCC = b"\1\0\0\0\0\0\x12"
_CODING_STYLE, _TILE = b"\xff\x52", b"\xff\x90"


def values(data: bytes) -> np.ndarray:
    """Return the samples as they are coded, shape (h, w) or (h, w, components)."""
    import openjpeg

    return np.asarray(openjpeg.decode(data))


def bits(data: bytes) -> int:
    return int.from_bytes(_codestream(data)[42:43]) % 128 + 1


def undoes_ycbcr(data: bytes) -> bool:
    """Whether the stream declares luma and chroma, which the decoder then turns into RGB."""
    stream = _codestream(data)
    subsampled = stream[41] == 3 and stream[43:45] != stream[46:48]
    if subsampled or first_box(data, b"jp2h", b"colr") == _SYCC:
        return True
    at = 2
    while at < len(stream) and stream[at : at + 2] not in (_CODING_STYLE, _TILE):
        at += 2 + int.from_bytes(stream[at + 2 : at + 4])
    return stream[at : at + 2] == _CODING_STYLE and stream[at + 8] == 1


def _codestream(data: bytes) -> memoryview:
    return memoryview(data) if data.startswith(b"\xff\x4f") else first_box(data, b"jp2c")
