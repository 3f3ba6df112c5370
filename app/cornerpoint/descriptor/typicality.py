"""How a distance ranks among the collection's own distances to the nearest other lesion."""

from functools import lru_cache, partial

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.descriptor.calibration import typical
from cornerpoint.index.cases import CaseIndex
from cornerpoint.index.layout import Combine, Layout, Weighting
from cornerpoint.index.records import Selection

PROBES = 200
_SEARCHED = 256
_KEPT_OVERALL = 16
_FARTHEST = 1e30
_REMEMBERED_WEIGHTINGS = 64


def rival_distances(index: CaseIndex, weighting: Weighting, probe: str) -> FloatArray:
    """Return a probe's distances to the cases that could be its nearest under some weights.

    The shape is (rivals, features of the index), with no rows where the probe is gone or alone.
    The rivals are the nearest under `weighting`, and the best in each feature among many more.
    """
    labels, rows = index.fetch([probe])
    if not labels:
        return np.empty((0, len(index.layout.sizes)))
    lesions = [labels[0].lesion_id] if labels[0].lesion_id else []
    others = Selection(exclude_ids=[probe], exclude_lesions=lesions)
    distances = index.search(rows[0], weighting, _SEARCHED, others).distances
    if len(distances) == 0:
        return distances
    nearest = np.minimum(np.arange(_KEPT_OVERALL), len(distances) - 1)
    rivals: FloatArray = distances[np.concatenate([nearest, distances.argmin(axis=0)])]
    return rivals


class Typicality:
    def __init__(self, rivals: FloatArray, layout: Layout) -> None:
        """Take what `rival_distances` gave for each probe in turn, in any shape."""
        feature_count = len(layout.sizes)
        distances = rivals.reshape(-1, feature_count)
        self._probes = len(distances) // (_KEPT_OVERALL + feature_count)
        # Every feedback call reads them all, so they are float32, in units that keep them finite.
        units = typical(distances)
        relative = np.ascontiguousarray(np.minimum(distances / units, _FARTHEST).T, np.float32)
        # Not a method, whose cycle would keep them long after the next calibration.
        measuring = partial(_nearest, relative, units, self._probes)
        self._nearest = lru_cache(_REMEMBERED_WEIGHTINGS)(measuring)

    def percentiles(self, weighting: Weighting, totals: FloatArray) -> list[float | None]:
        """Return the share of probes, 0 to 100, whose nearest lesion is nearer than each total."""
        if self._probes == 0:
            return [None] * len(totals)
        nearest = self._nearest(weighting.factors.tobytes(), weighting.combine)
        # A probe's own nearest distance, rounded in another way, must not count as nearer.
        nearer = np.searchsorted(nearest, totals * (1 - 1e-5))
        shares: list[float | None] = (100 * nearer / self._probes).round(1).tolist()
        return shares


def _nearest(
    rivals: Float32Array, units: FloatArray, probes: int, packed_factors: bytes, combine: Combine
) -> FloatArray:
    factors = np.frombuffer(packed_factors) * units
    greatest = factors.max()
    relative = (factors / greatest).astype(np.float32)
    if combine == "sum":
        totals = relative @ rivals
    else:
        totals = (relative[:, np.newaxis] * rivals).max(axis=0)
    nearest = np.sort(totals.reshape(probes, -1).min(axis=1)).astype(np.float64)
    return nearest * float(greatest)
