"""The lists that an approximate search looks into: those whose centers FAISS finds nearest."""

import math

import faiss
import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.index.codes import BLOCK, Codes
from cornerpoint.index.merging import Merger, merged
from cornerpoint.index.nearest import ScanQuery
from cornerpoint.index.vectors import HUGE, LIST, nearest_rows


class Shortlister:
    """Compares merged rows by L2, which chooses lists as well as L1 on whole rows, and sooner."""

    def __init__(self, codes: Codes, factors: FloatArray, centers: Float32Array) -> None:
        """Take each feature's usual weight, and the mean row of each list."""
        self._merger, self._count = codes.merger, len(centers)
        gains = codes.spreads * factors[codes.merger.line_features].repeat(2)
        # A gap g among cases of spread s adds about g² ÷ s to their L1 distance.
        shares = gains / (gains.max(initial=0) or 1)
        self._scales = np.sqrt(shares) / np.where(gains > 0, codes.spreads, 1)
        self._index = faiss.IndexFlatL2(len(gains))
        self._index.add(_placed(self._merger, self._scales, np.ones(len(factors)), centers))

    def blocks(self, question: ScanQuery, share: float, slots: int) -> IntArray:
        """Return the blocks of the nearest `share` of the lists, in a segment of `slots` cases."""
        query = _placed(self._merger, self._scales, question.factors, question.query[None])
        lists = nearest_rows(self._index, query, math.ceil(share * self._count))
        return _blocks_of(lists, self._count, slots)


@kernel
def _placed(
    merger: Merger, scales: FloatArray, factors: FloatArray, rows: Float32Array
) -> Float32Array:
    """Return `rows` merged and scaled, with each weightless feature set to the center."""
    parts, placed = merged(merger, rows), np.zeros((len(rows), len(scales)), np.float32)
    reach = math.sqrt(HUGE)
    for row in range(len(rows)):
        for at in range(len(scales)):
            if factors[merger.line_features[at // 2]] > 0:
                placed[row, at] = min(max(parts[row, at] * scales[at], -reach), reach)
    return placed


@kernel
def _blocks_of(lists: IntArray, list_count: int, slots: int) -> IntArray:
    """Return the blocks of `lists` in the order of memory."""
    is_chosen = np.zeros(list_count, np.bool_)
    for number in lists:
        is_chosen[number] = True
    blocks, count = np.empty(len(lists) * (LIST // BLOCK) + 1, np.int64), 0
    for block in range((slots + BLOCK - 1) // BLOCK):
        blocks[count] = block
        count += is_chosen[block // (LIST // BLOCK)]
    return blocks[:count]
