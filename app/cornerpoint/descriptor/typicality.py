"""How a distance ranks among the collection's own distances to the nearest other lesion."""

from collections.abc import Sequence

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.index.cases import CaseIndex
from cornerpoint.index.layout import Layout, Weighting
from cornerpoint.index.records import Selection

PROBES = 200
_SEARCHED = 256
_KEPT_OVERALL = 16


def rival_distances(index: CaseIndex, weighting: Weighting, probes: Sequence[str]) -> FloatArray:
    """Return each probe's distances to the cases that could be its nearest under some weights.

    The shape is (probes, rivals, features of the index). The rivals are the nearest under
    `weighting`, and the best in each feature among many more.
    """
    found = []
    for labels, row in zip(*index.fetch(probes), strict=True):
        lesions = [labels.lesion_id] if labels.lesion_id else []
        others = Selection(exclude_ids=[labels.id], exclude_lesions=lesions)
        distances = index.search(row, weighting, _SEARCHED, others).distances
        if len(distances):
            nearest = np.minimum(np.arange(_KEPT_OVERALL), len(distances) - 1)
            found.append(distances[np.concatenate([nearest, distances.argmin(axis=0)])])
    return np.array(found)


class Typicality:
    def __init__(self, rivals: FloatArray, layout: Layout) -> None:
        """Take what `rival_distances` gave, in any shape."""
        feature_count = len(layout.sizes)
        self._rivals = rivals.reshape(-1, _KEPT_OVERALL + feature_count, feature_count)
        self._latest: tuple[tuple[bytes, str], FloatArray] | None = None

    def percentiles(self, weighting: Weighting, totals: FloatArray) -> list[float | None]:
        """Return the share of probes, 0 to 100, whose nearest lesion is nearer than each total."""
        if len(self._rivals) == 0:
            return [None] * len(totals)
        # A probe's own nearest distance, summed in another order, must not count as nearer.
        nearer = np.searchsorted(self._nearest(weighting), totals * (1 - 1e-9))
        shares: list[float | None] = (100 * nearer / len(self._rivals)).round(1).tolist()
        return shares

    def _nearest(self, weighting: Weighting) -> FloatArray:
        key, latest = (weighting.factors.tobytes(), weighting.combine), self._latest
        if latest is None or latest[0] != key:
            if weighting.combine == "sum":
                totals = self._rivals @ weighting.factors
            else:
                totals = weighting.total(self._rivals)
            latest = self._latest = key, np.sort(totals.min(axis=1))
        return latest[1]
