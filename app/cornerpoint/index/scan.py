"""The exact scan: every case is either measured, or ruled out by a lower bound on its distance."""

import math

import numpy as np

from cornerpoint.arrays import BoolArray, IntArray
from cornerpoint.compiled import any_int, inner_kernel, kernel
from cornerpoint.index import simd
from cornerpoint.index.bounds import CONSTANTS_SIZE, FULL, add_strip, plan_scan, prepare_strip
from cornerpoint.index.codes import BLOCK, Codes, WordArray, aligned
from cornerpoint.index.layout import Metric
from cornerpoint.index.nearest import Nearest, ScanQuery, offer

_UNITS = 60_000
"""Bounds are 16-bit integers, in a unit that makes the threshold at most this."""
_FEWEST_UNITS, _UNITS_PER_STRIP = 2_000, 300
_FIRST_LOOK = 8
"""After 1/8 of the strips, and at each tripling, the best cases so far tighten the threshold."""
_BIN = 64
_SPARE_CANDIDATES = 8
_BATCH = 128
_PACE, _LEEWAY = 0.9, 0.025
"""A true neighbor's partial bound seldom exceeds (pace · progress + leeway) · threshold."""


@kernel
def scan(
    codes: Codes,
    table: IntArray,
    pending: BoolArray,
    proposed: IntArray,
    blocks: IntArray,
    proving: bool,
    question: ScanQuery,
    nearest: Nearest,
) -> None:
    """Offer `nearest` every pending case of `blocks` that may belong there, `proposed` first.

    Unless it is `proving`, it gives up a block whose sums so far are on course to pass the
    threshold, and measures only the lowest of the cases that remain.
    """
    heap, totals, _ = nearest
    offer(proposed, table, pending, question, nearest)
    bounds = _aligned_words((len(pending) + BLOCK - 1) // BLOCK * BLOCK)
    sums = _aligned_words(len(bounds)) if question.by_maximum else bounds
    constants, lowest = _aligned_words(any_int(CONSTANTS_SIZE)), _aligned_words(len(blocks))
    plan, slots = plan_scan(codes, question), np.empty(BLOCK, np.int64)
    order, features, lines = plan.strips, codes.merger.line_features, codes.strip_lines
    # Pruning needs a finite threshold, so first fill the heap with any cases.
    for block in blocks:
        if totals[heap[0]] < math.inf:
            break
        for case in range(BLOCK):
            slots[case] = block * BLOCK + case
        offer(slots, table, pending, question, nearest)
    # In too fine a unit the heaviest weights saturate; in too coarse a one, roundings add up.
    least_unit, summed = 0.0, 1 if question.by_maximum else len(order)
    for part in range(len(plan.weights)):
        least_unit = max(least_unit, 256 * plan.weights[part] * codes.steps[part] / FULL)
    fewest_units = min(_FEWEST_UNITS + _UNITS_PER_STRIP * summed, _UNITS)
    count, done, unit = len(blocks), 0, math.inf
    next_look = first_look = max(len(order) // _FIRST_LOOK, 1)
    while count and totals[heap[0]] < math.inf:
        threshold = totals[heap[0]]
        fitting_unit = max(threshold / _UNITS, min(least_unit, threshold / fewest_units), 1e-300)
        if fitting_unit < unit / 8:
            # At first, and whenever the threshold has fallen so far that the unit is too coarse.
            unit, done, next_look = fitting_unit, 0, first_look
            count = _clear(pending, bounds, blocks[:count], lowest)
        if done < len(order):
            strip = order[done]
            feature = features[lines[strip]]
            is_new = done == 0 or features[lines[order[done - 1]]] != feature
            share = 1.0 if proving else min(_PACE * plan.progress[done] + _LEEWAY, 1.0)
            count = add_strip(
                codes,
                strip,
                constants,
                question.metrics[feature] != Metric.L1,
                prepare_strip(codes, plan, strip, unit, constants),
                is_new and question.by_maximum,
                sums,
                bounds,
                blocks[:count],
                lowest,
                int(_cutoff(nearest, unit) * share),
            )
            done += 1
        if done in (next_look, len(order)):
            wanted = len(heap) + _SPARE_CANDIDATES
            best = _lowest_slots(bounds, blocks[:count], lowest, _cutoff(nearest, unit), wanted)
            offer(best, table, pending, question, nearest)
            for slot in best:
                bounds[slot] = FULL
            next_look *= 3
        if done == len(order):
            if proving:
                _sweep(bounds, blocks[:count], unit, table, pending, question, nearest)
            return


@kernel
def _sweep(
    bounds: WordArray,
    blocks: IntArray,
    unit: float,
    table: IntArray,
    pending: BoolArray,
    question: ScanQuery,
    nearest: Nearest,
) -> None:
    """Offer every case that its bound does not rule out, in memory order."""
    slots, count, cutoff = np.empty(_BATCH + BLOCK, np.int64), 0, _cutoff(nearest, unit)
    for block in blocks:
        for slot in range(block * BLOCK, (block + 1) * BLOCK):
            slots[count] = slot
            count += bounds[slot] <= cutoff
        if count >= _BATCH:
            offer(slots[:count], table, pending, question, nearest)
            count, cutoff = 0, _cutoff(nearest, unit)
    offer(slots[:count], table, pending, question, nearest)


@kernel
def _aligned_words(count: int) -> WordArray:
    return aligned(np.empty(count + BLOCK, np.uint16))


@inner_kernel
def _cutoff(nearest: Nearest, unit: float) -> int:
    """Return the greatest bound that rules nothing out. A spare unit covers float rounding."""
    return int(nearest.totals[nearest.heap[0]] / unit) + 1


@inner_kernel
def _clear(pending: BoolArray, bounds: WordArray, blocks: IntArray, lowest: WordArray) -> int:
    """Set bounds to 0 where pending, else to FULL. Keep and count blocks with a pending case."""
    kept = 0
    for block in blocks:
        flags = simd.load_flags(pending, block * BLOCK, len(pending))
        cleared = simd.subtract_words(simd.same_words(FULL), flags)
        simd.store_words(bounds, block * BLOCK, cleared)
        blocks[kept], lowest[kept] = block, 0
        kept += simd.least(cleared) == 0
    return kept


@kernel
def _lowest_slots(
    bounds: WordArray, blocks: IntArray, lowest: WordArray, cutoff: int, wanted: int
) -> IntArray:
    """Return up to `wanted` slots with the lowest bounds within `cutoff`, in the order of bins."""
    counts = np.empty(cutoff // _BIN + 2, np.int64)
    # The k lowest bounds are at most the kth lowest block minimum, which narrows the cutoff.
    for at in range(len(counts)):
        counts[at] = 0
    for position in range(len(blocks)):
        counts[min(lowest[position], cutoff) // _BIN] += 1
    seen = 0
    for at in range(len(counts)):
        if seen < wanted <= seen + counts[at]:
            cutoff = min(cutoff, (at + 1) * _BIN - 1)
        seen += counts[at]
        counts[at] = 0
    found, count = np.empty(len(blocks) * BLOCK + 1, np.int64), 0
    for position in range(len(blocks)):
        if lowest[position] <= cutoff:
            for slot in range(blocks[position] * BLOCK, (blocks[position] + 1) * BLOCK):
                found[count] = slot
                count += bounds[slot] <= cutoff
    for at in range(count):
        counts[bounds[found[at]] // _BIN + 1] += 1
    for at in range(1, len(counts)):
        counts[at] += counts[at - 1]
    slots = np.empty(count, np.int64)
    for at in range(count):
        place = bounds[found[at]] // _BIN
        slots[counts[place]] = found[at]
        counts[place] += 1
    return slots[:wanted]
