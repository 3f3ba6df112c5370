"""A lower bound on the distance from codes, added up strip by strip in saturating 16 bits.

Every rounding here is downward, so a bound times its unit never exceeds the true distance.
Gaps are in 256ths of a step, less the half step by which a code may miss its value.
"""

import math
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import inner_kernel, kernel
from cornerpoint.index import simd
from cornerpoint.index.codes import BLOCK, STRIP, TOP, Codes, WordArray
from cornerpoint.index.layout import Metric
from cornerpoint.index.merging import Merger, merged
from cornerpoint.index.nearest import ScanQuery

FULL = 0xFFFF

# For each line of a strip and each of its two parts, `constants` holds these four vectors.
_ABOVE, _BELOW, _OUTSIDE, _WEIGHT = (BLOCK * place for place in range(4))
_SIDE = 4 * BLOCK
CONSTANTS_SIZE = STRIP * 2 * _SIDE

# |(x, y)| ≥ a·max(|x|, |y|) + b·min(|x|, |y|) when a² + b² ≤ 1. These lose 2.6% on average.
_OCTAGON = 0.9238, 0.3826
_HALF_STEP = 129
_BLOCKS_AHEAD = 64


class ScanPlan(NamedTuple):
    """A query, translated to one segment's codes."""

    parts: FloatArray
    """Shape (2·lines,): the merged query."""
    weights: FloatArray
    """The same shape: D is at least the sum, or a feature's sum, of gaps times these."""
    strips: IntArray
    """The strips with any weight, in reading order."""
    progress: FloatArray
    """The share of a typical total that is known after each of `strips`."""


@kernel
def plan_scan(codes: Codes, question: ScanQuery) -> ScanPlan:
    """Order the strips by the expected gain in the bound for each byte read.

    Under the maximum a feature's strips stay together, and features are ordered by total gain.
    """
    features, lines = codes.merger.line_features, codes.strip_lines
    parts = merged(codes.merger, question.query.reshape(1, -1))[0]
    weights = _weights(codes.merger, question)
    gains, ranks = np.zeros(len(lines) - 1), np.empty(len(lines) - 1)
    for strip in range(len(gains)):
        for at in range(2 * lines[strip], 2 * lines[strip + 1]):
            gap = math.sqrt(codes.spreads[at] ** 2 + (parts[at] - codes.centers[at]) ** 2)
            gains[strip] += weights[at] * gap
        ranks[strip] = gains[strip]
        if not question.by_maximum:
            ranks[strip] /= lines[strip + 1] - lines[strip] + 0.5
        elif strip and features[lines[strip - 1]] == features[lines[strip]]:
            ranks[strip] += ranks[strip - 1]
    for strip in range(len(gains) - 1, 0, -1):
        if question.by_maximum and features[lines[strip - 1]] == features[lines[strip]]:
            ranks[strip - 1] = ranks[strip]
    order, count = np.empty(len(gains), np.int64), 0
    for strip in range(len(gains)):
        if ranks[strip] > 0:
            at = count
            while at and ranks[order[at - 1]] < ranks[strip]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = strip
            count += 1
    progress, whole, read = np.empty(count), gains.sum(), 0.0
    for at in range(count):
        read += gains[order[at]]
        progress[at] = read / whole
    return ScanPlan(parts, weights, order[:count], progress)


@kernel
def _weights(merger: Merger, question: ScanQuery) -> FloatArray:
    weights = np.full(2 * len(merger.line_features), math.inf)
    for feature, factor in enumerate(question.factors):
        metric = question.metrics[feature]
        if factor == 0 or metric == Metric.COSINE:
            continue
        for column in range(question.offsets[feature], question.offsets[feature + 1]):
            at, coefficient = 2 * merger.lines[column], merger.coefficients[column]
            if metric != Metric.L1:
                weights[at], weights[at + 1] = factor * _OCTAGON[0], factor * _OCTAGON[1]
                continue
            # Units may have changed since the merge. The least ratio keeps the bound valid.
            at += coefficient.imag != 0
            change = question.units[column] / abs(coefficient.real + coefficient.imag)
            weights[at] = min(weights[at], factor * change)
    for at in range(len(weights)):
        weights[at] = 0 if weights[at] == math.inf else weights[at]
    return weights


