"""ICC profiles for color spaces that a file declares in other ways. LittleCMS then converts.

Pillow can apply a profile, and cannot make one. See ICC.1:2001-04, sections 6.3.1 and 6.5.
"""

import struct
from collections.abc import Callable, Sequence

import numpy as np

from cornerpoint.arrays import FloatArray

Curve = Callable[[FloatArray], FloatArray]
"""From a file's values to linear light, both in [0, 1]."""

_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def rgb_profile(chromaticities: Sequence[float], curve: Curve) -> bytes:
    """`chromaticities` are x and y of white, red, green and blue."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    colors = np.array([x, y, 1 - x - y])
    white, primaries = colors[:, 0] / y[0], colors[:, 1:]
    to_xyz = primaries * np.linalg.solve(primaries, white)
    gains = (_BRADFORD @ _D50) / (_BRADFORD @ white)
    adapted = np.linalg.solve(_BRADFORD, gains[:, None] * (_BRADFORD @ to_xyz))
    tags: dict[bytes, bytes] = {}
    for name, primary in zip((b"r", b"g", b"b"), adapted.T, strict=True):
        tags |= {name + b"XYZ": _xyz(primary), name + b"TRC": _sampled(curve)}
    return _profile(b"RGB ", tags)


def gray_profile(curve: Curve) -> bytes:
    return _profile(b"GRAY", {b"kTRC": _sampled(curve)})


def _xyz(color: FloatArray) -> bytes:
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(part * 65536) for part in color))


def _sampled(curve: Curve) -> bytes:
    light = np.clip(curve(np.linspace(0, 1, 256)), 0, 1)
    return b"curv\0\0\0\0" + len(light).to_bytes(4) + np.rint(light * 65535).astype(">u2").tobytes()


def _profile(space: bytes, tags: dict[bytes, bytes]) -> bytes:
    tags = {
        b"desc": b"desc\0\0\0\0\0\0\0\x0cAs declared\0".ljust(104, b"\0"),
        b"cprt": b"text\0\0\0\0CC0\0",
        b"wtpt": _xyz(_D50),
        **tags,
    }
    table, offset = len(tags).to_bytes(4), 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, offset, len(content))
        offset += len(content)
    header = struct.pack(
        ">I4x4s4s4s4s12x4s28x", offset, b"\2\x10\0\0", b"mntr", space, b"XYZ ", b"acsp"
    )
    return (header + _xyz(_D50)[8:]).ljust(128, b"\0") + table + b"".join(tags.values())
