"""Leave-one-lesion-out neighbors by brute force, on plain arrays."""

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.index.distances import feature_distances
from cornerpoint.index.layout import Layout, Weighting

NEIGHBORS = 10


def nearest_lesions(
    totals: FloatArray, own: IntArray, lesions: IntArray, limit: int = NEIGHBORS
) -> IntArray:
    """Return the nearest picture of each of the `limit` nearest other lesions, shape (q, limit).

    `totals`, shape (q, n), holds distances from queries of the lesions `own`, shape (q,), to cases
    of the `lesions`, shape (n,). Ties go to the earlier case, and -1 fills where lesions run out.
    """
    if totals.shape != (len(own), len(lesions)) or limit < 1:
        raise ValueError(f"Cannot take {limit} neighbors from distances of shape {totals.shape}.")
    nearest = np.full((len(own), limit), -1, np.int64)
    _keep_nearest(
        np.ascontiguousarray(totals, np.float64),
        np.ascontiguousarray(own, np.int64),
        np.ascontiguousarray(lesions, np.int64),
        nearest,
    )
    return nearest


def leave_one_out(
    layout: Layout,
    weighting: Weighting,
    rows: Float32Array,
    lesions: IntArray,
    queries: IntArray | None = None,
    limit: int = NEIGHBORS,
) -> IntArray:
    """Return `nearest_lesions` among `rows` for the cases at `queries`, by default for all."""
    queries = np.arange(len(rows)) if queries is None else queries
    nearest = np.empty((len(queries), limit), np.int64)
    for place, query in enumerate(queries):
        totals = weighting.total(feature_distances(layout, weighting.units, rows[query], rows))
        nearest[place] = nearest_lesions(totals[None], lesions[[query]], lesions, limit)
    return nearest


@kernel
def _keep_nearest(totals: FloatArray, own: IntArray, lesions: IntArray, nearest: IntArray) -> None:
    last = nearest.shape[1] - 1
    for query in range(len(own)):
        distances, kept = totals[query], nearest[query]
        worst = np.inf
        for case in range(len(lesions)):
            distance = distances[case]
            if not distance < worst or lesions[case] == own[query]:
                continue
            # The place given up is that of the same lesion, else the first free one, else the last.
            place = 0
            while place < last and kept[place] >= 0 and lesions[kept[place]] != lesions[case]:
                place += 1
            if kept[place] >= 0 and distances[kept[place]] <= distance:
                continue
            while place > 0 and distances[kept[place - 1]] > distance:
                kept[place] = kept[place - 1]
                place -= 1
            kept[place] = case
            if kept[last] >= 0:
                worst = distances[kept[last]]
