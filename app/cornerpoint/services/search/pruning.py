"""The nearest cases under a costly distance, measuring only those that a lower bound leaves."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.descriptor.distance import Distance
from cornerpoint.index.records import Labels

_BATCH = 16


class Survivors(NamedTuple):
    places: IntArray
    """Among the candidates, in the order of (total, id)."""
    distances: FloatArray
    totals: FloatArray
    threshold: float
    """No case with a greater bound could be among them."""


def nearest_within_bounds(
    labels: Sequence[Labels],
    bounds: FloatArray,
    distances_of: Callable[[IntArray], FloatArray],
    distance: Distance,
    limit: int,
    one_per_lesion: bool,
) -> Survivors:
    """Return the `limit` nearest of n candidates whose totals are at least `bounds`, shape (n,).

    `distances_of` takes m places and returns their true distances, shape (m, features).
    """
    waiting = np.argsort(bounds, kind="stable")
    kept: list[tuple[float, str, int, FloatArray]] = []
    threshold, size = math.inf, limit
    while len(waiting) and bounds[waiting[0]] <= threshold:
        batch, waiting = waiting[:size], waiting[size:]
        batch = batch[bounds[batch] <= threshold]
        distances = distances_of(batch)
        totals = distance.totals(distances)
        for at in np.flatnonzero(totals <= threshold):
            kept.append((float(totals[at]), labels[batch[at]].id, int(batch[at]), distances[at]))
        kept.sort(key=lambda case: case[:2])
        if one_per_lesion:
            nearest_pictures: dict[str | int, tuple[float, str, int, FloatArray]] = {}
            for case in kept:
                nearest_pictures.setdefault(labels[case[2]].lesion_id or case[2], case)
            kept = list(nearest_pictures.values())
        del kept[limit:]
        if len(kept) == limit:
            threshold = kept[-1][0]
        # Small batches measure the fewest cases, and large ones sort the kept ones least often.
        size = max(_BATCH, limit // 4, (len(bounds) - len(waiting)) // 4)

    return Survivors(
        np.array([case[2] for case in kept], dtype=np.int64),
        np.reshape([case[3] for case in kept], (-1, len(distance.weights))),
        np.array([case[0] for case in kept]),
        threshold,
    )
