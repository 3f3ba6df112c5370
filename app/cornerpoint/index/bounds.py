"""A lower bound on the distance from codes, added up strip by strip in saturating 16 bits.

Every rounding here is downward, so a bound times its unit never exceeds the true distance.
Gaps are in 256ths of a step, less the half step by which a code may miss its value.
"""

import math

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import inner_kernel, kernel
from cornerpoint.index import lanes
from cornerpoint.index.codes import BLOCK, STRIP, TOP, Codes, WordArray
from cornerpoint.index.layout import Metric
from cornerpoint.index.nearest import Question

FULL = 0xFFFF

# For each line of a strip and each of its two columns, a plan has these four vectors.
_ABOVE, _BELOW, _OUTSIDE, _WEIGHT = (BLOCK * place for place in range(4))
_SIDE = 4 * BLOCK
PLAN_SIZE = STRIP * 2 * _SIDE

_HALF_STEP = 129
_BLOCKS_AHEAD = 12


@inner_kernel
def _weight(codes: Codes, question: Question, feature: int, line: int, side: int) -> float:
    weight: float = question.factors[feature] * codes.shares[line, side]
    if question.metrics[feature] == Metric.L1:
        weight *= question.units[codes.columns[line, side]]
    return weight


@kernel
def strip_order(codes: Codes, question: Question) -> IntArray:
    """Return the strips that weigh anything, those first that should add most for their bytes.

    Under the maximum a feature's strips stay together, and features go by their whole gain.
    """
    features, lines = codes.strip_features, codes.strip_lines
    order, count = np.empty(len(features), np.int64), 0
    gains: FloatArray = np.empty(len(features))
    for strip in range(len(features)):
        gain = 0.0
        for line in range(lines[strip], lines[strip + 1]):
            for side in range(2):
                off_center = question.query[codes.columns[line, side]] - codes.centers[line, side]
                gap = math.sqrt(codes.spreads[line, side] ** 2 + off_center**2)
                gain += _weight(codes, question, features[strip], line, side) * gap
        if not question.by_maximum:
            gain /= lines[strip + 1] - lines[strip] + 0.5
        elif strip and features[strip - 1] == features[strip]:
            gain += gains[strip - 1]
        gains[strip] = gain
    for strip in range(len(features) - 1, 0, -1):
        if question.by_maximum and features[strip - 1] == features[strip]:
            gains[strip - 1] = gains[strip]
    for strip in range(len(features)):
        if gains[strip] > 0:
            at = count
            while at and gains[order[at - 1]] < gains[strip]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = strip
            count += 1
    return order[:count]


@inner_kernel
def plan_strip(codes: Codes, question: Question, strip: int, unit: float, plan: WordArray) -> bool:
    """Put the query and the weights in the strip's own terms. Say if it lies outside the codes."""
    feature, at, is_outside = codes.strip_features[strip], 0, False
    for line in range(codes.strip_lines[strip], codes.strip_lines[strip + 1]):
        for side in range(2):
            step = codes.steps[line, side]
            place = (question.query[codes.columns[line, side]] - codes.lows[line, side]) / step
            # Clipping both to one box never increases a gap.
            clipped = min(max(place, 0.0), TOP)
            above = math.ceil(256 * clipped) + _HALF_STEP
            below = max(math.floor(256 * clipped) - _HALF_STEP, 0)
            outside = int(min(256 * abs(place - clipped), FULL))
            weight = 256 * _weight(codes, question, feature, line, side) * step / unit
            lanes.store_words(plan, at + _ABOVE, lanes.same_words(above))
            lanes.store_words(plan, at + _BELOW, lanes.same_words(below))
            lanes.store_words(plan, at + _OUTSIDE, lanes.same_words(outside))
            lanes.store_words(plan, at + _WEIGHT, lanes.same_words(int(min(weight, FULL))))
            is_outside |= outside > 0
            at += _SIDE
    return is_outside


@inner_kernel
def add_strip(
    codes: Codes,
    strip: int,
    plan: WordArray,
    is_round: bool,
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
    kept = 0
    for position in range(len(blocks)):
        slot = blocks[position] * BLOCK
        coming = blocks[min(position + _BLOCKS_AHEAD, len(blocks) - 1)] * BLOCK
        total = lanes.same_words(0) if restart else lanes.load_words(sums, slot)
        for line in range(lines):
            lanes.prefetch(words, start + coming * lines + line * BLOCK)
            pairs = lanes.load_words(words, start + slot * lines + line * BLOCK)
            at = 2 * _SIDE * line
            x, y = lanes.low_bytes_raised(pairs), lanes.high_bytes(pairs)
            x = lanes.either(
                lanes.subtract_words(x, lanes.load_words(plan, at + _ABOVE)),
                lanes.subtract_words(lanes.load_words(plan, at + _BELOW), x),
            )
            y = lanes.either(
                lanes.subtract_words(y, lanes.load_words(plan, at + _SIDE + _ABOVE)),
                lanes.subtract_words(lanes.load_words(plan, at + _SIDE + _BELOW), y),
            )
            if is_outside:
                # A case with any gap is not past the same edge, so the way to the edge counts too.
                x = lanes.add_where_positive(x, lanes.load_words(plan, at + _OUTSIDE))
                y = lanes.add_where_positive(y, lanes.load_words(plan, at + _SIDE + _OUTSIDE))
            if is_round:
                x, y = lanes.greater(x, y), lanes.lesser(x, y)
            x = lanes.high_product(x, lanes.load_words(plan, at + _WEIGHT))
            y = lanes.high_product(y, lanes.load_words(plan, at + _SIDE + _WEIGHT))
            total = lanes.add_words(total, lanes.add_words(x, y))
        bound = lanes.greater(total, lanes.load_words(bounds, slot))
        lanes.store_words(sums, slot, total)
        lanes.store_words(bounds, slot, bound)
        least = lanes.least(bound)
        blocks[kept], lowest[kept] = blocks[position], least
        kept += least <= cutoff
    return kept
