"""The nearest cases under `emd` or `reduced`, which the index knows only a lower bound of."""

from dataclasses import replace

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.descriptor.distance import Distance
from cornerpoint.descriptor.features import HISTOGRAM
from cornerpoint.index.cases import CaseIndex
from cornerpoint.index.records import Hits, Selection
from cornerpoint.services.search.pruning import Survivors, nearest_within_bounds

_GROWTH = 4
_LEAST_SHORTLIST = 64

# The index holds centroids in float32, so its bound may pass the true one by this share of the
# widest distance between two bins.
_CENTROID_ROUNDING = 2 * float(np.finfo(np.float32).eps)


def nearest_by_transport(
    index: CaseIndex, row: Float32Array, distance: Distance, limit: int, selection: Selection
) -> Hits:
    """Lengthen a shortlist by centroid until its last bound is past the last true distance."""
    # A lesion's nearest picture by the bound need not be its nearest by transport.
    pictures = replace(selection, one_per_lesion=False)
    count = max(_GROWTH * limit, _LEAST_SHORTLIST)
    while True:
        shortlist = index.search(row, distance.weighting, count, pictures)
        bounds = shortlist.totals * (1 - 1e-12) - _slack(distance)
        found = _refine(shortlist, bounds, row, distance, limit, selection.one_per_lesion)
        if len(bounds) < count or bounds[-1] > found.threshold:
            labels = [shortlist.labels[place] for place in found.places]
            return Hits(labels, shortlist.rows[found.places], found.distances, found.totals, True)
        count *= _GROWTH


def _refine(
    shortlist: Hits,
    bounds: FloatArray,
    row: Float32Array,
    distance: Distance,
    limit: int,
    one_per_lesion: bool,
) -> Survivors:
    def distances_of(places: IntArray) -> FloatArray:
        return distance.from_index(row, shortlist.rows[places], shortlist.distances[places])

    labels = shortlist.labels
    return nearest_within_bounds(labels, bounds, distances_of, distance, limit, one_per_lesion)


def _slack(distance: Distance) -> float:
    features = distance.features
    assert features.colors is not None
    factor = distance.factors[features.positions[HISTOGRAM]]
    return float(_CENTROID_ROUNDING * features.colors.ground.max() * factor)