@inner_kernel
def prepare_strip(
    codes: Codes, plan: ScanPlan, strip: int, unit: float, constants: WordArray
) -> bool:
    """Fill `constants` for a strip. Return whether the query is outside the codes' range."""
    at, is_outside = 0, False
    for part in range(2 * codes.strip_lines[strip], 2 * codes.strip_lines[strip + 1]):
        place = (plan.parts[part] - codes.lows[part]) / codes.steps[part]
        # Clipping both to one box never increases a gap.
        clipped = min(max(place, 0.0), TOP)
        above = math.ceil(256 * clipped) + _HALF_STEP
        below = max(math.floor(256 * clipped) - _HALF_STEP, 0)
        outside = int(min(256 * abs(place - clipped), FULL))
        weight = 256 * plan.weights[part] * codes.steps[part] / unit
        simd.store_words(constants, at + _ABOVE, simd.same_words(above))
        simd.store_words(constants, at + _BELOW, simd.same_words(below))
        simd.store_words(constants, at + _OUTSIDE, simd.same_words(outside))
        simd.store_words(constants, at + _WEIGHT, simd.same_words(int(min(weight, FULL))))
        is_outside |= outside > 0
        at += _SIDE
    return is_outside


@inner_kernel
def add_strip(
    codes: Codes,
    strip: int,
    constants: WordArray,
    is_euclidean: bool,
    is_outside: bool,
    restart: bool,
    sums: WordArray,
    bounds: WordArray,
    blocks: IntArray,
    lowest: WordArray,
    cutoff: int,
) -> int:
    """Add a strip to the `sums` of `blocks`, from zero on `restart`, and raise `bounds` to them.

    Blocks with a bound within `cutoff` move to the front, their least one to `lowest`. Returns
    how many they are.
    """
    words, first = codes.words, codes.strip_lines[strip]
    lines, start = codes.strip_lines[strip + 1] - first, first * len(bounds)
    for block in blocks[:_BLOCKS_AHEAD]:
        for line in range(lines):
            simd.prefetch(words, start + (block * lines + line) * BLOCK)
    for position in range(len(blocks)):
        slot = blocks[position] * BLOCK
        coming = blocks[min(position + _BLOCKS_AHEAD, len(blocks) - 1)] * BLOCK
        total = simd.same_words(0) if restart else simd.load_words(sums, slot)
        for line in range(STRIP):  # A fixed count, which the compiler unrolls.
            if line == lines:
                break
            simd.prefetch(words, start + coming * lines + line * BLOCK)
            pairs = simd.load_words(words, start + slot * lines + line * BLOCK)
            at = 2 * _SIDE * line
            x, y = simd.low_bytes_raised(pairs), simd.high_bytes(pairs)
            x = simd.either(
                simd.subtract_words(x, simd.load_words(constants, at + _ABOVE)),
                simd.subtract_words(simd.load_words(constants, at + _BELOW), x),
            )
            y = simd.either(
                simd.subtract_words(y, simd.load_words(constants, at + _SIDE + _ABOVE)),
                simd.subtract_words(simd.load_words(constants, at + _SIDE + _BELOW), y),
            )
            if is_outside:
                # The query was clipped. Add what was cut off, for cases that lie further in.
                x = simd.add_where_positive(x, simd.load_words(constants, at + _OUTSIDE))
                y = simd.add_where_positive(y, simd.load_words(constants, at + _SIDE + _OUTSIDE))
            if is_euclidean:
                x, y = simd.greater(x, y), simd.lesser(x, y)
            x = simd.high_product(x, simd.load_words(constants, at + _WEIGHT))
            y = simd.high_product(y, simd.load_words(constants, at + _SIDE + _WEIGHT))
            total = simd.add_words(total, simd.add_words(x, y))
        bound = simd.greater(total, simd.load_words(bounds, slot))
        simd.store_words(sums, slot, total)
        simd.store_words(bounds, slot, bound)
        lowest[position] = simd.least(bound)
    # A separate loop, so that the loads above do not stall on these data-dependent stores.
    kept = 0
    for position in range(len(blocks)):
        least = lowest[position]
        blocks[kept], lowest[kept] = blocks[position], least
        kept += least <= cutoff
    return kept
