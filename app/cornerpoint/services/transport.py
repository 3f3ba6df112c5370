"""The nearest cases under `emd` or `reduced`, which the index knows only a lower bound of."""

from dataclasses import replace

import numpy as np

from cornerpoint.arrays import Float32Array
from cornerpoint.descriptor.measure import Measure
from cornerpoint.index.cases import CaseIndex
from cornerpoint.index.records import Hits, Selection


def nearest_by_transport(
    index: CaseIndex, row: Float32Array, measure: Measure, limit: int, selection: Selection
) -> Hits:
    pictures = replace(selection, one_per_lesion=False)
    hits = index.search(row, measure.weighting, max(len(index), 1), pictures)
    distances = measure.from_index(row, hits.rows, hits.distances)
    totals = measure.totals(distances)
    seen, kept = set(), []
    for i in sorted(range(len(totals)), key=lambda i: (totals[i], hits.labels[i].id)):
        lesion = hits.labels[i].lesion_id
        if len(kept) < limit and (lesion is None or lesion not in seen):
            seen.add(lesion)
            kept.append(i)
    order = np.array(kept, dtype=np.int64)
    labels = [hits.labels[i] for i in kept]
    return Hits(labels, hits.rows[order], distances[order], totals[order], True)
