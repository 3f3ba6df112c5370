import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cornerpoint.errors import TooLargeError
from cornerpoint.imaging.png import one_bit, plain_gray
from tests.imaging.files import exif, opened, saved


def gray_png(width, height, bits, lines):
    stream = zlib.compress(lines)
    chunks = [
        b"IHDR" + struct.pack(">IIB4x", width, height, bits),
        *(b"IDAT" + piece for piece in (stream[:5], stream[5:])),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


@given(st.integers(1, 70), st.sampled_from([1, 8]), st.sampled_from([2, 256]), st.integers(0, 999))
def test_every_filter_gives_what_pillow_gives(width, bits, levels, seed):
    random = np.random.default_rng(seed)
    lines = random.integers(0, levels, (20, 1 + (width * bits + 7) // 8), np.uint8)
    lines[:, 0] = random.integers(0, 5, 20)
    data = gray_png(width, 20, bits, lines.tobytes())
    assert np.array_equal(plain_gray(data, "mask"), opened(data))


@given(st.integers(1, 9), st.integers(1, 33), st.integers(0, 999))
def test_pillow_reads_a_written_mask(height, width, seed):
    mask = np.random.default_rng(seed).random((height, width)) < 0.5
    assert np.array_equal(opened(one_bit(mask)), mask)


@pytest.mark.parametrize(
    "data",
    [
        gray_png(2, 1, 8, b"\5ab"),
        gray_png(2, 1, 8, b"\0a"),
        gray_png(2, 1, 8, bytes(10**6)),
        gray_png(0, 1, 8, b"\0"),
        gray_png(2, 1, 8, b"\0ab")[:-20],
        gray_png(2, 1, 8, b"\0ab").replace(b"IDATx", b"IDATy"),
        saved(np.eye(3, dtype=np.uint8), exif=exif(6)),
        saved(np.eye(3, dtype=np.uint8), transparency=1),
    ],
    ids=["filter", "short", "long", "no width", "truncated", "damaged", "turned", "transparent"],
)
def test_anything_unusual_is_left_to_pillow(data):
    assert plain_gray(data, "mask") is None


def test_a_claim_past_the_limits_is_refused_before_inflating():
    with pytest.raises(TooLargeError, match="mask has 40000x25000"):
        plain_gray(gray_png(40_000, 25_000, 8, b""), "mask")
