"""Two bytes for each line of a case, laid out for the scan.

For a *block* of 32 similar cases, a line is 32 words with the real part in their low bytes, which
is one cache line. A *strip* is up to four lines of one feature. Codes are stored by strip, then
block, then line, so a pass over a strip reads forward.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cornerpoint.arrays import ByteArray, FloatArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.index import simd
from cornerpoint.index.layout import Layout, Metric
from cornerpoint.index.merging import Merger
from cornerpoint.index.ranges import Ranges

WordArray = NDArray[np.uint16]

BLOCK = simd.WORDS
STRIP = 4
TOP = 255

_LEAST_SPAN = 1e-7
"""A share of a line's greatest possible value. It keeps a step far above rounding errors."""


class Codes(NamedTuple):
    """A line's part is clipped to lows … lows + 255·steps, and coded by the nearest step."""

    words: WordArray
    merger: Merger
    strip_lines: IntArray
    """Shape (strips + 1,): strip s has the lines strip_lines[s]:strip_lines[s + 1]."""
    lows: FloatArray
    """Shape (2·lines,), as are the rest."""
    steps: FloatArray
    centers: FloatArray
    spreads: FloatArray


def blank_codes(layout: Layout, merger: Merger, ranges: Ranges, count: int) -> Codes:
    """Return room for `count` cases, whose merged rows lie in `ranges`."""
    features, coded = merger.line_features, merger.lines >= 0
    ranks = np.arange(len(features)) - np.searchsorted(features, features)
    strip_lines = np.append(np.flatnonzero(ranks % STRIP == 0), len(features))
    greatest = np.bincount(merger.lines[coded], np.abs(merger.coefficients * merger.reaches)[coded])
    spans = np.maximum((ranges.highs - ranges.lows).reshape(-1, 2), _LEAST_SPAN * greatest[:, None])
    # The octagon bound compares a line's two gaps, so both need the same step.
    is_euclidean = layout.metric_codes[features] != Metric.L1
    spans[is_euclidean] = spans[is_euclidean].max(axis=1, keepdims=True, initial=0)
    steps = np.where(spans > 0, spans, 1.0).ravel() / TOP
    # NumPy asks for huge pages, which Numba's own arrays lack.
    words = aligned(np.empty(BLOCK * (len(features) * math.ceil(count / BLOCK) + 1), np.uint16))
    return Codes(words, merger, strip_lines, ranges.lows, steps, ranges.centers, ranges.spreads)


@kernel
def aligned(room: WordArray) -> WordArray:
    """Return all but a block of `room`, so that it begins at a cache line."""
    start = -np.int64(room.ctypes.data) % 64 // 2
    return room[start : start + len(room) - BLOCK]


@kernel
def quantize(codes: Codes, parts: FloatArray, out: ByteArray) -> None:
    """Write a byte for each of the merged `parts`, shape (n, 2·lines)."""
    lows, steps = codes.lows, codes.steps
    for row in range(len(parts)):
        for at in range(len(lows)):
            out[row, at] = np.int32(min(max((parts[row, at] - lows[at]) / steps[at], 0), TOP) + 0.5)


@kernel
def arrange(codes: Codes, quantized: ByteArray, order: IntArray) -> None:
    """Put the rows of `quantized`, taken in `order`, into their strips."""
    words, strip_lines = codes.words, codes.strip_lines
    slots = (len(order) + BLOCK - 1) // BLOCK * BLOCK
    for slot in range(slots):
        row, first = quantized[order[min(slot, len(order) - 1)]], slot // BLOCK * BLOCK
        for strip in range(len(strip_lines) - 1):
            start, stop = strip_lines[strip], strip_lines[strip + 1]
            at = start * slots + first * (stop - start) + slot - first
            for line in range(start, stop):
                words[at + (line - start) * BLOCK] = row[2 * line] + 256 * row[2 * line + 1]
