"""The nearest cases found so far, by their true distance: a heap with the farthest on top."""

import math
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, Float32Array, FloatArray, IntArray
from cornerpoint.compiled import any_int, inner_kernel, kernel
from cornerpoint.index import simd
from cornerpoint.index.distances import feature_distance, least_moduli, row_distances
from cornerpoint.index.layout import Metric
from cornerpoint.index.table import (
    ABSENT,
    FIELDS,
    LESION,
    ROW,
    TEXT,
    UNSCALE,
    compare_ids,
    copy_rows,
    copy_text,
)

_ROWS_AHEAD = 3


class ScanQuery(NamedTuple):
    query: Float32Array
    factors: FloatArray
    units: FloatArray
    offsets: IntArray
    metrics: IntArray
    by_maximum: bool
    one_per_lesion: bool


class Nearest(NamedTuple):
    heap: IntArray
    """Positions in `totals` and `table`. An empty entry has an infinite total and no text."""
    totals: FloatArray
    table: IntArray


def nothing_yet(limit: int) -> Nearest:
    totals = np.empty(limit)
    totals.fill(np.inf)
    return Nearest(np.arange(limit), totals, np.zeros((FIELDS, limit), np.int64))


@kernel
def offer(
    slots: IntArray, table: IntArray, pending: BoolArray, question: ScanQuery, nearest: Nearest
) -> None:
    """Measure the pending cases among `slots`, clear their flags, and keep the nearest."""
    heap, totals, kept = nearest
    taken, count = np.empty(len(slots), np.int64), 0
    for slot in slots:
        if 0 <= slot < len(pending) and pending[slot]:
            pending[slot], taken[count], count = False, slot, count + 1
            simd.prefetch(table, ROW * table.shape[1] + slot)
            simd.prefetch(table, UNSCALE * table.shape[1] + slot)
    for at in range(min(count, _ROWS_AHEAD)):
        _total(table, taken[at], taken[at], question, -1.0, False)  # Only prefetches.
    for at in range(count):
        slot, coming = taken[at], taken[min(at + _ROWS_AHEAD, count - 1)]
        # Touch a later row's page early: one row's work is too short to hide a TLB miss.
        simd.prefetch(simd.floats_at(table[ROW, taken[min(at + 3 * _ROWS_AHEAD, count - 1)]]), 0)
        threshold = totals[heap[0]]
        if threshold < math.inf:
            if _total(table, slot, coming, question, threshold, True) > threshold:
                continue
            coming = slot
        total = _total(table, slot, coming, question, threshold, False)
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


@inner_kernel
def _total(
    table: IntArray, slot: int, coming: int, question: ScanQuery, threshold: float, is_rough: bool
) -> float:
    """Return D, or a bound if `is_rough` or past `threshold`. Prefetch the row `coming`."""
    factors, units, offsets, metrics = question[1:5]
    query, next_row = question.query, simd.floats_at(table[ROW, coming])
    row, unscale = simd.floats_at(table[ROW, slot]), simd.floats_at(table[UNSCALE, slot])
    total = 0.0
    for feature in range(len(factors)):
        if factors[feature] > 0:
            start, stop, metric = offsets[feature], offsets[feature + 1], metrics[feature]
            for column in range(start, stop + 15, 16):
                simd.prefetch(next_row, min(column, stop - 1))
            if total > threshold:
                continue
            if is_rough and metric == Metric.MODULUS:
                distance = least_moduli(start, stop, query, row, unscale)
            else:
                distance = feature_distance(metric, start, stop, units, query, row, unscale)
            term = factors[feature] * distance
            total = max(total, term) if question.by_maximum else total + term
    return total


@kernel
def ranked(
    nearest: Nearest, question: ScanQuery
) -> tuple[ByteArray, Float32Array, FloatArray, FloatArray]:
    """Return labels, rows, distances and totals, by (distance, id). The heap is consumed."""
    heap, found = nearest.heap, len(nearest.heap) - _count(nearest.table[TEXT], any_int(0))
    for size in range(len(heap) - 1, 0, -1):
        heap[0], heap[size] = heap[size], heap[0]
        _sink(nearest, any_int(0), size)
    table, totals = np.empty((FIELDS, found), np.int64), np.empty(found)
    for rank in range(found):
        totals[rank] = nearest.totals[heap[rank]]
        for field in range(FIELDS):
            table[field, rank] = nearest.table[field, heap[rank]]
    rows, query = copy_rows(table, len(question.query)), question.query.reshape(1, -1)
    distances = row_distances(question.offsets, question.metrics, question.units, query, rows)
    return copy_text(table), rows, distances, totals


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
