"""A byte for each float, laid out for the scan.

A *line* is a pair of columns of one feature. For a *block* of 32 similar cases it is 32 words, the
first column in their low bytes, which is one cache line. A *strip* is up to four lines of one
feature. Codes are stored by strip, then block, then line, so a pass over a strip reads forward.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.index import lanes
from cornerpoint.index.layout import Layout, Metric

WordArray = NDArray[np.uint16]

BLOCK = lanes.WORDS
STRIP = 4
TOP = 255

_CLIPPED_SHARE = 0.001
# |(x, y)| ≥ a·max(|x|, |y|) + b·min(|x|, |y|) when a² + b² ≤ 1. These lose 2.6% on average.
_OCTAGON = 0.9238, 0.3826


class Ranges(NamedTuple):
    """Where each column's values lie, wild ones aside. All of shape (width,)."""

    lows: FloatArray
    highs: FloatArray
    centers: FloatArray
    spreads: FloatArray
    """The mean distance from the center."""


class Codes(NamedTuple):
    """A value is clipped to lows … lows + 255·steps, and coded by the nearest step."""

    words: WordArray
    strip_features: IntArray
    strip_lines: IntArray
    """Shape (strips + 1,): strip s has the lines strip_lines[s]:strip_lines[s + 1]."""
    columns: IntArray
    """Shape (lines, 2), as are the rest."""
    shares: FloatArray
    """A feature's distance is at least the sum of its lines' gaps, each times its share."""
    lows: FloatArray
    steps: FloatArray
    centers: FloatArray
    spreads: FloatArray


def column_ranges(sample: Float32Array) -> Ranges:
    ordered = np.sort(sample.T, axis=1)
    cut = math.ceil(_CLIPPED_SHARE * len(sample)) if len(sample) > BLOCK else 0
    inner = ordered[:, cut : len(sample) - cut].astype(np.float64)
    lows, highs, centers = (inner[:, at].copy() for at in (0, -1, inner.shape[1] // 2))
    inner -= centers[:, None]
    return Ranges(lows, highs, centers, np.abs(inner, out=inner).mean(axis=1))


def blank_codes(layout: Layout, units: FloatArray, ranges: Ranges, count: int) -> Codes:
    """Return room for `count` cases. A cosine feature gets no lines, and so counts zero."""
    lines, shares = [np.empty((0, 2), np.int64)], [np.empty((0, 2))]
    strip_features, strip_sizes = [], [0]
    for feature, metric in enumerate(layout.metrics):
        if metric != Metric.COSINE:
            columns = np.arange(*layout.offsets[feature : feature + 2])
            pairs, weights = _lines(metric, columns, ranges.spreads * units)
            lines.append(pairs)
            shares.append(weights)
            for first in range(0, len(pairs), STRIP):
                strip_features.append(feature)
                strip_sizes.append(min(STRIP, len(pairs) - first))
    columns = np.concatenate(lines)
    spans = (ranges.highs - ranges.lows)[columns]
    # The greater and the lesser of a line's gaps can be told only if their steps are equal.
    is_round = layout.metric_codes[layout.column_features[columns[:, 0]]] != Metric.L1
    spans[is_round] = spans[is_round].max(axis=1, keepdims=True, initial=0)
    return Codes(
        aligned_words(len(columns) * BLOCK * math.ceil(count / BLOCK)),
        np.array(strip_features, np.int64),
        np.cumsum(strip_sizes),
        columns,
        np.concatenate(shares),
        ranges.lows[columns],
        np.where(spans > 0, spans, 1.0) / TOP,
        ranges.centers[columns],
        ranges.spreads[columns],
    )


def _lines(metric: Metric, columns: IntArray, spreads: FloatArray) -> tuple[IntArray, FloatArray]:
    """Pair a feature's columns, the widest spread first, and give each its share."""
    if metric == Metric.MODULUS:
        pairs = columns.reshape(-1, 2)
        pairs = pairs[np.argsort(-spreads[pairs].sum(axis=1))]
        return pairs, np.tile(_OCTAGON, (len(pairs), 1))
    ordered = columns[np.argsort(-spreads[columns])]
    pairs = np.append(ordered, ordered[-1:])[: (len(ordered) + 1) // 2 * 2].reshape(-1, 2)
    shares = np.ones(pairs.shape)
    if metric == Metric.L2:
        # Cauchy–Schwarz: the norm is at least Σ c·|pair| for any unit vector c.
        sizes = spreads[pairs].sum(axis=1, keepdims=True)
        shares = _OCTAGON * sizes / (np.linalg.norm(sizes) or 1)
    if len(columns) % 2:
        shares[-1, 1] = 0
    return pairs, shares


@kernel
def aligned_words(count: int) -> WordArray:
    """Return `count` words, not yet set, that begin at a cache line."""
    room = np.empty(count + BLOCK, np.uint16)
    start = -np.int64(room.ctypes.data) % 64 // 2
    return room[start : start + count]


@kernel
def encode(codes: Codes, first_slot: int, rows: Float32Array) -> None:
    """Write the codes of `rows`, shape (n, width), from `first_slot` on, which begins a block."""
    words, columns, lows, steps = codes.words, codes.columns, codes.lows, codes.steps
    slots = len(words) // max(len(columns), 1)
    for first in range(0, len(rows), BLOCK):
        for strip in range(len(codes.strip_features)):
            start, stop = codes.strip_lines[strip], codes.strip_lines[strip + 1]
            at = start * slots + (first_slot + first) * (stop - start)
            for line in range(start, stop):
                for case in range(BLOCK):
                    row, word = min(first + case, len(rows) - 1), 0
                    for side in range(2):
                        value = rows[row, columns[line, side]]
                        place = (value - lows[line, side]) / steps[line, side]
                        word |= int(min(max(place, 0.0), TOP) + 0.5) << (8 * side)
                    words[at + case] = word
                at += BLOCK
