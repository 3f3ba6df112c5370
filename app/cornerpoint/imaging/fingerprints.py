"""Recognizing a photograph that has been resized, compressed again, turned or mirrored."""

import csv
from collections.abc import Iterable
from functools import cached_property
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from cornerpoint.arrays import ByteArray
from cornerpoint.imaging.windows import Pose, squeezed

_SIDE = 64
# The lowest frequencies say little more than "a dark spot in the middle".
_FREQUENCIES = np.s_[2:18, 2:18]
# Copies of a quarter of the size differ in under 30 bits, and other photographs in over 50.
_MOST_DIFFERING_BITS = 36
_POSES = [Pose(*turns) for turns in product((1, -1), (1, -1), (False, True))]


def fingerprint(pixels: ByteArray) -> bytes:
    """Return the signs of 256 coefficients of the picture's cosine transform."""
    return _signs(_reduced(pixels))


def _reduced(pixels: ByteArray) -> ByteArray:
    return squeezed(pixels, _SIDE)[..., 1]


def _signs(square: ByteArray) -> bytes:
    return np.packbits(cv2.dct(square.astype(np.float32, order="C"))[_FREQUENCIES] > 0).tobytes()


class KnownPictures:
    """A table of pictures' ids and fingerprints, which is read at first need."""

    def __init__(self, table: Path) -> None:
        self._table = table

    def write(self, fingerprints: Iterable[tuple[str, bytes]]) -> None:
        with self._table.open("w", encoding="utf-8", newline="") as file:
            rows = sorted((name, bits.hex()) for name, bits in fingerprints)
            csv.writer(file, lineterminator="\n").writerows([("id", "fingerprint"), *rows])

    @cached_property
    def _words(self) -> np.ndarray:
        with self._table.open(encoding="utf-8", newline="") as file:
            return _as_words([bytes.fromhex(row["fingerprint"]) for row in csv.DictReader(file)])

    def __contains__(self, pixels: ByteArray) -> bool:
        square = _reduced(pixels)
        posed = _as_words([_signs(pose.apply(square)) for pose in _POSES])
        differing = np.bitwise_count(posed[..., np.newaxis] ^ self._words[:, np.newaxis])
        return bool((differing.sum(axis=0, dtype=np.uint16) <= _MOST_DIFFERING_BITS).any())


def _as_words(fingerprints: list[bytes]) -> np.ndarray:
    """Return shape (4, fingerprints)."""
    return np.frombuffer(b"".join(fingerprints), np.uint64).reshape(-1, 4).T.copy()
