"""Segments, which are append-only, and parts, which flag a segment's living cases."""

from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, Float32Array, FloatArray, IntArray
from cornerpoint.compiled import summing_kernel
from cornerpoint.index.codes import Codes
from cornerpoint.index.directory import empty_directory, enter, look_up
from cornerpoint.index.labels import Packed
from cornerpoint.index.metadata import MetadataColumns
from cornerpoint.index.shortlist import Shortlister
from cornerpoint.index.table import FIELDS, ROW, UNSCALE
from cornerpoint.index.vectors import FlatVectors, ListedVectors


class Segment:
    """Cases in numbered slots, with the memory that their table points into."""

    vectors: FlatVectors | ListedVectors

    def __init__(self, capacity: int) -> None:
        self.table = np.empty((FIELDS, capacity), np.int64)
        self.directory = empty_directory(capacity)
        self.metadata = MetadataColumns()
        self.filled = 0
        self._texts: list[ByteArray] = []

    def _append(self, packed: Packed, addresses: IntArray) -> None:
        start, stop = self.filled, self.filled + len(addresses)
        self._texts.append(packed.text)
        self.table[:, start:stop] = packed.table
        self.table[ROW, start:stop] = addresses
        self.table[UNSCALE, start:stop] = self.vectors.unscale.ctypes.data
        enter(self.directory, self.table, start, stop)
        self.filled = stop


class Tail(Segment):
    """Cases in the order of their arrival. They have no codes, so a search measures them all."""

    vectors: FlatVectors

    def __init__(self, width: int, capacity: int) -> None:
        super().__init__(capacity)
        self.vectors = FlatVectors(width, capacity)

    @property
    def room(self) -> int:
        return int(self.table.shape[1] - self.filled)

    def append(self, packed: Packed, rows: Float32Array) -> None:
        self._append(packed, self.vectors.add(rows))


class Grouped(Segment):
    """Similar cases side by side, with their codes."""

    vectors: ListedVectors

    def __init__(
        self,
        packed: Packed,
        vectors: ListedVectors,
        addresses: IntArray,
        codes: Codes,
        shortlister: Shortlister,
        spreads: FloatArray,
        importance: FloatArray,
    ) -> None:
        super().__init__(len(addresses))
        self.vectors, self.codes, self.shortlister = vectors, codes, shortlister
        self._spreads, self._importance = spreads, importance
        self._append(packed, addresses)

    def mismatch(self, importance: FloatArray) -> float:
        """Return how far `importance` is from what the segment was grouped for, from 0 to 1."""
        return _moved_share(self._spreads, self._importance, importance)


@summing_kernel
def _moved_share(spreads: FloatArray, old: FloatArray, new: FloatArray) -> float:
    """Compare each column's share of a typical distance under two sets of weights."""
    old_sum = new_sum = moved = 0.0
    for column in range(len(spreads)):
        old_sum += spreads[column] * old[column]
        new_sum += spreads[column] * new[column]
    old_sum, new_sum = old_sum or 1.0, new_sum or 1.0
    for column in range(len(spreads)):
        moved += abs(
            spreads[column] * old[column] / old_sum - spreads[column] * new[column] / new_sum
        )
    return moved / 2


class Part(NamedTuple):
    """A segment at one moment. Writers replace parts and never change one."""

    segment: Segment
    alive: BoolArray
    """A flag for each slot that was filled by then."""
    living: int

    @property
    def table(self) -> IntArray:
        return self.segment.table[:, : len(self.alive)]

    def slots_of(self, wanted: Packed) -> IntArray:
        """Return the slot of each wanted case, or −1."""
        return look_up(self.segment.directory, self.segment.table, self.alive, wanted.table)

    def without(self, slots: IntArray) -> "Part":
        alive = self.alive.copy()
        alive[slots] = False
        return Part(self.segment, alive, int(np.count_nonzero(alive)))
