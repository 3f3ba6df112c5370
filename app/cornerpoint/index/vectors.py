"""The FAISS indexes, which hold the only copy of the floats and propose candidates by L1."""

import math

import faiss
import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array, FloatArray, IntArray

LIST = 256
"""Cases in each inverted list but the last, so list i holds the slots from i·LIST on."""

_GREATEST_EXPONENT = 100
_HUGE = 1e30


def _addresses(pointer: object, count: int, width: int) -> IntArray:
    start: int = faiss.rev_swig_ptr(pointer, 1).ctypes.data
    return start + 4 * width * np.arange(count)


class FlatVectors:
    """A flat index that is searched while it grows: its room is taken at once, so no row moves."""

    def __init__(self, width: int, capacity: int) -> None:
        self.unscale = np.ones(width, np.float32)
        self._index = faiss.IndexFlat(width, faiss.METRIC_L1)
        self._index.codes.resize(4 * width * capacity)
        self._addresses = _addresses(self._index.codes.data(), capacity, width)
        self._index.codes.resize(0)

    def add(self, rows: Float32Array) -> IntArray:
        """Append `rows`, for which there must be room, and return their addresses."""
        start = self._index.ntotal
        self._index.add(rows)
        return self._addresses[start : start + len(rows)]

    def propose(self, query: Float32Array, weighed: BoolArray, count: int) -> IntArray:
        """Return up to `count` slots near `query`, padded with −1."""
        faiss.omp_set_num_threads(1)
        slots: IntArray = self._index.search(np.where(weighed, query, 0)[None], count)[1][0]
        return slots


class ListedVectors:
    """An inverted-file index. Columns are scaled so that its L1 resembles the usual distance."""

    def __init__(
        self, count: int, importance: FloatArray, peaks: Float32Array, center: FloatArray
    ) -> None:
        """Per column: what a difference usually weighs, the greatest size, and a typical value."""
        width = len(importance)
        self._scale = _powers_of_two(importance, peaks)
        self._center = center
        self.unscale = (1 / self._scale).astype(np.float32)
        self._centroids = faiss.IndexFlat(width, faiss.METRIC_L1)
        self.lists = math.ceil(count / LIST)
        self._index = faiss.IndexIVFFlat(self._centroids, width, self.lists, faiss.METRIC_L1)
        self._index.is_trained = True

    def add_list(self, rows: Float32Array) -> IntArray:
        """Make `rows` the next list, and return their addresses."""
        number, lists = self._centroids.ntotal, self._index.invlists
        scaled = rows / self.unscale
        slots = number * LIST + np.arange(len(rows))
        codes = scaled.view(np.uint8)
        lists.add_entries(number, len(rows), faiss.swig_ptr(slots), faiss.swig_ptr(codes))
        self._centroids.add(scaled.mean(axis=0, dtype=np.float64, keepdims=True))
        self._index.ntotal += len(rows)
        return _addresses(lists.get_codes(number), *rows.shape)

    def propose(self, query: Float32Array, weighed: BoolArray, count: int) -> IntArray:
        """Return up to `count` slots near `query`, padded with −1."""
        faiss.omp_set_num_threads(1)
        probes = faiss.SearchParametersIVF()
        probes.nprobe = math.ceil(2 * count / LIST)
        slots: IntArray = self._index.search(self._scaled(query, weighed), count, params=probes)[1]
        return slots.ravel()

    def nearest_lists(self, query: Float32Array, weighed: BoolArray, count: int) -> IntArray:
        """Return the numbers of up to `count` lists near `query`, padded with −1."""
        faiss.omp_set_num_threads(1)
        lists: IntArray = self._centroids.search(self._scaled(query, weighed), count)[1]
        return lists.ravel()

    def _scaled(self, query: Float32Array, weighed: BoolArray) -> Float32Array:
        scaled = np.where(weighed, query, self._center) * self._scale
        return np.minimum(np.maximum(scaled, -_HUGE), _HUGE).astype(np.float32)[None]


def _powers_of_two(importance: FloatArray, peaks: Float32Array) -> FloatArray:
    """Return powers of two in proportion to `importance`, that lose no bit of any value.

    None is below 1, which would round denormals, and none lifts its column's peak past float32.
    """
    exponents = np.log2(np.maximum(importance, importance.max() * 2.0**-30))
    exponents = np.rint(exponents - exponents.min())
    headroom = np.maximum(_GREATEST_EXPONENT - np.frexp(peaks)[1], 0)
    powers: FloatArray = 2.0 ** np.minimum(exponents, headroom)
    return powers
