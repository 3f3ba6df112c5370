"""The nearest cases found so far, by their true distance: a heap with the farthest on top."""

from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array, FloatArray, IntArray
from cornerpoint.compiled import inner_kernel, kernel
from cornerpoint.index import lanes
from cornerpoint.index.distances import feature_distance
from cornerpoint.index.table import ABSENT, FIELDS, LESION, ROW, TEXT, UNSCALE, compare_ids

_ROWS_AHEAD = 2


class Question(NamedTuple):
    query: Float32Array
    factors: FloatArray
    units: FloatArray
    offsets: IntArray
    metrics: IntArray
    by_maximum: bool
    one_per_lesion: bool


class Nearest(NamedTuple):
    heap: IntArray
    """Positions in the other two. An empty one is infinitely far, and has no text."""
    totals: FloatArray
    table: IntArray


def nothing_yet(limit: int) -> Nearest:
    return Nearest(np.arange(limit), np.full(limit, np.inf), np.zeros((FIELDS, limit), np.int64))


@kernel
def offer(
    slots: IntArray, table: IntArray, pending: BoolArray, question: Question, nearest: Nearest
) -> None:
    """Measure those of `slots` that are pending, which they then no longer are."""
    factors, units, offsets, metrics = question[1:5]
    query = lanes.floats_at(question.query.ctypes.data)
    heap, totals, kept = nearest
    for at in range(len(slots)):
        slot, coming = slots[at], slots[min(at + _ROWS_AHEAD, len(slots) - 1)]
        if not (0 <= slot < len(pending) and pending[slot]):
            continue
        pending[slot] = False
        row, unscale = lanes.floats_at(table[ROW, slot]), lanes.floats_at(table[UNSCALE, slot])
        next_row = lanes.floats_at(table[ROW, coming if 0 <= coming < len(pending) else slot])
        total, threshold = 0.0, totals[heap[0]]
        for feature in range(len(factors)):
            if factors[feature] > 0:
                start, stop = offsets[feature], offsets[feature + 1]
                for column in range(start, stop, 16):
                    lanes.prefetch(next_row, column)
                if total <= threshold:
                    term = factors[feature] * feature_distance(
                        metrics[feature], start, stop, units, query, row, unscale
                    )
                    total = max(total, term) if question.by_maximum else total + term
        if total > threshold:
            continue
        # The case has to beat its lesion's picture if one is kept, and else the farthest case.
        position, lesion = 0, table[LESION, slot]
        if question.one_per_lesion and lesion != ABSENT and _count(kept[LESION], lesion):
            while kept[LESION, heap[position]] != lesion:
                position += 1
        entry = heap[position]
        if _precedes(total, table[TEXT, slot], totals[entry], kept[TEXT, entry]):
            totals[entry] = total
            for field in range(FIELDS):
                kept[field, entry] = table[field, slot]
            _sink(nearest, position, len(heap))


@kernel
def ranked(nearest: Nearest) -> IntArray:
    """Return the entries in the order of (distance, id). It spoils the heap."""
    heap, found = nearest.heap, len(nearest.heap) - _count(nearest.table[TEXT], np.int64(0))
    for size in range(len(heap) - 1, 0, -1):
        heap[0], heap[size] = heap[size], heap[0]
        _sink(nearest, np.int64(0), size)
    return heap[:found]


@inner_kernel
def _count(values: IntArray, value: int) -> int:
    count = 0
    for at in range(len(values)):
        count += values[at] == value
    return count


@inner_kernel
def _precedes(total: float, text: int, other_total: float, other_text: int) -> bool:
    if total != other_total:
        return total < other_total
    return text != 0 and (other_text == 0 or compare_ids(text, other_text) < 0)


@inner_kernel
def _sink(nearest: Nearest, position: int, size: int) -> None:
    heap, totals, kept = nearest
    entry = heap[position]
    while 2 * position + 1 < size:
        child = 2 * position + 1
        far = heap[child]
        if child + 1 < size:
            other = heap[child + 1]
            if _precedes(totals[far], kept[TEXT, far], totals[other], kept[TEXT, other]):
                far, child = other, child + 1
        if not _precedes(totals[entry], kept[TEXT, entry], totals[far], kept[TEXT, far]):
            break
        heap[position], position = far, child
    heap[position] = entry
